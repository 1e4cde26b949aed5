//! The standard library's methods on integers, with its panics.

use einkorn_tree::Operator;

use super::arithmetic::least;
use super::builder::count;
use super::call::Invocation;
use super::{Builder, Flow};
use crate::ir::Binary::{Add, BitAnd, BitOr, BitXor, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Rem, Shl, Shr, Sub};
use crate::ir::{Binary, Operand, Scalar, Type};

pub(crate) fn integer_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let (value, scalar) = builder.scalar(Operand::Copy(call.receiver.clone()))?;
    // Each method takes one argument at most. The others ignore this one.
    let other = call.arguments.first().unwrap_or(&value).clone();
    let mut method = Method { builder, scalar, value, other };
    let found = match call.name.split_once('_') {
        Some((mode @ ("wrapping" | "checked" | "overflowing" | "saturating"), operation)) => {
            method.guarded(mode, operation)?
        }
        _ => method.arithmetic(call.name)?.or_else(|| method.bits(call.name)),
    };
    found.map_or_else(|| call.unknown(builder), Ok)
}

/// A call `value.method(other)` on integers of type `scalar`.
struct Method<'b, 'm> {
    builder: &'b mut Builder<'m>,
    scalar: Scalar,
    value: Operand,
    other: Operand,
}

impl Method<'_, '_> {
    fn literal(&self, value: i64) -> Operand {
        Operand::Literal(self.scalar, self.scalar.truncate(value.cast_unsigned()))
    }

    fn width(&self) -> Operand {
        Operand::Literal(Scalar::U32, 8 * self.scalar.bytes() as u64)
    }

    /// The integer type of this width that has the given sign.
    fn sibling(&self, signed: bool) -> Scalar {
        use Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};
        (if signed { [I8, I16, I32, I64] } else { [U8, U16, U32, U64] })[self.scalar.bytes().ilog2() as usize]
    }

    fn binary(&mut self, operator: Binary, left: &Operand, right: &Operand) -> Operand {
        self.builder.binary(operator, left.clone(), right.clone())
    }

    /// Compares `value` with the zero of its own type.
    fn versus_zero(&mut self, comparison: Binary, value: &Operand) -> Operand {
        let zero = Operand::Literal(value.ty().as_scalar().unwrap_or(self.scalar), 0);
        self.binary(comparison, value, &zero)
    }

    /// `|value|`, which wraps.
    fn magnitude(&mut self, value: &Operand) -> Operand {
        let (negative, negated) = (self.versus_zero(Lt, value), self.binary(Sub, &self.literal(0), value));
        self.builder.select(negative, negated, value.clone())
    }

    /// The wrapped result of an operation, and whether it overflowed. A `lenient` division counts a zero divisor
    /// as an overflow.
    fn overflowing(&mut self, operation: &str, lenient: bool) -> Flow<Option<(Operand, Operand)>> {
        let (a, b, zero) = (self.value.clone(), self.other.clone(), self.literal(0));
        let mut basic = |operator, left: &Operand, right: &Operand| {
            (self.binary(operator, left, right), self.builder.overflows(operator, left, right))
        };
        Ok(Some(match operation {
            "add" => basic(Add, &a, &b),
            "sub" => basic(Sub, &a, &b),
            "mul" => basic(Mul, &a, &b),
            "neg" => basic(Sub, &zero, &a),
            "abs" => (self.magnitude(&a), self.binary(Eq, &a, &least(self.scalar))),
            "add_signed" => {
                let (step, backwards) =
                    (self.builder.convert(b.clone(), self.scalar), self.versus_zero(Lt, &b));
                let sum = self.binary(Add, &a, &step);
                let carried = self.builder.ordering(Lt, sum.clone(), a.clone());
                (sum, self.binary(BitXor, &carried, &backwards))
            }
            "shl" => (self.binary(Shl, &a, &b), self.binary(Ge, &b, &self.width())),
            "shr" => (self.binary(Shr, &a, &b), self.binary(Ge, &b, &self.width())),
            "pow" => (
                self.builder.intrinsic(a.ty(), "wrapping_pow", [&a, &b]),
                self.builder.intrinsic(Type::BOOL, "pow_overflows", [&a, &b]),
            ),
            "div" | "rem" => {
                let (operator, message) = match operation {
                    "div" => (Div, "attempt to divide by zero"),
                    _ => (Rem, "attempt to calculate the remainder with a divisor of zero"),
                };
                let mut failed = self.versus_zero(Eq, &b);
                if !lenient {
                    self.builder.panic_if(failed.clone(), message)?;
                }
                if self.scalar.is_signed() {
                    let lowest = self.binary(Eq, &a, &least(self.scalar));
                    let minus_one = self.binary(Eq, &b, &self.literal(-1));
                    let overflowed = self.binary(BitAnd, &lowest, &minus_one);
                    failed = self.binary(BitOr, &failed, &overflowed);
                }
                // Dividing the least value by 1 gives what dividing it by -1 wraps to.
                let divisor = self.builder.select(failed.clone(), self.literal(1), b);
                (self.binary(operator, &a, &divisor), failed)
            }
            _ => return Ok(None),
        }))
    }

    /// The limit that an operation has passed, given that it overflowed.
    fn limit(&mut self, operation: &str) -> Operand {
        let (a, b, signed) = (self.value.clone(), self.other.clone(), self.scalar.is_signed());
        let bottom = if signed { least(self.scalar) } else { self.literal(0) };
        let below = match operation {
            "add" | "add_signed" => self.versus_zero(Lt, &b),
            "sub" => self.versus_zero(Gt, &b),
            "mul" => {
                let signs = self.binary(BitXor, &a, &b);
                self.versus_zero(Lt, &signs)
            }
            "pow" => {
                let parity = self.binary(BitAnd, &b, &Operand::Literal(Scalar::U32, 1));
                let (odd, negative) = (self.versus_zero(Ne, &parity), self.versus_zero(Lt, &a));
                self.binary(BitAnd, &odd, &negative)
            }
            _ => return self.builder.not(bottom),
        };
        let top = self.builder.not(bottom.clone());
        self.builder.select(below, bottom, top)
    }

    /// The methods whose name says what becomes of an overflow.
    fn guarded(&mut self, mode: &str, operation: &str) -> Flow<Option<Operand>> {
        let Some((wrapped, overflowed)) = self.overflowing(operation, mode == "checked")? else {
            return Ok(None);
        };
        Ok(Some(match mode {
            "wrapping" => wrapped,
            "overflowing" => self.builder.tuple(vec![wrapped, overflowed])?,
            "saturating" => {
                let limit = self.limit(operation);
                self.builder.select(overflowed, limit, wrapped)
            }
            _ => {
                // A `None` holds zero, so that options compare field by field.
                let (ty, fits) = (wrapped.ty().option(), self.builder.not(overflowed));
                let tag = self.builder.convert(fits.clone(), Scalar::U8);
                let payload = self.builder.select(fits, wrapped, self.literal(0));
                self.builder.filled(ty, vec![tag, payload])?
            }
        }))
    }

    /// Fails the item if `overflowed`, where the body's crate checks for overflow.
    fn check(&mut self, overflowed: Operand, verb: &str) -> Flow<()> {
        if self.builder.source.debug_assertions {
            self.builder.panic_if(overflowed, &format!("attempt to {verb} with overflow"))?;
        }
        Ok(())
    }

    /// The methods that can panic, and their kin.
    fn arithmetic(&mut self, name: &str) -> Flow<Option<Operand>> {
        let (a, b, unsigned) = (self.value.clone(), self.other.clone(), self.sibling(false));
        Ok(Some(match name {
            "abs" | "pow" => {
                let Some((wrapped, overflowed)) = self.overflowing(name, false)? else { return Ok(None) };
                self.check(overflowed, if name == "abs" { "negate" } else { "multiply" })?;
                wrapped
            }
            "unsigned_abs" => {
                let magnitude = self.magnitude(&a);
                self.builder.convert(magnitude, unsigned)
            }
            "abs_diff" => {
                let (less, up, down) =
                    (self.binary(Lt, &a, &b), self.binary(Sub, &b, &a), self.binary(Sub, &a, &b));
                let distance = self.builder.select(less, up, down);
                self.builder.convert(distance, unsigned)
            }
            "signum" => {
                let [above, below] = [Gt, Lt].map(|comparison| {
                    let test = self.versus_zero(comparison, &a);
                    self.builder.convert(test, self.scalar)
                });
                self.binary(Sub, &above, &below)
            }
            "is_positive" => self.versus_zero(Gt, &a),
            "is_negative" => self.versus_zero(Lt, &a),
            "rem_euclid" => {
                let rest = self.builder.arithmetic(Operator::Rem, a, b.clone())?;
                let (negative, period) = (self.versus_zero(Lt, &rest), self.magnitude(&b));
                let raised = self.binary(Add, &rest, &period);
                self.builder.select(negative, raised, rest)
            }
            "div_euclid" | "div_ceil" => {
                let quotient = self.builder.arithmetic(Operator::Div, a.clone(), b.clone())?;
                let (rest, up) = (self.binary(Rem, &a, &b), self.binary(Add, &quotient, &self.literal(1)));
                let (inexact, rounded) = if name == "div_ceil" {
                    (self.versus_zero(Gt, &rest), up)
                } else {
                    let (positive, down) =
                        (self.versus_zero(Gt, &b), self.binary(Sub, &quotient, &self.literal(1)));
                    (self.versus_zero(Lt, &rest), self.builder.select(positive, down, up))
                };
                self.builder.select(inexact, rounded, quotient)
            }
            "next_multiple_of" => {
                let rest = self.builder.arithmetic(Operator::Rem, a.clone(), b.clone())?;
                let (exact, gap) = (self.versus_zero(Eq, &rest), self.binary(Sub, &b, &rest));
                let gap = self.builder.select(exact, rest, gap);
                self.builder.arithmetic(Operator::Add, a, gap)?
            }
            "is_multiple_of" => {
                let Some((rest, by_zero)) = self.overflowing("rem", true)? else { return Ok(None) };
                let rest = self.builder.select(by_zero, a, rest);
                self.versus_zero(Eq, &rest)
            }
            "next_power_of_two" => {
                let (small, before) =
                    (self.binary(Le, &a, &self.literal(1)), self.binary(Sub, &a, &self.literal(1)));
                let zeros = self.leading_zeros(before);
                let mask = self.binary(Shr, &self.literal(-1), &zeros);
                let mask = self.builder.select(small, self.literal(0), mask);
                self.builder.arithmetic(Operator::Add, mask, self.literal(1))?
            }
            "isqrt" => {
                let negative = self.versus_zero(Lt, &a);
                self.builder.panic_if(negative, "argument of integer square root cannot be negative")?;
                self.builder.intrinsic(a.ty(), "integer_sqrt", [&a])
            }
            "ilog2" | "ilog10" => {
                let outside = self.versus_zero(Le, &a);
                self.builder.panic_if(outside, "argument of integer logarithm must be positive")?;
                if name == "ilog10" {
                    self.builder.intrinsic(Type::Scalar(Scalar::U32), "integer_log10", [&a])
                } else {
                    let zeros = self.leading_zeros(a);
                    self.binary(
                        Sub,
                        &Operand::Literal(Scalar::U32, 8 * self.scalar.bytes() as u64 - 1),
                        &zeros,
                    )
                }
            }
            _ => return Ok(None),
        }))
    }

    /// Calls a function of the dialect, which takes a `u64`, on the bits of `value` extended with zeros.
    fn on_bits(&mut self, result: Scalar, name: &'static str, value: Operand) -> Operand {
        let bits = self.builder.convert(value, self.sibling(false));
        let wide = self.builder.convert(bits, Scalar::U64);
        self.builder.intrinsic(Type::Scalar(result), name, [&wide])
    }

    fn leading_zeros(&mut self, value: Operand) -> Operand {
        let zeros = self.on_bits(Scalar::U32, "leading_zeros", value);
        self.binary(Sub, &zeros, &Operand::Literal(Scalar::U32, 64 - 8 * self.scalar.bytes() as u64))
    }

    /// The methods that see an integer as its bits.
    fn bits(&mut self, name: &str) -> Option<Operand> {
        let inverted = matches!(name, "count_zeros" | "leading_ones" | "trailing_ones");
        let a = if inverted { self.builder.not(self.value.clone()) } else { self.value.clone() };
        Some(match name {
            "cast_signed" | "cast_unsigned" => self.builder.convert(a, self.sibling(name == "cast_signed")),
            "count_ones" | "count_zeros" => self.on_bits(Scalar::U32, "count_ones", a),
            "is_power_of_two" => {
                let ones = self.on_bits(Scalar::U32, "count_ones", a);
                self.binary(Eq, &ones, &Operand::Literal(Scalar::U32, 1))
            }
            "leading_zeros" | "leading_ones" => self.leading_zeros(a),
            "trailing_zeros" | "trailing_ones" => {
                let (before, clear) = (self.binary(Sub, &a, &self.literal(1)), self.builder.not(a));
                let trailing = self.binary(BitAnd, &before, &clear);
                self.on_bits(Scalar::U32, "count_ones", trailing)
            }
            "reverse_bits" => {
                let reversed = self.on_bits(Scalar::U64, "reverse_bits", a);
                let lowered = self.binary(Shr, &reversed, &count(64 - 8 * self.scalar.bytes()));
                self.builder.convert(lowered, self.scalar)
            }
            "swap_bytes" => self.builder.intrinsic(a.ty(), "swap_bytes", [&a]),
            "rotate_left" | "rotate_right" => {
                let (forth, back) = if name == "rotate_left" { (Shl, Shr) } else { (Shr, Shl) };
                let (bits, amount) = (self.builder.convert(a, self.sibling(false)), self.other.clone());
                // A shift takes its amount modulo the width.
                let rest = self.binary(Sub, &self.width(), &amount);
                let (moved, wrapped) = (self.binary(forth, &bits, &amount), self.binary(back, &bits, &rest));
                let rotated = self.binary(BitOr, &moved, &wrapped);
                self.builder.convert(rotated, self.scalar)
            }
            _ => return None,
        })
    }
}
