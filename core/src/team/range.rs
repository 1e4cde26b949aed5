//! The indices of a nested loop, as the host walks them.

use std::ops::{Range, RangeInclusive};

use crate::{Integer, LoopIndex};

/// What a nested loop runs over: `a..b` or `a..=b` of any integer type, or a box `[a..b, c..d]`. It is sealed.
pub trait NestedRange: sealed::Sealed {
    /// What the loop's closure receives.
    type Index: LoopIndex;

    /// If there is one axis, the bits of its first index and the number of indices.
    #[doc(hidden)]
    fn line(&self) -> Option<(u64, u64)>;

    /// Visits the indices in row-major order.
    #[doc(hidden)]
    fn fold<S>(&self, state: S, visit: impl Fn(S, Self::Index) -> S) -> S;
}

mod sealed {
    pub trait Sealed {}
}

/// The bits of a range's first index, and how many it has.
#[inline(always)]
fn span<T: Integer>(start: T, end: T, inclusive: bool) -> (u64, u64) {
    let (first, last) = (start.widen() as u64, end.widen() as u64);
    (first, if start <= end { last.wrapping_sub(first).saturating_add(inclusive.into()) } else { 0 })
}

macro_rules! lines {
    ($($range:ident: |$this:ident| $span:expr;)*) => {$(
        impl<T: Integer> sealed::Sealed for $range<T> {}

        impl<T: Integer> NestedRange for $range<T> {
            type Index = T;

            #[inline(always)]
            fn line(&self) -> Option<(u64, u64)> {
                let $this = self;
                Some($span)
            }

            #[inline(always)]
            fn fold<S>(&self, mut state: S, visit: impl Fn(S, T) -> S) -> S {
                let $this = self;
                let (first, count) = $span;
                for position in 0..count {
                    state = visit(state, T::from_axes(|_| first.wrapping_add(position)));
                }
                state
            }
        }
    )*};
}

lines! {
    Range: |range| span(range.start, range.end, false);
    RangeInclusive: |range| span(*range.start(), *range.end(), true);
}

impl<T: Integer, const RANK: usize> sealed::Sealed for [Range<T>; RANK] {}

impl<T: Integer, const RANK: usize> NestedRange for [Range<T>; RANK] {
    type Index = [T; RANK];

    #[inline(always)]
    fn line(&self) -> Option<(u64, u64)> {
        None
    }

    #[inline(always)]
    fn fold<S>(&self, mut state: S, visit: impl Fn(S, [T; RANK]) -> S) -> S {
        let last = <[T; RANK]>::RANK - 1;
        let spans: [_; RANK] = std::array::from_fn(|axis| span(self[axis].start, self[axis].end, false));
        if spans.iter().any(|&(_, count)| count == 0) {
            return state;
        }
        let mut at = [0; RANK];
        'rows: loop {
            for position in 0..spans[last].1 {
                let bits =
                    |axis: usize| spans[axis].0.wrapping_add(if axis == last { position } else { at[axis] });
                state = visit(state, LoopIndex::from_axes(bits));
            }
            for axis in (0..last).rev() {
                at[axis] += 1;
                if at[axis] < spans[axis].1 {
                    continue 'rows;
                }
                at[axis] = 0;
            }
            return state;
        }
    }
}
