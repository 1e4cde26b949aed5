//! Spans, hygiene, and what a name's spelling says about it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Type};

use einkorn_tree::Depth;

use crate::code::Word;

/// A span that errors show at `user`, but whose names the user cannot reach and whose lints stay quiet.
pub(crate) fn generated(user: Span) -> Span {
    Span::mixed_site().located_at(user)
}

/// A variable of our own.
pub(crate) fn hidden(stem: &str, number: usize, user: Span) -> Word {
    Word::new(&format!("__{stem}{number}"), generated(user))
}

/// The function that stands in for `name` in a shadow.
pub(crate) fn companion(name: &Ident) -> Ident {
    Ident::new(&format!("__device_{}", name.unraw()), generated(name.span()))
}

/// The path of the macros' support module, under whatever name the caller gives the library.
pub(crate) fn support() -> TokenStream {
    // An editor's macro server lives on from one crate to the next, so the answer is kept by manifest.
    static NAMES: Mutex<BTreeMap<Option<OsString>, String>> = Mutex::new(BTreeMap::new());
    let look_up = || {
        let found =
            ["einkorn", "einkorn-core"].into_iter().find_map(|package| match crate_name(package).ok()? {
                FoundCrate::Itself => Some(package.replace('-', "_")),
                FoundCrate::Name(name) => Some(name),
            });
        found.unwrap_or_else(|| "einkorn".to_owned())
    };
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.entry(std::env::var_os("CARGO_MANIFEST_DIR")).or_insert_with(look_up);
    let name = Ident::new(name, Span::call_site());
    quote!(::#name::__private)
}

/// A side of a body.
pub(crate) enum Side {
    Native,
    Shadow,
}

/// Brings into a block what one side's code needs. The shadow lies within native code, and adds its companions' traits.
pub(crate) fn imports(side: Side) -> TokenStream {
    let support = support();
    match side {
        Side::Native => quote!(#[allow(unused_imports)] use #support::native::*;),
        Side::Shadow => quote!(use #support::companions::*;),
    }
}

/// `name` without any `r#`.
pub(crate) fn spelling(name: &Ident) -> String {
    let text = name.to_string();
    if let [b'r', b'#', ..] = text.as_bytes() { text[2..].to_owned() } else { text }
}

/// Equal for two identifiers that come from the same macro expansion.
///
/// Soundness does not rest on this. Each use is written out as the binding that it was matched to.
pub(crate) fn expansion(name: &Ident) -> String {
    format!("{:?}", proc_macro::Span::call_site().resolved_at(name.span().unwrap()))
}

/// Equal for two identifiers that are spelled alike and come from the same macro expansion.
pub(crate) fn key(name: &Ident) -> String {
    spelling(name) + " " + &expansion(name)
}

/// Equal for two runs of tokens that are alike, identifier by identifier.
pub(crate) fn tokens_key(tokens: impl ToTokens) -> String {
    let keys = tokens.into_token_stream().into_iter().map(|token| match token {
        TokenTree::Ident(name) => key(&name),
        TokenTree::Group(group) => format!("({})", tokens_key(group.stream())),
        other => other.to_string(),
    });
    keys.collect::<Vec<_>>().join(" ")
}

/// Whether `tokens` contain an identifier that passes `test`.
pub(crate) fn mentions(tokens: impl ToTokens, test: &impl Fn(&Ident) -> bool) -> bool {
    tokens.into_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(name) => test(&name),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}

pub(crate) fn is_capitalised(name: &Ident) -> bool {
    spelling(name).trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether `name` is spelled like a variant rather than a constant.
pub(crate) fn is_camel_case(name: &Ident) -> bool {
    is_capitalised(name) && spelling(name).contains(char::is_lowercase)
}

pub(crate) fn is_primitive(name: &Ident) -> bool {
    ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f32", "f64"]
        .iter()
        .any(|primitive| name == primitive)
}

/// `ty` without the parentheses and invisible groups around it.
pub(crate) fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare_type(&group.elem),
        Type::Paren(paren) => bare_type(&paren.elem),
        _ => ty,
    }
}

/// The name of the number type that `ty` spells, if it spells one.
pub(crate) fn primitive_type(ty: &Type) -> Option<&Ident> {
    let Type::Path(path) = bare_type(ty) else { return None };
    path.path.get_ident().filter(|name| path.qself.is_none() && is_primitive(name))
}

/// How many references a coercion to `ty` leaves. It is unknown where `ty` may hide more: behind one of the
/// type `parameters`, a projection or an `impl`.
pub(crate) fn depth(ty: &Type, parameters: &[Ident]) -> Depth {
    fn count(ty: &Type, parameters: &[Ident]) -> Depth {
        match bare_type(ty) {
            Type::Reference(reference) => Some(count(&reference.elem, parameters)? + 1),
            Type::Path(path) => {
                let first = &path.path.segments.first()?.ident;
                let projection = path.qself.is_some() || (first == "Self" && path.path.segments.len() > 1);
                (!projection && !parameters.contains(first)).then_some(0)
            }
            Type::Array(_) | Type::Slice(_) | Type::Tuple(_) => Some(0),
            _ => None,
        }
    }
    count(ty, parameters).filter(|&references| references > 0)
}

/// The span of the first token of `expr`. It is what `Spanned` gives, without printing the whole expression.
pub(crate) fn start(expr: &Expr) -> Span {
    match expr {
        Expr::Binary(binary) => start(&binary.left),
        Expr::Cast(cast) => start(&cast.expr),
        Expr::Field(field) => start(&field.base),
        Expr::Index(element) => start(&element.expr),
        Expr::MethodCall(call) => start(&call.receiver),
        Expr::Call(call) => start(&call.func),
        Expr::Paren(paren) => paren.paren_token.span.join(),
        Expr::Group(group) => group.group_token.span,
        Expr::Lit(literal) => literal.lit.span(),
        Expr::Path(path) => path.path.get_ident().map_or_else(|| path.span(), Ident::span),
        other => other.span(),
    }
}

pub(crate) fn line(span: Span) -> u32 {
    u32::try_from(span.unwrap().line()).unwrap_or(0)
}

/// Source text for a reader, without the spaces that printing tokens adds.
pub(crate) fn text(tokens: impl ToTokens) -> String {
    let printed = tokens.into_token_stream().to_string().replace('\n', " ");
    let tight = [(" . ", "."), (" [", "["), (" :: ", "::"), (" ,", ",")];
    tight.iter().fold(printed, |text, (loose, tight)| text.replace(loose, tight))
}
