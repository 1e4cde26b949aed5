//! The two token streams that every piece of a body becomes.

use proc_macro2::TokenStream;
use quote::ToTokens;

/// One piece of a body, as the host runs it and as the shadow type-checks it.
#[derive(Clone, Default)]
pub(crate) struct Code {
    pub(crate) native: TokenStream,
    pub(crate) shadow: TokenStream,
}

impl Code {
    /// Tokens that are the same on both sides.
    pub(crate) fn same(tokens: impl ToTokens) -> Self {
        Self { native: tokens.to_token_stream(), shadow: tokens.into_token_stream() }
    }

    /// Wraps the shadow only.
    pub(crate) fn map_shadow(self, wrap: impl FnOnce(TokenStream) -> TokenStream) -> Self {
        Self { native: self.native, shadow: wrap(self.shadow) }
    }
}

/// Something that [`both!`] can take one side of.
pub(crate) trait Sided {
    type Side<'a>
    where
        Self: 'a;
    fn side(&self, shadow: bool) -> Self::Side<'_>;
}

impl Sided for Code {
    type Side<'a> = &'a TokenStream;
    fn side(&self, shadow: bool) -> &TokenStream {
        if shadow { &self.shadow } else { &self.native }
    }
}

impl Sided for Option<Code> {
    type Side<'a> = Option<&'a TokenStream>;
    fn side(&self, shadow: bool) -> Self::Side<'_> {
        self.as_ref().map(|code| code.side(shadow))
    }
}

impl Sided for Vec<Code> {
    type Side<'a> = Vec<&'a TokenStream>;
    fn side(&self, shadow: bool) -> Self::Side<'_> {
        self.iter().map(|code| code.side(shadow)).collect()
    }
}

/// `quote!` once for each side, with the listed variables replaced by that side of themselves.
macro_rules! both {
    ($span:expr, [$($part:ident),*] => $($tokens:tt)*) => {{
        let span = $crate::names::generated($span);
        let [native, shadow] = [false, true].map(|_shadow| {
            $(let $part = $crate::code::Sided::side(&$part, _shadow);)*
            quote::quote_spanned!(span=> $($tokens)*)
        });
        $crate::code::Code { native, shadow }
    }};
}

/// `quote!` for tokens of our own, placed at the user's `span`.
macro_rules! ours {
    ($span:expr => $($tokens:tt)*) => {{
        let span = $crate::names::generated($span);
        quote::quote_spanned!(span=> $($tokens)*)
    }};
}

pub(crate) use {both, ours};
