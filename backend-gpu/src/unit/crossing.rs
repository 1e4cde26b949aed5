//! Finds kernels that, like a transpose, walk a view across its rows.
//!
//! The answer only shapes blocks, so the analysis may be rough: it ignores control flow and does not enter calls.

use std::collections::HashMap;

use einkorn_core::ir::{Binary, Local, Operand, Place, Program, Statement, Step, Value, view_field, walk};

use super::variant::Variant;

/// A variable, and the fields and constant indices that lead into it. Pointers stand for their targets.
type Path = (Local, Vec<usize>);

#[derive(Default)]
struct Flow {
    /// The paths that hold a copy of another, or point at it.
    copies: HashMap<Path, Path>,
    /// The paths that hold a number computed from others.
    inputs: HashMap<Path, Vec<Path>>,
}

impl Flow {
    /// Where a place's value first came from.
    fn origin(&self, place: &Place) -> Option<Path> {
        let mut path = (place.local, Vec::new());
        for step in &place.path {
            path = self.copies.get(&path).cloned().unwrap_or(path);
            match step {
                Step::Field(position) => path.1.push(*position),
                Step::Index(Operand::Literal(_, index)) => path.1.push(*index as usize),
                Step::Index(_) => return None,
                Step::Deref => {}
            }
        }
        Some(self.copies.get(&path).cloned().unwrap_or(path))
    }

    /// The origins of everything that an operand was computed from.
    fn sources(&self, operand: &Operand) -> Vec<Path> {
        let Operand::Copy(place) = operand else { return Vec::new() };
        self.origin(place).map_or_else(Vec::new, |path| self.inputs.get(&path).cloned().unwrap_or(vec![path]))
    }

    fn assign(&mut self, place: &Place, value: &Value) {
        if place.path.contains(&Step::Deref) {
            return;
        }
        let Some(to) = Self::default().origin(place) else { return };
        let mut sources = match value {
            Value::Use(Operand::Copy(from)) | Value::AddressOf(from) => {
                return self.copies.extend(self.origin(from).map(|from| (to, from)));
            }
            Value::Binary(_, a, b) => [self.sources(a), self.sources(b)].concat(),
            Value::Cast(a) => self.sources(a),
            _ => return,
        };
        sources.sort_by(|a, b| (a.0.0, &a.1).cmp(&(b.0.0, &b.1)));
        sources.dedup();
        self.copies.remove(&to);
        self.inputs.insert(to, sources);
    }
}

/// Whether the body indexes the contiguous axis of some view by the second loop, and another of its axes by the first.
pub(super) fn crosses(program: &Program, variant: &Variant) -> bool {
    if variant.dimensions() < 2 {
        return false;
    }
    let entry = &program.body;
    let (mut flow, mut products) = (Flow::default(), Vec::new());
    walk(&program.functions[entry.function.0].body, &mut |statement| {
        let Statement::Assign(place, value) = statement else { return };
        if let Value::Binary(Binary::Mul, a, b) = value {
            products.push([flow.sources(a), flow.sources(b)].concat());
        }
        flow.assign(place, value);
    });

    let index = |depth: usize| (Local(1 + entry.captures.len()), vec![usize::from(variant.order[depth])]);
    program.views.iter().zip(&variant.unit_axes).any(|(view, unit)| {
        let (Some(unit), true) = (unit.map(usize::from), entry.captures.contains(&view.capture)) else {
            return false;
        };
        let indexed_by = |axis: usize, depth: usize| {
            let fields = [&view.path[..], &[view_field::STRIDES, axis]].concat();
            let stride = (Local(1 + view.capture - entry.captures.start), fields);
            products.iter().any(|factors| factors.contains(&stride) && factors.contains(&index(depth)))
        };
        indexed_by(unit, 1) && (0..view.rank).any(|axis| axis != unit && indexed_by(axis, 0))
    })
}
