//! Large values that need no copy: constants, which live once in the device's memory, and unchanged parameters.

use std::collections::HashMap;

use einkorn_core::ir::{Function, Local, Operand, Place, Scalar, Statement, Step, Type, Value, walk};

use super::scalars;
use super::types::is_empty;

/// A braced initialiser for a value with these bytes, unless it holds what C++ has no constant for.
pub(super) fn initialiser(ty: &Type, bytes: &[u8]) -> Option<String> {
    match ty {
        Type::Scalar(scalar) => {
            let bits = scalar_bits(*scalar, bytes);
            scalars::is_constant(*scalar, bits).then(|| scalars::literal(*scalar, bits))
        }
        Type::Array(element, length) => {
            let elements = bytes.chunks(element.layout().size).take(*length);
            let elements: Option<Vec<_>> = elements.map(|bytes| initialiser(element, bytes)).collect();
            let lines: Vec<_> = elements?.chunks(8).map(|line| line.join(", ")).collect();
            Some(format!("{{{{{}}}}}", lines.join(",\n        ")))
        }
        Type::Pointer(_) => None,
        Type::Record(record) => {
            let fields = record.offsets().filter(|(field, _)| !is_empty(&field.ty));
            let fields: Option<Vec<_>> =
                fields.map(|(field, at)| initialiser(&field.ty, &bytes[at..])).collect();
            Some(format!("{{{}}}", fields?.join(", ")))
        }
    }
}

pub(super) fn scalar_bits(scalar: Scalar, bytes: &[u8]) -> u64 {
    bytes[..scalar.bytes()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// For each variable, how many statements write it or lend it, counting a parameter's arrival as one.
fn writes(function: &Function) -> Vec<usize> {
    let mut writes = vec![0; function.variables.len()];
    writes[..=function.parameters].fill(1);
    let own = |place: &Place| (!place.path.contains(&Step::Deref)).then_some(place.local);
    walk(&function.body, &mut |statement| {
        let written = match statement {
            Statement::Assign(place, Value::AddressOf(lent)) => [own(place), own(lent)],
            Statement::Assign(place, _) | Statement::Shared { value: place, store: false, .. } => {
                [own(place), None]
            }
            Statement::Call { result, .. } => [Some(*result), None],
            _ => [None; 2],
        };
        written.into_iter().flatten().for_each(|local| writes[local.0] += 1);
    });
    writes
}

/// Says whether a parameter, or the argument that it came from, may change while the function runs.
pub(super) fn may_change(function: &Function) -> impl Fn(Local) -> bool + use<> {
    let mut reaches_out = false;
    walk(&function.body, &mut |statement| {
        reaches_out |= match statement {
            Statement::Assign(_, Value::Intrinsic(_, arguments)) | Statement::Call { arguments, .. } => {
                arguments.iter().any(|argument| argument.ty().as_scalar().is_none())
            }
            Statement::Shared { .. } | Statement::Assign(_, Value::Atomic { .. }) => true,
            _ => false,
        };
        reaches_out |= matches!(statement, Statement::Assign(place, _) if place.path.contains(&Step::Deref));
    });
    let writes = writes(function);
    move |parameter| reaches_out || writes[parameter.0] > 1
}

/// The variables that only ever hold one constant, and can therefore be the table itself. A copy of such a
/// variable maps to its original, and an original to itself.
pub(super) fn read_only(function: &Function) -> HashMap<Local, Local> {
    let writes = writes(function);
    let mut tables = HashMap::new();
    walk(&function.body, &mut |statement| {
        let Statement::Assign(place, value) = statement else { return };
        if !place.path.is_empty() || writes[place.local.0] != 1 || is_empty(&place.ty) {
            return;
        }
        let original = match value {
            Value::Constant(bytes) if place.ty.as_scalar().is_none() => {
                initialiser(&place.ty, bytes).map(|_| place.local)
            }
            Value::Use(Operand::Copy(from)) if from.path.is_empty() => tables.get(&from.local).copied(),
            _ => None,
        };
        tables.extend(original.map(|original| (place.local, original)));
    });
    tables
}
