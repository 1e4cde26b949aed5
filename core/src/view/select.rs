//! What a subview takes from each axis.

use std::fmt::Debug;
use std::iter::StepBy;
use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use sealed::{Count, Pick, Rank, Sealed};

/// What a subview takes from one axis: an index, which drops the axis, or a range, perhaps with `step_by`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not select from an axis",
    note = "use a `usize`, a range of `usize` such as `1..n` or `..`, or `(0..n).step_by(2)`"
)]
pub trait Selector: Sealed {
    /// The rank of this axis together with others of rank `R`.
    #[doc(hidden)]
    type With<R: Count>: Count;

    #[doc(hidden)]
    fn pick(self, extent: usize) -> Result<Pick, String>;
}

/// A [`Selector`] for each of `RANK` axes: a tuple such as `(k, .., 1..n)`, an array of ranges, or for one axis the
/// selector alone.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not select from a view of rank {RANK}",
    note = "give a tuple with an index or a range for each axis, such as `(k, .., 1..n)`"
)]
pub trait Selection<const RANK: usize>: Sealed {
    /// The rank of the subview.
    #[doc(hidden)]
    type Kept;

    #[doc(hidden)]
    fn picks(self, extents: [usize; RANK]) -> [Result<Pick, String>; RANK];
}

pub(crate) mod sealed {
    pub trait Sealed {}

    /// The indices `start + i * step` for each `i < count`. All are below the axis's extent.
    pub struct Pick {
        pub start: usize,
        pub count: usize,
        pub step: usize,
        pub kept: bool,
    }

    /// A rank as a type, since constants cannot be added in generic code.
    pub struct Rank<const RANK: usize>;

    pub trait Count {
        type Next: Count;
    }

    macro_rules! counts {
        ($($rank:literal $next:literal),*) => {$(impl Count for Rank<$rank> { type Next = Rank<$next>; })*};
    }

    counts!(0 1, 1 2, 2 3, 3 4, 4 5, 5 6, 6 7, 7 8, 8 8);
}

impl Sealed for usize {}

impl Selector for usize {
    type With<R: Count> = R;

    fn pick(self, extent: usize) -> Result<Pick, String> {
        if self < extent {
            Ok(Pick { start: self, count: 1, step: 1, kept: false })
        } else {
            Err(format!("index {self}"))
        }
    }
}

fn pick_range(range: impl RangeBounds<usize> + Debug, extent: usize) -> Result<Pick, String> {
    let start = if let Bound::Included(&start) = range.start_bound() { start } else { 0 };
    let end = match range.end_bound() {
        Bound::Included(last) => last.checked_add(1),
        Bound::Excluded(&end) => Some(end),
        Bound::Unbounded => Some(extent),
    };
    match end {
        Some(end) if start <= end && end <= extent => {
            Ok(Pick { start, count: end - start, step: 1, kept: true })
        }
        _ => Err(format!("range {range:?}")),
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl Sealed for $range {}

        impl Selector for $range {
            type With<R: Count> = R::Next;

            fn pick(self, extent: usize) -> Result<Pick, String> {
                pick_range(self, extent)
            }
        }
    )*};
}

ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

impl Sealed for StepBy<Range<usize>> {}

impl Selector for StepBy<Range<usize>> {
    type With<R: Count> = R::Next;

    fn pick(mut self, extent: usize) -> Result<Pick, String> {
        let count = self.len();
        let start = self.next().unwrap_or(0);
        let step = self.next().map_or(1, |second| second - start);
        match count.checked_sub(1).map(|steps| start + steps * step) {
            Some(last) if last >= extent => Err(format!("index {last}")),
            _ => Ok(Pick { start, count, step, kept: true }),
        }
    }
}

impl<S: Selector> Selection<1> for S {
    type Kept = S::With<Rank<0>>;

    fn picks(self, [extent]: [usize; 1]) -> [Result<Pick, String>; 1] {
        [self.pick(extent)]
    }
}

impl<const RANK: usize> Sealed for [Range<usize>; RANK] {}

impl<const RANK: usize> Selection<RANK> for [Range<usize>; RANK] {
    type Kept = Rank<RANK>;

    fn picks(self, extents: [usize; RANK]) -> [Result<Pick, String>; RANK] {
        std::array::from_fn(|axis| self[axis].clone().pick(extents[axis]))
    }
}

macro_rules! kept {
    () => { Rank<0> };
    ($first:ident $($rest:ident)*) => { <$first as Selector>::With<kept!($($rest)*)> };
}

macro_rules! tuples {
    ($($rank:literal: $($selector:ident $axis:tt)*;)*) => {$(
        impl<$($selector: Selector),*> Sealed for ($($selector,)*) {}

        impl<$($selector: Selector),*> Selection<$rank> for ($($selector,)*) {
            type Kept = kept!($($selector)*);

            fn picks(self, extents: [usize; $rank]) -> [Result<Pick, String>; $rank] {
                [$(self.$axis.pick(extents[$axis])),*]
            }
        }
    )*};
}

tuples! {
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}
