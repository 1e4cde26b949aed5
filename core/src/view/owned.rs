//! Views that own their elements.

use std::alloc::Layout;
use std::marker::PhantomData;

use super::{RawView, ViewMut, ViewRef, copy};
use crate::backend::{Accessibility, Allocation};
use crate::{DefaultMemory, DeviceCopy, Error, MemorySpace, Placement, Result};

/// A labelled array of `RANK` axes in memory of type `M`.
pub struct View<T, const RANK: usize, M = DefaultMemory> {
    owner: Allocation,
    extents: [usize; RANK],
    strides: [usize; RANK],
    marker: PhantomData<(T, fn() -> M)>,
}

impl<T: DeviceCopy, const RANK: usize, M: MemorySpace> View<T, RANK, M> {
    /// Allocates a view whose elements are all zero.
    pub fn zeros(place: &impl Placement<Target = M>, label: &str, extents: [usize; RANK]) -> Result<Self> {
        let view = Self::allocate(place.target(), label, extents)?;
        if view.owner.bytes() > 0 {
            // SAFETY: the bytes are one whole allocation, which nobody else has seen.
            unsafe { view.owner.memory().allocator().zero(view.owner.address(), view.owner.bytes())? }
        }
        Ok(view)
    }

    /// Allocates a view whose elements are all `value`.
    pub fn full(
        place: &impl Placement<Target = M>,
        label: &str,
        extents: [usize; RANK],
        value: T,
    ) -> Result<Self> {
        let view = Self::allocate(place.target(), label, extents)?;
        copy::upload(view.raw(), &vec![value; view.len()])?;
        Ok(view)
    }

    /// The caller writes every element before the view is seen.
    fn allocate(memory: &M, label: &str, extents: [usize; RANK]) -> Result<Self> {
        let overflow = || Error::ExtentOverflow {
            label: label.to_owned(),
            extents: extents.to_vec(),
            element_bytes: size_of::<T>(),
        };
        let (mut strides, mut len) = ([0; RANK], 1_usize);
        for axis in (0..RANK).rev() {
            strides[axis] = len;
            len = len.checked_mul(extents[axis]).ok_or_else(overflow)?;
        }
        let owner = memory.handle().allocate(label, Layout::array::<T>(len).map_err(|_| overflow())?)?;
        Ok(Self { owner, extents, strides, marker: PhantomData })
    }
}

impl<T: DeviceCopy, M: MemorySpace> View<T, 1, M> {
    /// Allocates a view that holds a copy of `elements`.
    pub fn from_slice(place: &impl Placement<Target = M>, label: &str, elements: &[T]) -> Result<Self> {
        let view = Self::allocate(place.target(), label, [elements.len()])?;
        copy::upload(view.raw(), elements)?;
        Ok(view)
    }
}

impl<T, const RANK: usize, M> View<T, RANK, M> {
    /// Borrows the elements for reading.
    #[inline]
    pub fn view(&self) -> ViewRef<'_, T, RANK, M> {
        // SAFETY: the constructors wrote every element, and writing needs `&mut self`.
        unsafe { ViewRef::from_raw(self.raw()) }
    }

    /// Borrows the elements for writing.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, RANK, M> {
        // SAFETY: the constructors wrote every element, the strides never overlap, and `self` is borrowed.
        unsafe { ViewMut::from_raw(self.raw()) }
    }

    #[inline]
    fn raw(&self) -> RawView<'_, T, RANK> {
        RawView {
            pointer: self.owner.address().as_ptr().cast(),
            extents: self.extents,
            strides: self.strides,
            owner: &self.owner,
            on_host: self.owner.memory().allocator().accessibility() == Accessibility::Host,
        }
    }
}
