//! Literals and operators, spelled so that C++ gives them Rust's meaning.
//!
//! Operands are names or literals, so nothing here depends on precedence. The traps are that C++ promotes small
//! integers to `int`, and leaves signed overflow, long shifts and casts out of range undefined.

use einkorn_core::ir::{Binary, Scalar, Unary};

/// A scalar, exactly.
pub(super) fn literal(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 | Scalar::F64 => float(scalar, bits),
        Scalar::U32 => format!("{bits}u"),
        Scalar::U64 => format!("{bits}ull"),
        // Its magnitude is not an `i64`.
        Scalar::I64 if bits == 1 << 63 => format!("i64({bits}ull)"),
        _ => format!("{}({})", scalar.name(), scalar.integer(bits)),
    }
}

/// Whether the literal is a constant expression.
pub(super) fn is_constant(scalar: Scalar, bits: u64) -> bool {
    !scalar.is_float() || widened(scalar, bits).is_finite()
}

fn widened(scalar: Scalar, bits: u64) -> f64 {
    if scalar == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

fn float(scalar: Scalar, bits: u64) -> String {
    let value = widened(scalar, bits);
    let (suffix, integer, decimal) = match scalar {
        Scalar::F32 => ("f", "u", format!("{:?}", f32::from_bits(bits as u32))),
        _ => ("", "ull", format!("{value:?}")),
    };
    if !value.is_finite() {
        return format!("bit_cast<{}>({bits:#x}{integer}) /* {decimal} */", scalar.name());
    }
    let magnitude = value.abs();
    let (digits, comment) = if magnitude < 1e4 && (magnitude * 8.0).fract() == 0.0 {
        (format!("{magnitude:?}"), String::new())
    } else {
        // Hexadecimal, which no compiler has to round.
        let (exponent, fraction) = (magnitude.to_bits() >> 52, magnitude.to_bits() & ((1 << 52) - 1));
        let (leading, power) = if exponent == 0 { (0, -1022) } else { (1, exponent as i32 - 1023) };
        let fraction = format!("{fraction:013x}");
        (format!("0x{leading}.{}p{power}", fraction.trim_end_matches('0')), format!(" /* {decimal} */"))
    };
    if value.is_sign_negative() {
        format!("(-{digits}{suffix}){comment}")
    } else {
        format!("{digits}{suffix}{comment}")
    }
}

/// The unsigned type that an integer's arithmetic wraps in, without being promoted.
fn wrapping(scalar: Scalar) -> &'static str {
    if scalar.bytes() == 8 { "u64" } else { "u32" }
}

pub(super) fn unary(operator: Unary, scalar: Scalar, a: &str) -> String {
    let name = scalar.name();
    match operator {
        Unary::Neg if scalar.is_float() => format!("-{a}"),
        Unary::Neg => format!("{name}(0 - {}({a}))", wrapping(scalar)),
        Unary::Not if scalar == Scalar::Bool => format!("!{a}"),
        Unary::Not => format!("{name}(~{a})"),
        Unary::Opaque => format!("opaque({a})"),
    }
}

pub(super) fn binary(operator: Binary, scalar: Scalar, a: &str, b: &str) -> String {
    use Binary::*;
    let symbol = match operator {
        Add => "+",
        Sub => "-",
        Mul => "*",
        Div => "/",
        Rem => "%",
        BitAnd => "&",
        BitOr => "|",
        BitXor => "^",
        Shl => "<<",
        Shr => ">>",
        Eq => "==",
        Ne => "!=",
        Lt => "<",
        Le => "<=",
        Gt => ">",
        Ge => ">=",
    };
    let (name, wide, mask) = (scalar.name(), wrapping(scalar), 8 * scalar.bytes() - 1);
    match operator {
        Rem if scalar == Scalar::F32 => format!("::fmodf({a}, {b})"),
        Rem if scalar == Scalar::F64 => format!("::fmod({a}, {b})"),
        Add | Sub | Mul if scalar.is_integer() && name != wide => {
            format!("{name}({wide}({a}) {symbol} {wide}({b}))")
        }
        Shl => format!("{name}({wide}({a}) << (u32({b}) & {mask}))"),
        Shr => format!("{name}({a} >> (u32({b}) & {mask}))"),
        _ => format!("{a} {symbol} {b}"),
    }
}

pub(super) fn overflows(operator: Binary, a: &str, b: &str) -> String {
    let operation = match operator {
        Binary::Add => "add",
        Binary::Sub => "sub",
        Binary::Mul => "mul",
        _ => unreachable!("the IR asks only whether a sum, a difference or a product overflows"),
    };
    format!("{operation}_overflows({a}, {b})")
}

/// The scalar's bits as a `u64`, extended with zeros.
pub(super) fn bits(scalar: Scalar, a: &str) -> String {
    match scalar {
        Scalar::F32 | Scalar::F64 => format!("bit_cast<{}>({a})", wrapping(scalar)),
        _ if scalar.is_signed() => format!("u{}({a})", 8 * scalar.bytes()),
        _ => a.to_owned(),
    }
}
