//! Ways to look over a function's statements.

use super::{Function, Statement, Unary, Value};

/// What a call of the device library counts as.
const INTRINSIC_WEIGHT: u64 = 8;

/// Visits every statement, those in branches and loops too.
pub fn walk<'a>(statements: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in statements {
        visit(statement);
        match statement {
            Statement::If(_, then, otherwise) => {
                walk(then, visit);
                walk(otherwise, visit);
            }
            Statement::Loop(body) => walk(body, visit),
            _ => {}
        }
    }
}

/// The [`weight`] of each function. A function comes after those that it calls.
pub fn weights(functions: &[Function]) -> Vec<u64> {
    let mut weights = Vec::new();
    for function in functions {
        weights.push(weight(&function.body, &weights));
    }
    weights
}

/// A guess at the operations in some code once its calls are inlined. It is `u64::MAX` if the code loops or prints.
pub fn weight(statements: &[Statement], functions: &[u64]) -> u64 {
    let mut weight = 0_u64;
    walk(statements, &mut |statement| {
        weight = weight.saturating_add(match statement {
            Statement::Loop(_) | Statement::Print(..) => u64::MAX,
            Statement::Call { function, .. } => functions[function.0],
            Statement::Assign(_, Value::Atomic { locks: true, .. }) => u64::MAX,
            Statement::Assign(_, Value::Intrinsic(..) | Value::Atomic { .. }) => INTRINSIC_WEIGHT,
            Statement::Assign(_, Value::Unary(Unary::Opaque, _)) => 0,
            Statement::Assign(_, Value::Unary(..) | Value::Binary(..) | Value::Overflows(..)) => 1,
            // Copies of large values cost registers.
            Statement::Assign(place, _) if place.ty.as_view().is_none() => place.ty.layout().size as u64 / 64,
            _ => 0,
        });
    });
    weight
}
