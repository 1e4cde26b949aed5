//! Settles `index ± invariant` bounds checks once per launch.

use std::ops::{Add, Mul, Range, Sub};

use super::capture::Held;
use crate::Capture;
use crate::backend::device::MAX_RANK;

/// The indices at which every access of the form `view[index ± invariant]` is in bounds.
#[derive(Clone, Debug)]
pub struct SafeBox {
    /// For each axis of the launch, a range of indices. Any may be empty or reversed.
    pub(crate) axes: [Range<i128>; MAX_RANK],
    /// Whether the first axis of every view that the kernel indexes has stride 1, and whether the last has. Each of
    /// the host's proven forms assumes one of these; a device's does not.
    pub(crate) unit_first: bool,
    pub(crate) unit_last: bool,
}

impl SafeBox {
    #[inline]
    pub(crate) fn everything() -> Self {
        Self { axes: [const { i64::MIN as i128..1 << 64 }; MAX_RANK], unit_first: true, unit_last: true }
    }

    /// Notes that the kernel indexes `held`.
    #[inline]
    pub fn indexed(&mut self, held: &impl Held) {
        if let Some(([.., extent], [.., stride])) = held.stored().shape() {
            self.unit_last &= *stride == 1 || *extent <= 1;
        }
        if let Some(([extent, ..], [stride, ..])) = held.stored().shape() {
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
}

/// The extent of a view. Anything else is an array, which is always checked.
#[inline]
fn extent(held: &impl Held, axis: usize) -> Option<i128> {
    held.stored().shape()?.0.get(axis).map(|&extent| extent as i128)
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
        Self(value.as_offset().map(|value| value as i128))
    }

    #[inline]
    pub fn held(held: &impl Held) -> Self {
        Self::of(held.stored())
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
    pub(super) form: Form,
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
