//! A view's place in memory, with its element type and rank forgotten.

use std::cmp::Reverse;
use std::ops::Range;

use super::RawView;
use crate::backend::device::MAX_RANK;
use crate::backend::strided::{Loop, Plan};

/// The bytes of a view. Axes beyond its rank have extent 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: *mut u8,
    /// The size of an element.
    pub(crate) element: usize,
    pub(crate) extents: [usize; MAX_RANK],
    /// In bytes, and 0 along an axis of extent 1.
    pub(crate) strides: [usize; MAX_RANK],
}

// SAFETY: it is only a description.
unsafe impl Send for Span {}
// SAFETY: as for `Send`.
unsafe impl Sync for Span {}

impl Span {
    /// The loops that copy `from` here. The spans have equal extents and elements, and are not empty.
    pub(super) fn plan(&self, from: &Self) -> Plan {
        let mut plan =
            Plan { to: self.start, from: from.start, element: self.element, loops: Default::default() };
        for axis in self.order() {
            plan.nest(Loop { extent: self.extents[axis], to: self.strides[axis], from: from.strides[axis] });
        }
        plan
    }

    pub(crate) fn of<T, const RANK: usize>(view: &RawView<'_, T, RANK>) -> Self {
        let mut span = Self::bytes_at(view.pointer.cast(), size_of::<T>());
        span.extents[..RANK].copy_from_slice(&view.extents);
        for axis in (0..RANK).filter(|&axis| view.extents[axis] > 1) {
            span.strides[axis] = view.strides[axis] * size_of::<T>();
        }
        span
    }

    /// Adjacent bytes, as one element.
    pub(crate) fn bytes_at(start: *mut u8, bytes: usize) -> Self {
        Self { start, element: bytes, extents: [1; MAX_RANK], strides: [0; MAX_RANK] }
    }

    /// The size of the elements together.
    pub(crate) fn bytes(&self) -> usize {
        self.extents.iter().product::<usize>() * self.element
    }

    /// The addresses from the first element to the end of the last. The span is not empty.
    pub(crate) fn bounds(&self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.reach(|_| true)
    }

    /// How far the axes whose strides are `counted` lead from the start.
    fn reach(&self, counted: impl Fn(usize) -> bool) -> usize {
        let axes = self.extents.iter().zip(self.strides).filter(|(_, stride)| counted(*stride));
        self.element + axes.map(|(extent, stride)| (extent - 1) * stride).sum::<usize>()
    }

    /// The axes from the largest stride to the smallest.
    pub(crate) fn order(&self) -> [usize; MAX_RANK] {
        let mut order = std::array::from_fn(|axis| axis);
        order.sort_by_key(|&axis| Reverse(self.strides[axis]));
        order
    }

    /// The same extents at `start`, with the axes in the same order and no gaps.
    pub(crate) fn packed_at(&self, start: *mut u8) -> Self {
        let (mut packed, mut stride) = (Self { start, ..*self }, self.element);
        for axis in self.order().into_iter().rev().filter(|&axis| self.extents[axis] > 1) {
            packed.strides[axis] = stride;
            stride *= self.extents[axis];
        }
        packed
    }

    /// Whether the elements fill their bounds, once each.
    pub(crate) fn is_packed(&self) -> bool {
        *self == self.packed_at(self.start)
    }

    /// The addresses of each stretch of adjacent elements. The span is not empty.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (mut outer, order) = (*self, self.order());
        for axis in order.into_iter().rev() {
            if outer.strides[axis] == outer.element {
                outer.element *= std::mem::replace(&mut outer.extents[axis], 1);
            }
        }
        (0..outer.extents.iter().product()).map(move |mut number: usize| {
            let mut start = outer.start.addr();
            for axis in order.into_iter().rev().filter(|&axis| outer.extents[axis] > 1) {
                start += number % outer.extents[axis] * outer.strides[axis];
                number /= outer.extents[axis];
            }
            start..start + outer.element
        })
    }

    /// Whether every byte of `other` is certainly among these. Neither span is empty.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        let (outer, inner) = (self.bounds(), other.bounds());
        self == other || (outer.start <= inner.start && inner.end <= outer.end && self.is_packed())
    }

    /// False only if the spans share no byte. Neither is empty.
    ///
    /// The parts of a split along an inner axis have overlapping bounds, but within each period of the next
    /// larger stride they keep apart. So the spans are compared modulo each of their strides.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.bounds(), other.bounds());
        let apart = |period: usize| {
            let reach = |span: &Self| span.reach(|stride| stride % period != 0);
            let distance = (theirs.start % period + period - mine.start % period) % period;
            reach(self) <= distance && reach(other) <= period - distance
        };
        let mut periods = self.strides.into_iter().chain(other.strides).filter(|&stride| stride > 0);
        mine.start < theirs.end && theirs.start < mine.end && !periods.any(apart)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const EXTENTS: [usize; 3] = [4, 5, 6];
    const STRIDES: [usize; 3] = [120, 24, 4];

    fn part(ranges: &[Range<usize>; 3], steps: [usize; 3]) -> Span {
        let mut span = Span::bytes_at(std::ptr::without_provenance_mut(1000), 4);
        for axis in 0..3 {
            span.start = span.start.wrapping_add(ranges[axis].start * STRIDES[axis]);
            span.extents[axis] = ranges[axis].len().div_ceil(steps[axis]);
            span.strides[axis] = if span.extents[axis] > 1 { STRIDES[axis] * steps[axis] } else { 0 };
        }
        span
    }

    fn random_box(random: &mut fastrand::Rng) -> [Range<usize>; 3] {
        EXTENTS.map(|extent| {
            let start = random.usize(..extent);
            start..random.usize(start + 1..=extent)
        })
    }

    #[test]
    fn spans_that_share_a_byte_may_overlap() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let [a, b] =
                [(); 2].map(|()| part(&random_box(&mut random), [(); 3].map(|()| random.usize(1..3))));
            let [in_a, in_b] = [a, b].map(|span| span.runs().flatten().collect::<HashSet<_>>());
            assert_eq!(in_a.len(), a.bytes());
            assert!(a.may_overlap(&b) || in_a.is_disjoint(&in_b), "{a:?} {b:?}");
            assert!(!a.contains(&b) || in_a.is_superset(&in_b), "{a:?} {b:?}");
        }
    }

    #[test]
    fn disjoint_boxes_are_told_apart() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let (a, b) = (random_box(&mut random), random_box(&mut random));
            let meet = a.iter().zip(&b).all(|(a, b)| a.start < b.end && b.start < a.end);
            assert_eq!(part(&a, [1; 3]).may_overlap(&part(&b, [1; 3])), meet, "{a:?} {b:?}");
        }
    }
}
