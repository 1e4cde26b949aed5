//! Makes code that many lanes run together behave as if it ran once.
//!
//! Every lane loads for itself, and the leader alone stores and prints. A barrier stands between a load and a later
//! store, between a store and a later load, and between either and a nested loop, and nowhere else. What may give each
//! lane another answer, such as an atomic, is done by the leader, which shares the result.

use std::collections::HashMap;
use std::mem::{replace, take};

use super::pointers::Pointers;
use super::{Crew, Mark};
use crate::ir::{Label, Operand, Place, Statement, Step, Type, Value};
use crate::lower::builder::truth;
use crate::lower::{Builder, Flow};

/// What has been done to the team's memory since the last barrier.
#[derive(Clone, Copy, Default, PartialEq)]
struct Pending {
    loads: bool,
    stores: bool,
}

impl Pending {
    fn or(self, other: Self) -> Self {
        Self { loads: self.loads || other.loads, stores: self.stores || other.stores }
    }
}

struct Pass {
    pointers: Pointers,
    crew: Option<Crew>,
    pending: Pending,
    /// The crews of the code around this.
    outer: Vec<Option<Crew>>,
    /// What was pending at the jumps to each label.
    arriving: HashMap<Label, Pending>,
}

impl Builder<'_> {
    /// Has the leader alone run a statement, which may fail, and share what it leaves in `result`. It ends with a barrier.
    fn by_leader(
        &mut self,
        crew: Crew,
        result: Option<&Place>,
        statement: impl FnOnce(Label) -> Statement,
    ) -> Flow<()> {
        let failed = self.spill(truth(false));
        self.caught(&failed, |this| {
            this.if_leader(crew, statement(this.on_failure));
            Ok(())
        })?;
        result.into_iter().for_each(|result| self.pass("team_share", crew, &[result], &[]));
        self.meet(crew, &failed);
        Ok(())
    }

    /// Rewrites a team's finished kernel. Any other function stays as it is.
    pub(in crate::lower) fn end_team(&mut self) -> Flow<()> {
        let Some(crew) = self.team.together else { return Ok(()) };
        let mut statements = take(&mut self.statements);
        self.drop_last_barrier(&mut statements);
        let pointers = Pointers::of(&self.variables, self.source.tree.captures.len(), &statements);
        let mut pass = Pass {
            pointers,
            crew: Some(crew),
            pending: Pending::default(),
            outer: Vec::new(),
            arriving: HashMap::new(),
        };
        self.rewrite(&mut pass, statements)
    }

    /// A kernel that ends with a loop need not wait for it. The pattern has a barrier before a block's next team.
    fn drop_last_barrier(&self, statements: &mut Vec<Statement>) {
        let mark = |statement: &Statement| match statement {
            Statement::Label(label) => self.team.marks.get(label).copied(),
            _ => None,
        };
        let Some(close) = statements.iter().rposition(|statement| mark(statement) == Some(Mark::Close))
        else {
            return;
        };
        let Some(length) = statements[close..]
            .iter()
            .position(|statement| mark(statement).is_some_and(|mark| mark == Mark::End))
        else {
            return;
        };
        let is_idle = |statement: &Statement| match statement {
            Statement::Assign(place, Value::Use(_)) => place.ty.layout().size == 0,
            other => matches!(other, Statement::Line(_) | Statement::Label(_) | Statement::Return(_)),
        };
        if statements[close + length..].iter().all(is_idle) {
            statements.drain(close..close + length);
        }
    }

    fn barrier_if(&mut self, pass: &mut Pass, needed: bool) {
        if let (true, Some(crew)) = (needed, pass.crew) {
            self.ask(Type::tuple([]), "team_barrier", crew, &[]);
            pass.pending = Pending::default();
        }
    }

    fn flush(&mut self, pass: &mut Pass) {
        self.barrier_if(pass, pass.pending != Pending::default());
    }

    fn rewrite(&mut self, pass: &mut Pass, statements: Vec<Statement>) -> Flow<()> {
        for statement in statements {
            if pass.crew.is_some()
                && loaded(&statement).into_iter().any(|place| pass.pointers.may_be_shared(place))
            {
                self.barrier_if(pass, pass.pending.stores);
                pass.pending.loads = true;
            }
            self.rewrite_one(pass, statement)?;
        }
        Ok(())
    }

    fn rewrite_one(&mut self, pass: &mut Pass, statement: Statement) -> Flow<()> {
        match (statement, pass.crew) {
            (Statement::Label(label), _) => self.arrive(pass, label),
            (Statement::Goto(label), _) => {
                let arriving = pass.arriving.entry(label).or_default();
                *arriving = arriving.or(take(&mut pass.pending));
                self.emit(Statement::Goto(label));
            }
            (Statement::If(test, then, otherwise), _) => {
                let before = pass.pending;
                let then = self.nested(|this| this.rewrite(pass, then))?;
                let after = replace(&mut pass.pending, before);
                let otherwise = self.nested(|this| this.rewrite(pass, otherwise))?;
                pass.pending = pass.pending.or(after);
                self.emit(Statement::If(test, then, otherwise));
            }
            (Statement::Loop(body), _) => {
                let before = pass.pending;
                let body = self.nested(|this| {
                    this.rewrite(pass, body)?;
                    this.barrier_if(pass, pass.pending.or(before) != before);
                    Ok(())
                })?;
                self.emit(Statement::Loop(body));
            }
            (Statement::Assign(place, value), Some(crew)) if pass.pointers.may_be_shared(&place) => {
                if pass.pointers.may_be_own(&place) {
                    // Only the running program knows which it is, so every lane stores the one value.
                    let value = self.compute(place.ty.clone(), value);
                    self.flush(pass);
                    self.emit(Statement::Assign(place, Value::Use(value)));
                    self.barrier_if(pass, true);
                } else {
                    self.barrier_if(pass, pass.pending.loads);
                    self.if_leader(crew, Statement::Assign(place, value));
                    pass.pending.stores = true;
                }
            }
            (Statement::Assign(place, atomic @ Value::Atomic { .. }), Some(crew)) => {
                self.flush(pass);
                self.by_leader(crew, Some(&place.clone()), |_| Statement::Assign(place, atomic))?;
            }
            (print @ Statement::Print(..), Some(crew)) => self.if_leader(crew, print),
            (Statement::Shared { pointer, value, store, site, label, on_race }, Some(crew)) => {
                self.flush(pass);
                let outer = replace(&mut self.on_failure, on_race);
                self.by_leader(crew, (!store).then_some(&value.clone()), |on_race| Statement::Shared {
                    pointer,
                    value,
                    store,
                    site,
                    label,
                    on_race,
                })?;
                self.on_failure = outer;
            }
            (other, _) => self.emit(other),
        }
        Ok(())
    }

    fn if_leader(&mut self, crew: Crew, statement: Statement) {
        let leads = self.ask(Type::BOOL, "team_leads", crew, &[]);
        self.emit(Statement::If(leads, vec![statement], Vec::new()));
    }

    fn arrive(&mut self, pass: &mut Pass, label: Label) {
        match self.team.marks.get(&label).copied() {
            Some(mark @ (Mark::Part | Mark::Item)) => {
                self.flush(pass);
                pass.outer.push(replace(&mut pass.crew, (mark == Mark::Item).then_some(Crew::Lanes)));
            }
            Some(Mark::End) => {
                // A thread's next item has other elements, unless they are the thread's own scratch.
                if self.has_thread_scratch() {
                    self.flush(pass);
                }
                (pass.crew, pass.pending) = (pass.outer.pop().flatten(), Pending::default());
            }
            Some(Mark::Close) => {}
            None => {
                // Lanes that have parted ways meet at a barrier before they do anything together again.
                let arriving = pass.arriving.remove(&label).filter(|_| pass.crew.is_some());
                pass.pending = pass.pending.or(arriving.unwrap_or_default());
                self.emit(Statement::Label(label));
            }
        }
    }
}

/// The places that a statement reads, not counting the statements inside it.
fn loaded(statement: &Statement) -> Vec<&Place> {
    let (operands, places): (Vec<&Operand>, Vec<&Place>) = match statement {
        Statement::Assign(to, value) => match value {
            Value::Use(a) | Value::Unary(_, a) | Value::Cast(a) => (vec![a], vec![to]),
            Value::Offset(a, b) | Value::Binary(_, a, b) | Value::Overflows(_, a, b) => {
                (vec![a, b], vec![to])
            }
            Value::Intrinsic(_, operands) | Value::Atomic { arguments: operands, .. } => {
                (operands.iter().collect(), vec![to])
            }
            Value::AddressOf(lent) => (Vec::new(), vec![to, lent]),
            Value::Constant(_) | Value::Zero | Value::Proven => (Vec::new(), vec![to]),
        },
        Statement::If(test, ..) => (vec![test], Vec::new()),
        Statement::Fail { values, .. } | Statement::Print(_, values) => (values.iter().collect(), Vec::new()),
        _ => return Vec::new(),
    };
    fn copied(operand: &Operand) -> Option<&Place> {
        if let Operand::Copy(place) = operand { Some(place) } else { None }
    }
    let read: Vec<&Place> = operands.into_iter().filter_map(copied).collect();
    let steps = read.iter().chain(&places).flat_map(|&place| &place.path);
    let indices = steps.filter_map(|step| if let Step::Index(index) = step { copied(index) } else { None });
    indices.chain(read.iter().copied()).collect()
}
