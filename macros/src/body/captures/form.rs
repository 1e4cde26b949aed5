//! Recognises the indices that matter to the write rule and the safe box: `parallel index ± invariant`.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{BinOp, Expr, Lit};

use super::host::held_name;
use super::write_rule::Held;
use crate::body::{Body, bare};
use crate::code::Code;
use crate::names;
use crate::template::code;

/// The index along one axis of an access.
pub(super) struct Form {
    /// The axis of the launch whose index it holds, if it is not wholly invariant.
    pub(super) axis: Option<usize>,
    /// Equal for two forms that give the same number at every item.
    pub(super) key: String,
    /// The constants and captures in it. If they are integers, different items get different numbers.
    pub(super) terms: Vec<TokenStream>,
    /// The invariant part, as the safe box computes it, if the arithmetic is simple enough.
    pub(super) offset: Option<Code>,
    /// Whether it has been cast. One cast to `usize` loses nothing; a second might follow a narrowing alias.
    cast: bool,
}

impl Held for Form {
    fn axis(&self) -> Option<usize> {
        self.axis
    }

    fn key(&self) -> &str {
        &self.key
    }
}

pub(super) fn is_arithmetic(operator: BinOp) -> bool {
    use BinOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
    matches!(
        operator,
        Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | BitAnd(_) | BitOr(_) | BitXor(_) | Shl(_) | Shr(_)
    )
}

fn offset(value: u64, span: Span) -> Code {
    let value = Code::number(value);
    code!(span=> __ek::Offset::new(#value))
}

impl Body {
    pub(super) fn form(&mut self, expr: &Expr) -> Option<Form> {
        let (expr, span) = (bare(expr), names::start(expr));
        if let Some(local) = self.named_variable(expr) {
            let axis = self.captures.as_ref()?.axes.iter().position(|&variable| variable == Some(local))?;
            let (key, offset) = (format!("axis {axis}"), Some(offset(0, span)));
            return Some(Form { axis: Some(axis), key, terms: Vec::new(), offset, cast: false });
        }
        if self.is_invariant(expr) {
            let mut terms = Vec::new();
            let offset = self.invariant(expr, &mut terms)?;
            return Some(Form { axis: None, key: names::tokens_key(expr), terms, offset, cast: false });
        }
        match expr {
            Expr::Cast(cast) if names::primitive_type(&cast.ty).is_some_and(|name| name == "usize") => {
                let inner = self.form(&cast.expr).filter(|inner| !inner.cast)?;
                Some(Form { key: format!("({}) as usize", inner.key), offset: None, cast: true, ..inner })
            }
            Expr::Binary(binary) => {
                let (varying, fixed) = match binary.op {
                    BinOp::Add(_) | BinOp::Sub(_) if self.is_invariant(&binary.right) => {
                        (&binary.left, &binary.right)
                    }
                    BinOp::Add(_) if self.is_invariant(&binary.left) => (&binary.right, &binary.left),
                    _ => return None,
                };
                let (mut form, fixed, operator) =
                    (self.form(varying)?, self.form(fixed)?, binary.op.to_token_stream());
                form.key = format!("({}) {operator} ({})", form.key, fixed.key);
                form.terms.extend(fixed.terms);
                form.offset =
                    form.offset.zip(fixed.offset).map(|(left, right)| code!(span=> (#left #operator #right)));
                Some(form)
            }
            _ => None,
        }
    }

    /// Collects the terms of an invariant expression, and returns its offset if it has one. It fails if the
    /// expression reads an element, which might be one that the kernel writes.
    fn invariant(&mut self, expr: &Expr, terms: &mut Vec<TokenStream>) -> Option<Option<Code>> {
        let span = names::start(expr);
        if let Some(chain) = self.chain(expr, false) {
            if chain.indexed().is_some() {
                return None;
            }
            terms.push(chain.tokens());
            let held = held_name(self.capture(chain, None), span);
            return Some(Some(code!(span=> __ek::Offset::held(#held))));
        }
        Some(match bare(expr) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => {
                int.base10_parse::<u64>().ok().map(|value| offset(value, span))
            }
            Expr::Path(constant) => {
                terms.push(constant.to_token_stream());
                Some(code!(span=> __ek::Offset::of(&const { #constant })))
            }
            Expr::Binary(binary) => {
                let (left, right, operator) =
                    (self.invariant(&binary.left, terms)?, self.invariant(&binary.right, terms)?, binary.op);
                // These three give the same result, modulo 2^64, as the kernel's own arithmetic.
                let exact = matches!(operator, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_));
                left.zip(right).filter(|_| exact).map(|(left, right)| code!(span=> (#left #operator #right)))
            }
            Expr::Cast(cast) => self.invariant(&cast.expr, terms)?.and(None),
            Expr::Unary(unary) => self.invariant(&unary.expr, terms)?.and(None),
            _ => return None,
        })
    }
}
