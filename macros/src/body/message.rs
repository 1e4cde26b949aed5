//! The standard macros that device code may use: assertions, panics, printing and `matches!`.

use einkorn_tree::{self as tree, ExprKind, Piece};
use proc_macro2::{Span, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Lit, LitStr, Macro, Pat, Result, Token};

use super::expr::last_name;
use super::{Body, Out, bare, node, unsupported};
use crate::code::Code;
use crate::names;
use crate::template::{code, ours};

/// How many values a panic message can carry from a device.
const PANIC_VALUES: usize = 6;

impl Body {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Result<Out> {
        let (name, span) = (last_name(&call.path), call.path.span());
        if name == "matches" {
            return self.expr(&syn::parse2(
                (|input: ParseStream| matches(input, span)).parse2(call.tokens.clone())?,
            )?);
        }
        let parse =
            || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).map(Vec::from_iter);
        if let Some(assertion @ ("assert" | "assert_eq" | "assert_ne")) = name.strip_prefix("debug_") {
            let (check, tree) = self.expr(&syn::parse2(assertion_as_branch(assertion, &parse()?, call)?)?)?;
            let kind = ExprKind::If(node(span, ExprKind::DebugAssertions), tree, None);
            return Ok((code!(span=> if ::core::cfg!(debug_assertions) { #check }), node(span, kind)));
        }
        let (prefix, alone) = match name.as_str() {
            "assert" | "assert_eq" | "assert_ne" => {
                return self.expr(&syn::parse2(assertion_as_branch(&name, &parse()?, call)?)?);
            }
            "print" | "println" => {
                let (format, arguments, message) = self.message(&parse()?, "", "", name == "println")?;
                let code = code!(span=> ::std::print!(#format, #(#arguments),*));
                return Ok((code, node(span, ExprKind::Print(message))));
            }
            "panic" => ("", "explicit panic"),
            "unreachable" => {
                ("internal error: entered unreachable code: ", "internal error: entered unreachable code")
            }
            "todo" => ("not yet implemented: ", "not yet implemented"),
            "unimplemented" => ("not implemented: ", "not implemented"),
            _ => {
                let message = "device code can use `assert!` and its kin, `panic!`, `unreachable!`, `println!` and \
                               `matches!`; make this a `#[device]` function, or put the `kernel!` inside the macro";
                return unsupported(&call.path, message);
            }
        };
        let (format, arguments, message) = self.message(&parse()?, prefix, alone, false)?;
        if message.pieces.iter().filter(|piece| matches!(piece, Piece::Argument { .. })).count()
            > PANIC_VALUES
        {
            return unsupported(
                call,
                &format!("a panic in device code can show at most {PANIC_VALUES} values"),
            );
        }
        Ok((code!(span=> ::core::panic!(#format, #(#arguments),*)), node(span, ExprKind::Panic(message))))
    }

    /// Reads a format string and its arguments, and writes them out again with every argument by position.
    fn message(
        &mut self,
        parts: &[Expr],
        prefix: &str,
        alone: &str,
        newline: bool,
    ) -> Result<(LitStr, Vec<Code>, tree::Message)> {
        let (text, span, given) = match parts.split_first().map(|(format, rest)| (bare(format), rest)) {
            None => (alone.to_owned(), Span::call_site(), parts),
            Some((Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }), rest)) => {
                (format!("{prefix}{}", text.value()), text.span(), rest)
            }
            Some((other, _)) => return unsupported(other, "write the format string here as a literal"),
        };
        let mut arguments: Vec<(Option<String>, Expr)> = given.iter().map(named_argument).collect();
        let mut pieces = pieces(&text, span, &mut arguments)?;
        pieces.extend(newline.then(|| Piece::Text("\n".to_owned())));
        let (codes, trees) = self.list(arguments.iter().map(|(_, value)| value))?;
        let checked = codes.into_iter().zip(&arguments).map(|(code, (_, value))| {
            code.map_shadow(|shadow| code!(value.span()=> __ek::printable(#shadow)))
        });
        let format = LitStr::new(&pieces.iter().map(spell).collect::<String>(), names::generated(span));
        Ok((format, checked.collect(), tree::Message { pieces, arguments: trees }))
    }
}

fn matches(input: ParseStream, span: Span) -> Result<TokenStream> {
    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?.into_iter();
    input.parse::<Option<Token![,]>>()?;
    Ok(ours!(span=> match (#value) { #pattern #(if #guard)* => true, _ => false }))
}

/// The only argument of `call` as it was written, on one line, unless it has comments or a macro's variables.
fn written(call: &Macro) -> Option<String> {
    let source = call.delimiter.span().join().source_text()?;
    let inside = source.strip_prefix('(')?.strip_suffix(')')?.trim_end().trim_end_matches(',');
    let plain = !["$", "//", "/*"].iter().any(|mark| inside.contains(mark));
    plain.then(|| inside.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn assertion_as_branch(name: &str, parts: &[Expr], call: &Macro) -> Result<TokenStream> {
    let span = call.path.span();
    match (name, parts) {
        ("assert", [test]) => {
            let text =
                escape(&format!("assertion failed: {}", written(call).unwrap_or_else(|| names::text(test))));
            Ok(ours!(span=> if !(#test) { panic!(#text) }))
        }
        ("assert", [test, message @ ..]) => Ok(ours!(span=> if !(#test) { panic!(#(#message),*) })),
        (_, [left, right, message @ ..]) if name != "assert" => {
            let operator = if name == "assert_eq" { ours!(span=> ==) } else { ours!(span=> !=) };
            let (note, arguments) = match message.split_first().map(|(format, rest)| (bare(format), rest)) {
                None => (LitStr::new("", span), message),
                Some((Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }), rest)) => {
                    (LitStr::new(&format!(": {}", text.value()), text.span()), rest)
                }
                Some((other, _)) => return unsupported(other, "write the format string here as a literal"),
            };
            let values = "\n  left: {__left:?}\n right: {__right:?}";
            let text = LitStr::new(
                &format!("assertion `left {operator} right` failed{}{values}", note.value()),
                note.span(),
            );
            Ok(ours!(span=> match (&(#left), &(#right)) {
                (__left, __right) => if !(*__left #operator *__right) {
                    panic!(#text, #(#arguments,)* __left = *__left, __right = *__right)
                }
            }))
        }
        _ => Err(Error::new(span, "this assertion needs more arguments")),
    }
}

fn named_argument(argument: &Expr) -> (Option<String>, Expr) {
    if let Expr::Assign(assign) = argument
        && let Expr::Path(name) = &*assign.left
    {
        return (Some(last_name(&name.path)), (*assign.right).clone());
    }
    (None, argument.clone())
}

/// Splits a format string. A name in it that is not among the `arguments` joins them.
fn pieces(mut text: &str, span: Span, arguments: &mut Vec<(Option<String>, Expr)>) -> Result<Vec<Piece>> {
    let refuse =
        || Error::new(span, "device code formats with `{}`, `{:?}` and `{:.N}`, by position or by name");
    let (mut pieces, mut next) = (Vec::new(), 0..);
    while let Some(brace) = text.find(['{', '}']) {
        let (before, rest) = text.split_at(brace);
        if rest.starts_with("{{") || rest.starts_with("}}") {
            pieces.push(Piece::Text(text[..=brace].to_owned()));
            text = &rest[2..];
            continue;
        }
        let (field, after) =
            rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).ok_or_else(refuse)?;
        let (name, style) = field.split_once(':').unwrap_or((field, ""));
        let precision = match style.trim_end_matches('?') {
            "" => None,
            digits => {
                Some(digits.strip_prefix('.').and_then(|digits| digits.parse().ok()).ok_or_else(refuse)?)
            }
        };
        let given = arguments.iter().position(|(given, _)| given.as_deref() == Some(name));
        let position = match given.or_else(|| if name.is_empty() { next.next() } else { name.parse().ok() }) {
            Some(position) => position,
            None => {
                let mut variable: Ident = syn::parse_str(name).map_err(|_| refuse())?;
                variable.set_span(span);
                arguments.push((Some(name.to_owned()), syn::parse_quote!(#variable)));
                arguments.len() - 1
            }
        };
        pieces.extend([
            Piece::Text(before.to_owned()),
            Piece::Argument { position, debug: style.ends_with('?'), precision },
        ]);
        text = after;
    }
    pieces.push(Piece::Text(text.to_owned()));
    Ok(pieces)
}

pub(super) fn escape(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn spell(piece: &Piece) -> String {
    match piece {
        Piece::Text(text) => escape(text),
        Piece::Argument { position, debug, precision } => {
            let precision = precision.map(|digits| format!(".{digits}")).unwrap_or_default();
            format!("{{{position}:{precision}{}}}", if *debug { "?" } else { "" })
        }
    }
}
