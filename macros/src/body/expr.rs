//! Sorts expressions by kind, and handles literals, constants, casts and aggregates.

use einkorn_tree::{self as tree, ExprKind, NumberType};
use proc_macro2::Span;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprCast, ExprPath, ExprStruct, Lit, Member, Result, Stmt, UnOp};

use super::{Body, Out, Use, bare, check_attributes, node, unsupported};
use crate::code::{Code, both, ours};
use crate::names;

impl Body {
    pub(crate) fn expr(&mut self, expr: &Expr) -> Result<Out> {
        self.weight = self.weight.saturating_add(match expr {
            Expr::While(_) | Expr::Loop(_) | Expr::ForLoop(_) => 1000,
            Expr::Call(_) => 200,
            Expr::MethodCall(_) => 20,
            Expr::Binary(_) | Expr::Index(_) | Expr::Assign(_) => 1,
            _ => 0,
        });
        self.effects += u32::from(matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Assign(_)));
        if let Some(literal) = self.literal(expr, self.is_hinted(expr))? {
            return Ok(literal);
        }
        match expr {
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => self.place(expr, Use::Read),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.place(expr, Use::Read),
            Expr::Group(_) | Expr::Paren(_) => {
                let (inner, tree) = self.expr(bare(expr))?;
                Ok((both!(names::start(expr), [inner] => (#inner)), tree))
            }
            Expr::Reference(reference) => self.borrow(reference),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Tuple(tuple) => {
                let (span, (parts, trees)) = (tuple.paren_token.span.join(), self.list(&tuple.elems)?);
                Ok((both!(span, [parts] => (#(#parts,)*)), node(span, ExprKind::Tuple(trees))))
            }
            Expr::Array(array) if array.elems.is_empty() => {
                unsupported(expr, "write an empty array as `[x; 0]`")
            }
            Expr::Array(array) => {
                let (span, (parts, trees)) = (array.bracket_token.span.join(), self.list(&array.elems)?);
                Ok((both!(span, [parts] => [#(#parts),*]), node(span, ExprKind::Array(trees))))
            }
            Expr::Repeat(repeat) => {
                let (span, length) = (repeat.bracket_token.span.join(), &repeat.len);
                let (element, tree) = self.expr(&repeat.expr)?;
                let (name, slot) = self.slot("length", span);
                let code = both!(span, [element] => [#element; #length]);
                let code = code.map_shadow(|array| ours!(span=> #name(#array)));
                Ok((code, node(span, ExprKind::Repeat(tree, slot))))
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Const(block) if self.is_hinted(expr) => {
                let (code, tree) = self.block(&block.block, None)?;
                Ok((Code { native: expr.to_token_stream(), ..code }, tree))
            }
            Expr::Const(block) => Ok(self.constant(expr, block.const_token.span)),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Range(_) => {
                unsupported(expr, "device code takes a range only as the sequence of a `for` loop")
            }
            Expr::Try(attempt) => {
                let (option, span) = (&attempt.expr, attempt.question_token.span);
                self.expr(&syn::parse2(ours!(span=> (match (#option) {
                    ::core::option::Option::Some(__value) => __value,
                    ::core::option::Option::None => return ::core::option::Option::None,
                })))?)
            }
            _ => self.control(expr),
        }
    }

    pub(super) fn list<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(Vec<Code>, Vec<tree::Expr>)> {
        exprs
            .into_iter()
            .map(|expr| check_attributes(attributes(expr)).and_then(|()| self.expr(expr)))
            .collect()
    }

    /// A literal, perhaps negated. One directly under `as` must stay bare, or it would lose the cast's hint.
    fn literal(&mut self, expr: &Expr, under_cast: bool) -> Result<Option<Out>> {
        let (literal, negative) = match expr {
            Expr::Lit(literal) => (&literal.lit, false),
            Expr::Unary(unary) => match (unary.op, bare(&unary.expr)) {
                (UnOp::Neg(_), Expr::Lit(literal)) => (&literal.lit, true),
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        let (span, code) = (literal.span(), Code::same(expr));
        if let Lit::Bool(value) = literal {
            return Ok(Some((code, node(span, ExprKind::Bool(value.value)))));
        }
        let (number, suffix) = number(literal, negative)?;
        let (code, ty) = if !suffix.is_empty() {
            (code, NumberType::Named(suffix))
        } else if under_cast {
            (code, NumberType::UnderCast { float: matches!(literal, Lit::Float(_)) })
        } else {
            let (code, slot) = self.catch_type(code, span);
            (code, NumberType::Slot(slot))
        };
        Ok(Some((code, node(span, ExprKind::Number(number, ty)))))
    }

    fn cast(&mut self, cast: &ExprCast) -> Result<Out> {
        let (span, ty) = (cast.as_token.span, &cast.ty);
        let mark = self.hinted.len();
        self.hinted.extend(way_to_literal(&cast.expr).unwrap_or_default());
        let (value, tree) = self.expr(&cast.expr)?;
        self.hinted.truncate(mark);
        let code = both!(span, [value] => (#value as #ty));
        let (code, target) = match names::primitive_type(ty) {
            Some(name) => (code, NumberType::Named(name.to_string())),
            None => {
                let (name, slot) = self.slot("number", ty.span());
                (code.map_shadow(|value| ours!(span=> #name(#value))), NumberType::Slot(slot))
            }
        };
        Ok((code, node(span, ExprKind::Cast(tree, target))))
    }

    pub(super) fn is_hinted(&self, expr: &Expr) -> bool {
        self.hinted.contains(&std::ptr::from_ref(expr))
    }

    /// A path that is neither a variable nor a capture.
    pub(super) fn path_value(&mut self, path: &ExprPath) -> Out {
        let span = path.span();
        if path.path.segments.last().is_some_and(|last| last.ident == "None") {
            let (code, slot) = self.catch_type(Code::same(path), span);
            return (code, node(span, ExprKind::Construct(slot, "None".to_owned(), Vec::new(), None)));
        }
        self.constant(path, span)
    }

    fn constant(&mut self, value: &impl ToTokens, span: Span) -> Out {
        let (shadow, slot) = self.catch_constant(value, span);
        (Code { native: value.to_token_stream(), shadow }, node(span, ExprKind::Constant(slot)))
    }

    fn struct_literal(&mut self, literal: &ExprStruct) -> Result<Out> {
        let path = ExprPath { attrs: Vec::new(), qself: literal.qself.clone(), path: literal.path.clone() };
        let span = path.span();
        literal.fields.iter().try_for_each(|field| check_attributes(&field.attrs))?;
        let members: Vec<&Member> = literal.fields.iter().map(|field| &field.member).collect();
        let (values, trees) = self.list(literal.fields.iter().map(|field| &field.expr))?;
        let (rest, rest_tree) = literal.rest.as_ref().map(|rest| self.expr(rest)).transpose()?.unzip();
        let dots = &literal.dot2_token;
        let code = both!(span, [values, rest] => (#path { #(#members: (#values),)* #dots #rest }));
        let (code, slot) = self.catch_type(code, span);
        let fields = members.into_iter().map(member_name).zip(trees).collect();
        Ok((code, node(span, ExprKind::Construct(slot, last_name(&literal.path), fields, rest_tree))))
    }
}

/// The expressions from the operand of a cast down to a literal, if only `-`, `!` and blocks lie between.
fn way_to_literal(expr: &Expr) -> Option<Vec<*const Expr>> {
    let expr = bare(expr);
    let mut way = match expr {
        Expr::Lit(_) => Vec::new(),
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => way_to_literal(&unary.expr)?,
        Expr::Block(syn::ExprBlock { block, .. })
        | Expr::Unsafe(syn::ExprUnsafe { block, .. })
        | Expr::Const(syn::ExprConst { block, .. }) => match block.stmts.last()? {
            Stmt::Expr(tail, None) => way_to_literal(tail)?,
            _ => return None,
        },
        _ => return None,
    };
    way.push(expr);
    Some(way)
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
        return unsupported(literal, "device code has no 128-bit numbers; use a pair of `u64`");
    }
    // A literal that a macro has pasted in may carry its own sign.
    let (digits, negative) =
        digits.strip_prefix('-').map_or((&*digits, negative), |digits| (digits, !negative));
    Ok((tree::Number { digits: digits.to_owned(), negative }, suffix.to_owned()))
}

pub(crate) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

pub(super) fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default()
}

/// The attributes that an expression starts with.
pub(super) fn attributes(expr: &Expr) -> &[syn::Attribute] {
    macro_rules! of {
        ($($kind:ident)*) => {
            match expr {
                Expr::Assign(assign) if assign.attrs.is_empty() => attributes(&assign.left),
                Expr::Binary(binary) if binary.attrs.is_empty() => attributes(&binary.left),
                $(Expr::$kind(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    of!(Array Assign Binary Block Break Call Cast Closure Const Continue Field ForLoop If Index Lit Loop Macro Match
        MethodCall Paren Path Reference Repeat Return Struct Tuple Unary Unsafe While)
}
