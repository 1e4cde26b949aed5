//! The write rule. `docs/writes.md` explains why it is enough.

use einkorn_tree::Level;
use proc_macro2::{Span, TokenStream};

use super::capture::{Capture, Captures};

/// One use of a view.
pub(super) struct Access<F> {
    pub(super) span: Span,
    pub(super) writes: bool,
    /// The form of the index along each axis, where it has one. It is empty for a use of the whole.
    pub(super) axes: Vec<Option<F>>,
}

/// The form of an index.
pub(super) trait Held {
    /// The axis of the loop whose index it holds, if it is not wholly invariant.
    fn axis(&self) -> Option<usize>;

    /// Equal for two forms that give the same number at every item.
    fn key(&self) -> &str;
}

/// An element belongs to one item if, for every axis of the loop, some position of the view's index holds that
/// axis's index, in the same form, in every access. This returns those forms, or else an access that has none.
pub(super) fn holders<'a, F: Held>(
    accesses: impl Iterator<Item = &'a Access<F>>,
    rank: usize,
) -> Result<Vec<&'a F>, Span> {
    // Writes come first, so that a stray read gets the blame rather than the write that it conflicts with.
    let mut accesses = Vec::from_iter(accesses);
    accesses.sort_by_key(|access| !access.writes);
    let Some(first) = accesses.first() else { return Ok(Vec::new()) };
    let holder = |axis| {
        let forms =
            first.axes.iter().enumerate().filter_map(|(position, form)| Some((position, form.as_ref()?)));
        let mut candidates: Vec<_> = forms.filter(|(_, form)| form.axis() == Some(axis)).collect();
        for access in &accesses {
            let held = |position: usize| access.axes.get(position).and_then(Option::as_ref);
            candidates
                .retain(|&(position, form)| held(position).is_some_and(|other| other.key() == form.key()));
            if candidates.is_empty() {
                return Err(access.span);
            }
        }
        Ok(candidates[0].1)
    };
    (0..rank.max(1)).map(holder).collect()
}

/// What the rule says of a written capture.
pub(super) enum Verdict {
    /// Each element belongs to one item, provided that these terms are integers.
    Owned(Vec<TokenStream>),
    /// The access here may reach an element of another item. The function of this name takes only the types for
    /// which that is no race.
    Untied(Span, &'static str),
}

impl Captures {
    /// Finds the innermost level at which the rule fails. Only memory that is private to that level may be written.
    pub(super) fn verdict(&self, capture: &Capture) -> Verdict {
        let place = capture.place.key();
        let mut picks = self.list.iter().filter(|other| other.pick.is_some() && other.place.key() == place);
        if let Some(pick) = picks.next() {
            return Verdict::Untied(pick.place.root.span(), "anywhere");
        }
        for (level, guard) in [(Level::Vector, "across_lanes"), (Level::Team, "across_threads")] {
            if let Some(&(_, span)) = capture.untied.iter().find(|(failed, _)| *failed == level) {
                return Verdict::Untied(span, guard);
            }
        }
        match holders(capture.accesses.iter().map(|(access, _)| access), self.axes.len()) {
            Ok(forms) => Verdict::Owned(forms.into_iter().flat_map(|form| form.terms.clone()).collect()),
            Err(span) => Verdict::Untied(span, if self.has_team { "across_teams" } else { "anywhere" }),
        }
    }
}
