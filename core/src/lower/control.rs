//! Blocks, branches, loops and jumps.

use einkorn_tree::{self as tree, Arm, Expr, ExprKind};

use super::builder::{reached, truth};
use super::place::Intent;
use super::{Builder, Flow, Stop};
use crate::ir::{Function, Label, Operand, Place, Statement, Type, Value};

/// A loop or a labelled block that is being lowered.
#[derive(Clone)]
pub(super) struct Jump {
    pub(super) exit: Label,
    /// The end of a loop's body.
    pub(super) next: Label,
    /// Holds its value, if anything leaves it.
    pub(super) value: Option<Place>,
}

/// The value that some branch has left in `place`.
fn joined(place: Option<Place>) -> Flow<Operand> {
    place.map(Operand::Copy).ok_or(Stop::Diverged)
}

impl Builder<'_> {
    pub(super) fn control(&mut self, expr: &Expr) -> Flow<Operand> {
        match &*expr.kind {
            ExprKind::Block(None, statements, tail) => self.block(statements, tail.as_ref()),
            ExprKind::Block(Some(target), statements, tail) => self.jump_target(*target, |this, _| {
                let value = this.block(statements, tail.as_ref())?;
                this.leave(*target, value)
            }),
            ExprKind::If(test, then, otherwise) => self.branch(test, then, otherwise.as_ref()),
            ExprKind::And(left, right) => self.short_circuit(left, right, true),
            ExprKind::Or(left, right) => self.short_circuit(left, right, false),
            ExprKind::Match(value, arms) => self.selection(value, arms),
            ExprKind::Loop(target, test, body) => self.jump_target(*target, |this, jump| {
                let statements = this.nested(|this| {
                    if let Some(test) = test {
                        this.leaves_with_unit(*target);
                        this.loop_test(test, jump.exit)?;
                    }
                    this.loop_body(body, jump)
                })?;
                this.emit(Statement::Loop(statements));
                Ok(())
            }),
            ExprKind::For(target, pattern, sequence, body) => self.for_loop(*target, pattern, sequence, body),
            ExprKind::Break(target, value) => {
                let value = self.value_or_unit(value.as_ref())?;
                self.leave(*target, value).and(Err(Stop::Diverged))
            }
            ExprKind::Continue(target) => {
                let Some(jump) = self.jumps.get(target) else { return self.missing_slot() };
                self.emit(Statement::Goto(jump.next));
                Err(Stop::Diverged)
            }
            ExprKind::Return(value) => {
                let value = self.value_or_unit(value.as_ref())?;
                self.give_back(value).and(Err(Stop::Diverged))
            }
            _ => self.refuse(
                "`let` can only be the condition of an `if` or a `while`, or be joined to one by `&&`",
            ),
        }
    }

    fn value_or_unit(&mut self, expr: Option<&Expr>) -> Flow<Operand> {
        expr.map(|expr| self.expr(expr)).unwrap_or_else(|| Ok(self.unit()))
    }

    /// Returns `value` from the function.
    pub(super) fn give_back(&mut self, value: Operand) -> Flow<()> {
        let value = self.conform(value, self.result_depth);
        if let Some(flow) = self.leave_inlined(&value) {
            return flow;
        }
        let ty = self.result.get_or_insert_with(|| value.ty()).clone();
        self.store(Place { local: Function::RESULT, path: Vec::new(), ty }, value)?;
        self.emit(Statement::Return(true));
        Ok(())
    }

    fn mark_line(&mut self, expr: &Expr) {
        self.line = expr.line;
        self.emit(Statement::Line(self.location()));
    }

    fn block(&mut self, statements: &[tree::Statement], tail: Option<&Expr>) -> Flow<Operand> {
        for statement in statements {
            match statement {
                tree::Statement::Expr(expr) => {
                    self.mark_line(expr);
                    self.expr(expr)?;
                }
                tree::Statement::Let { value: None, .. } => {}
                tree::Statement::Let { pattern, depth, value: Some(value), otherwise } => {
                    self.mark_line(value);
                    self.binding(pattern, *depth, value, otherwise.as_ref())?;
                }
            }
        }
        tail.inspect(|tail| self.mark_line(tail));
        self.value_or_unit(tail)
    }

    fn binding(
        &mut self,
        pattern: &tree::Pattern,
        depth: tree::Depth,
        value: &Expr,
        otherwise: Option<&Expr>,
    ) -> Flow<()> {
        let place = match pattern {
            // A coercion happens only where the pattern takes no reference into the place itself.
            _ if depth.is_some() => {
                let value = self.expr(value)?;
                let value = self.conform(value, depth);
                self.spill(value)
            }
            tree::Pattern::Bind { local, mutable, by_ref: false, inner: None } => {
                let value = self.expr(value)?;
                return self.bind(*local, *mutable, value);
            }
            _ => self.place(value, Intent::Read)?,
        };
        let Some(otherwise) = otherwise else { return self.destructure(pattern, place) };
        let (unmatched, done) = (self.label(), self.label());
        self.test(pattern, place, None, unmatched)?;
        self.emit(Statement::Goto(done));
        self.emit(Statement::Label(unmatched));
        reached(self.expr(otherwise))?;
        self.emit(Statement::Label(done));
        Ok(())
    }

    /// Goes on if `test` holds, binding the variables of its `let`s, and otherwise jumps.
    pub(super) fn condition(&mut self, test: &Expr, otherwise: Label) -> Flow<()> {
        match &*test.kind {
            ExprKind::Let(pattern, value) => {
                let place = self.place(value, Intent::Read)?;
                self.test(pattern, place, None, otherwise)
            }
            ExprKind::And(left, right) => {
                self.condition(left, otherwise).and_then(|()| self.condition(right, otherwise))
            }
            _ => self.expr(test).map(|value| self.goto_unless(value, otherwise)),
        }
    }

    fn branch(&mut self, test: &Expr, then: &Expr, otherwise: Option<&Expr>) -> Flow<Operand> {
        let mut value = None;
        let mut arm = |this: &mut Self, arm: Option<&Expr>| {
            this.value_or_unit(arm).and_then(|result| this.join(&mut value, result))
        };
        if binds(test) {
            let (unmatched, done) = (self.label(), self.label());
            if reached(self.condition(test, unmatched).and_then(|()| arm(self, Some(then))))?.is_some() {
                self.emit(Statement::Goto(done));
            }
            self.emit(Statement::Label(unmatched));
            reached(arm(self, otherwise))?;
            self.emit(Statement::Label(done));
        } else {
            let test = self.expr(test)?;
            let (then, otherwise) =
                (self.nested(|this| arm(this, Some(then)))?, self.nested(|this| arm(this, otherwise))?);
            self.emit(Statement::If(test, then, otherwise));
        }
        joined(value)
    }

    fn short_circuit(&mut self, left: &Expr, right: &Expr, goes_on_if: bool) -> Flow<Operand> {
        let (left, value) = (self.expr(left)?, self.temporary(Type::BOOL));
        let evaluated =
            self.nested(|this| this.expr(right).and_then(|right| this.store(value.clone(), right)))?;
        let skipped = vec![Statement::Assign(value.clone(), Value::Use(truth(!goes_on_if)))];
        let (then, otherwise) = if goes_on_if { (evaluated, skipped) } else { (skipped, evaluated) };
        self.emit(Statement::If(left, then, otherwise));
        Ok(Operand::Copy(value))
    }

    fn selection(&mut self, scrutinee: &Expr, arms: &[Arm]) -> Flow<Operand> {
        let (place, done, mut value) = (self.place(scrutinee, Intent::Read)?, self.label(), None);
        for arm in arms {
            let next = self.label();
            let taken = self.test(&arm.pattern, place.clone(), arm.guard.as_ref(), next).and_then(|()| {
                self.mark_line(&arm.body);
                self.expr(&arm.body).and_then(|result| self.join(&mut value, result))
            });
            if reached(taken)?.is_some() {
                self.emit(Statement::Goto(done));
            }
            self.emit(Statement::Label(next));
        }
        // rustc has checked that some arm matches.
        self.emit(Statement::Goto(self.on_failure));
        self.emit(Statement::Label(done));
        joined(value)
    }

    /// Lowers something that `break` can leave.
    pub(super) fn jump_target(
        &mut self,
        target: tree::Target,
        inside: impl FnOnce(&mut Self, &Jump) -> Flow<()>,
    ) -> Flow<Operand> {
        let jump = Jump { exit: self.label(), next: self.label(), value: None };
        self.jumps.insert(target, jump.clone());
        reached(inside(self, &jump))?;
        self.emit(Statement::Label(jump.exit));
        joined(self.jumps.remove(&target).and_then(|jump| jump.value))
    }

    /// Notes that a loop can end without a `break`.
    pub(super) fn leaves_with_unit(&mut self, target: tree::Target) {
        let unit = self.temporary(Type::tuple([]));
        self.jumps.entry(target).and_modify(|jump| jump.value = Some(unit));
    }

    pub(super) fn loop_body(&mut self, body: &Expr, jump: &Jump) -> Flow<()> {
        reached(self.expr(body))?;
        self.emit(Statement::Label(jump.next));
        Ok(())
    }

    fn leave(&mut self, target: tree::Target, value: Operand) -> Flow<()> {
        let Some(mut jump) = self.jumps.remove(&target) else { return self.missing_slot() };
        self.join(&mut jump.value, value)?;
        self.emit(Statement::Goto(jump.exit));
        self.jumps.insert(target, jump);
        Ok(())
    }
}

/// Whether a condition has a `let` in it.
fn binds(test: &Expr) -> bool {
    match &*test.kind {
        ExprKind::Let(..) => true,
        ExprKind::And(left, right) => binds(left) || binds(right),
        _ => false,
    }
}
