//! The walk that turns a body into its native code, its shadow and its tree.

mod call;
mod captures;
mod control;
mod expr;
mod literal;
mod message;
mod operator;
mod pattern;
mod place;
mod scope;
mod sequence;
mod slots;
mod team;

use einkorn_tree as tree;
use proc_macro2::{Literal, Span};
use syn::{Attribute, Error, Expr, Ident, Lifetime, Result};

use crate::code::Code;
use crate::names;
use crate::template::{code, code_at};
pub(crate) use captures::Captures;
pub(crate) use expr::member_name;
pub(crate) use literal::TOO_WIDE;
pub(crate) use operator::operator_marker;
pub(crate) use place::{Use, located_call, row_axes};
pub(crate) use scope::Scope;
pub(crate) use team::{index_parameter, level_of};

/// An expression in all three forms.
pub(crate) type Out = (Code, tree::Expr);

/// The state of one walk.
#[derive(Default)]
pub(crate) struct Body {
    pub(crate) scope: Scope,
    /// What a kernel takes from around it. A `#[device]` function has none.
    pub(crate) captures: Option<Captures>,
    /// The type parameters in scope, where they are known.
    pub(crate) type_parameters: Vec<Ident>,
    /// Whether the native code must be fit for a `const fn`, and so index arrays plainly.
    pub(crate) constant: bool,
    /// The variables that are plainly numbers.
    pub(crate) numbers: std::collections::HashSet<tree::Local>,
    pub(crate) slots: slots::Slots,
    /// A guess at the operations in one run of the body.
    pub(crate) weight: u32,
    /// How many calls and assignments have been walked.
    pub(crate) effects: u32,
    /// Whether the pattern being walked may fail to match, and so may name constants.
    pub(crate) refutable: bool,
    /// Shadow statements that go before the statement being walked.
    pub(crate) hoisted: Vec<Code>,
    /// The expressions, by address, through which a cast's type reaches a literal. No slot may wrap them.
    pub(crate) hinted: Vec<*const Expr>,
    /// The native statements that evaluate a place's indices, if that must be done before it is borrowed.
    pub(crate) early_indices: Option<Vec<Code>>,
    pub(crate) teams: team::Teams,
}

impl Body {
    /// The label that the shadow breaks to where the body returns.
    fn return_label() -> Lifetime {
        Lifetime::new("'__return", Span::mixed_site())
    }

    /// Walks the whole body. Its shadow is one block, whose value is the result.
    pub(crate) fn whole(&mut self, body: &Expr) -> Result<Out> {
        let (code, tree) = self.expr(body)?;
        let (label, hoisted) = (Self::return_label(), std::mem::take(&mut self.hoisted));
        Ok((code.map_shadow(|body| code_at!(Span::call_site()=> #label: { #(#hoisted)* #body })), tree))
    }

    /// The block that fills `__slots`. `shadow` is dead code in it, so it is type-checked, but neither
    /// borrow-checked nor compiled.
    pub(crate) fn describe(self, name: String, span: Span, code: tree::Lambda, shadow: Code) -> Code {
        let function = tree::Function {
            name,
            file: span.unwrap().file(),
            line: names::line(span),
            captures: self.captures.iter().flat_map(Captures::locals).collect(),
            locals: self.scope.into_names(),
            code,
        };
        let (bytes, slots) = (Literal::byte_string(&function.to_bytes()), self.slots.declare(span));
        let (shadow, imports) = (shadow.shadow(), names::imports(names::Side::Shadow));
        code! {span=> {
            #slots
            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            if false {
                #imports
                __ek::never();
                #shadow
            }
            __slots.tree(#bytes, ::core::cfg!(debug_assertions));
        }}
    }
}

pub(crate) fn node(span: Span, kind: tree::ExprKind) -> tree::Expr {
    tree::Expr { line: names::line(span), kind: Box::new(kind) }
}

/// `expr` without the parentheses and invisible groups around it.
pub(crate) fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare(&group.expr),
        Expr::Paren(paren) => bare(&paren.expr),
        _ => expr,
    }
}

fn unsupported<T>(what: impl quote::ToTokens, message: &str) -> Result<T> {
    Err(Error::new_spanned(what, message))
}

/// Refuses attributes that could make the host's code differ from the tree.
fn check_attributes(attributes: &[Attribute]) -> Result<()> {
    let harmless = |attribute: &&Attribute| {
        let path = attribute.path();
        ["allow", "expect", "warn", "deny", "doc"].iter().any(|name| path.is_ident(name))
            || path.segments.first().is_some_and(|tool| tool.ident == "rustfmt")
    };
    match attributes.iter().find(|attribute| !harmless(attribute)) {
        Some(attribute) => unsupported(
            attribute,
            "device code takes only lint attributes; in place of `cfg`, test a `const` that is defined outside",
        ),
        None => Ok(()),
    }
}
