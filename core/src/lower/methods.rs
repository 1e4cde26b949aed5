//! The standard library's methods on arrays and options, and those that all numbers share.

use super::builder::{count, truth};
use super::call::Invocation;
use super::{Builder, Flow, device_bytes};
use crate::ir::{Binary, Operand, Piece, Scalar, SiteKind, Type, Value};
use crate::{DeviceCopy, DeviceType};

pub(crate) fn array_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let array = &call.receiver;
    if !matches!(array.ty, Type::Array(..)) {
        return builder.mismatch("an array", &array.ty);
    }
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

pub(crate) fn order_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let (value, scalar) = builder.scalar(Operand::Copy(call.receiver.clone()))?;
    match (call.name, call.arguments.as_slice()) {
        (name @ ("min" | "max"), [other]) if scalar.is_float() => {
            let name = if name == "min" { "float_min" } else { "float_max" };
            Ok(builder.intrinsic(value.ty(), name, [&value, other]))
        }
        ("min", [other]) => Ok(builder.replace_if(value, Binary::Gt, other)),
        ("max", [other]) => Ok(builder.replace_if(value, Binary::Lt, other)),
        ("clamp", [low, high]) => {
            let ordered = builder.ordering(Binary::Le, low.clone(), high.clone());
            let (reversed, bound) =
                (builder.not(ordered), Piece::Value { scalar, debug: true, precision: None });
            let start =
                format!("min > max{}. min = ", if scalar.is_float() { ", or either was NaN" } else { "" });
            let message = vec![Piece::Text(start), bound.clone(), Piece::Text(", max = ".to_owned()), bound];
            builder.when(reversed, |this| this.fail(SiteKind::Panic(message), call.arguments.clone()))?;
            let raised = builder.replace_if(value, Binary::Lt, low);
            Ok(builder.replace_if(raised, Binary::Gt, high))
        }
        _ => call.unknown(builder),
    }
}

pub(crate) fn conversion<T: DeviceType>(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    match (T::describe(), &call.receiver.ty) {
        (Type::Scalar(to), Type::Scalar(_)) => Ok(builder.convert(Operand::Copy(call.receiver), to)),
        _ => call.unknown(builder),
    }
}

pub(crate) fn unwrap(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    if call.receiver.ty.as_record().is_none_or(|record| record.name != "Option") {
        return builder.mismatch("an option", &call.receiver.ty);
    }
    let tag = Operand::Copy(call.receiver.part(0));
    let none = builder.binary(Binary::Eq, tag, Operand::Literal(Scalar::U8, 0));
    builder.panic_if(none, "called `Option::unwrap()` on a `None` value")?;
    Ok(builder.read(call.receiver.part(1)))
}

/// A derived `Default` has no tree, so the host supplies the value.
pub(crate) fn default_value<T: DeviceCopy + Default>(
    builder: &mut Builder<'_>,
    _: Invocation<'_>,
) -> Flow<Operand> {
    builder.decode(&T::describe(), &device_bytes(&T::default()))
}

impl Builder<'_> {
    /// Calls the device library's function `name`, whose result is a `ty`.
    pub(super) fn intrinsic<'o>(
        &mut self,
        ty: Type,
        name: &'static str,
        arguments: impl IntoIterator<Item = &'o Operand>,
    ) -> Operand {
        self.compute(ty, Value::Intrinsic(name, arguments.into_iter().cloned().collect()))
    }

    /// `bound` if `value` compares with it as `comparison` says, and otherwise `value`.
    fn replace_if(&mut self, value: Operand, comparison: Binary, bound: &Operand) -> Operand {
        let beyond = self.binary(comparison, value.clone(), bound.clone());
        self.select(beyond, bound.clone(), value)
    }
}
