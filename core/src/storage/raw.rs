//! Where a view's elements are.

use std::ptr::NonNull;
use std::sync::Arc;

use super::Owner;
use crate::{Error, Result, Shape};

/// An address, a shape and an owner. It grants nothing: the type around it says what may be done.
///
/// Invariant: every index below the extents, multiplied by the strides, leads from `pointer` to an element
/// that the owner holds. A managed view's pointer is only an offset until a launch or a copy has placed it.
pub(crate) struct RawView<'a, T, const RANK: usize> {
    pub(crate) pointer: *mut T,
    pub(crate) extents: [usize; RANK],
    /// In elements.
    pub(crate) strides: [usize; RANK],
    pub(crate) owner: &'a Owner,
    /// Whether host code may load and store the elements right now, with no pending launch in its way.
    pub(crate) on_host: bool,
}

impl<T, const RANK: usize> Clone for RawView<'_, T, RANK> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const RANK: usize> Copy for RawView<'_, T, RANK> {}

// SAFETY: it is only a description; the types around it decide who touches the elements.
unsafe impl<T: Send + Sync, const RANK: usize> Send for RawView<'_, T, RANK> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send + Sync, const RANK: usize> Sync for RawView<'_, T, RANK> {}

impl<'a, T, const RANK: usize> RawView<'a, T, RANK> {
    pub(crate) fn label(&self) -> &'a Arc<str> {
        &self.owner.label
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.extents.iter().product()
    }

    /// A view of host memory that somebody else owns.
    pub(crate) fn borrowed(pointer: NonNull<T>, extents: [usize; RANK], strides: [usize; RANK]) -> Self {
        Self { pointer: pointer.as_ptr(), extents, strides, owner: Owner::of_slices(), on_host: true }
    }

    /// A view that lies in `slice`, and if `exact` ends where it does. Errors name `label`.
    pub(crate) fn over_slice(
        label: &str,
        slice: NonNull<[T]>,
        shape: Shape<RANK>,
        exact: bool,
    ) -> Result<Self> {
        let geometry = shape.geometry(label, size_of::<T>())?;
        if geometry.room > slice.len() || (exact && geometry.room < slice.len()) {
            let (extents, room, len) = (geometry.extents, geometry.room, slice.len());
            let reason = format!("extents {extents:?} take {room} elements, but the slice has {len}");
            return Err(Error::view("lay out", label, reason));
        }
        Ok(Self::borrowed(slice.cast(), geometry.extents, geometry.strides))
    }

    pub(crate) fn is_row_major(&self) -> bool {
        self.is_packed_from((0..RANK).rev())
    }

    pub(crate) fn is_column_major(&self) -> bool {
        self.is_packed_from(0..RANK)
    }

    /// Whether there are no gaps, with `axes` running from the smallest stride to the largest.
    fn is_packed_from(&self, axes: impl Iterator<Item = usize>) -> bool {
        let step = |stride, axis: usize| (self.strides[axis] == stride).then(|| stride * self.extents[axis]);
        self.len() == 0 || axes.filter(|&axis| self.extents[axis] > 1).try_fold(1, step).is_some()
    }
}

/// An index into a view of `RANK` axes: `[usize; RANK]`, or a plain `usize` for one axis.
#[diagnostic::on_unimplemented(
    message = "a view of rank {RANK} cannot be indexed by `{Self}`",
    note = "an index is `[usize; {RANK}]`, or a `usize` for rank 1; convert other integers with `as usize`"
)]
pub trait ViewIndex<const RANK: usize>: sealed::Sealed + Copy {
    /// The index along each axis.
    fn axes(self) -> [usize; RANK];
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for usize {}
    impl<const RANK: usize> Sealed for [usize; RANK] {}
}

impl ViewIndex<1> for usize {
    #[inline(always)]
    fn axes(self) -> [usize; 1] {
        [self]
    }
}

impl<const RANK: usize> ViewIndex<RANK> for [usize; RANK] {
    #[inline(always)]
    fn axes(self) -> [usize; RANK] {
        self
    }
}
