//! Finds whether a place is a lane's own variable or memory that the team shares.
//!
//! It follows every assignment of a pointer, in no order, and takes an array's elements as one. Calls need no
//! following: only code inside a nested loop makes them, and that cannot change the variables outside.

use std::collections::{HashMap, HashSet};

use crate::ir::{Operand, Place, RecordKind, Statement, Step, Type, Value, Variable, ViewKind};

/// Somewhere that a pointer may lead.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Spot {
    /// A variable, or the fields of one. The captures count as further variables.
    Own(usize, Vec<usize>),
    /// The elements of a view, and whether the launch may write them.
    Elements { written: bool },
}

impl Spot {
    fn field(&self, path: &[usize]) -> Self {
        match self {
            Self::Own(variable, fields) => Self::Own(*variable, [fields, path].concat()),
            elements => elements.clone(),
        }
    }
}

type Spots = HashSet<Spot>;

/// What each pointer of a function may point at.
#[derive(Default)]
pub(super) struct Pointers(HashMap<Spot, Spots>);

/// The fields that lead to each pointer in a type, and whether it is that of a view which nothing writes.
fn pointers_in(ty: &Type) -> Vec<(Vec<usize>, bool)> {
    match ty {
        Type::Scalar(_) => Vec::new(),
        Type::Pointer(_) => vec![(Vec::new(), false)],
        Type::Array(element, _) => pointers_in(element),
        Type::Record(record) => {
            let is_read = record.kind == RecordKind::View(ViewKind::Read);
            let fields = record.fields.iter().enumerate().flat_map(|(at, field)| {
                pointers_in(&field.ty)
                    .into_iter()
                    .map(move |(path, read)| ([vec![at], path].concat(), read || is_read))
            });
            fields.collect()
        }
    }
}

impl Pointers {
    /// Analyses a kernel's function, whose first parameters point at its `captures`.
    pub(super) fn of(variables: &[Variable], captures: usize, statements: &[Statement]) -> Self {
        let mut pointers = Self::default();
        for (parameter, variable) in variables.iter().enumerate().skip(1).take(captures) {
            let Type::Pointer(ty) = &variable.ty else { continue };
            let capture = Spot::Own(variables.len() + parameter, Vec::new());
            for (path, read) in pointers_in(ty) {
                pointers.0.insert(capture.field(&path), [Spot::Elements { written: !read }].into());
            }
            pointers.0.insert(Spot::Own(parameter, Vec::new()), [capture].into());
        }
        while pointers.follow(statements) {}
        pointers
    }

    /// Says whether it has learnt anything.
    fn follow(&mut self, statements: &[Statement]) -> bool {
        statements.iter().fold(false, |learnt, statement| {
            learnt
                | match statement {
                    Statement::Assign(place, value) => self.assign(place, value),
                    Statement::If(_, then, otherwise) => self.follow(then) | self.follow(otherwise),
                    Statement::Loop(body) => self.follow(body),
                    _ => false,
                }
        })
    }

    fn assign(&mut self, place: &Place, value: &Value) -> bool {
        let mut learnt = false;
        for (path, _) in pointers_in(&place.ty) {
            let targets = match value {
                Value::Use(Operand::Copy(from)) | Value::Offset(Operand::Copy(from), _) => {
                    self.behind(self.spots(from).iter().map(|spot| spot.field(&path)))
                }
                Value::AddressOf(lent) => self.spots(lent),
                Value::Zero | Value::Constant(_) => Spots::new(),
                _ => [Spot::Elements { written: true }].into(),
            };
            for spot in self.spots(place) {
                let known = self.0.entry(spot.field(&path)).or_default();
                learnt |= !targets.is_subset(known);
                known.extend(targets.iter().cloned());
            }
        }
        learnt
    }

    fn behind(&self, pointers: impl Iterator<Item = Spot>) -> Spots {
        pointers.filter_map(|pointer| self.0.get(&pointer)).flatten().cloned().collect()
    }

    fn spots(&self, place: &Place) -> Spots {
        place.path.iter().fold([Spot::Own(place.local.0, Vec::new())].into(), |spots, step| match step {
            Step::Field(position) => spots.iter().map(|spot| spot.field(&[*position])).collect(),
            Step::Index(_) => spots,
            Step::Deref => self.behind(spots.into_iter()),
        })
    }

    /// Whether `place` may be an element of a view that the launch writes.
    pub(super) fn may_be_shared(&self, place: &Place) -> bool {
        place.path.contains(&Step::Deref) && self.spots(place).contains(&Spot::Elements { written: true })
    }

    /// Whether `place` may be a lane's own.
    pub(super) fn may_be_own(&self, place: &Place) -> bool {
        self.spots(place).iter().any(|spot| matches!(spot, Spot::Own(..)))
    }
}
