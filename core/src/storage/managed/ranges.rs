//! Sets of byte offsets.

use std::collections::BTreeMap;
use std::ops::Range;

/// A set of offsets, kept as the start and end of each stretch. No two stretches touch.
#[derive(Clone, Default)]
pub(super) struct Ranges(BTreeMap<usize, usize>);

impl Ranges {
    /// The parts of `range` that are in the set, in order.
    pub(super) fn within(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let before = self.0.range(..range.start).next_back();
        let stretches = before.into_iter().chain(self.0.range(range.clone()));
        stretches
            .map(move |(&start, &end)| start.max(range.start)..end.min(range.end))
            .filter(|part| !part.is_empty())
    }

    pub(super) fn contains(&self, range: Range<usize>) -> bool {
        self.within(range.clone()).next() == Some(range)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|(&start, &end)| start..end)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn insert(&mut self, mut range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        while let Some((&start, &end)) =
            self.0.range(..=range.end).next_back().filter(|(_, end)| **end >= range.start)
        {
            self.0.remove(&start);
            range = range.start.min(start)..range.end.max(end);
        }
        self.0.insert(range.start, range.end);
    }

    /// Returns whether any of `range`, which is not empty, was in the set.
    pub(super) fn remove(&mut self, range: Range<usize>) -> bool {
        let mut found = false;
        while let Some((&start, &end)) =
            self.0.range(..range.end).next_back().filter(|(_, end)| **end > range.start)
        {
            self.0.remove(&start);
            let rests = [(start, range.start), (range.end, end)];
            self.0.extend(rests.into_iter().filter(|(start, end)| start < end));
            found = true;
        }
        found
    }

    /// Takes out all that is in `other`.
    pub(super) fn subtract(&mut self, other: &Self) {
        for common in self.intersection(other).iter() {
            self.remove(common);
        }
    }

    pub(super) fn intersection(&self, other: &Self) -> Self {
        self.iter().flat_map(|range| other.within(range)).collect()
    }
}

impl FromIterator<Range<usize>> for Ranges {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut set = Self::default();
        ranges.into_iter().for_each(|range| set.insert(range));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_list_of_flags() {
        let mut random = fastrand::Rng::with_seed(3);
        let (mut set, mut flags) = (Ranges::default(), [false; 40]);
        for _ in 0..3000 {
            let start = random.usize(..40);
            let range = start..random.usize(start + 1..=40.min(start + 12));
            assert_eq!(set.contains(range.clone()), !flags[range.clone()].contains(&false));
            let inserts = random.bool();
            if inserts {
                set.insert(range.clone());
            } else {
                assert_eq!(set.remove(range.clone()), flags[range.clone()].contains(&true));
            }
            flags[range].fill(inserts);
            assert!(set.iter().flatten().eq((0..40).filter(|&at| flags[at])));
        }
    }
}
