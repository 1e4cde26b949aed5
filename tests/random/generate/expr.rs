//! Expressions of a given type: leaves, operators, casts and aggregates.

use crate::code::{Code, Precedence};
use crate::scope::{Access, Generator};
use crate::types::{Number, Type, number};

/// Where an expression's type comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// From the expression itself, as the receiver of a method needs.
    Own,
    /// From elsewhere, perhaps from a later line, so that literals can go without suffixes.
    Given,
}

impl Generator {
    pub fn expr(&mut self, ty: &Type, typing: Typing, depth: u32) -> Code {
        if depth == 0 || self.chance(10) || !self.spend() {
            return self.leaf(ty, typing);
        }
        let depth = depth - 1;
        let made = match self.rng.u32(0..100) {
            0..6 => Some(Code::atom(format!("note({}, log)", self.expr(ty, typing, depth)))),
            6..24 => Some(self.control(ty, typing, depth)),
            24..32 => self.call(ty, depth),
            32..35 => Some(self.projection(ty, depth)),
            35..60 => self.method(ty, depth),
            _ => None,
        };
        made.unwrap_or_else(|| match ty {
            Type::Bool => self.logic(depth),
            &Type::Number(ty) if self.chance(30) => self.cast(ty, depth),
            &Type::Number(ty) => self.arithmetic(ty, typing, depth),
            _ => self.aggregate(ty, typing, depth),
        })
    }

    /// A condition.
    pub fn test(&mut self, depth: u32) -> String {
        let test = if self.chance(70) {
            self.logic(depth.saturating_sub(1))
        } else {
            self.expr(&Type::Bool, Typing::Own, depth)
        };
        test.at(Precedence::Or)
    }

    fn leaf(&mut self, ty: &Type, typing: Typing) -> Code {
        let fits =
            self.variable(|variable| variable.ty.holds(ty) && (typing == Typing::Given || !variable.late));
        match (fits, ty) {
            (Some(variable), _) if self.chance(70) => self.place(&variable, ty, Access::Read),
            (_, Type::Number(Number("i32"))) if !self.in_helper && self.chance(30) => {
                let index = match self.rng.u32(0..6) {
                    0 => self.pick(&["i", "i + 1", "i - 1", "fixed.usize", "i + fixed.usize"]).to_owned(),
                    _ => self.index(16).text,
                };
                Code::atom(format!("table[{index}]"))
            }
            _ if ty.is_scalar() && !self.in_helper && self.chance(65) => {
                Code::atom(format!("{}.{ty}", self.pick(&["x", "x", "y", "y", "fixed"])))
            }
            (_, Type::Bool) => Code::atom(self.rng.bool().to_string()),
            (_, Type::Number(Number("u16"))) if self.chance(30) => {
                Code::atom(format!("PRIMES[{}]", self.index(40)))
            }
            (_, &Type::Number(ty)) => self.literal(ty, typing),
            (_, Type::Point) if self.chance(20) => Code::atom("Point::START".to_owned()),
            (_, Type::Shape) if self.chance(20) => Code::atom(format!("SHAPES[{}]", self.index(3))),
            _ => self.aggregate(ty, typing, 0),
        }
    }

    /// Two operands of one type, of which at least one has this typing.
    fn operands(&mut self, ty: &Type, typing: Typing, depth: u32) -> (Code, Code) {
        let (left, right) = if self.chance(70) { (typing, Typing::Given) } else { (Typing::Given, typing) };
        (self.expr(ty, left, depth), self.expr(ty, right, depth))
    }

    /// An operator that has an assigning form, and its right operand.
    pub fn operation(&mut self, ty: Number, depth: u32) -> (&'static str, Code) {
        let operators = ["+", "-", "*", "/", "%", "+", "&", "|", "^", "^", "<<", ">>"];
        let operator = self.pick(if ty.is_float() { &operators[..5] } else { &operators });
        if !matches!(operator, "<<" | ">>") {
            return (operator, self.expr(&Type::Number(ty), Typing::Given, depth));
        }
        let amount = Type::Number(self.integer());
        let amount = match self.rng.u32(0..10) {
            0..3 => Code::atom(self.rng.u32(0..ty.bits()).to_string()),
            3..8 => {
                self.expr(&amount, Typing::Own, depth).binary("&", Code::atom((ty.bits() - 1).to_string()))
            }
            _ => self.expr(&amount, Typing::Own, depth),
        };
        (operator, amount)
    }

    fn arithmetic(&mut self, ty: Number, typing: Typing, depth: u32) -> Code {
        let whole = Type::Number(ty);
        match self.rng.u32(0..20) {
            0..2 if !ty.is_unsigned() => self.expr(&whole, typing, depth).prefix("-"),
            2 if !ty.is_float() => self.expr(&whole, typing, depth).prefix("!"),
            3..7 => {
                let (left, right) = self.operands(&whole, typing, depth);
                left.binary(self.pick(&["+", "-", "*", "/"]), right)
            }
            7 => self.frozen(|this| {
                let left = this.expr(&whole, Typing::Own, depth).prefix("&");
                left.binary(this.pick(&["+", "*"]), this.expr(&whole, Typing::Own, depth))
            }),
            _ => {
                let left = self.expr(&whole, typing, depth);
                let (operator, right) = self.operation(ty, depth);
                left.binary(operator, right)
            }
        }
    }

    fn cast(&mut self, to: Number, depth: u32) -> Code {
        let from = match self.rng.u32(0..20) {
            0..3 => return self.hinted(to).cast(to),
            3..5 if !to.is_float() => self.pick(&[Type::Bool, Type::Level]),
            _ => Type::Number(self.number()),
        };
        self.expr(&from, Typing::Own, depth).cast(to)
    }

    fn logic(&mut self, depth: u32) -> Code {
        match self.rng.u32(0..20) {
            0 => self.expr(&Type::Bool, Typing::Own, depth).prefix("!"),
            1..6 => {
                let (left, right) = self.operands(&Type::Bool, Typing::Own, depth);
                left.binary(self.pick(&["&&", "&&", "||", "||", "&", "|", "^"]), right)
            }
            6 => self.matches(depth),
            _ => match self.ty() {
                ty if !ty.is_scalar() && ty.has_equality() => self.frozen(|this| {
                    let left = this.expr(&ty, Typing::Own, depth);
                    left.binary(this.pick(&["==", "!="]), this.expr(&ty, Typing::Own, depth))
                }),
                ty => {
                    let ty = if ty.is_scalar() { ty } else { Type::Number(self.number()) };
                    let (left, right) = self.operands(&ty, Typing::Own, depth);
                    left.binary(self.pick(&["==", "!=", "<", "<=", ">", ">="]), right)
                }
            },
        }
    }

    /// A part of a value that is not a variable.
    fn projection(&mut self, ty: &Type, depth: u32) -> Code {
        let (whole, step) = match self.rng.u32(0..3) {
            0 => (Type::Tuple(vec![self.new_type(0), ty.clone()]), ".1".to_owned()),
            1 => (Type::Tagged(Box::new(ty.clone())), ".inner".to_owned()),
            _ => (Type::Array(Box::new(ty.clone()), 2), format!("[{}]", self.frozen(|this| this.index(2)))),
        };
        Code::atom(self.expr(&whole, Typing::Own, depth).at(Precedence::Atom) + &step)
    }

    fn aggregate(&mut self, ty: &Type, typing: Typing, depth: u32) -> Code {
        match ty {
            Type::Array(element, length) if self.chance(30) => {
                return Code::atom(format!("[{}; {length}]", self.expr(element, typing, depth)));
            }
            Type::Point if depth > 0 && self.chance(50) => {
                let left = self.expr(ty, Typing::Own, depth - 1);
                return match self.rng.u32(0..3) {
                    0 => left.prefix("-"),
                    1 => left.binary("*", self.expr(&number("f32"), Typing::Own, depth - 1)),
                    _ => left.binary("+", self.expr(ty, Typing::Own, depth - 1)),
                };
            }
            _ => {}
        }
        let mut cases = ty.cases();
        let is_struct = cases.len() == 1;
        let mut case = cases.swap_remove(self.rng.usize(0..cases.len()));
        if let (Type::Option(inner), "None", Typing::Own) = (ty, case.path, typing) {
            return Code::atom(format!("None::<{inner}>"));
        }
        if !case.has_names() {
            let parts =
                Vec::from_iter(case.fields.iter().map(|(_, field)| self.expr(field, typing, depth).text));
            return Code::atom(case.spell(&parts));
        }
        // Fields are evaluated in the order in which they are written.
        self.rng.shuffle(&mut case.fields);
        let updates = is_struct && depth > 0 && self.chance(30);
        let given = &case.fields[usize::from(updates)..];
        let mut parts = Vec::from_iter(
            given.iter().map(|(name, field)| format!("{name}: {}", self.expr(field, typing, depth))),
        );
        parts.extend(updates.then(|| format!("..{}", self.expr(ty, Typing::Own, depth - 1))));
        Code::braced(case.spell(&parts))
    }
}
