//! Patterns, and the variables that they bind.

use crate::scope::{Access, Generator, Variable};
use crate::types::{Number, Type};

/// What a pattern is matched against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Value,
    /// A place that `ref` or `ref mut` may borrow.
    Place(Access),
    /// A reference, through which every variable binds by reference.
    Through(Access),
    /// Anything, by a pattern that binds nothing.
    Unbound,
}

impl Generator {
    /// A pattern for `ty`, whose variables come into scope.
    pub fn bind(&mut self, ty: &Type, mode: Mode, refutable: bool) -> String {
        match mode {
            Mode::Through(Access::Read) if self.chance(20) => {
                format!("&({})", self.pattern(ty, Mode::Value, refutable))
            }
            _ => self.pattern(ty, mode, refutable),
        }
    }

    fn pattern(&mut self, ty: &Type, mode: Mode, refutable: bool) -> String {
        if !refutable {
            return if !ty.fields().is_empty() && self.chance(50) {
                self.parts(ty, mode, false)
            } else {
                self.whole(ty, mode)
            };
        }
        match (self.rng.u32(0..20), ty) {
            (0..3, _) => format!(
                "({} | {})",
                self.pattern(ty, Mode::Unbound, true),
                self.pattern(ty, Mode::Unbound, true)
            ),
            (3..5, _) if mode != Mode::Unbound => {
                format!("{} @ ({})", self.declare(ty, mode), self.pattern(ty, Mode::Unbound, true))
            }
            (5..12, Type::Array(element, 2..)) if mode != Mode::Unbound => {
                let (name, test) = (self.declare(element, mode), self.pattern(element, Mode::Unbound, true));
                format!("([{name}, .., {test}] | [{test}, .., {name}])")
            }
            (_, Type::Bool) => self.rng.bool().to_string(),
            (_, &Type::Number(ty)) => self.numbers(ty),
            _ => self.parts(ty, mode, true),
        }
    }

    fn whole(&mut self, ty: &Type, mode: Mode) -> String {
        if mode == Mode::Unbound || self.chance(20) { "_".to_owned() } else { self.declare(ty, mode) }
    }

    fn declare(&mut self, ty: &Type, mode: Mode) -> String {
        let name = self.fresh("p");
        let (keywords, variable) = match mode {
            Mode::Through(access) => ("", Variable::reference(&name, ty, access)),
            Mode::Place(Access::Write) => ("ref mut ", Variable::reference(&name, ty, Access::Write)),
            Mode::Place(access) => ("ref ", Variable::reference(&name, ty, access)),
            _ if self.chance(30) => ("mut ", Variable::new(&name, ty, Access::Write)),
            _ => ("", Variable::new(&name, ty, Access::Read)),
        };
        self.variables.push(variable);
        format!("{keywords}{name}")
    }

    fn numbers(&mut self, ty: Number) -> String {
        if ty.is_float() {
            return self
                .pick(&["0.0", "-0.0", "1.0", "(0.0..2.5)", "(-1.5..=3.0)", "(..0.0)", "(2.0..)"])
                .to_owned();
        }
        let (first, second) = (self.integer_value(ty), self.integer_value(ty));
        let (low, high) = (first.min(second), first.max(second));
        match self.rng.u32(0..8) {
            0 | 1 => first.to_string(),
            2 if low < high => format!("({low}..{high})"),
            3 => format!("({high}..)"),
            4 => format!("(..={low})"),
            5 => format!("({ty}::MIN..={high})"),
            _ => format!("({low}..={high})"),
        }
    }

    fn parts(&mut self, ty: &Type, mode: Mode, refutable: bool) -> String {
        let mut cases = ty.cases();
        let mut case = cases.swap_remove(self.rng.usize(0..cases.len()));
        let mut rest = None;
        if case.has_names() {
            self.rng.shuffle(&mut case.fields);
        }
        if !case.fields.is_empty() && self.chance(25) {
            let end =
                if case.has_names() { case.fields.len() } else { self.rng.usize(0..=case.fields.len()) };
            let start = self.rng.usize(0..=end);
            case.fields.drain(start..end);
            rest = Some(start);
        }
        let mut parts = Vec::new();
        for (name, field) in &case.fields {
            let refutable = refutable && self.chance(40);
            let part = self.pattern(field, mode, refutable);
            parts.push(if case.has_names() { format!("{name}: {part}") } else { part });
        }
        if let Some(position) = rest {
            parts.insert(position, "..".to_owned());
        }
        case.spell(&parts)
    }
}
