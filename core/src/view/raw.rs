//! Where a view's elements are.

use std::sync::Arc;

use crate::backend::Allocation;

/// An address, a shape and an owner. It grants nothing: the type around it says what may be done.
///
/// Invariant: every index below the extents, multiplied by the strides, leads from `pointer` to an element
/// that the owner holds.
pub(crate) struct RawView<'a, T, const RANK: usize> {
    pub(crate) pointer: *mut T,
    pub(crate) extents: [usize; RANK],
    /// In elements.
    pub(crate) strides: [usize; RANK],
    pub(crate) owner: &'a Allocation,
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
        self.owner.label()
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
