//! Borrowed views.

use std::marker::PhantomData;

use super::View;
use crate::DefaultMemory;
use crate::storage::RawView;

/// Names a memory type without holding one.
pub(crate) type InMemory<M> = fn() -> M;

/// A shared borrow of a view, or of part of one, in any layout. It is what a reusable function takes.
///
/// The function may be generic over `M`, with no bound, or take the default and have callers [`erase`](Self::erase).
pub struct ViewRef<'a, T, const RANK: usize, M = DefaultMemory> {
    pub(crate) raw: RawView<'a, T, RANK>,
    marker: PhantomData<(&'a T, InMemory<M>)>,
}

/// An exclusive borrow of a view, or of part of one. No two of its indices lead to one element.
pub struct ViewMut<'a, T, const RANK: usize, M = DefaultMemory> {
    pub(crate) raw: RawView<'a, T, RANK>,
    marker: PhantomData<(&'a mut T, InMemory<M>)>,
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

impl<'a, T, const RANK: usize, M> ViewRef<'a, T, RANK, M> {
    /// The same borrow, typed as [`DefaultMemory`], which any memory can be. Host code can no longer index it.
    #[inline(always)]
    pub fn erase(self) -> ViewRef<'a, T, RANK> {
        ViewRef { raw: self.raw, marker: PhantomData }
    }

    /// Borrows the same elements again.
    #[inline(always)]
    pub fn view(&self) -> Self {
        *self
    }
}

impl<'a, T, const RANK: usize, M> ViewMut<'a, T, RANK, M> {
    /// The same borrow, typed as [`DefaultMemory`], which any memory can be. Host code can no longer index it.
    #[inline(always)]
    pub fn erase(self) -> ViewMut<'a, T, RANK> {
        ViewMut { raw: self.raw, marker: PhantomData }
    }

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

            #[inline(always)]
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

            /// The distance between neighbours along each axis, in elements.
            #[inline(always)]
            pub fn strides(&self) -> [usize; RANK] {
                self.view().raw.strides
            }

            /// Whether the elements have no gaps, and the last index moves fastest.
            pub fn is_row_major(&self) -> bool {
                self.view().raw.is_row_major()
            }

            /// Whether the elements have no gaps, and the first index moves fastest.
            pub fn is_column_major(&self) -> bool {
                self.view().raw.is_column_major()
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
