//! Settles `index ± invariant` bounds checks once per launch.

use std::ops::{Add, Mul, Range, Sub};

use super::capture::Held;
use crate::Capture;
use crate::backend::device::MAX_RANK;
use crate::value::Stream;

/// About how many elements a core's own cache holds.
const CACHED_ELEMENTS: i128 = 1 << 16;

/// The indices at which every access of the form `view[index ± invariant]` is in bounds.
#[derive(Clone, Debug)]
pub struct SafeBox {
    /// For each axis of the launch, a range of indices. Any may be empty or reversed.
    pub(crate) axes: [Range<i128>; MAX_RANK],
    /// Whether the first axis of every view that the kernel indexes has stride 1, and whether the last has. Each of
    /// the host's proven forms assumes one of these; a device's does not.
    pub(crate) unit_first: bool,
    pub(crate) unit_last: bool,
    /// A bit for each axis of the launch along which some view of several axes has stride 1, and for each along which
    /// one has a longer stride and reaches further than a cache holds.
    pub(crate) adjacent: u8,
    pub(crate) apart: u8,
    /// One of the views that the launch's first axis runs along, from index 0. It is a written one if there is any.
    pub(crate) stream: Option<Stream>,
}

impl SafeBox {
    #[inline]
    pub(crate) fn everything() -> Self {
        let axes = [const { i64::MIN as i128..1 << 64 }; MAX_RANK];
        Self { axes, unit_first: true, unit_last: true, adjacent: 0, apart: 0, stream: None }
    }

    /// Notes that the kernel indexes `held`.
    #[inline]
    pub fn indexed(&mut self, held: &impl Held) {
        if let Some(([.., extent], [.., stride])) = held.stored().__shape() {
            self.unit_last &= *stride == 1 || *extent <= 1;
        }
        if let Some(([extent, ..], [stride, ..])) = held.stored().__shape() {
            self.unit_first &= *stride == 1 || *extent <= 1;
        }
    }

    /// Keeps the indices along `axis` at which `index + offset` lies within `view_axis` of `held`.
    #[inline]
    pub fn along(&mut self, held: &impl Held, view_axis: usize, axis: usize, offset: Offset) {
        let (Some(extent), Some(range)) = (extent(held, view_axis), self.axes.get_mut(axis)) else { return };
        *range = match offset.0 {
            Some(offset) => range.start.max(-offset)..range.end.min(extent - offset),
            None => 0..0,
        };
        if let Some((_, strides @ [_, _, ..])) = held.stored().__shape() {
            let stride = strides[view_axis];
            self.adjacent |= u8::from(stride == 1) << axis;
            self.apart |= u8::from(stride > 1 && extent * stride as i128 >= CACHED_ELEMENTS) << axis;
        }
        if let (0, Some(offset), Some(stream)) = (axis, offset.0, held.stored().__stream())
            && self.stream.is_none_or(|known| !known.is_written)
        {
            self.stream = Some(stream.skip(offset as u64));
        }
    }

    /// Keeps nothing unless `offset` lies within `view_axis` of `held`.
    #[inline]
    pub fn fixed(&mut self, held: &impl Held, view_axis: usize, offset: Offset) {
        if extent(held, view_axis)
            .is_some_and(|extent| !offset.0.is_some_and(|offset| (0..extent).contains(&offset)))
        {
            self.axes[0] = 0..0;
        }
    }

    /// Keeps nothing unless all of `sweep` lies within `view_axis` of `held`.
    #[inline]
    pub fn swept(&mut self, held: &impl Held, view_axis: usize, sweep: Sweep) {
        let Some(extent) = extent(held, view_axis) else { return };
        let ends = sweep.start.0.zip(sweep.end.0);
        if !ends.is_some_and(|(start, end)| start >= end || (start >= 0 && end <= extent)) {
            self.axes[0] = 0..0;
        }
    }
}

/// The extent of a view. Anything else is an array, which is always checked.
#[inline]
fn extent(held: &impl Held, axis: usize) -> Option<i128> {
    held.stored().__shape()?.0.get(axis).map(|&extent| extent as i128)
}

/// The invariant part of an index, computed exactly, or unknown if it is huge or not made of `usize`s.
#[derive(Clone, Copy)]
pub struct Offset(Option<i128>);

impl Offset {
    #[inline]
    pub fn new(value: u64) -> Self {
        Self(Some(value.into()))
    }

    #[inline]
    pub fn of(value: &impl Capture) -> Self {
        Self(value.__as_offset().map(|value| value as i128))
    }

    #[inline]
    pub fn held(held: &impl Held) -> Self {
        Self::of(held.stored())
    }

    /// Unknown if the kernel's own arithmetic would wrap: `0..n - 1` is not empty where `n` is 0.
    #[inline]
    fn unwrapped(self) -> Self {
        Self(self.0.filter(|&value| usize::try_from(value).is_ok()))
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $checked:ident),*) => {$(
        impl $operator for Offset {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let exact = self.0.zip(other.0).and_then(|(left, right)| left.$checked(right));
                Self(exact.filter(|value| value.unsigned_abs() <= 1 << 64))
            }
        }
    )*};
}

arithmetic!(Add add checked_add, Sub sub checked_sub, Mul mul checked_mul);

/// The values that `loop variable ± invariant` takes, computed exactly. Modulo the word size, they are the kernel's own.
#[derive(Clone, Copy)]
pub struct Sweep {
    start: Offset,
    end: Offset,
}

impl Sweep {
    /// Those of a variable over `start..end`.
    #[inline]
    pub fn until(start: Offset, end: Offset) -> Self {
        Self { start: start.unwrapped(), end: end.unwrapped() }
    }

    /// Those of a variable over `start..=last`.
    #[inline]
    pub fn through(start: Offset, last: Offset) -> Self {
        Self { start: start.unwrapped(), end: last.unwrapped() + Offset::new(1) }
    }
}

impl Add<Offset> for Sweep {
    type Output = Self;

    #[inline]
    fn add(self, offset: Offset) -> Self {
        Self { start: self.start + offset, end: self.end + offset }
    }
}

impl Sub<Offset> for Sweep {
    type Output = Self;

    #[inline]
    fn sub(self, offset: Offset) -> Self {
        Self { start: self.start - offset, end: self.end - offset }
    }
}

/// How the host compiles a kernel's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// With every check, for any index and layout.
    Checked,
    /// Proven, for indices in the safe box and views whose last stride is 1.
    RowMajor,
    /// Proven, for indices in the safe box and views whose first stride is 1.
    ColumnMajor,
}

/// Evidence that the holder is the only item with its index, and whether that index is in the safe box.
#[derive(Clone, Copy)]
pub struct Proof {
    pub(crate) form: Form,
    /// The running thread's memory for the kernel's scratch.
    pub(crate) scratch: *mut u8,
}

impl Proof {
    /// What is known at an access whose axes in `mask` the safe box covers.
    #[inline(always)]
    pub fn axes(self, mask: u8) -> Known {
        Known { in_bounds: if matches!(self.form, Form::Checked) { 0 } else { mask }, form: self.form }
    }
}

/// What one access may take for granted. Only an item's [`Proof`] makes one that grants anything.
#[derive(Clone, Copy)]
pub struct Known {
    /// A bit for each axis.
    pub(crate) in_bounds: u8,
    pub(crate) form: Form,
}

impl Known {
    pub(crate) const NOTHING: Self = Self { in_bounds: 0, form: Form::Checked };
}

#[cfg(test)]
mod tests {
    use crate::{Kernel, Scratch, Team, kernel};

    fn fits(kernel: impl Kernel<usize, Team>) -> bool {
        !kernel.safe_box().axes[0].is_empty()
    }

    #[test]
    fn a_sweep_fits_exactly_when_every_index_does() {
        let mut line = Scratch::<u8, 1>::per_team([3]);
        let values = [0, 1, 2, 3, 4, 5, usize::MAX];
        for [start, end, up, down] in
            (0..7_usize.pow(4)).map(|n| [1, 7, 49, 343].map(|by| values[n / by % 7]))
        {
            let inside = |i: usize| (0..3).contains(&(i as i128 + up as i128 - down as i128));
            let open = fits(kernel!(|team: Team, _| team.for_each(start..end, |i| line[i + up - down] = 0)));
            let closed =
                fits(kernel!(|team: Team, _| team.for_each(start..=end, |i| line[i + up - down] = 0)));
            let exact = ((start..end).all(inside), (start..=end).all(inside));
            if [start, end, up, down].contains(&usize::MAX) {
                assert!(open <= exact.0 && closed <= exact.1, "{start} to {end}, + {up} - {down}");
            } else {
                assert_eq!((open, closed), exact, "{start} to {end}, + {up} - {down}");
            }
        }
    }

    #[test]
    fn a_range_whose_end_wraps_does_not_fit() {
        let mut line = Scratch::<u8, 1>::per_team([3]);
        for (n, expected) in [(0, false), (1, true), (4, true), (5, false)] {
            assert_eq!(fits(kernel!(|team: Team, _| team.for_each(0..n - 1, |i| line[i] = 0))), expected);
            assert_eq!(fits(kernel!(|team: Team, _| team.for_each(n - 1..0, |i| line[i] = 0))), n > 0);
        }
    }

    #[test]
    fn a_guarded_access_does_not_cost_the_launch_its_proof() {
        let mut line = Scratch::<u8, 1>::per_team([3]);
        assert!(fits(kernel!(|team: Team, _| team.for_each(0..4, |i| {
            if i > 0 {
                line[i - 1] = 0;
            }
        }))));
        assert!(!fits(kernel!(|_team: Team, _| {
            for i in 0..3 {
                if line[i] > 0 {
                    line[i + 1] = 0;
                }
            }
        })));
    }
}
