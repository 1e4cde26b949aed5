//! The types that kernels use. The named ones are defined in `compare/library.rs`.

use std::fmt;

use crate::scope::Generator;

/// An integer or float type, by its name.
#[derive(Clone, Copy, PartialEq)]
pub struct Number(pub &'static str);

pub const INTEGERS: [&str; 10] = ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];

impl Number {
    pub fn is_float(self) -> bool {
        self.0.starts_with('f')
    }

    pub fn is_unsigned(self) -> bool {
        self.0.starts_with('u')
    }

    pub fn bits(self) -> u32 {
        self.0[1..].parse().unwrap_or(64)
    }

    /// The least and the greatest value of an integer.
    pub fn limits(self) -> (i128, i128) {
        let least = if self.is_unsigned() { 0 } else { -(1 << (self.bits() - 1)) };
        (least, least + (1 << self.bits()) - 1)
    }

    /// The integer of the same width and the other signedness.
    pub fn counterpart(self) -> Self {
        Self(INTEGERS.into_iter().find(|&name| name != self.0 && name[1..] == self.0[1..]).unwrap_or(self.0))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Bool,
    Number(Number),
    Tuple(Vec<Type>),
    Array(Box<Type>, usize),
    Option(Box<Type>),
    Tagged(Box<Type>),
    Point,
    Pair,
    Level,
    Shape,
}

/// One way to build a value or take it apart: a struct, a tuple, an array, or a variant.
pub struct Case {
    pub path: &'static str,
    pub brackets: &'static str,
    pub fields: Vec<(String, Type)>,
}

impl Case {
    pub fn has_names(&self) -> bool {
        self.brackets == "{}"
    }

    pub fn spell(&self, parts: &[String]) -> String {
        let (open, close) = self.brackets.split_at(self.brackets.len() / 2);
        let comma = if self.path.is_empty() && parts.len() == 1 && parts[0] != ".." { "," } else { "" };
        format!("{}{open}{}{comma}{close}", self.path, parts.join(", "))
    }
}

pub fn number(name: &'static str) -> Type {
    Type::Number(Number(name))
}

impl Type {
    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Number(_))
    }

    /// None for a scalar, several for an enum, and otherwise one.
    pub fn cases(&self) -> Vec<Case> {
        let listed = |path, brackets, types: Vec<Self>| Case {
            path,
            brackets,
            fields: types.into_iter().enumerate().map(|(position, ty)| (position.to_string(), ty)).collect(),
        };
        let named = |path, fields: Vec<(&str, Self)>| Case {
            path,
            brackets: "{}",
            fields: fields.into_iter().map(|(name, ty)| (name.to_owned(), ty)).collect(),
        };
        let unit = |path| listed(path, "", Vec::new());
        match self {
            Self::Bool | Self::Number(_) => Vec::new(),
            Self::Tuple(parts) => vec![listed("", "()", parts.clone())],
            Self::Array(element, length) => vec![listed("", "[]", vec![*element.clone(); *length])],
            Self::Option(inner) => vec![listed("Some", "()", vec![*inner.clone()]), unit("None")],
            Self::Tagged(inner) => {
                vec![named("Tagged", vec![("tag", number("u8")), ("inner", *inner.clone())])]
            }
            Self::Point => {
                vec![named("Point", vec![("on", Self::Bool), ("x", number("f32")), ("y", number("i16"))])]
            }
            Self::Pair => vec![listed("Pair", "()", vec![number("u8"), number("i64")])],
            Self::Level => ["Level::Low", "Level::Middle", "Level::High"].map(unit).into(),
            Self::Shape => vec![
                unit("Shape::Empty"),
                listed("Shape::Round", "()", vec![number("f64")]),
                named("Shape::Flat", vec![("w", number("u16")), ("h", number("i8"))]),
                listed("Shape::Nested", "()", vec![Self::Option(Box::new(number("u32"))), Self::Level]),
            ],
        }
    }

    /// The fields or elements that can be named without a pattern.
    pub fn fields(&self) -> Vec<(String, Self)> {
        <[Case; 1]>::try_from(self.cases()).map_or(Vec::new(), |[case]| case.fields)
    }

    pub fn holds(&self, part: &Self) -> bool {
        self == part || self.fields().iter().any(|(_, field)| field.holds(part))
    }

    /// Whether device code has `==` on it.
    pub fn has_equality(&self) -> bool {
        match self {
            Self::Tuple(parts) => parts.len() > 1 && parts.iter().all(Self::is_scalar),
            Self::Array(inner, _) | Self::Option(inner) => inner.is_scalar(),
            Self::Bool | Self::Number(_) | Self::Level | Self::Point => true,
            Self::Tagged(_) | Self::Pair | Self::Shape => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Number(number) => number.fmt(f),
            Self::Tuple(parts) => {
                f.write_str(&self.cases()[0].spell(&Vec::from_iter(parts.iter().map(Self::to_string))))
            }
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::Tagged(inner) => write!(f, "Tagged<{inner}>"),
            Self::Point => f.write_str("Point"),
            Self::Pair => f.write_str("Pair"),
            Self::Level => f.write_str("Level"),
            Self::Shape => f.write_str("Shape"),
        }
    }
}

impl Generator {
    pub fn integer(&mut self) -> Number {
        Number(self.pick(&INTEGERS))
    }

    pub fn number(&mut self) -> Number {
        if self.chance(25) { Number(self.pick(&["f32", "f64"])) } else { self.integer() }
    }

    /// Often the type of a variable, so that variables get used.
    pub fn ty(&mut self) -> Type {
        match self.variable(|_| true) {
            Some(variable) if self.chance(45) => variable.ty,
            _ => self.new_type(2),
        }
    }

    pub fn new_type(&mut self, depth: u32) -> Type {
        if depth == 0 || self.chance(60) {
            return if self.chance(12) { Type::Bool } else { Type::Number(self.number()) };
        }
        match self.rng.u32(0..15) {
            14 => Type::Tuple(vec![Type::Number(self.integer()), Type::Bool]),
            0..3 => Type::Tuple((0..self.rng.u32(1..4)).map(|_| self.new_type(depth - 1)).collect()),
            3..7 => Type::Array(Box::new(self.new_type(depth - 1)), self.rng.usize(1..5)),
            7..9 => Type::Option(Box::new(self.new_type(depth - 1))),
            9 => Type::Tagged(Box::new(self.new_type(depth - 1))),
            _ => self.pick(&[Type::Point, Type::Pair, Type::Level, Type::Shape]),
        }
    }
}
