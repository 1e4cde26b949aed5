//! Operator traits. They are not ours to add companions to, so each has a twin, `Operator<marker, Right>`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{
    Error, FnArg, GenericArgument, Generics, ImplItem, ItemImpl, Path, PathArguments, ReceiverKind, Result,
};
use syn::{Token, Type, TypeParamBound, WherePredicate, parse_quote};

use super::companion::Function;
use crate::body::operator_marker;
use crate::names::{self, hidden};
use crate::template::ours;

/// The twin of `path`, if it names an operator trait.
fn twin(path: &Path) -> Option<TokenStream> {
    let last = path.segments.last()?;
    let marker = operator_marker(&last.ident)?;
    let right = match &last.arguments {
        PathArguments::AngleBracketed(list) => {
            list.args.iter().find(|argument| matches!(argument, GenericArgument::Type(_)))
        }
        _ => None,
    };
    let support = names::support();
    Some(quote!(#support::Operator<#marker, #right>))
}

/// Puts the twin beside each operator trait in `bounds`.
pub(super) fn add_operator_bounds(bounds: &mut Punctuated<TypeParamBound, Token![+]>) {
    let twins = bounds.iter().filter_map(|bound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let (lifetimes, twin) = (&bound.lifetimes, twin(&bound.path)?);
        Some(parse_quote!(#lifetimes #twin))
    });
    let twins: Vec<TypeParamBound> = twins.collect();
    bounds.extend(twins);
}

/// Makes every operator bound in `generics` ask for an implementation that devices can run.
pub(super) fn require_operators(generics: &mut Generics) {
    generics.type_params_mut().for_each(|parameter| add_operator_bounds(&mut parameter.bounds));
    for predicate in generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate {
            add_operator_bounds(&mut predicate.bounds);
        }
    }
}

/// `#[device] impl Add for T`, and the like.
pub(super) fn implementation(mut item: ItemImpl) -> Result<TokenStream> {
    let Some((path, _)) = item.trait_.clone() else { return Ok(item.into_token_stream()) };
    let output = item
        .items
        .iter()
        .find_map(|member| if let ImplItem::Type(output) = member { Some(output.ty.clone()) } else { None });
    let (parameters, self_depth) =
        (super::type_parameters(&item.generics), names::depth(&item.self_ty, &[]).unwrap_or(0));
    let mut methods = item
        .items
        .iter_mut()
        .filter_map(|member| if let ImplItem::Fn(method) = member { Some(method) } else { None });
    let (Some(method), None) =
        (methods.next().filter(|method| method.sig.ident != "partial_cmp"), methods.next())
    else {
        let message =
            "device code can overload arithmetic and `PartialEq::eq`; for anything else, write a method";
        return Err(Error::new_spanned(path, message));
    };
    // A literal operand has no slot of its own to refuse its type.
    let (ty, is_wide) = (&item.self_ty, |word: &syn::Ident| word == "i128" || word == "u128");
    if names::mentions(quote!(#path #ty), &is_wide) {
        return Err(Error::new_spanned(path, crate::body::TOO_WIDE));
    }
    if let Some(output) = output {
        SpellOutput(output).visit_impl_item_fn_mut(method);
    }
    let span = method.sig.ident.span();
    let types = method.sig.inputs.iter().enumerate().map(|(position, input)| {
        let ty = match input {
            FnArg::Typed(typed) => typed.ty.to_token_stream(),
            FnArg::Receiver(receiver) => match &receiver.kind {
                ReceiverKind::Typed(_, ty) => ty.to_token_stream(),
                ReceiverKind::Reference(_, _, mutability) => quote!(&#mutability Self),
                _ => quote!(Self),
            },
        };
        let name = hidden("type", position, span).tokens();
        ours!(span=> let #name = ::core::marker::PhantomData::<#ty>;)
    });
    let types: Vec<_> = types.collect();
    let describe =
        Function::walk(&mut method.attrs, &mut method.sig, &mut method.block, &parameters, self_depth)?
            .describe;
    let (mut generics, ty, twin) = (item.generics.clone(), &item.self_ty, twin(&path));
    require_operators(&mut generics);
    let ((generics, _, clause), support, imports) =
        (generics.split_for_impl(), names::support(), names::imports(names::Side::Native));
    Ok(ours! {span=>
        #item
        impl #generics #twin for #ty #clause {
            fn overload() -> #support::Overload {
                #imports
                __ek::Overload::new(|__slots| { #(#types)* #describe })
            }
        }
    })
}

/// Writes out `Self::Output`, which would mean nothing in the twin.
struct SpellOutput(Type);

impl VisitMut for SpellOutput {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if names::text(&*ty) == "Self::Output" {
            *ty = self.0.clone();
        } else {
            syn::visit_mut::visit_type_mut(self, ty);
        }
    }
}
