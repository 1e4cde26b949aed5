//! Literals. One without a suffix learns its type from its surroundings if it can, and otherwise from a slot.

use einkorn_tree::{self as tree, ExprKind, NumberType};
use syn::{Expr, Lit, Result, UnOp};

use super::{Body, Out, bare, node, unsupported};
use crate::code::Code;

pub(crate) const TOO_WIDE: &str = "device code has no 128-bit numbers; use a pair of `u64`";

/// The literal that `expr` is, if any, and whether it is negated.
fn signed(expr: &Expr) -> Option<(&Lit, bool)> {
    match expr {
        Expr::Lit(literal) => Some((&literal.lit, false)),
        Expr::Unary(unary) => match (unary.op, bare(&unary.expr)) {
            (UnOp::Neg(_), Expr::Lit(literal)) => Some((&literal.lit, true)),
            _ => None,
        },
        _ => None,
    }
}

/// A literal, perhaps negated, with nothing around it in the shadow. Directly under `as` it must stay so, or it would
/// lose the cast's hint. Anywhere else, its [`open_type`] is still to be settled.
pub(super) fn literal(expr: &Expr) -> Result<Option<Out>> {
    let Some((literal, negative)) = signed(expr) else { return Ok(None) };
    let (span, code) = (literal.span(), Code::same(expr));
    if let Lit::Bool(value) = literal {
        return Ok(Some((code, node(span, ExprKind::Bool(value.value)))));
    }
    let (number, suffix) = number(literal, negative)?;
    let ty = if suffix.is_empty() {
        NumberType::UnderCast { float: matches!(literal, Lit::Float(_)) }
    } else {
        NumberType::Named(suffix)
    };
    Ok(Some((code, node(span, ExprKind::Number(number, ty)))))
}

/// The type of a [`literal`] that has no suffix.
pub(super) fn open_type(tree: &mut tree::Expr) -> Option<&mut NumberType> {
    match &mut *tree.kind {
        ExprKind::Number(_, ty @ NumberType::UnderCast { .. }) => Some(ty),
        _ => None,
    }
}

impl Body {
    /// Gives `expr` a slot, if it is a literal whose type is still open.
    pub(super) fn catch_number(&mut self, (code, mut tree): Out, expr: &Expr) -> Out {
        let (Some(ty), Some((literal, _))) = (open_type(&mut tree), signed(expr)) else {
            return (code, tree);
        };
        let (code, slot) = self.catch_type(code, literal.span());
        *ty = NumberType::Slot(slot);
        (code, tree)
    }
}

/// The digits and the suffix of a numeric literal.
pub(super) fn number(literal: &Lit, negative: bool) -> Result<(tree::Number, String)> {
    let (digits, suffix) = match literal {
        Lit::Int(int) => (int.base10_digits().to_owned(), int.suffix()),
        Lit::Float(float) => (float.base10_digits().to_owned(), float.suffix()),
        Lit::Byte(byte) => (byte.value().to_string(), "u8"),
        _ => return unsupported(literal, "device code has no text; use numbers, or an enum"),
    };
    if suffix.ends_with("128") {
        return unsupported(literal, TOO_WIDE);
    }
    // A literal that a macro has pasted in may carry its own sign.
    let (digits, negative) =
        digits.strip_prefix('-').map_or((&*digits, negative), |digits| (digits, !negative));
    Ok((tree::Number { digits: digits.to_owned(), negative }, suffix.to_owned()))
}
