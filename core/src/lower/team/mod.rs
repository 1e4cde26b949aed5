//! Teams on a device.
//!
//! All the lanes of a team run the team's code together, and all the lanes of a thread run the thread's. They compute
//! the same values, so they take the same branches and meet at the same barriers. To keep that so:
//!
//! * [`inline`] lowers every call in such code in place, so that the kernel's function holds all of it;
//! * [`loops`] deals out the items of a nested loop, and [`reduce`] combines their values, which every lane then has;
//! * [`effects`] finally leaves each store to one lane and adds the barriers, with the help of [`pointers`].
//!
//! The intrinsics are those of the device library's `team.hpp`.

mod effects;
mod inline;
mod loops;
mod pointers;
mod reduce;

use std::collections::HashMap;

use einkorn_tree::Level;

use super::call::{Invocation, Target};
use super::{Builder, Flow, KernelSource};
use crate::ir::{
    Label, Operand, Place, Record, RecordKind, Scalar, ScratchCapture, Statement, TeamCode, Type, Value,
};

/// The names by which the translator knows the types of scratch.
pub(crate) const PER_TEAM: &str = "einkorn::PerTeam";
pub(crate) const PER_THREAD: &str = "einkorn::PerThread";

/// The type of a team, or of one of its threads.
pub(crate) fn member_type(level: Level) -> Type {
    let name = if level == Level::Team { "einkorn::Team" } else { "einkorn::Thread" };
    Type::record::<&str>(name, RecordKind::Struct, [])
}

/// Who shares a loop, or runs some code together. The numbers are those of `team.hpp`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Crew {
    /// All the lanes of a team, each for itself.
    Team = 0,
    /// A team's threads, the lanes of each together.
    Threads = 1,
    /// The lanes of one thread.
    Lanes = 2,
}

/// What a label says to [`effects`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    /// The lanes part ways.
    Part,
    /// The lanes of each thread run an item together.
    Item,
    /// A loop's closing barrier follows, and nothing else.
    Close,
    /// Ends the latest `Part` or `Item`.
    End,
}

/// What the lowering of one function knows of teams.
#[derive(Default)]
pub(super) struct Teamwork {
    /// Who runs the code being lowered together, if anyone.
    together: Option<Crew>,
    marks: HashMap<Label, Mark>,
    /// Where the code being lowered in place returns to, and its result.
    exit: Option<(Label, Option<Place>)>,
    /// The calls being lowered in place.
    calls: Vec<(Target, Vec<Type>)>,
}

/// Says whether a kernel is a team's, and gives its scratch the types of plain views.
pub(super) fn describe(kernel: &mut KernelSource) -> Result<Option<TeamCode>, String> {
    let mut scratch = Vec::new();
    for (capture, held) in kernel.captures.iter_mut().enumerate() {
        let is_scratch = |record: &&Record| [PER_TEAM, PER_THREAD].contains(&record.name);
        if let Some(record) = held.ty.as_record().filter(is_scratch) {
            scratch.push(ScratchCapture { capture, per_thread: record.name == PER_THREAD });
            held.ty = Type::Record(Record { name: "view", ..record.clone() }.into());
        }
    }
    match kernel.parameters[1] == member_type(Level::Team) {
        true => Ok(Some(TeamCode { scratch, ..TeamCode::default() })),
        false if scratch.is_empty() => Ok(None),
        false => Err("it uses scratch, which only a kernel over `Teams` has".to_owned()),
    }
}

impl Builder<'_> {
    /// Starts a kernel's function.
    pub(super) fn begin_team(&mut self) {
        self.team.together = self.module.team.is_some().then_some(Crew::Team);
    }

    fn team_code(&mut self) -> &mut TeamCode {
        self.module.team.get_or_insert_default()
    }

    fn has_thread_scratch(&mut self) -> bool {
        self.team_code().scratch.iter().any(|scratch| scratch.per_thread)
    }

    fn mark(&mut self, mark: Mark) {
        let label = self.label();
        self.team.marks.insert(label, mark);
        self.emit(Statement::Label(label));
    }

    /// Lowers code that `crew` runs together, or with none, that each lane runs for itself.
    fn run_by<T>(&mut self, crew: Option<Crew>, code: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.team.together, crew);
        self.mark(if crew.is_some() { Mark::Item } else { Mark::Part });
        let result = code(self);
        self.mark(Mark::End);
        self.team.together = outer;
        result
    }

    /// Calls a function of `team.hpp`.
    fn ask(&mut self, ty: Type, name: &'static str, crew: Crew, arguments: &[Operand]) -> Operand {
        let arguments = [&[Operand::Literal(Scalar::U32, crew as u64)], arguments].concat();
        self.compute(ty, Value::Intrinsic(name, arguments))
    }

    /// Calls a function of `team.hpp` that moves values between lanes, and takes their addresses.
    fn pass(&mut self, name: &'static str, crew: Crew, values: &[&Place], rest: &[Operand]) {
        let bytes = values[0].ty.layout().size;
        if bytes == 0 {
            return;
        }
        if crew != Crew::Lanes {
            self.team_code().exchanged_bytes = self.team_code().exchanged_bytes.max(bytes);
        }
        let addresses: Vec<_> = values.iter().map(|&value| self.address(value.clone())).collect();
        self.ask(Type::tuple([]), name, crew, &[&addresses, rest].concat());
    }

    /// Lowers `code` so that a lane that fails in it sets `failed`, and goes on after it.
    fn caught(&mut self, failed: &Place, code: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let (caught, done) = (self.label(), self.label());
        let outer = std::mem::replace(&mut self.on_failure, caught);
        let flow = super::builder::reached(code(self));
        self.on_failure = outer;
        flow?;
        self.emit(Statement::Goto(done));
        self.emit(Statement::Label(caught));
        self.store(failed.clone(), super::builder::truth(true))?;
        self.emit(Statement::Label(done));
        Ok(())
    }

    /// A barrier, after which the whole crew fails if any of it has.
    fn meet(&mut self, crew: Crew, failed: &Place) {
        let any = self.ask(Type::BOOL, "team_any", crew, &[Operand::Copy(failed.clone())]);
        self.emit(Statement::If(any, vec![Statement::Goto(self.on_failure)], Vec::new()));
    }
}

pub(crate) fn team_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    match call.name {
        "size" => Ok(builder.ask(Type::USIZE, "team_width", Crew::Threads, &[])),
        "vector_length" => Ok(builder.ask(Type::USIZE, "team_width", Crew::Lanes, &[])),
        _ => call.unknown(builder),
    }
}
