//! Nested reductions and scans.
//!
//! The items go by in rounds. In a round each member of the crew folds its own items, the members of a run (those that
//! can shuffle among themselves) scan their values, and then every member folds the runs' totals onto the total so far.
//! A reducer that commutes has all its items in one round, and any other one item a member. Reproducible mode also has
//! runs of one, which makes the whole a fold from the left, as on the host.

use einkorn_tree::{self as tree, NestedItem};

use super::loops::Nest;
use crate::ir::{Binary, Operand, Place, RecordKind, Statement, Type, Value, ViewKind};
use crate::lower::builder::{count, truth};
use crate::lower::{Builder, Flow, ReductionSource, Slot};

/// A reducer's functions, and a pointer to it.
struct Reducer<'a>(&'a ReductionSource, Operand);

fn copy(place: &Place) -> Operand {
    Operand::Copy(place.clone())
}

impl Builder<'_> {
    pub(super) fn nested_reduction(
        &mut self,
        nest: &Nest,
        items: &[NestedItem],
        reducer: Operand,
        slot: tree::Slot,
    ) -> Flow<Operand> {
        let source = self.source.clone();
        let Some(Slot::Reduction(code, output)) = source.slots.get(slot) else { return self.missing_slot() };
        if has_effects(&code.ty) {
            return self.refuse(
                "the reducer of a nested loop runs on every lane, so it cannot hold a shared or atomic view",
            );
        }
        let reducer = self.spill(reducer);
        let reducer = Reducer(code, self.address(reducer));
        let identity = self.call_function(code.identity, vec![reducer.1.clone()])?;
        let (total, base) = (self.spill(identity.clone()), self.spill(count(0)));
        let (receiver, unordered) = (items.get(1), code.commutes && items.len() == 1);
        let in_rounds =
            if unordered { self.ask(Type::BOOL, "team_in_order", nest.crew, &[]) } else { truth(true) };
        self.run_by(None, |this| {
            let done = this.label();
            let statements = this.nested(|this| {
                let start = this.read(base.clone());
                let left = this.binary(Binary::Sub, nest.items.clone(), start.clone());
                let more = this.binary(Binary::Gt, left, nest.width.clone());
                let more = this.binary(Binary::BitAnd, in_rounds, more);
                let next = this.binary(Binary::Add, start.clone(), nest.width.clone());
                let end = this.select(more.clone(), next, nest.items.clone());
                let first = this.binary(Binary::Add, start.clone(), nest.rank.clone());
                let own = this.spill(identity);
                this.deal(nest, &items[0], [start, end.clone()], unordered, &|this, value, index| {
                    let value = this.call_function(code.lift, vec![reducer.1.clone(), value, index])?;
                    this.combine(&reducer, &own, [copy(&own), value])
                })?;
                let before = receiver.map(|_| this.spill(copy(&total)));
                this.combine_crew(nest, &reducer, [&own, &total], before.as_ref())?;
                if let Some(receiver) = receiver {
                    let (inside, before) =
                        (this.binary(Binary::Lt, first.clone(), end.clone()), before.map(Operand::Copy));
                    // The lanes of a thread fail alike, so they all skip this or none does.
                    let sound = this.not(copy(&nest.failed));
                    let receives = this.binary(Binary::BitAnd, inside, sound);
                    this.caught(&nest.failed, |this| {
                        this.when(receives, |this| {
                            this.nested_item(nest, receiver, first, before).map(|_| ())
                        })
                    })?;
                }
                this.meet(nest.crew, &nest.failed);
                this.goto_unless(more, done);
                this.store(base, end)
            })?;
            this.emit(Statement::Loop(statements));
            this.emit(Statement::Label(done));
            Ok(())
        })?;
        self.finish_value(total, output)
    }

    fn combine(&mut self, reducer: &Reducer<'_>, to: &Place, [earlier, later]: [Operand; 2]) -> Flow<()> {
        let both = self.call_function(reducer.0.combine, vec![reducer.1.clone(), earlier, later])?;
        self.store(to.clone(), both)
    }

    /// Adds every member's `own` value to `total`, and leaves in `before` what the total was before the caller's.
    fn combine_crew(
        &mut self,
        nest: &Nest,
        reducer: &Reducer<'_>,
        [own, total]: [&Place; 2],
        before: Option<&Place>,
    ) -> Flow<()> {
        let (crew, other) = (nest.crew, self.variable("", own.ty.clone(), false));
        let combine = |this: &mut Self, to: &Place, operands: [&Place; 2]| {
            this.caught(&nest.failed, |this| this.combine(reducer, to, operands.map(copy)))
        };
        let run = self.ask(Type::USIZE, "team_run", crew, &[]);
        let place = self.binary(Binary::Rem, nest.rank.clone(), run.clone());
        let doublings = self.ask(Type::USIZE, "team_doublings", crew, &[]);
        self.counted(doublings, |this, doubling| {
            let distance = this.binary(Binary::Shl, count(1), doubling);
            this.pass("team_behind", crew, &[&other, own], std::slice::from_ref(&distance));
            let exists = this.binary(Binary::Ge, place.clone(), distance);
            this.when(exists, |this| combine(this, own, [&other, own]))
        })?;
        self.pass("team_publish", crew, &[own], &[]);
        let runs = self.binary(Binary::Div, nest.width.clone(), run.clone());
        let own_run = self.binary(Binary::Div, nest.rank.clone(), run);
        self.counted(runs, |this, run| {
            if let Some(before) = before {
                let is_own = this.binary(Binary::Eq, run.clone(), own_run);
                this.when(is_own, |this| this.store(before.clone(), copy(total)))?;
            }
            this.pass("team_published", crew, &[&other, own], &[run]);
            combine(this, total, [total, &other])
        })?;
        let Some(before) = before else { return Ok(()) };
        self.pass("team_behind", crew, &[&other, own], &[count(1)]);
        let exists = self.binary(Binary::Ne, place, count(0));
        self.when(exists, |this| combine(this, before, [before, &other]))
    }

    /// What `Reduction::finish` makes of a value: a `Located` becomes an option, and several values a tuple.
    fn finish_value(&mut self, value: Place, output: &Type) -> Flow<Operand> {
        let Some(record) = output.as_record().filter(|_| value.ty != *output) else {
            return Ok(self.read(value));
        };
        if record.kind == RecordKind::Struct {
            let parts = record
                .fields
                .iter()
                .enumerate()
                .map(|(at, field)| self.finish_value(value.part(at), &field.ty));
            return parts.collect::<Flow<_>>().and_then(|parts| self.tuple(parts));
        }
        let option = self.temporary(output.clone());
        self.emit(Statement::Assign(option.clone(), Value::Zero));
        let [extreme, found, index] = ["value", "found", "index"].map(|name| self.field(value.clone(), name));
        let (pair, some) = (self.tuple(vec![copy(&extreme?), copy(&index?)])?, self.case(&option, "Some")?);
        self.when(copy(&found?), |this| {
            some.tag.into_iter().try_for_each(|tag| this.store(option.part(0), tag))?;
            this.store(option.part(some.fields.start), pair)
        })?;
        Ok(copy(&option))
    }
}

/// Whether a value holds a view that may change during the launch.
fn has_effects(ty: &Type) -> bool {
    match ty {
        Type::Scalar(_) => false,
        Type::Array(inner, _) | Type::Pointer(inner) => has_effects(inner),
        Type::Record(record) => match record.kind {
            RecordKind::View(kind) => kind != ViewKind::Read,
            _ => record.fields.iter().any(|field| has_effects(&field.ty)),
        },
    }
}
