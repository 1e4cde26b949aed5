//! The code around a kernel's body: taking the captures, lending them to an item, and finding the safe box.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Ident;

use super::capture::{Capture, Captures, Chain};
use super::write_rule::Verdict;
use crate::body::Scope;
use crate::code::ours;
use crate::names::{generated, hidden};

/// The variable that holds the capture at `position` for the whole launch.
pub(super) fn held_name(position: usize, span: Span) -> Ident {
    hidden("held", position, span)
}

impl Captures {
    /// The statements that evaluate every capture. Plain reads go first, since a copied value holds no borrow.
    pub(super) fn take(&self) -> TokenStream {
        let (mut checks, mut early, mut late) = (Vec::new(), Vec::new(), Vec::new());
        // A host container is indexed once for all that lies in an element, or the borrows would overlap.
        let head_of = |capture: &Capture| {
            capture.place.indexed().map(|steps| (steps, capture.place.key_of_first(steps)))
        };
        let mut heads: Vec<String> = Vec::new();
        for (position, capture) in self.list.iter().enumerate() {
            let (span, head) = (capture.place.root.span(), head_of(capture));
            let sharers = || self.list.iter().filter(|other| head_of(other) == head);
            let shared = head.clone().filter(|_| sharers().count() > 1 && sharers().any(Capture::is_written));
            let place = match &shared {
                None => capture.place.tokens(),
                Some((steps, key)) => {
                    let (number, (first, rest)) =
                        (heads.iter().position(|known| known == key), capture.place.steps.split_at(*steps));
                    let name = hidden("element", number.unwrap_or(heads.len()), span);
                    if number.is_none() {
                        let element =
                            Chain { root: capture.place.root.clone(), steps: first.to_vec() }.tokens();
                        late.push(ours!(span=> let #name = &mut #element;));
                        heads.push(key.clone());
                    }
                    Chain::spell(ours!(span=> (*#name)), rest, span)
                }
            };
            let value = match &capture.pick {
                Some((index, fields)) => {
                    ours!(span=> #place.__source().pick(|| #index, |__element| &(*__element) #(.#fields)*))
                }
                None if !capture.is_written() => ours!(span=> __ek::read(&#place)),
                None => match self.verdict(capture) {
                    Verdict::Owned(terms) => {
                        checks.extend(terms);
                        ours!(span=> #place.__write())
                    }
                    Verdict::Untied(access, guard) => {
                        let (name, guard) =
                            (hidden("view", position, access), Ident::new(guard, generated(access)));
                        ours!(access=> { let #name = #place.__write(); __ek::#guard(#name) })
                    }
                },
            };
            let name = held_name(position, span);
            let statements = if capture.is_written() || shared.is_some() { &mut late } else { &mut early };
            statements.push(ours!(span=> let #name = #value;));
            if let Some(access) = capture.outside_loops.filter(|_| self.has_team && capture.is_written()) {
                let name = held_name(position, access);
                statements.push(ours!(access=> __ek::team_wide(&#name);));
            }
        }
        let checks =
            checks.iter().map(|term| ours!(syn::spanned::Spanned::span(term)=> __ek::integer(&#term);));
        quote!(#(#checks)* #(#early)* #(#late)*)
    }

    /// All the captures as a balanced tree of pairs, which is both an expression and a pattern.
    pub(super) fn held(&self) -> TokenStream {
        fn pairs(names: &[Ident]) -> TokenStream {
            match names {
                [] => quote!(()),
                [one] => ours!(one.span()=> (#one,)),
                _ => {
                    let (left, right) = names.split_at(names.len() / 2);
                    let (left, right) = (pairs(left), pairs(right));
                    quote!((#left, #right))
                }
            }
        }
        let names = self
            .list
            .iter()
            .enumerate()
            .map(|(position, capture)| held_name(position, capture.place.root.span()));
        pairs(&names.collect::<Vec<_>>())
    }

    /// The statements that give one item its variables for the captures.
    pub(super) fn lend(&self, scope: &Scope) -> TokenStream {
        let statements = self.list.iter().enumerate().map(|(position, capture)| {
            let span = capture.place.root.span();
            let (held, name) = (held_name(position, span), scope.token(capture.local));
            match capture.pick {
                Some(_) => ours!(span=> let #name = #held;),
                None if capture.is_written() => ours!(span=> let #name = &mut #held.own(__proof);),
                None => ours!(span=> let #name = #held.lend();),
            }
        });
        statements.collect()
    }

    /// The statements that shrink `__box` until every access whose checks are skipped is in bounds.
    pub(super) fn requirements(&self) -> TokenStream {
        let (mut statements, mut seen) = (TokenStream::new(), HashSet::new());
        for (position, capture) in self.list.iter().enumerate() {
            let (span, held) = (capture.place.root.span(), held_name(position, capture.place.root.span()));
            for (access, _) in capture.accesses.iter().filter(|(_, provable)| *provable) {
                if seen.insert((position, None)) {
                    statements.extend(ours!(span=> __box.indexed(#held);));
                }
                for (view_axis, form) in access.axes.iter().enumerate() {
                    let Some((form, offset)) =
                        form.as_ref().and_then(|form| Some((form, form.offset.as_ref()?)))
                    else {
                        continue;
                    };
                    if seen.insert((position, Some((view_axis, &form.key)))) {
                        statements.extend(match form.axis {
                            Some(axis) => ours!(span=> __box.along(#held, #view_axis, #axis, #offset);),
                            None => ours!(span=> __box.fixed(#held, #view_axis, #offset);),
                        });
                    }
                }
            }
        }
        statements
    }
}
