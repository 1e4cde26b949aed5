//! Running a closure while the item holds a token.

use super::builder::{count, truth};
use super::call::Invocation;
use super::{Builder, Flow, Module, Stop};
use crate::ir::view_field::{EXTENTS, POINTER, STRIDES};
use crate::ir::{Binary, Operand, Place, Statement, Type, Value};

const TRY: &str = "token_try";

impl Module {
    /// Whether these statements, or the functions that they call, take a token.
    fn takes_token(&self, statements: &[Statement], seen: &mut [bool]) -> bool {
        statements.iter().any(|statement| match statement {
            Statement::Assign(_, Value::Atomic { name, .. }) => *name == TRY,
            Statement::Call { function, .. } => {
                !std::mem::replace(&mut seen[function.0], true)
                    && self.takes_token(&self.functions[function.0].body, seen)
            }
            Statement::If(_, then, otherwise) => {
                self.takes_token(then, seen) || self.takes_token(otherwise, seen)
            }
            Statement::Loop(body) => self.takes_token(body, seen),
            _ => false,
        })
    }
}

impl Builder<'_> {
    fn token_call(&mut self, name: &'static str, result: Type, arguments: Vec<Operand>) -> Operand {
        self.compute(result, Value::Atomic { name, arguments, locks: false })
    }

    /// Calls the closure, and goes on whether it fails or not. It sets `succeeded` and `result` if it does not.
    fn attempt(
        &mut self,
        closure: Place,
        token: Operand,
        succeeded: &Place,
        result: &mut Option<Place>,
    ) -> Flow<()> {
        let after = self.label();
        let on_failure = std::mem::replace(&mut self.on_failure, after);
        let call = self.nested(|this| {
            let value = this.apply(closure, vec![token])?;
            this.join(result, value)?;
            this.store(succeeded.clone(), truth(true))
        });
        self.on_failure = on_failure;
        let call = call?;
        if self.module.takes_token(&call, &mut vec![false; self.module.functions.len()]) {
            return self.refuse(
                "an item takes a token while it holds one, and items that do could wait for ever; \
                 use the one token for both slots",
            );
        }
        self.statements.extend(call);
        self.emit(Statement::Label(after));
        Ok(())
    }
}

/// Lanes in lockstep wait for each other where a loop ends. So the closure runs, and the token goes back, inside the
/// loop that waits for one, and a failed item leaves only afterwards.
pub(crate) fn tokens_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let ("with", [closure]) = (call.name, call.arguments.as_slice()) else { return call.unknown(builder) };
    let flags = &call.receiver;
    let [pointer, spacing, len] =
        [flags.part(POINTER), flags.part(STRIDES).part(0), flags.part(EXTENTS).part(0)].map(Operand::Copy);
    let [closure, waiting, succeeded, attempts] =
        [closure.clone(), truth(true), truth(false), count(0)].map(|value| builder.spill(value));
    let (done, mut result) = (builder.label(), None);
    let round = builder.nested(|this| {
        this.when(Operand::Copy(waiting.clone()), |this| {
            let tried = this.read(attempts.clone());
            let arguments = vec![pointer.clone(), spacing.clone(), len.clone(), tried.clone()];
            let token = this.token_call(TRY, Type::USIZE, arguments);
            let more = this.binary(Binary::Add, tried, count(1));
            this.store(attempts, more)?;
            let taken = this.binary(Binary::Lt, token.clone(), len);
            this.when(taken, |this| {
                this.attempt(closure, token.clone(), &succeeded, &mut result)?;
                this.token_call("token_release", Type::tuple([]), vec![pointer, spacing, token]);
                this.store(waiting.clone(), truth(false))
            })
        })?;
        let again = this.compute(Type::BOOL, Value::Intrinsic("any_in_step", vec![Operand::Copy(waiting)]));
        this.goto_unless(again, done);
        Ok(())
    })?;
    builder.emit(Statement::Loop(round));
    builder.emit(Statement::Label(done));
    builder.goto_unless(Operand::Copy(succeeded), builder.on_failure);
    result.map(Operand::Copy).ok_or(Stop::Diverged)
}
