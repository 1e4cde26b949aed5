//! The text of an expression, with parentheses only where the grammar needs them.

use std::fmt;

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// It ends in a brace, and would be misread as an operand or a condition.
    Braced,
    Or,
    And,
    Compare,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Atom,
}

pub struct Code {
    pub text: String,
    pub precedence: Precedence,
}

impl Code {
    pub fn atom(text: String) -> Self {
        let precedence = if text.starts_with(['-', '*']) { Precedence::Prefix } else { Precedence::Atom };
        Self { text, precedence }
    }

    pub fn braced(text: String) -> Self {
        Self { text, precedence: Precedence::Braced }
    }

    /// The text for a position that needs at least this precedence.
    pub fn at(self, least: Precedence) -> String {
        if self.precedence >= least { self.text } else { format!("({})", self.text) }
    }

    pub fn prefix(self, operator: &str) -> Self {
        Self { text: format!("{operator}{}", self.at(Precedence::Prefix)), precedence: Precedence::Prefix }
    }

    pub fn cast(self, to: impl fmt::Display) -> Self {
        Self { text: format!("{} as {to}", self.at(Precedence::Cast)), precedence: Precedence::Cast }
    }

    pub fn binary(self, operator: &str, right: Self) -> Self {
        let precedence = match operator {
            "||" => Precedence::Or,
            "&&" => Precedence::And,
            "|" => Precedence::BitOr,
            "^" => Precedence::BitXor,
            "&" => Precedence::BitAnd,
            "<<" | ">>" => Precedence::Shift,
            "+" | "-" => Precedence::Sum,
            "*" | "/" | "%" => Precedence::Product,
            _ => Precedence::Compare,
        };
        // After `as T`, a `<` would open generic arguments. Comparisons do not chain.
        let misread = (operator.starts_with('<') && self.text.rsplit(' ').nth(1) == Some("as"))
            || (precedence == Precedence::Compare && self.precedence == precedence);
        let left = self.at(if misread { Precedence::Atom } else { precedence });
        let right = if right.precedence > precedence { right.text } else { format!("({right})") };
        Self { text: format!("{left} {operator} {right}"), precedence }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
