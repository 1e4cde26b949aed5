//! Ranges, strided ranges and boxes.
//!
//! Each has one `impl` for all integer types, so that `0..n` takes its type from the kernel's index.

use std::iter::StepBy;
use std::ops::{Range, RangeInclusive};

use super::sealed::Sealed;
use super::{Integer, Plan, Policy};
use crate::Result;
use crate::storage::Binder;

/// Evenly spaced, rising indices. There may be more than a `u64` counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progression {
    pub(super) start: i128,
    pub(super) count: u128,
    pub(super) step: u64,
}

/// One axis of a loop.
pub trait Interval {
    type Integer: Integer;

    fn progression(&self) -> Progression;
}

impl<T: Integer> Interval for Range<T> {
    type Integer = T;

    #[inline]
    fn progression(&self) -> Progression {
        let start = self.start.widen();
        Progression { start, count: (self.end.widen() - start).max(0) as u128, step: 1 }
    }
}

impl<T: Integer> Interval for RangeInclusive<T> {
    type Integer = T;

    #[inline]
    fn progression(&self) -> Progression {
        let start = self.start().widen();
        let count = if self.is_empty() { 0 } else { (self.end().widen() - start) as u128 + 1 };
        Progression { start, count, step: 1 }
    }
}

impl<R: Interval + Iterator<Item = R::Integer> + Clone> Interval for StepBy<R> {
    type Integer = R::Integer;

    fn progression(&self) -> Progression {
        // `StepBy` keeps its step to itself, but two items show it. A range's size hint is exact once it fits.
        let mut rest = self.clone();
        let Some(start) = rest.next().map(Integer::widen) else {
            return Progression { start: 0, count: 0, step: 1 };
        };
        let count = rest.size_hint().0 as u128 + 1;
        let step = rest.next().map_or(1, |second| (second.widen() - start) as u64);
        Progression { start, count, step }
    }
}

impl<A: Interval> Sealed for A {}

#[diagnostic::do_not_recommend]
impl<A: Interval> Policy for A {
    type Index = A::Integer;
    type Extra = ();

    #[inline]
    fn __plan(&self, plan: &mut Plan<'_>, _binder: &mut Binder<'_>) -> Result<()> {
        plan.set_axes(&[self.progression()])
    }
}

impl<A: Interval, const RANK: usize> Sealed for [A; RANK] {}

impl<A: Interval, const RANK: usize> Policy for [A; RANK] {
    type Index = [A::Integer; RANK];
    type Extra = ();

    #[inline]
    fn __plan(&self, plan: &mut Plan<'_>, _binder: &mut Binder<'_>) -> Result<()> {
        plan.set_axes(&self.each_ref().map(A::progression))
    }
}
