//! Borrowed views.

use std::marker::PhantomData;

use super::{RawView, View};
use crate::{DefaultMemory, DeviceCopy, Result};

/// A shared borrow of a view, or of part of one.
pub struct ViewRef<'a, T, const RANK: usize, M = DefaultMemory> {
    pub(crate) raw: RawView<'a, T, RANK>,
    marker: PhantomData<(&'a T, fn() -> M)>,
}

/// An exclusive borrow of a view, or of part of one. No two of its indices lead to one element.
pub struct ViewMut<'a, T, const RANK: usize, M = DefaultMemory> {
    pub(crate) raw: RawView<'a, T, RANK>,
    marker: PhantomData<(&'a mut T, fn() -> M)>,
}

impl<T, const RANK: usize, M> Clone for ViewRef<'_, T, RANK, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const RANK: usize, M> Copy for ViewRef<'_, T, RANK, M> {}

impl<'a, T, const RANK: usize, M> ViewRef<'a, T, RANK, M> {
    /// # Safety
    ///
    /// The elements are valid, lie in memory of type `M`, and are not written during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: RawView<'a, T, RANK>) -> Self {
        Self { raw, marker: PhantomData }
    }
}

impl<'a, T, const RANK: usize, M> ViewMut<'a, T, RANK, M> {
    /// # Safety
    ///
    /// The elements are valid and distinct, lie in memory of type `M`, and nothing else uses them during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: RawView<'a, T, RANK>) -> Self {
        Self { raw, marker: PhantomData }
    }
}

impl<T, const RANK: usize, M> ViewRef<'_, T, RANK, M> {
    /// Borrows the same elements again.
    #[inline(always)]
    pub fn view(&self) -> Self {
        *self
    }
}

impl<T, const RANK: usize, M> ViewMut<'_, T, RANK, M> {
    /// Borrows the elements for reading.
    #[inline(always)]
    pub fn view(&self) -> ViewRef<'_, T, RANK, M> {
        // SAFETY: the only writer is `self`, which is now shared.
        unsafe { ViewRef::from_raw(self.raw) }
    }

    /// Borrows the elements for writing, for a shorter time.
    #[inline(always)]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, RANK, M> {
        // SAFETY: the only user is `self`, which is now borrowed exclusively.
        unsafe { ViewMut::from_raw(self.raw) }
    }
}

/// Anything that lends its elements for reading: a view, a borrow of one, or a reference to either.
pub trait AsView<T, const RANK: usize> {
    /// The type of the memory that the elements are in.
    type Memory;

    /// Borrows the elements for reading.
    fn as_view(&self) -> ViewRef<'_, T, RANK, Self::Memory>;
}

/// Anything that lends its elements for writing.
pub trait AsViewMut<T, const RANK: usize>: AsView<T, RANK> {
    /// Borrows the elements for writing.
    fn as_view_mut(&mut self) -> ViewMut<'_, T, RANK, Self::Memory>;
}

impl<T, const RANK: usize, V: AsView<T, RANK>> AsView<T, RANK> for &V {
    type Memory = V::Memory;

    fn as_view(&self) -> ViewRef<'_, T, RANK, V::Memory> {
        V::as_view(self)
    }
}

impl<T, const RANK: usize, V: AsView<T, RANK>> AsView<T, RANK> for &mut V {
    type Memory = V::Memory;

    fn as_view(&self) -> ViewRef<'_, T, RANK, V::Memory> {
        V::as_view(self)
    }
}

impl<T, const RANK: usize, V: AsViewMut<T, RANK>> AsViewMut<T, RANK> for &mut V {
    fn as_view_mut(&mut self) -> ViewMut<'_, T, RANK, V::Memory> {
        V::as_view_mut(self)
    }
}

macro_rules! readable {
    ($($view:ty),*) => {$(
        impl<T, const RANK: usize, M> AsView<T, RANK> for $view {
            type Memory = M;

            fn as_view(&self) -> ViewRef<'_, T, RANK, M> {
                self.view()
            }
        }

        impl<T, const RANK: usize, M> $view {
            /// The label that errors and tools show.
            pub fn label(&self) -> &str {
                self.view().raw.label()
            }

            /// The number of indices along each axis.
            #[inline(always)]
            pub fn extents(&self) -> [usize; RANK] {
                self.view().raw.extents
            }

            /// The number of indices along `axis`. It panics unless `axis < RANK`.
            #[inline(always)]
            pub fn extent(&self, axis: usize) -> usize {
                self.extents()[axis]
            }

            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.extents().iter().product()
            }

            /// Whether there are no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Copies the elements to the host, in row-major order. It waits for the launches that write them.
            pub fn to_vec(&self) -> Result<Vec<T>>
            where
                T: DeviceCopy,
            {
                super::copy::to_vec(self.view().raw)
            }
        }
    )*};
}

readable!(View<T, RANK, M>, ViewRef<'_, T, RANK, M>, ViewMut<'_, T, RANK, M>);

impl<T, const RANK: usize, M> AsViewMut<T, RANK> for View<T, RANK, M> {
    fn as_view_mut(&mut self) -> ViewMut<'_, T, RANK, M> {
        self.view_mut()
    }
}

impl<T, const RANK: usize, M> AsViewMut<T, RANK> for ViewMut<'_, T, RANK, M> {
    fn as_view_mut(&mut self) -> ViewMut<'_, T, RANK, M> {
        self.view_mut()
    }
}
