//! The standard methods whose results are specified exactly.

use crate::code::{Code, Precedence};
use crate::expr::Typing;
use crate::scope::Generator;
use crate::types::{Number, Type, number};

/// A method's result, for a receiver of type `T`.
#[derive(Clone, Copy)]
enum Gives {
    Same,
    Bool,
    U32,
    /// `Option<T>`.
    Checked,
    /// `(T, bool)`.
    Flagged,
    /// The unsigned integer as wide as `T`.
    Unsigned,
}

/// The first letters of the receiver's types, the result, the form of a call, and what can take the place of its `*`.
///
/// In a call, `R` is the receiver, `T` another value of its type, `C` one of the other signedness, `N` a `u32`, `S` a
/// small `u32`, `B` a `bool`, `O` an `Option` of its type, and `Y` the type's name. `tidy` hides the sign and payload
/// of a NaN, and `+ 0.0` the sign of a zero.
#[rustfmt::skip]
const METHODS: &[(&str, Gives, &str, &str)] = &[
    ("iu", Gives::Same, "R.wrapping_*", "add(T); sub(T); mul(T); div(T); rem(T); neg(); shl(N); shr(N); pow(N)"),
    ("iu", Gives::Checked, "R.checked_*", "add(T); sub(T); mul(T); div(T); rem(T); neg(); shl(N); shr(N); pow(N)"),
    ("iu", Gives::Flagged, "R.overflowing_*", "add(T); sub(T); mul(T); div(T); rem(T); neg(); shl(N); shr(N); pow(N)"),
    ("iu", Gives::Same, "R.saturating_*", "add(T); sub(T); mul(T); div(T); pow(N)"),
    ("iu", Gives::Same, "R.*", "pow(S); rotate_left(N); rotate_right(N); div_euclid(T); rem_euclid(T); isqrt()"),
    ("iu", Gives::Same, "R.*", "reverse_bits(); swap_bytes(); min(T); max(T); clamp(T, T); clamp(1, 6)"),
    ("iu", Gives::Same, "*", "Y::wrapping_sub(T, T); Y::max(T, T); std::cmp::min(R, T); Y::from(B); Y::default()"),
    ("iu", Gives::U32, "R.*", "count_ones(); count_zeros(); leading_ones(); leading_zeros(); ilog2()"),
    ("iu", Gives::U32, "R.*", "trailing_ones(); trailing_zeros(); ilog10()"),
    ("iu", Gives::Unsigned, "R.*", "abs_diff(T)"),
    ("i", Gives::Same, "R.*", "abs(); wrapping_abs(); saturating_abs(); saturating_neg(); signum()"),
    ("i", Gives::Same, "*", "R.cast_unsigned().cast_signed()"),
    ("i", Gives::Checked, "R.*", "checked_abs()"),
    ("i", Gives::Flagged, "R.*", "overflowing_abs()"),
    ("i", Gives::Unsigned, "R.*", "unsigned_abs(); cast_unsigned()"),
    ("i", Gives::Bool, "R.*", "is_negative(); is_positive()"),
    ("u", Gives::Same, "R.*", "wrapping_add_signed(C); saturating_add_signed(C); div_ceil(T)"),
    ("u", Gives::Same, "R.*", "next_multiple_of(T); next_power_of_two()"),
    ("u", Gives::Checked, "R.*", "checked_add_signed(C)"),
    ("u", Gives::Flagged, "R.*", "overflowing_add_signed(C)"),
    ("u", Gives::Bool, "R.*", "is_multiple_of(T); is_power_of_two()"),
    ("f", Gives::Same, "R.*", "abs(); ceil(); floor(); trunc(); fract(); round(); round_ties_even(); signum()"),
    ("f", Gives::Same, "R.*", "sqrt(); recip(); mul_add(T, T); div_euclid(T); rem_euclid(T); copysign(tidy(T))"),
    ("f", Gives::Same, "R.*", "clamp(T, T); clamp(-1.5, 2.0); to_degrees(); to_radians()"),
    ("f", Gives::Same, "*", "(R.min(T) + 0.0); (R.max(T) + 0.0); Y::sqrt(T); Y::from_bits(tidy(R).to_bits() >> 1)"),
    ("f", Gives::Bool, "R.*", "is_finite(); is_infinite(); is_nan(); is_normal()"),
    ("f", Gives::Bool, "tidy(R).*", "is_sign_negative(); is_sign_positive()"),
    ("iuf", Gives::Same, "O.*", "unwrap(); unwrap_or(T); map_or(T, |value| value * value)"),
    ("iuf", Gives::Bool, "O.*", "is_some(); is_none(); is_some_and(|value| value + value > value)"),
    ("iuf", Gives::Checked, "O.*", "or(O); filter(|&value| value < value * value); map(|value| value / value)"),
];

impl Generator {
    pub fn method(&mut self, ty: &Type, depth: u32) -> Option<Code> {
        let (any, mut calls) = (self.number(), Vec::new());
        for &(sorts, gives, form, endings) in METHODS {
            let receiver = match (gives, ty) {
                (Gives::Same, &Type::Number(same)) => same,
                (Gives::Bool, Type::Bool) | (Gives::U32, Type::Number(Number("u32"))) => any,
                (Gives::Checked, Type::Option(inner)) if let Type::Number(inner) = **inner => inner,
                (Gives::Flagged, Type::Tuple(parts)) if let [Type::Number(first), Type::Bool] = parts[..] => {
                    first
                }
                (Gives::Unsigned, &Type::Number(result)) if result.is_unsigned() => {
                    self.pick(&[result, result.counterpart()])
                }
                _ => continue,
            };
            if sorts.contains(&receiver.0[..1]) {
                calls.extend(endings.split("; ").map(|ending| (receiver, form, ending)));
            }
        }
        let (receiver, form, ending) = self.rng.choice(calls)?;
        let (own, text) = (Type::Number(receiver), form.replace('*', ending));
        let filled = text.chars().map(|letter| match letter {
            'R' => self.expr(&own, Typing::Own, depth).at(Precedence::Atom),
            'T' => self.expr(&own, Typing::Given, depth).text,
            'C' => self.expr(&Type::Number(receiver.counterpart()), Typing::Given, depth).text,
            'N' => self.expr(&number("u32"), Typing::Given, depth).text,
            'S' => format!("{} % 5", self.expr(&number("u32"), Typing::Given, depth).at(Precedence::Product)),
            'B' => self.expr(&Type::Bool, Typing::Own, depth).text,
            'O' => self.expr(&Type::Option(Box::new(own.clone())), Typing::Own, depth).at(Precedence::Atom),
            'Y' => receiver.to_string(),
            other => other.to_string(),
        });
        Some(Code::atom(filled.collect()))
    }
}
