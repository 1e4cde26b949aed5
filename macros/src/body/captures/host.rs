//! The code around a kernel's body: taking the captures, lending them to an item, and finding the safe box.

use std::collections::HashSet;

use proc_macro2::Span;
use syn::Ident;

use super::capture::{Capture, Captures, Chain};
use super::write_rule::Verdict;
use crate::body::Scope;
use crate::code::{Code, Word};
use crate::names::{generated, hidden};
use crate::template::{code, code_at, ours};

/// The variable that holds the capture at `position` for the whole launch.
pub(super) fn held_name(position: usize, span: Span) -> Word {
    hidden("held", position, span)
}

/// The variable that holds what an item knows at an access whose axes in `mask` the safe box covers.
pub(super) fn known_name(mask: u8, span: Span) -> Word {
    hidden("known", mask.into(), span)
}

fn joined(statements: &[Code]) -> Code {
    code_at!(Span::call_site()=> #(#statements)*)
}

impl Captures {
    /// The statements that evaluate every capture. Plain reads go first, since a copied value holds no borrow.
    pub(crate) fn take(&self) -> Code {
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
                        late.push(code!(span=> let #name = &mut #element;));
                        heads.push(key.clone());
                    }
                    Chain::spell(code!(span=> (*#name)).native(), rest, span)
                }
            };
            let value = match &capture.pick {
                Some((index, fields)) => {
                    let part = ours!(span=> |__element| &(*__element) #(.#fields)*);
                    code!(span=> #place.__source().pick(|| #index, #part))
                }
                None if !capture.is_written() => code!(span=> __ek::read(&#place)),
                None => match self.verdict(capture) {
                    Verdict::Owned(terms) => {
                        checks.extend(terms);
                        code!(span=> #place.__write())
                    }
                    Verdict::Untied(access, guard) => {
                        let (name, guard) =
                            (hidden("view", position, access), Ident::new(guard, generated(access)));
                        code!(access=> { let #name = #place.__write(); __ek::#guard(#name) })
                    }
                },
            };
            let name = held_name(position, span);
            let statements = if capture.is_written() || shared.is_some() { &mut late } else { &mut early };
            statements.push(code!(span=> let #name = #value;));
            if let Some(access) = capture.outside_loops.filter(|_| self.has_team && capture.is_written()) {
                let name = held_name(position, access);
                statements.push(code!(access=> __ek::team_wide(&#name);));
            }
        }
        let checks =
            checks.iter().map(|term| code!(syn::spanned::Spanned::span(term)=> __ek::integer(&#term);));
        joined(&Vec::from_iter(checks.chain(early).chain(late)))
    }

    /// All the captures as a balanced tree of pairs, which is both an expression and a pattern.
    pub(crate) fn held(&self) -> Code {
        fn pairs(leaves: &[Code]) -> Code {
            match leaves {
                [] => code_at!(Span::call_site()=> ()),
                [one] => one.clone(),
                _ => {
                    let (left, right) = leaves.split_at(leaves.len() / 2);
                    let (left, right) = (pairs(left), pairs(right));
                    code_at!(Span::call_site()=> (#left, #right))
                }
            }
        }
        let leaves = self.list.iter().enumerate().map(|(position, capture)| {
            let span = capture.place.root.span();
            let name = held_name(position, span);
            code!(span=> (#name,))
        });
        pairs(&Vec::from_iter(leaves))
    }

    /// The statements that give one item its variables for the captures, and for what it knows of their bounds.
    pub(crate) fn lend(&self, scope: &Scope, span: Span) -> Code {
        let statements = self.list.iter().enumerate().map(|(position, capture)| {
            let span = capture.place.root.span();
            let (held, name) = (held_name(position, span), scope.word(capture.local));
            match capture.pick {
                Some(_) => code!(span=> let #name = #held;),
                None if capture.is_written() => code!(span=> let #name = &mut #held.own(__proof);),
                None => code!(span=> let #name = #held.lend(__proof);),
            }
        });
        let known = self.masks.iter().map(|&mask| {
            let (name, mask) = (known_name(mask, span), Code::number(mask.into()));
            code!(span=> let #name = __proof.axes(#mask);)
        });
        joined(&Vec::from_iter(statements.chain(known)))
    }

    /// The statements that shrink `__box` until every access whose checks are skipped is in bounds.
    pub(crate) fn requirements(&self) -> Code {
        let (mut statements, mut seen) = (Vec::new(), HashSet::new());
        for (position, capture) in self.list.iter().enumerate() {
            let (span, held) = (capture.place.root.span(), held_name(position, capture.place.root.span()));
            for (access, _) in capture.accesses.iter().filter(|(_, provable)| *provable) {
                if seen.insert((position, None)) {
                    statements.push(code!(span=> __box.indexed(#held);));
                }
                for (view_axis, form) in access.axes.iter().enumerate() {
                    let Some((form, offset)) =
                        form.as_ref().and_then(|form| Some((form, form.offset.as_ref()?)))
                    else {
                        continue;
                    };
                    if seen.insert((position, Some((view_axis, &form.key)))) {
                        let view_axis = Code::number(view_axis as u64);
                        statements.push(match form.axis.map(|axis| Code::number(axis as u64)) {
                            Some(axis) => code!(span=> __box.along(#held, #view_axis, #axis, #offset);),
                            None => code!(span=> __box.fixed(#held, #view_axis, #offset);),
                        });
                    }
                }
            }
        }
        statements.extend(self.sweeps.requirements.iter().map(|(_, statement)| statement.clone()));
        joined(&statements)
    }
}
