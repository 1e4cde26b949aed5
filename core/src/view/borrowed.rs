//! Borrowed views.

use std::marker::PhantomData;

use super::RawView;
use crate::DefaultMemory;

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
