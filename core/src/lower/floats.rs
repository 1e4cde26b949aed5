//! The standard library's methods on floats. Most are a function of the device library's `maths.hpp`.

use super::call::Invocation;
use super::{Builder, Flow};
use crate::ir::{Binary, Operand, Scalar, Type};

macro_rules! intrinsics {
    ($($name:ident)*) => { &[$(concat!("float_", stringify!($name))),*] };
}

const INTRINSICS: &[&str] = intrinsics! {
    abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh div_euclid erf erfc exp exp2 exp_m1 floor
    fract from_bits gamma hypot is_sign_negative is_sign_positive ln ln_1p ln_gamma log log10 log2 mul_add powf powi
    recip rem_euclid round round_ties_even signum sin sinh sqrt tan tanh to_bits trunc
};

pub(crate) fn float_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let (value, scalar) = builder.scalar(Operand::Copy(call.receiver.clone()))?;
    let (ty, wide) = (value.ty(), scalar.bytes() == 8);
    let literal = |single: f32, double: f64| {
        Operand::Literal(scalar, if wide { double.to_bits() } else { single.to_bits().into() })
    };
    let magnitude_is = |builder: &mut Builder<'_>, comparison, single, double| {
        let magnitude = builder.intrinsic(ty.clone(), "float_abs", [&value]);
        builder.binary(comparison, magnitude, literal(single, double))
    };
    Ok(match call.name {
        "is_nan" => builder.binary(Binary::Ne, value.clone(), value),
        "is_finite" => magnitude_is(builder, Binary::Le, f32::MAX, f64::MAX),
        "is_infinite" => magnitude_is(builder, Binary::Gt, f32::MAX, f64::MAX),
        "is_normal" => {
            let finite = magnitude_is(builder, Binary::Le, f32::MAX, f64::MAX);
            let large = magnitude_is(builder, Binary::Ge, f32::MIN_POSITIVE, f64::MIN_POSITIVE);
            builder.binary(Binary::BitAnd, finite, large)
        }
        "to_degrees" => builder.binary(Binary::Mul, value, literal(1_f32.to_degrees(), 1_f64.to_degrees())),
        "to_radians" => builder.binary(Binary::Mul, value, literal(1_f32.to_radians(), 1_f64.to_radians())),
        "sin_cos" => {
            let parts = ["float_sin", "float_cos"].map(|name| builder.intrinsic(ty.clone(), name, [&value]));
            builder.tuple(parts.into())?
        }
        name => {
            let Some(intrinsic) = INTRINSICS.iter().find(|known| known.strip_prefix("float_") == Some(name))
            else {
                return call.unknown(builder);
            };
            let result = match name {
                "to_bits" => Type::Scalar(if wide { Scalar::U64 } else { Scalar::U32 }),
                "from_bits" => Type::Scalar(if wide { Scalar::F64 } else { Scalar::F32 }),
                "is_sign_negative" | "is_sign_positive" => Type::BOOL,
                _ => ty,
            };
            builder.intrinsic(result, intrinsic, [&value].into_iter().chain(&call.arguments))
        }
    })
}
