//! `#[device]` on functions, impls and traits.

mod companion;
mod operators;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Attribute, Error, Generics, Ident, ImplItem, Item, ItemImpl, ItemTrait, Result, Signature, TraitItem,
    Visibility,
};

use companion::Function;
use operators::require_operators;

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse2(item.clone()).and_then(|item| match item {
        _ if !arguments.is_empty() => Err(Error::new_spanned(&arguments, "`#[device]` takes no arguments")),
        Item::Fn(mut item) => {
            let function = Function::walk(&mut item.attrs, &mut item.sig, &mut item.block, &[], 0)?;
            let companion = function.free_companion(&item.vis)?;
            Ok(quote!(#item #companion))
        }
        Item::Impl(item) => match item.trait_.as_ref().and_then(|(path, _)| path.segments.last()) {
            Some(last) if crate::body::operator_marker(&last.ident).is_some() => {
                operators::implementation(item)
            }
            Some(last) if last.ident == "From" => conversion(item),
            Some(last) if last.ident == "Default" => default(item),
            _ => implementation(item),
        },
        Item::Trait(item) => declaration(item),
        other => Err(Error::new_spanned(other, "`#[device]` goes on a function, an `impl` or a trait")),
    });
    // The item stays, so that its users get no errors of their own.
    expanded
        .unwrap_or_else(|error| [error.into_compile_error(), without_host_marks(item)].into_iter().collect())
}

fn without_host_marks(item: TokenStream) -> TokenStream {
    match syn::parse2(item.clone()) {
        Ok(Item::Impl(mut item)) => {
            for member in &mut item.items {
                if let ImplItem::Fn(method) = member {
                    take_host_mark(&mut method.attrs);
                }
            }
            item.into_token_stream()
        }
        _ => item,
    }
}

/// Removes `#[host]`, which keeps a method out of device code, and says whether it was there.
fn take_host_mark(attributes: &mut Vec<Attribute>) -> bool {
    attributes.extract_if(.., |attribute| attribute.path().is_ident("host")).count() > 0
}

fn type_parameters(generics: &Generics) -> Vec<Ident> {
    generics.type_params().map(|parameter| parameter.ident.clone()).collect()
}

/// A member that a `#[device]` trait requires, so that no impl can override a method for the host alone.
fn marker() -> TokenStream {
    quote!(#[doc(hidden)] fn __this_impl_needs_the_device_attribute())
}

/// The member that stands for a `#[host]` method, so that an impl can have one only where its trait has.
fn host_marker(attributes: &[Attribute], signature: &Signature) -> TokenStream {
    let name = format_ident!("__host_{}", signature.ident, span = signature.ident.span());
    let conditions = companion::conditions(attributes);
    quote!(#(#conditions)* #[doc(hidden)] #[allow(non_snake_case)] fn #name())
}

fn is_for_host(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("host"))
}

/// Rewrites the methods into their native form, and returns their companions.
fn companions(item: &mut ItemImpl, visibility: Option<&Visibility>) -> Result<Vec<ImplItem>> {
    let parameters = type_parameters(&item.generics);
    let self_depth = crate::names::depth(&item.self_ty, &[]).unwrap_or(0);
    let mut companions = Vec::new();
    for member in &mut item.items {
        if let ImplItem::Fn(method) = member
            && !take_host_mark(&mut method.attrs)
        {
            let function = Function::walk(
                &mut method.attrs,
                &mut method.sig,
                &mut method.block,
                &parameters,
                self_depth,
            )?;
            companions.push(ImplItem::Verbatim(
                function.method_companion(visibility.unwrap_or(&method.vis), false),
            ));
        }
    }
    Ok(companions)
}

/// `impl From`, whose companion goes in a twin of that trait.
fn conversion(mut item: ItemImpl) -> Result<TokenStream> {
    let companions = companions(&mut item, None)?;
    let source = item.trait_.as_ref().and_then(|(path, _)| path.segments.last()).map(|last| &last.arguments);
    let (support, mut generics, ty) = (crate::names::support(), item.generics.clone(), &item.self_ty);
    require_operators(&mut generics);
    let (generics, _, clause) = generics.split_for_impl();
    Ok(quote!(#item impl #generics #support::DeviceFrom #source for #ty #clause { #(#companions)* }))
}

/// `impl Default`, whose companion is inherent, and so wins over the one that every `DeviceCopy` type has.
fn default(mut item: ItemImpl) -> Result<TokenStream> {
    let companions = companions(&mut item, Some(&syn::parse_quote!(pub)))?;
    Ok(with_inherent(&item, &companions))
}

fn implementation(mut item: ItemImpl) -> Result<TokenStream> {
    if item.trait_.is_none() {
        let companions = companions(&mut item, None)?;
        return Ok(with_inherent(&item, &companions));
    }
    let mut markers = vec![marker()];
    for member in &item.items {
        match member {
            ImplItem::Fn(method) if is_for_host(&method.attrs) => {
                markers.push(host_marker(&method.attrs, &method.sig))
            }
            ImplItem::Macro(call) => {
                let message =
                    "`#[device]` cannot see what a macro writes; put the whole `impl` inside the macro";
                return Err(Error::new_spanned(call, message));
            }
            _ => {}
        }
    }
    let companions = companions(&mut item, None)?;
    require_operators(&mut item.generics);
    item.items.extend(companions);
    item.items.extend(markers.iter().map(|marker| ImplItem::Verbatim(quote!(#marker {}))));
    Ok(item.into_token_stream())
}

fn with_inherent(item: &ItemImpl, companions: &[ImplItem]) -> TokenStream {
    let (mut generics, ty) = (item.generics.clone(), &item.self_ty);
    require_operators(&mut generics);
    let (generics, _, clause) = generics.split_for_impl();
    quote!(#item impl #generics #ty #clause { #(#companions)* })
}

fn declaration(mut item: ItemTrait) -> Result<TokenStream> {
    let parameters = type_parameters(&item.generics);
    let mut companions = Vec::new();
    for member in &mut item.items {
        match member {
            TraitItem::Fn(method) if !is_for_host(&method.attrs) => {
                companions.push(match &mut method.default {
                    Some(body) => Function::walk(&mut method.attrs, &mut method.sig, body, &parameters, 0)?
                        .method_companion(&syn::Visibility::Inherited, true),
                    None => companion::required(&method.attrs, &method.sig)?,
                });
            }
            TraitItem::Fn(method) => {
                take_host_mark(&mut method.attrs);
                let marker = host_marker(&method.attrs, &method.sig);
                companions.push(quote!(#marker where Self: ::core::marker::Sized {}));
            }
            TraitItem::Type(associated) => operators::add_operator_bounds(&mut associated.bounds),
            _ => {}
        }
    }
    let marker = marker();
    companions.push(quote!(#marker where Self: ::core::marker::Sized;));
    operators::add_operator_bounds(&mut item.supertraits);
    require_operators(&mut item.generics);
    item.items.extend(companions.into_iter().map(TraitItem::Verbatim));
    Ok(item.into_token_stream())
}
