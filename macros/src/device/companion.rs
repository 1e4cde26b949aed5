//! A function's companion: it has the same signature and is never called, but its result type carries the
//! code that describes the function, with the generic arguments that rustc inferred at the call.

use einkorn_tree::Lambda;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, Error, Expr, FnArg, Ident, Pat, ReceiverKind, Result, ReturnType, Safety, Signature,
    Type,
};
use syn::{Visibility, parse_quote};

use super::operators::require_operators;
use crate::body::Body;
use crate::names::{self, Side, hidden};
use crate::template::{code, ours};

/// A function whose body has been walked.
pub(super) struct Function {
    signature: Signature,
    conditions: Vec<Attribute>,
    /// The block that fills `__slots`, given the type of each parameter as `__type0` and so on.
    pub(super) describe: TokenStream,
}

impl Function {
    /// Rewrites the function in place into its native form. `self_depth` counts the references in `Self`.
    pub(super) fn walk(
        attributes: &mut Vec<Attribute>,
        signature: &mut Signature,
        block: &mut Block,
        outer_parameters: &[Ident],
        self_depth: u8,
    ) -> Result<Self> {
        check(signature)?;
        let (span, mut body) = (signature.ident.span(), Body::default());
        body.type_parameters = [outer_parameters, &super::type_parameters(&signature.generics)].concat();
        body.constant = signature.constness.is_some();
        let (mut parameters, mut bindings) = (Vec::new(), Vec::new());
        for (position, input) in signature.inputs.iter_mut().enumerate() {
            let (code, tree) = match input {
                FnArg::Typed(typed) => {
                    let (code, tree) = body.parameter(&typed.pat, Some(&typed.ty))?;
                    *typed.pat = Pat::Verbatim(code.native());
                    (code, tree)
                }
                FnArg::Receiver(receiver) => {
                    let references = match &receiver.kind {
                        ReceiverKind::Value => 0,
                        ReceiverKind::Typed(_, ty) => names::depth(ty, &[]).unwrap_or(0),
                        _ => 1,
                    };
                    let ident = Ident::new("self", receiver.self_token.span);
                    let name = syn::PatIdent {
                        attrs: Vec::new(),
                        by_ref: None,
                        mutability: receiver.mutability,
                        ident,
                        subpat: None,
                    };
                    let (code, tree) = body.pattern(&Pat::Ident(name))?;
                    (code, (tree, Some(self_depth + references)))
                }
            };
            let ty = hidden("type", position, span);
            bindings.push(code!(span=> let #code = __ek::value_of(#ty);));
            parameters.push(tree);
        }
        let whole = Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block: block.clone() });
        let (whole, tree) = body.whole(&whole)?;
        let (imports, native, result) =
            (names::imports(Side::Native), whole.native(), result_type(signature));
        block.stmts = vec![syn::Stmt::Expr(Expr::Verbatim(quote!(#imports #native)), None)];
        if !attributes.iter().any(|attribute| attribute.path().is_ident("inline")) {
            // Left out of a kernel's loop, it would be compiled for the baseline, and keep the loop from vectorising.
            attributes.push(parse_quote!(#[cfg_attr(debug_assertions, inline)]));
            attributes.push(parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))]));
        }
        attributes.push(parse_quote!(#[allow(clippy::manual_range_contains)]));
        let code = Lambda { parameters, result: body.result_depth(&signature.output), body: tree };
        let shadow = code!(span=> #(#bindings)* let _: #result = #whole;);
        let describe = body.describe(signature.ident.unraw().to_string(), span, code, shadow).native();
        Ok(Self { signature: signature.clone(), conditions: conditions(attributes), describe })
    }

    /// The companion of a method or an associated function.
    pub(super) fn method_companion(&self, visibility: &Visibility, in_trait: bool) -> TokenStream {
        let (signature, body) =
            (companion_signature(&self.signature, in_trait), self.companion_body(&TokenStream::new()));
        let attributes = attributes(&self.conditions);
        quote!(#attributes #visibility #signature #body)
    }

    /// The companion of a free function, on a struct of the function's name.
    pub(super) fn free_companion(&self, visibility: &Visibility) -> Result<TokenStream> {
        if let Some(receiver) = self.signature.receiver() {
            return Err(Error::new_spanned(
                receiver,
                "put `#[device]` on the `impl` or the trait, not on one method",
            ));
        }
        let (name, span) = (&self.signature.ident, self.signature.ident.span());
        let mut signature = companion_signature(&self.signature, false);
        signature.ident = Ident::new("__device", names::generated(span));
        // An `impl Trait` parameter becomes a parameter of the struct, which leaves the turbofish as it is.
        let mut anonymous = Anonymous::default();
        signature.inputs.iter_mut().for_each(|input| anonymous.visit_fn_arg_mut(input));
        let Anonymous { names: extra, predicates } = anonymous;
        signature.generics.make_where_clause().predicates.extend(predicates);
        if !matches!(signature.safety, Safety::Unsafe(_)) {
            let types = signature
                .inputs
                .iter()
                .filter_map(|input| if let FnArg::Typed(typed) = input { Some(&typed.ty) } else { None });
            let output = &self.signature.output;
            let bound = parse_quote!(__Resolved: ::core::ops::FnOnce(#(#types),*) #output);
            signature.generics.make_where_clause().predicates.push(bound);
        }
        signature.inputs.insert(0, parse_quote!(_: __Resolved));
        let (attributes, body) =
            (attributes(&[]), self.companion_body(&ours!(span=> __slots.resolved::<__Resolved, Self>();)));
        let mut owner = name.clone();
        owner.set_span(names::generated(span));
        Ok(ours! {span=>
            #attributes
            #[allow(non_camel_case_types, missing_debug_implementations)]
            #visibility struct #owner<__Resolved, #(#extra),*> {
                marker: ::core::marker::PhantomData<(__Resolved, #(#extra),*)>,
            }
            impl<__Resolved, #(#extra),*> #owner<__Resolved, #(#extra),*> {
                #attributes #visibility #signature #body
            }
        })
    }

    fn companion_body(&self, first: &TokenStream) -> TokenStream {
        let (span, imports, describe) =
            (self.signature.ident.span(), names::imports(Side::Native), &self.describe);
        let types = self.signature.inputs.iter().enumerate().map(|(position, input)| {
            let ty = hidden("type", position, span).tokens();
            let value = match input {
                FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
                FnArg::Typed(_) => hidden("argument", position, span).tokens(),
            };
            ours!(span=> let #ty = __ek::type_of(&#value);)
        });
        let declared =
            (0..self.signature.inputs.len()).map(|position| hidden("type", position, span).tokens());
        ours!(span=> {
            #imports #(#types)*
            __ek::Call::new(move |__slots| { #first #(__slots.parameter(#declared);)* #describe })
        })
    }
}

/// The companion of a trait's method that has no body.
pub(super) fn required(method_attributes: &[Attribute], signature: &Signature) -> Result<TokenStream> {
    check(signature)?;
    let (attributes, signature) =
        (attributes(&conditions(method_attributes)), companion_signature(signature, true));
    Ok(quote!(#attributes #signature;))
}

fn check(signature: &Signature) -> Result<()> {
    let result = result_type(signature);
    if signature.asyncness.is_some() {
        Err(Error::new_spanned(signature.asyncness, "device code cannot be `async`"))
    } else if names::mentions(&result, &|word| word == "impl") || result.to_string() == "!" {
        Err(Error::new_spanned(result, "a `#[device]` function must name the type that it returns"))
    } else {
        Ok(())
    }
}

pub(super) fn conditions(attributes: &[Attribute]) -> Vec<Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).cloned().collect()
}

fn attributes(conditions: &[Attribute]) -> TokenStream {
    quote!(#(#conditions)* #[doc(hidden)] #[allow(dead_code, non_snake_case, clippy::all, clippy::pedantic)])
}

fn result_type(signature: &Signature) -> TokenStream {
    match &signature.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    }
}

fn companion_signature(original: &Signature, in_trait: bool) -> Signature {
    let (span, support, result) = (original.ident.span(), names::support(), result_type(original));
    let mut signature = Signature {
        constness: None,
        abi: None,
        ident: names::companion(&original.ident),
        ..original.clone()
    };
    for (position, input) in signature.inputs.iter_mut().enumerate() {
        match input {
            FnArg::Receiver(receiver) => receiver.mutability = None,
            FnArg::Typed(typed) => *typed.pat = Pat::Verbatim(hidden("argument", position, span).tokens()),
        }
    }
    signature.output = parse_quote!(-> #support::Call<#result, impl #support::Describe>);
    require_operators(&mut signature.generics);
    if in_trait {
        signature.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
    }
    signature
}

/// Gives each `impl Trait` a name.
#[derive(Default)]
struct Anonymous {
    names: Vec<Ident>,
    predicates: Vec<syn::WherePredicate>,
}

impl VisitMut for Anonymous {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        syn::visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(anonymous) = ty {
            let (name, bounds) = (quote::format_ident!("__Anonymous{}", self.names.len()), &anonymous.bounds);
            self.predicates.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
            self.names.push(name);
        }
    }
}
