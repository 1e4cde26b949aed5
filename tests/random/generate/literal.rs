//! Literals and constants, which favour small numbers and the edges of each type.

use crate::code::Code;
use crate::expr::Typing;
use crate::scope::Generator;
use crate::types::Number;

/// Among them are ties in rounding, subnormals, and the first values that do not fit an integer.
const FLOATS: [&str; 20] = [
    "0.0",
    "0.1",
    "0.5",
    "1.0",
    "1.5",
    "2.0",
    "2.5",
    "3.0",
    "0.49999997",
    "7.25",
    "255.5",
    "1e-3",
    "1e-40",
    "16777217.0",
    "1.00000005960464477539063",
    "2147483648.0",
    "4294967296.0",
    "9223372036854775808.0",
    "1.9e19",
    "3e38",
];

impl Generator {
    pub fn integer_value(&mut self, ty: Number) -> i128 {
        let (least, greatest) = ty.limits();
        let value = match self.rng.u32(0..20) {
            0 => least + self.rng.i128(0..3),
            1 => greatest - self.rng.i128(0..3),
            2 => (1 << self.rng.u32(0..ty.bits())) - self.rng.i128(0..2),
            3 => self.rng.i128(least..=greatest),
            4..6 => self.rng.i128(-4..1),
            _ => self.rng.i128(1..8),
        };
        value.clamp(least, greatest)
    }

    /// A literal without a suffix.
    pub fn digits(&mut self, ty: Number) -> String {
        if ty.is_float() {
            return format!("{}{}", if self.chance(25) { "-" } else { "" }, self.pick(&FLOATS));
        }
        match self.integer_value(ty) {
            value @ 0.. if self.chance(10) => format!("{value:#x}"),
            value => value.to_string(),
        }
    }

    pub fn literal(&mut self, ty: Number, typing: Typing) -> Code {
        Code::atom(if self.chance(8) {
            let names = ["MIN", "MAX", "NAN", "INFINITY", "NEG_INFINITY", "EPSILON", "MIN_POSITIVE"];
            format!("{ty}::{}", self.pick(if ty.is_float() { &names } else { &names[..2] }))
        } else if typing == Typing::Given {
            self.digits(ty)
        } else {
            format!("{}_{ty}", self.digits(ty))
        })
    }

    /// The operand of a cast to `to`, made of literals alone. Whether they take that type depends on its form.
    pub fn hinted(&mut self, to: Number) -> Code {
        let ty = if self.chance(70) { to } else { Number(self.pick(&["u8", "u32", "u64", "f64"])) };
        let edge = !ty.is_float() && self.chance(50);
        let literal = Code::atom(if edge { ty.limits().1.to_string() } else { self.digits(ty) });
        match self.rng.u32(0..10) {
            0 if !ty.is_float() => literal.prefix("!"),
            1 => Code::braced(format!("{{ {literal} }}")),
            2 => Code::braced(format!("{{ note(true, log); {literal} }}")),
            3 => Code::braced(format!("if {} {{ {literal} }} else {{ {} }}", self.test(0), self.digits(ty))),
            5 => Code::braced(format!("{} {{ {literal} }}", self.pick(&["const", "unsafe"]))),
            4 => literal.binary("/", Code::atom(self.digits(ty))),
            _ => literal,
        }
    }
}
