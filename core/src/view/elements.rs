//! Reading and setting elements from the host, wherever they are.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::{View, ViewMut, ViewRef, copy};
use crate::storage::RawView;
use crate::storage::copy::Manner;
use crate::{DeviceCopy, Error, HostMemory, Result, ViewIndex};

impl<'a, T, const RANK: usize> RawView<'a, T, RANK> {
    /// The element at `index`, and `scalar` as the other side of a copy.
    fn beside_scalar(
        self,
        operation: &'static str,
        index: [usize; RANK],
        scalar: NonNull<T>,
    ) -> Result<[RawView<'a, T, 0>; 2]> {
        if (0..RANK).any(|axis| index[axis] >= self.extents[axis]) {
            let reason = format!("index {index:?} is out of bounds for extents {:?}", self.extents);
            return Err(Error::view(operation, self.label(), reason));
        }
        let pointer = self.pointer.wrapping_add((0..RANK).map(|axis| index[axis] * self.strides[axis]).sum());
        let element = RawView { pointer, extents: [], strides: [], owner: self.owner, on_host: self.on_host };
        Ok([element, RawView { owner: self.owner.lent(), ..RawView::borrowed(scalar, [], []) }])
    }
}

macro_rules! reads {
    ($($view:ty),*) => {$(
        impl<T: DeviceCopy, const RANK: usize, M> $view {
            /// Copies the elements to the host, in row-major order. It waits for the launches that write them.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                copy::to_vec(self.view().erase())
            }

            /// Copies one element to the host. It waits for the launches that write it, so it is for a few elements
            /// and not for loops.
            pub fn get(&self, index: impl ViewIndex<RANK>) -> Result<T> {
                let mut value = MaybeUninit::<T>::uninit();
                let room = NonNull::from(&mut value).cast();
                let [element, scalar] = self.view().raw.beside_scalar("read", index.axes(), room)?;
                // SAFETY: the room is this function's and the element is borrowed. The copy writes a valid value.
                unsafe { copy::views(scalar, element, Manner::Blocking).map(|()| value.assume_init()) }
            }

            /// Allocates a copy in host memory, labelled `{label}_mirror`, with its axes in the same order. So a
            /// [`deep_copy`](crate::deep_copy) between a contiguous view and its mirror is one transfer.
            pub fn mirror(&self) -> Result<View<T, RANK, HostMemory>> {
                View::mirror_of(self.view().raw)
            }
        }
    )*};
}

reads!(View<T, RANK, M>, ViewRef<'_, T, RANK, M>, ViewMut<'_, T, RANK, M>);

macro_rules! writes {
    ($($view:ty),*) => {$(
        impl<T: DeviceCopy, const RANK: usize, M> $view {
            /// Sets one element from the host. It waits for the launches that use it, so it is for a few elements and
            /// not for loops.
            pub fn set(&mut self, index: impl ViewIndex<RANK>, value: T) -> Result<()> {
                let [element, scalar] = self.view_mut().raw.beside_scalar("write", index.axes(), NonNull::from(&value))?;
                // SAFETY: the element is borrowed exclusively, and the value is only read.
                unsafe { copy::views(element, scalar, Manner::Blocking) }
            }

            /// Sets every element to `value`. A device does it in the order of the instance that allocated the view.
            pub fn fill(&mut self, value: T) -> Result<()> {
                copy::fill(self.view_mut().erase(), value)
            }

            /// Sets the elements from a slice that has one for each, in row-major order whatever the layout.
            pub fn copy_from_slice(&mut self, elements: &[T]) -> Result<()> {
                let to = self.view_mut().raw;
                let from = RawView::over_slice(to.label(), elements.into(), to.extents.into(), true)?;
                // SAFETY: the view is borrowed exclusively, and the slice is shared.
                unsafe { copy::views(to, RawView { owner: to.owner.lent(), ..from }, Manner::Ordered(None)) }
            }
        }
    )*};
}

writes!(View<T, RANK, M>, ViewMut<'_, T, RANK, M>);
