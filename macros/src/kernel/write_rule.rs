//! The write rule. `docs/writes.md` explains why it is enough.

use proc_macro2::{Span, TokenStream};

use super::capture::{Access, Capture, Captures};

/// What the rule says of a written capture.
pub(super) enum Verdict {
    /// Each element belongs to one item, provided that these terms are integers.
    Owned(Vec<TokenStream>),
    /// The access here may reach an element of another item.
    Anywhere(Span),
}

impl Captures {
    /// An element belongs to one item if, for every axis of the launch, some position of the view's index
    /// holds that axis's index, in the same form, in every access.
    pub(super) fn verdict(&self, capture: &Capture) -> Verdict {
        let place = capture.place.key();
        let mut picks = self.list.iter().filter(|other| other.pick.is_some() && other.place.key() == place);
        if let Some(pick) = picks.next() {
            return Verdict::Anywhere(pick.place.root.span());
        }
        // Writes come first, so that a stray read gets the blame rather than the write that it conflicts with.
        let mut accesses: Vec<&Access> = capture.accesses.iter().collect();
        accesses.sort_by_key(|access| !access.writes);
        let Some(first) = accesses.first() else { return Verdict::Owned(Vec::new()) };
        let mut terms = Vec::new();
        for axis in 0..self.axes.len().max(1) {
            let forms =
                first.axes.iter().enumerate().filter_map(|(position, form)| Some((position, form.as_ref()?)));
            let mut candidates: Vec<_> = forms.filter(|(_, form)| form.axis == Some(axis)).collect();
            for access in &accesses {
                let held = |position: usize| access.axes.get(position).and_then(Option::as_ref);
                candidates
                    .retain(|&(position, form)| held(position).is_some_and(|other| other.key == form.key));
                if candidates.is_empty() {
                    return Verdict::Anywhere(access.span);
                }
            }
            terms.extend(candidates[0].1.terms.iter().cloned());
        }
        Verdict::Owned(terms)
    }
}
