//! The tokens that a body becomes: one run of them, which forks wherever the shadow differs from the native code.
//!
//! They are not a `TokenStream`, because joining two of those is a call into rustc, and a body nests deeply. Pieces of
//! [`Code`] only point at each other until the end, when each group is handed to rustc once.
//!
//! Cargo does not optimise a macro, and this file runs for every token. So it walks slices by pattern, which is
//! several times cheaper there than an iterator.

use std::rc::Rc;

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// One piece of a body, as the host runs it and as the shadow type-checks it. [`code!`](crate::template::code)
/// writes one. Its clones share their tokens.
#[derive(Clone, Default)]
pub(crate) struct Code(pub(crate) Rc<Vec<Piece>>);

pub(crate) enum Piece {
    /// A word or an operator.
    Text(&'static str, Span),
    Token(TokenTree),
    Group(Delimiter, Vec<Piece>, Span),
    Code(Code),
    /// Each side takes its own.
    Fork {
        native: Code,
        shadow: Code,
    },
    /// Code that is a shadow, wherever it stands.
    Shadow(Code),
}

impl Code {
    /// Tokens that are the same on both sides.
    pub(crate) fn same(tokens: impl Part) -> Self {
        let mut pieces = Vec::new();
        tokens.add_to(&mut pieces);
        Self(Rc::new(pieces))
    }

    /// An integer literal without a suffix.
    pub(crate) fn number(value: u64) -> Self {
        Self(Rc::new(vec![Piece::Token(TokenTree::Literal(Literal::u64_unsuffixed(value)))]))
    }

    /// An operator of the user's, from the span of each of its characters.
    pub(crate) fn operator(text: &str, spans: &[proc_macro2::Span]) -> Self {
        let mut pieces = Vec::with_capacity(spans.len());
        let (mut marks, mut spans) = (text.as_bytes(), spans);
        while let ([mark, rest @ ..], [span, others @ ..]) = (marks, spans) {
            (marks, spans) = (rest, others);
            pieces.push(Piece::Token(punctuation(*mark, rest, span.unwrap())));
        }
        Self(Rc::new(pieces))
    }

    /// The native side of one piece of code, and the shadow of another.
    pub(crate) fn fork(native: Self, shadow: Self) -> Self {
        Self(Rc::new(vec![Piece::Fork { native, shadow }]))
    }

    /// Wraps the shadow only.
    pub(crate) fn map_shadow(self, wrap: impl FnOnce(Self) -> Self) -> Self {
        Self::fork(self.clone(), wrap(self))
    }

    /// The shadow, to be placed within native code.
    pub(crate) fn shadow(self) -> Self {
        Self(Rc::new(vec![Piece::Shadow(self)]))
    }

    /// Hands the native side to rustc.
    pub(crate) fn native(&self) -> proc_macro2::TokenStream {
        stream(&self.0, false).into()
    }
}

fn stream(pieces: &[Piece], is_shadow: bool) -> TokenStream {
    if pieces.is_empty() {
        return TokenStream::new();
    }
    let mut tokens = Vec::with_capacity(8);
    flatten(pieces, is_shadow, &mut tokens);
    TokenStream::from_iter(tokens)
}

fn flatten(mut pieces: &[Piece], is_shadow: bool, tokens: &mut Vec<TokenTree>) {
    while let [piece, rest @ ..] = pieces {
        pieces = rest;
        match piece {
            Piece::Text(text, span) => spell(text, *span, tokens),
            Piece::Token(token) => tokens.push(token.clone()),
            Piece::Group(delimiter, inner, span) => {
                let mut group = Group::new(*delimiter, stream(inner, is_shadow));
                group.set_span(*span);
                tokens.push(TokenTree::Group(group));
            }
            Piece::Code(code) => flatten(&code.0, is_shadow, tokens),
            Piece::Fork { native, .. } if !is_shadow => flatten(&native.0, false, tokens),
            Piece::Fork { shadow, .. } | Piece::Shadow(shadow) => flatten(&shadow.0, true, tokens),
        }
    }
}

fn spell(text: &str, span: Span, tokens: &mut Vec<TokenTree>) {
    let mut marks = text.as_bytes();
    if let [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] = marks {
        return tokens.push(TokenTree::Ident(Ident::new(text, span)));
    }
    while let [mark, rest @ ..] = marks {
        marks = rest;
        tokens.push(punctuation(*mark, rest, span));
    }
}

/// One character of an operator, which goes on with `rest`.
fn punctuation(mark: u8, rest: &[u8], span: Span) -> TokenTree {
    let mut mark = Punct::new(mark as char, if rest.is_empty() { Spacing::Alone } else { Spacing::Joint });
    mark.set_span(span);
    TokenTree::Punct(mark)
}

/// What may follow a `#` in a template.
pub(crate) trait Part {
    fn add_to(&self, pieces: &mut Vec<Piece>);
}

impl Part for Code {
    fn add_to(&self, pieces: &mut Vec<Piece>) {
        pieces.push(Piece::Code(self.clone()));
    }
}

/// Any syntax of the user's, at the price of two calls into rustc.
impl<T: ToTokens + ?Sized> Part for T {
    fn add_to(&self, pieces: &mut Vec<Piece>) {
        let tokens = self.to_token_stream();
        if !tokens.is_empty() {
            for token in TokenStream::from(tokens) {
                pieces.push(Piece::Token(token));
            }
        }
    }
}

/// An identifier in rustc's own form, which goes into a template without a call.
#[derive(Clone)]
pub(crate) struct Word(Ident);

impl Word {
    pub(crate) fn new(text: &str, span: proc_macro2::Span) -> Self {
        Self(match text.as_bytes() {
            [b'r', b'#', ..] => Ident::new_raw(&text[2..], span.unwrap()),
            _ => Ident::new(text, span.unwrap()),
        })
    }

    /// The same, for `syn` and `quote!`.
    pub(crate) fn tokens(&self) -> proc_macro2::TokenStream {
        TokenStream::from(TokenTree::Ident(self.0.clone())).into()
    }

    /// The same name, which errors show at `span`.
    pub(crate) fn at(&self, span: proc_macro2::Span) -> Self {
        let mut name = self.0.clone();
        name.set_span(name.span().located_at(span.unwrap()));
        Self(name)
    }
}

impl Part for Word {
    fn add_to(&self, pieces: &mut Vec<Piece>) {
        pieces.push(Piece::Token(TokenTree::Ident(self.0.clone())));
    }
}
