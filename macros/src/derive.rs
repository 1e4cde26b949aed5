//! `#[derive(Capture)]` and `#[derive(DeviceCopy)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, Member, Meta, Result, Token, Type, parse_quote};

use crate::body::member_name;
use crate::names;
use crate::template::ours;

/// A struct, or an enum. On a device an enum is a tag followed by the fields of every variant.
struct Shape {
    input: DeriveInput,
    /// The names in `#[repr(..)]`.
    repr: Vec<Ident>,
    /// The path and the fields of each variant, or of the struct.
    cases: Vec<(TokenStream, Vec<(Member, Type)>)>,
    /// An enum's variants.
    variants: Option<Vec<Ident>>,
}

pub(crate) fn capture(input: TokenStream) -> Result<TokenStream> {
    Ok(Shape::parse(input)?.capture())
}

pub(crate) fn device_copy(input: TokenStream) -> Result<TokenStream> {
    let (shape, support) = (Shape::parse(input)?, names::support());
    let (name, has) = (&shape.input.ident, |word: &str| shape.repr.iter().any(|known| known == word));
    if let Some(word) = shape.repr.iter().find(|word| *word == "packed" || *word == "align") {
        return Err(Error::new_spanned(word, "devices use C's plain layout; add padding fields instead"));
    }
    let extra = match &shape.variants {
        None if has("C") || has("transparent") => shape.any_bits(),
        None => {
            return Err(Error::new_spanned(
                name,
                "add `#[repr(C)]`, so that the host and devices agree on the layout",
            ));
        }
        Some(variants) if shape.has_no_fields() && shape.integer_repr().is_some() => {
            let message = format!("a view of `{name}` can be zeroed, so one variant must be 0");
            quote!(
                const _: () = ::core::assert!(false #(|| #name::#variants as i128 == 0)*, #message);
            )
        }
        Some(_) => {
            let message = "a view can hold an enum only if it has no data and has an integer `repr`, such as `#[repr(u8)]`";
            return Err(Error::new_spanned(name, message));
        }
    };
    let (capture, header) = (shape.capture(), shape.header(&quote!(#support::DeviceCopy), false));
    let fields = shape.fields().map(|(_, ty)| ours!(ty.span()=> #support::device_copy::<#ty>();));
    Ok(quote! {
        #capture
        unsafe #header {
            const __CHECK: () = { #(#fields)* #support::same_layout::<Self>() };
        }
        #extra
    })
}

impl Shape {
    fn parse(input: TokenStream) -> Result<Self> {
        let input: DeriveInput = syn::parse2(input)?;
        let mut repr = Vec::new();
        for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
            let words = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
            repr.extend(words.iter().filter_map(|word| word.path().get_ident().cloned()));
        }
        let fields =
            |fields: &Fields| fields.members().zip(fields.iter().map(|field| field.ty.clone())).collect();
        let (cases, variants) = match &input.data {
            Data::Struct(record) => (vec![(quote!(Self), fields(&record.fields))], None),
            Data::Enum(choice) if !choice.variants.is_empty() => {
                let names: Vec<Ident> = choice.variants.iter().map(|variant| variant.ident.clone()).collect();
                let cases = names
                    .iter()
                    .zip(&choice.variants)
                    .map(|(name, variant)| (quote!(Self::#name), fields(&variant.fields)));
                (cases.collect(), Some(names))
            }
            _ => {
                return Err(Error::new_spanned(
                    &input.ident,
                    "device code takes structs, and enums that have variants",
                ));
            }
        };
        Ok(Self { input, repr, cases, variants })
    }

    fn fields(&self) -> impl Iterator<Item = &(Member, Type)> {
        self.cases.iter().flat_map(|(_, fields)| fields)
    }

    fn has_no_fields(&self) -> bool {
        matches!(&self.input.data, Data::Enum(choice) if choice.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit)))
    }

    fn integer_repr(&self) -> Option<&Ident> {
        self.repr.iter().find(|word| names::is_primitive(word))
    }

    /// `impl bound for Self`, where the generic fields meet `bound`, or with `optional` where all fields do.
    fn header(&self, bound: &TokenStream, optional: bool) -> TokenStream {
        let (name, mut generics) = (&self.input.ident, self.input.generics.clone());
        let parameters: Vec<Ident> =
            generics.type_params().map(|parameter| parameter.ident.clone()).collect();
        let predicates = &mut generics.make_where_clause().predicates;
        for (_, ty) in self.fields() {
            if optional {
                // The binder keeps rustc from refusing a bound that is plainly false.
                predicates.push(parse_quote!(for<'__any> #ty: #bound));
            } else if names::mentions(ty, &|word| parameters.contains(word)) {
                predicates.push(parse_quote!(#ty: #bound));
            }
        }
        if bound.to_string().ends_with("DeviceCopy") || optional {
            predicates.push(parse_quote!(Self: ::core::marker::Copy + ::core::marker::Send + 'static));
        }
        let (generics, arguments, clause) = generics.split_for_impl();
        quote!(impl #generics #bound for #name #arguments #clause)
    }

    /// An enum's tag type, and the tag of each variant.
    fn tags(&self) -> Option<(TokenStream, Vec<TokenStream>)> {
        let variants = self.variants.as_ref()?;
        Some(if self.has_no_fields() {
            let ty = self.integer_repr().map_or_else(|| quote!(isize), ToTokens::to_token_stream);
            (ty, variants.iter().map(|variant| quote!(Self::#variant as u64)).collect())
        } else {
            (quote!(u32), (0..variants.len() as u64).map(ToTokens::into_token_stream).collect())
        })
    }

    fn capture(&self) -> TokenStream {
        let (support, name) = (names::support(), self.input.ident.unraw().to_string());
        let layout = |ty: &Type| ours!(ty.span()=> <#ty as #support::DeviceType>::LAYOUT);
        let described = |fields: &[(Member, Type)]| {
            let fields = fields.iter().map(|(member, ty)| {
                let name = member_name(member);
                ours!(ty.span()=> (#name, <#ty as #support::DeviceType>::describe()))
            });
            quote!(::std::vec![#(#fields),*])
        };
        let (tag, tags) = self.tags().unzip();
        let describe = match (&self.variants, &tag, &tags) {
            (Some(variants), Some(tag), Some(tags)) => {
                let names = variants.iter().map(|variant| variant.unraw().to_string());
                let fields = self.cases.iter().map(|(_, fields)| described(fields));
                quote!(#support::describe_enum::<#tag>(#name, ::std::vec![#((#names, #tags, #fields)),*]))
            }
            _ => {
                let fields = described(&self.cases[0].1);
                quote!(#support::describe_struct(#name, #fields))
            }
        };
        let tag_type: Option<Type> = tag.as_ref().map(|tag| parse_quote!(#tag));
        let layouts: Vec<_> = tag_type.iter().chain(self.fields().map(|(_, ty)| ty)).map(layout).collect();
        let positions = 0..layouts.len();
        let mut next = usize::from(tag.is_some())..;
        let (mut binds, mut encodes) = (Vec::new(), Vec::new());
        for (case, (path, fields)) in self.cases.iter().enumerate() {
            let members = fields.iter().map(|(member, _)| member);
            let numbers: Vec<usize> = next.by_ref().take(fields.len()).collect();
            let values: Vec<Ident> = numbers.iter().map(|number| format_ident!("__field{number}")).collect();
            let offsets = numbers.iter().map(|number| format_ident!("__offset{number}"));
            let types: Vec<_> =
                fields.iter().map(|(_, ty)| ours!(ty.span()=> <#ty as #support::Capture>)).collect();
            let pattern = quote!(#path { #(#members: #values),* });
            let put_tag = tags.as_ref().map(|tags| &tags[case]).into_iter();
            binds.push(quote!(#pattern => { #(#types::__bind(#values, __binder)?;)* }));
            encodes.push(quote!(#pattern => {
                #(#support::encode_tag::<#tag>(__to, __offset0, #put_tag);)*
                #(#types::__encode(#values, __to, #offsets);)*
            }));
        }
        let offsets = positions.map(|number| format_ident!("__offset{number}"));
        let (device_type, capture) = (
            self.header(&quote!(#support::DeviceType), false),
            self.header(&quote!(#support::Capture), false),
        );
        let equality = self.equality();
        quote! {
            unsafe #device_type {
                const LAYOUT: #support::Layout = #support::Layout::record(&[#(#layouts),*]);
                fn describe() -> #support::Type {
                    #describe
                }
            }
            unsafe #capture {
                #[inline]
                fn __bind(&mut self, __binder: &mut #support::Binder<'_>) -> #support::Result<()> {
                    match self { #(#binds)* }
                    ::core::result::Result::Ok(())
                }
                #[inline]
                fn __encode<'__a>(&'__a self, __to: &mut #support::Encoder<'__a>, mut __end: usize) {
                    #(let #offsets = #layouts.place(&mut __end);)*
                    match self { #(#encodes)* }
                }
            }
            #equality
        }
    }

    /// Lets kernels use `==` on an enum without data.
    fn equality(&self) -> Option<TokenStream> {
        let variants = self.variants.as_ref().filter(|_| self.has_no_fields())?;
        let (support, name) = (names::support(), &self.input.ident);
        let (generics, arguments, _) = self.input.generics.split_for_impl();
        Some(quote! {
            impl #generics #support::Operator<#support::op::PartialEq> for #name #arguments
            where
                for<'__any> Self: ::core::cmp::PartialEq,
            {
                fn overload() -> #support::Overload {
                    #support::Overload::variants(&[#(Self::#variants),*])
                }
            }
        })
    }

    /// Lets shared views hold a struct of numbers, which moves field by field so that padding is never read.
    fn any_bits(&self) -> TokenStream {
        let support = names::support();
        let header = self.header(&quote!(#support::AnyBits), true);
        let members: Vec<&Member> = self.fields().map(|(member, _)| member).collect();
        let types = self.fields().map(|(_, ty)| ty);
        quote! {
            #[allow(unused_unsafe)]
            unsafe #header {
                const NUMBER_BYTES: usize = 0 #(+ <#types as #support::AnyBits>::NUMBER_BYTES)*;
                #[inline]
                unsafe fn load(__from: *mut Self) -> Self {
                    unsafe { Self { #(#members: #support::AnyBits::load(&raw mut (*__from).#members)),* } }
                }
                #[inline]
                unsafe fn store(self, __to: *mut Self) {
                    unsafe { #(#support::AnyBits::store(self.#members, &raw mut (*__to).#members);)* }
                }
            }
        }
    }
}
