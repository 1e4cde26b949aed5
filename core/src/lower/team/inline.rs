//! Lowers calls and closures in place.

use std::collections::HashMap;
use std::mem::{replace, take};
use std::rc::Rc;

use einkorn_tree::Lambda;

use crate::ir::{Operand, Statement};
use crate::lower::builder::reached;
use crate::lower::call::{DEEPEST_CALL, Target};
use crate::lower::{Builder, Flow, Stop};

impl Builder<'_> {
    /// Whether a call must be lowered in place. One that is recursive is left to be refused as usual.
    pub(in crate::lower) fn inlines(&self, target: Target, arguments: &[Operand]) -> bool {
        let call = (target, arguments.iter().map(Operand::ty).collect());
        self.team.together.is_some()
            && !self.team.calls.contains(&call)
            && self.team.calls.len() < DEEPEST_CALL
    }

    pub(in crate::lower) fn inline_call(
        &mut self,
        target: Target,
        mut arguments: Vec<Operand>,
    ) -> Flow<Operand> {
        self.team.calls.push((target, arguments.iter().map(Operand::ty).collect()));
        let (source, closure) = self.module.code_of(target);
        let mut locals = HashMap::new();
        if let Some(closure) = &closure {
            let environment = self.held(arguments.remove(0)).deref();
            locals.extend(closure.variables(&environment));
        }
        let outer =
            (replace(&mut self.source, Rc::clone(&source)), replace(&mut self.locals, locals), self.line);
        let jumps = take(&mut self.jumps);
        let result =
            self.inline(closure.as_ref().map_or(&source.tree.code, |closure| &closure.code), arguments);
        (self.source, self.locals, self.line) = outer;
        self.jumps = jumps;
        self.team.calls.pop();
        self.emit(Statement::Line(self.location()));
        result
    }

    /// Lowers `code`, which sees the variables that are in scope.
    pub(super) fn inline(&mut self, code: &Lambda, arguments: Vec<Operand>) -> Flow<Operand> {
        let exit = self.label();
        let outer = (self.team.exit.replace((exit, None)), replace(&mut self.result_depth, code.result));
        let flow = code.parameters.iter().zip(arguments).try_for_each(|((pattern, _), argument)| {
            let place = self.spill(argument);
            self.destructure(pattern, place)
        });
        let flow = reached(flow.and_then(|()| self.expr(&code.body)).and_then(|value| self.give_back(value)));
        if matches!(self.statements.last(), Some(Statement::Goto(label)) if *label == exit) {
            self.statements.pop();
        }
        self.emit(Statement::Label(exit));
        self.result_depth = outer.1;
        let result = replace(&mut self.team.exit, outer.0).and_then(|(_, result)| result);
        flow.and(result.map(Operand::Copy).ok_or(Stop::Diverged))
    }

    /// Returns `value` from the code being lowered in place, if there is any.
    pub(in crate::lower) fn leave_inlined(&mut self, value: &Operand) -> Option<Flow<()>> {
        let (exit, mut result) = self.team.exit.take()?;
        let flow = self.join(&mut result, value.clone());
        self.emit(Statement::Goto(exit));
        self.team.exit = Some((exit, result));
        Some(flow)
    }
}
