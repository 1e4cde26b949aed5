//! Patterns. The translator works out binding modes from the types, so only the shape is recorded.

use einkorn_tree::{Bound, Pattern};
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Lit, Pat, PatIdent, RangeLimits, Result, UnOp};

use super::expr::{last_name, member_name};
use super::literal::number;
use super::{Body, bare, check_attributes, unsupported};
use crate::code::Code;
use crate::names;
use crate::template::code;

impl Body {
    /// Walks a pattern, and binds its variables in the current scope.
    pub(crate) fn pattern(&mut self, pattern: &Pat) -> Result<(Code, Pattern)> {
        self.refutable = false;
        self.part(pattern, self.scope.mark())
    }

    /// The same for a pattern that may fail to match, in which a capitalised name is a constant or a variant.
    pub(super) fn refutable_pattern(&mut self, pattern: &Pat) -> Result<(Code, Pattern)> {
        self.refutable = true;
        self.part(pattern, self.scope.mark())
    }

    /// `start` is where the whole pattern's variables begin: the alternatives of a `|` share them.
    fn part(&mut self, pattern: &Pat, start: usize) -> Result<(Code, Pattern)> {
        let span = if let Pat::Ident(name) = pattern { name.ident.span() } else { pattern.span() };
        let plain = |tree| Ok((Code::same(pattern), tree));
        match pattern {
            Pat::Wild(_) => plain(Pattern::Any),
            Pat::Ident(name)
                if self.refutable && names::is_capitalised(&name.ident) && name.subpat.is_none() =>
            {
                let name = &name.ident;
                plain(self.path_pattern(&syn::parse_quote!(#name)))
            }
            Pat::Ident(name) => self.variable(name, start),
            Pat::Path(path) => plain(self.path_pattern(path)),
            Pat::Lit(literal) => plain(Pattern::Equal(self.bound(&Expr::Lit(literal.clone()))?)),
            Pat::Range(range) => {
                let start = range.start.as_deref().map(|start| self.bound(start)).transpose()?;
                let end = range.end.as_deref().map(|end| self.bound(end)).transpose()?;
                plain(Pattern::Range {
                    start,
                    end,
                    inclusive: matches!(range.limits, RangeLimits::Closed(_)),
                })
            }
            Pat::Paren(paren) => {
                let (inner, tree) = self.part(&paren.pat, start)?;
                Ok((code!(span=> (#inner)), tree))
            }
            Pat::Type(typed) => {
                let ((inner, tree), ty) = (self.part(&typed.pat, start)?, &typed.ty);
                Ok((code!(span=> #inner: #ty), tree))
            }
            Pat::Reference(reference) => {
                let ((inner, tree), mutability) = (self.part(&reference.pat, start)?, reference.mutability);
                Ok((code!(span=> &#mutability (#inner)), Pattern::Reference(Box::new(tree))))
            }
            Pat::Or(or) => {
                let (cases, trees): (Vec<_>, _) =
                    or.cases.iter().map(|case| self.part(case, start)).collect::<Result<_>>()?;
                Ok((code!(span=> (#(#cases)|*)), Pattern::Or(trees)))
            }
            Pat::Tuple(tuple) => {
                let (parts, tree) = self.positional(None, &tuple.elems, start)?;
                Ok((code!(span=> (#(#parts,)*)), tree))
            }
            Pat::Slice(slice) => {
                let (parts, tree) = self.positional(None, &slice.elems, start)?;
                Ok((code!(span=> [#(#parts),*]), tree))
            }
            Pat::TupleStruct(variant) => {
                let path =
                    ExprPath { attrs: Vec::new(), qself: variant.qself.clone(), path: variant.path.clone() };
                let (parts, tree) = self.positional(Some(last_name(&variant.path)), &variant.elems, start)?;
                Ok((code!(span=> #path(#(#parts),*)), tree))
            }
            Pat::Struct(record) => {
                let path =
                    ExprPath { attrs: Vec::new(), qself: record.qself.clone(), path: record.path.clone() };
                let (mut parts, mut fields, rest) = (Vec::new(), Vec::new(), &record.rest);
                for field in &record.fields {
                    check_attributes(&field.attrs)?;
                    let ((inner, tree), member) = (self.part(&field.pat, start)?, &field.member);
                    parts.push(code!(span=> #member: (#inner)));
                    fields.push((member_name(member), tree));
                }
                let tree = Pattern::Named { name: last_name(&record.path), fields };
                Ok((code!(span=> #path { #(#parts,)* #rest }), tree))
            }
            _ => unsupported(
                pattern,
                "device code does not have this pattern; bind the whole value, and index it",
            ),
        }
    }

    fn variable(&mut self, binding: &PatIdent, start: usize) -> Result<(Code, Pattern)> {
        let PatIdent { by_ref, mutability, ident, .. } = binding;
        let local = self.scope.find_since(start, ident).unwrap_or_else(|| self.scope.declare(ident));
        let (span, name) = (ident.span(), self.scope.refer(local, ident.span()));
        let (inner, inner_tree) =
            binding.subpat.as_ref().map(|(_, inner)| self.part(inner, start)).transpose()?.unzip();
        let code = code!(span=> #by_ref #mutability #name);
        let code = match inner {
            Some(inner) => code!(span=> #code @ #inner),
            // rustc refuses this if the name is a constant in lower case, which the tree would take for a variable.
            None => code.map_shadow(|binding| code!(span=> #binding @ _)),
        };
        let (mutable, by_ref, inner) = (mutability.is_some(), by_ref.is_some(), inner_tree.map(Box::new));
        Ok((code, Pattern::Bind { local, mutable, by_ref, inner }))
    }

    fn positional<'p>(
        &mut self,
        name: Option<String>,
        patterns: impl IntoIterator<Item = &'p Pat>,
        start: usize,
    ) -> Result<(Vec<Code>, Pattern)> {
        let (mut codes, mut parts, mut rest) = (Vec::new(), Vec::new(), None);
        for pattern in patterns {
            if let Pat::Rest(dots) = pattern {
                rest = Some(parts.len());
                codes.push(Code::same(dots));
            } else {
                let (code, tree) = self.part(pattern, start)?;
                codes.push(code);
                parts.push(tree);
            }
        }
        Ok((codes, Pattern::Positional { name, parts, rest }))
    }

    /// A variant goes by its name, since its generic arguments can be inferred only where it stands.
    fn path_pattern(&mut self, path: &ExprPath) -> Pattern {
        if path.path.segments.last().is_some_and(|last| names::is_camel_case(&last.ident)) {
            // The name might be a variable after all, which this refuses.
            if let Some(name) = path.path.get_ident() {
                self.hoisted.push(code!(name.span()=> #[allow(unused_imports)] { use #name as _; }));
            }
            return Pattern::Positional { name: Some(last_name(&path.path)), parts: Vec::new(), rest: None };
        }
        Pattern::Equal(self.constant_bound(path, path.span()))
    }

    fn constant_bound(&mut self, value: impl quote::ToTokens, span: Span) -> Bound {
        let (shadow, slot) = self.catch_constant(value, span);
        self.hoisted.push(code!(span=> #shadow;));
        Bound::Constant(slot)
    }

    fn bound(&mut self, value: &Expr) -> Result<Bound> {
        let (literal, negative) = match bare(value) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => (bare(&unary.expr), true),
            other => (other, false),
        };
        match literal {
            Expr::Lit(syn::ExprLit { lit: Lit::Bool(value), .. }) => Ok(Bound::Bool(value.value)),
            Expr::Lit(literal) => Ok(Bound::Number(number(&literal.lit, negative)?.0)),
            _ => Ok(self.constant_bound(value, value.span())),
        }
    }
}
