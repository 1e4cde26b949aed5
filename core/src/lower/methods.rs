//! The standard library's methods on arrays and integers.

use super::builder::{count, truth};
use super::call::Invocation;
use super::{Builder, Flow};
use crate::ir::{Binary, Operand};

pub(crate) fn array_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let array = &call.receiver;
    match (call.name, call.arguments.as_slice()) {
        ("len", []) => Ok(count(array.parts())),
        ("is_empty", []) => Ok(truth(array.parts() == 0)),
        ("swap", [first, second]) => {
            let first = builder.array_element(array, first.clone())?;
            let second = builder.array_element(array, second.clone())?;
            let kept = builder.spill(Operand::Copy(first.clone()));
            builder.store(first, Operand::Copy(second.clone()))?;
            builder.store(second, Operand::Copy(kept))?;
            Ok(builder.unit())
        }
        _ => call.unknown(builder),
    }
}

pub(crate) fn integer_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let value = Operand::Copy(call.receiver.clone());
    match (call.name, call.arguments.as_slice()) {
        ("wrapping_add", [other]) => Ok(builder.binary(Binary::Add, value, other.clone())),
        ("wrapping_sub", [other]) => Ok(builder.binary(Binary::Sub, value, other.clone())),
        ("wrapping_mul", [other]) => Ok(builder.binary(Binary::Mul, value, other.clone())),
        _ => call.unknown(builder),
    }
}
