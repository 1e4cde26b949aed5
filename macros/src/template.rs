//! Templates for tokens of our own, which errors show at a span of the user's.

/// `quote!`, for what is written once for an item, or goes back into `syn`.
macro_rules! ours {
    ($span:expr => $($tokens:tt)*) => {{
        let span = $crate::names::generated($span);
        quote::quote_spanned!(span=> $($tokens)*)
    }};
}

/// The same for [`Code`](crate::code::Code), without literals, and with one variable in a repetition.
macro_rules! code {
    ($span:expr => $($tokens:tt)*) => {
        $crate::template::code_at!($crate::names::generated($span) => $($tokens)*)
    };
}

/// [`code!`] with exactly this span, hygiene included.
macro_rules! code_at {
    ($span:expr => $($tokens:tt)*) => {{
        #[allow(unused_imports, reason = "not every template has a part")]
        use $crate::code::Part as _;
        let _span = proc_macro2::Span::unwrap($span);
        $crate::code::Code(std::rc::Rc::new($crate::template::pieces!(_span $($tokens)*)))
    }};
}

macro_rules! pieces {
    ($span:ident) => { Vec::new() };
    ($span:ident $($tokens:tt)*) => {{
        let mut pieces = Vec::with_capacity(const { [$(stringify!($tokens)),*].len() });
        $crate::template::append!(pieces $span $($tokens)*);
        pieces
    }};
}

/// Appends a template to `$pieces`, from its first token on.
macro_rules! append {
    ($pieces:ident $span:ident) => {};
    ($pieces:ident $span:ident #(#$parts:ident $($after:tt)?)* $($rest:tt)*) => {
        for part in $parts.iter() {
            $crate::template::append!($pieces $span #part $($after)?);
        }
        $crate::template::append!($pieces $span $($rest)*);
    };
    ($pieces:ident $span:ident #(#$parts:ident) $between:tt * $($rest:tt)*) => {
        for (position, part) in $parts.iter().enumerate() {
            if position > 0 {
                $crate::template::append!($pieces $span $between);
            }
            part.add_to(&mut $pieces);
        }
        $crate::template::append!($pieces $span $($rest)*);
    };
    ($pieces:ident $span:ident #($($other:tt)*) $($rest:tt)*) => {
        compile_error!("a repetition takes one variable and one separator")
    };
    ($pieces:ident $span:ident #$part:ident $($rest:tt)*) => {
        $part.add_to(&mut $pieces);
        $crate::template::append!($pieces $span $($rest)*);
    };
    ($pieces:ident $span:ident ($($inner:tt)*) $($rest:tt)*) => {
        $crate::template::append!(@group Parenthesis $pieces $span [$($inner)*] $($rest)*);
    };
    ($pieces:ident $span:ident [$($inner:tt)*] $($rest:tt)*) => {
        $crate::template::append!(@group Bracket $pieces $span [$($inner)*] $($rest)*);
    };
    ($pieces:ident $span:ident {$($inner:tt)*} $($rest:tt)*) => {
        $crate::template::append!(@group Brace $pieces $span [$($inner)*] $($rest)*);
    };
    ($pieces:ident $span:ident $text:tt $($rest:tt)*) => {
        $pieces.push($crate::code::Piece::Text(stringify!($text), $span));
        $crate::template::append!($pieces $span $($rest)*);
    };
    (@group $delimiter:ident $pieces:ident $span:ident [$($inner:tt)*] $($rest:tt)*) => {
        let inner = $crate::template::pieces!($span $($inner)*);
        $pieces.push($crate::code::Piece::Group(proc_macro::Delimiter::$delimiter, inner, $span));
        $crate::template::append!($pieces $span $($rest)*);
    };
}

pub(crate) use {append, code, code_at, ours, pieces};
