//! `kernel!`: a closure, what it captures, and the rule that keeps its writes apart.

mod access;
mod capture;
mod form;
mod host;
mod write_rule;

use einkorn_tree::{Lambda, Local, Pattern};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Error, Expr, ExprClosure, Pat, Result};

use crate::body::{Body, bare};
use crate::code::{Code, ours};
use crate::names;
pub(crate) use capture::Captures;

const EXPECTED: &str = "expected a closure whose first parameter is the index, such as `|i| y[i] = x[i]`";

pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    let parser = |input: syn::parse::ParseStream| {
        let expr: Expr = input.parse()?;
        input.parse::<Option<syn::Token![,]>>().map(|_| expr)
    };
    let closure = match bare(&syn::parse::Parser::parse2(parser, input)?) {
        Expr::Closure(closure) if matches!(closure.inputs.len(), 1 | 2) && closure.asyncness.is_none() => {
            closure.clone()
        }
        other => return Err(Error::new_spanned(other, EXPECTED)),
    };
    let mut walked = Walked::new(&closure, Captures::default())?;
    if let Some(again) = walked.captures().restart() {
        walked = Walked::new(&closure, again)?;
    }
    Ok(walked.emit(&closure))
}

/// The error, as an expression that causes no further ones.
pub(crate) fn refusal(error: Error) -> TokenStream {
    let error = error.into_compile_error();
    quote!({ #error })
}

/// A kernel whose body has been walked.
struct Walked {
    body: Body,
    index_type: TokenStream,
    /// The index, and the second parameter or `()`.
    parameters: [Code; 2],
    code: Code,
    tree: Lambda,
}

impl Walked {
    fn new(closure: &ExprClosure, captures: Captures) -> Result<Self> {
        let mut body = Body { captures: Some(captures), ..Body::default() };
        let (index, index_type) = match &closure.inputs[0] {
            Pat::Type(typed) => (&*typed.pat, typed.ty.to_token_stream()),
            plain @ Pat::Slice(axes) => {
                let rank = axes.elems.len();
                (plain, quote!([::core::primitive::usize; #rank]))
            }
            tuple @ Pat::Tuple(_) => {
                return Err(Error::new_spanned(tuple, "the index of a box is an array: `|[i, j]|`"));
            }
            plain => (plain, quote!(::core::primitive::usize)),
        };
        let (index_code, index_tree) = body.pattern(index)?;
        let axes = axis_variables(&index_tree);
        if matches!(index, Pat::Slice(_)) || !index_type.to_string().contains('[') {
            body.numbers.extend(axes.iter().flatten());
        }
        if let Some(captures) = &mut body.captures {
            captures.axes = axes;
        }
        let (mut extra, mut parameters) = body.parameters(closure.inputs.iter().skip(1))?;
        if extra.is_empty() {
            extra.push(Code::same(quote!(())));
            parameters.push((Pattern::Any, None));
        }
        parameters.insert(0, (index_tree, None));
        let (code, tree) = body.whole(&closure.body)?;
        let tree = Lambda { parameters, result: None, body: tree };
        Ok(Self { body, index_type, parameters: [index_code, extra.remove(0)], code, tree })
    }

    fn captures(&self) -> &Captures {
        self.body.captures.as_ref().expect("a kernel's body has captures")
    }

    fn emit(mut self, closure: &ExprClosure) -> TokenStream {
        let span = closure.inputs_begin.span;
        let (take, held, lend) =
            (self.captures().take(), self.captures().held(), self.captures().lend(&self.body.scope));
        let (requirements, weight) = (self.captures().requirements(), self.body.weight);
        let [Code { native: index, shadow: index_shadow }, Code { native: extra, shadow: extra_shadow }] =
            self.parameters;
        let (Code { native, shadow }, index_type, output) = (self.code, self.index_type, &closure.output);
        let shadow = ours! {span=>
            let (#held, __proof) = __types.captures();
            #lend
            let #index_shadow: #index_type = __ek::any();
            let #extra_shadow = __types.extra();
            __types.result(#shadow);
        };
        let describe = std::mem::take(&mut self.body).describe("kernel".to_owned(), span, self.tree, shadow);
        let (imports, line) = (names::imports(), names::line(span));
        let file = Span::unwrap(span).file();
        ours! {span=> {
            #imports
            static __INFO: __ek::KernelInfo = __ek::KernelInfo::new(#file, #line, #weight);
            #take
            let __parts = __ek::Parts::new(
                &__INFO,
                #held,
                #[inline(always)]
                |#held, __proof, #index: #index_type, #extra| #output {
                    #lend
                    #native
                },
                |#held, __box| { #requirements },
                |__slots, __types| #describe,
            );
            unsafe { __parts.checked() }
        }}
    }
}

/// For each axis of the launch, the variable that holds its index, unless that is missing or may change.
fn axis_variables(index: &Pattern) -> Vec<Option<Local>> {
    let variable = |pattern: &Pattern| match *pattern {
        Pattern::Bind { local, mutable: false, by_ref: false, inner: None } => Some(local),
        _ => None,
    };
    match index {
        Pattern::Positional { parts, rest: None, .. } => parts.iter().map(variable).collect(),
        whole => vec![variable(whole)],
    }
}
