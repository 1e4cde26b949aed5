//! `kernel!`: the closure's parameters, and the code around its body.

use einkorn_tree::{Lambda, Level, Pattern};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, Expr, ExprClosure, Pat, Result};

use crate::body::{Body, Captures, bare, index_parameter, level_of};
use crate::code::Code;
use crate::names;
use crate::template::code;

const EXPECTED: &str = "expected a closure whose first parameter is the index, such as `|i| y[i] = x[i]`";
const TEAM_FIRST: &str = "a team's kernel takes the team and then its index: `|team: Team, m|`";

pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    let parser = |input: syn::parse::ParseStream| {
        let expr: Expr = input.parse()?;
        input.parse::<Option<syn::Token![,]>>().map(|_| expr)
    };
    let expr = syn::parse::Parser::parse2(parser, input)?;
    let closure = match bare(&expr) {
        Expr::Closure(closure) if matches!(closure.inputs.len(), 1 | 2) && closure.asyncness.is_none() => {
            closure
        }
        other => return Err(Error::new_spanned(other, EXPECTED)),
    };
    let mut walked = Walked::new(closure, Captures::default())?;
    if let Some(again) = walked.captures().restart() {
        walked = Walked::new(closure, again)?;
    }
    Ok(walked.emit(closure))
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
    fn new(closure: &ExprClosure, mut captures: Captures) -> Result<Self> {
        let mut inputs = Vec::from_iter(&closure.inputs);
        let is_team =
            |input: &Pat| matches!(input, Pat::Type(typed) if level_of(&typed.ty) == Some(Level::Team));
        let has_team = is_team(inputs[0]);
        match inputs[..] {
            [team] if has_team => return Err(Error::new_spanned(team, TEAM_FIRST)),
            [_, team] if is_team(team) => return Err(Error::new_spanned(team, TEAM_FIRST)),
            _ if has_team => inputs.reverse(),
            _ => {}
        }
        captures.has_team = has_team;
        let mut body = Body { captures: Some(captures), ..Body::default() };
        let (index, index_type) = index_parameter(inputs[0])?;
        let (index_code, index_tree) = body.pattern(index)?;
        body.note_axes(&index_tree, &index_type);
        let (mut extra, mut parameters) = body.parameters(inputs.into_iter().skip(1))?;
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
            (self.captures().take(), self.captures().held(), self.captures().lend(&self.body.scope, span));
        let (requirements, weight) = (self.captures().requirements(), self.body.weight);
        let ([index, extra], body) = (self.parameters, self.code);
        let (index_type, output) = (self.index_type, &closure.output);
        let shadow = code! {span=>
            let (#held, __proof) = __types.captures();
            #lend
            let #index: #index_type = __ek::any();
            let #extra = __types.extra();
            __types.result(#body);
        };
        let describe = std::mem::take(&mut self.body).describe("kernel".to_owned(), span, self.tree, shadow);
        let (imports, line) = (names::imports(names::Side::Native), names::line(span));
        let file = Span::unwrap(span).file();
        let kernel = code! {span=> {
            #imports
            static __INFO: __ek::KernelInfo = __ek::KernelInfo::new(#file, #line, #weight);
            #take
            let __parts = __ek::Parts::new(
                &__INFO,
                #held,
                #[inline(always)]
                #[allow(clippy::manual_range_contains)]
                |#held, __proof, #index: #index_type, #extra| #output {
                    #lend
                    #body
                },
                |#held, __box| { #requirements },
                |__slots, __types| #describe,
            );
            unsafe { __parts.checked() }
        }};
        kernel.native()
    }
}
