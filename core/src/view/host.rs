//! Views in the hands of host code.

use std::ops::{Index, IndexMut};
use std::ptr::NonNull;

use super::{View, ViewMut, ViewRef};
use crate::failure::fail_index;
use crate::storage::{Access, RawView, Span};
use crate::{Error, HostAccessible, HostMemory, Result, Shape, ViewIndex};

impl<'a, T, const RANK: usize> RawView<'a, T, RANK> {
    /// The element at `index`, once the host may use it. The view is in memory that the host reaches.
    #[inline(always)]
    #[track_caller]
    fn host_element(self, index: [usize; RANK], access: Access) -> *mut T {
        let mut offset = 0;
        for (axis, index) in index.into_iter().enumerate() {
            if index >= self.extents[axis] {
                fail_index(self.label(), axis, index, self.extents[axis]);
            }
            offset += index * self.strides[axis];
        }
        if !self.on_host {
            self.wait_for_launches(access);
        }
        self.pointer.wrapping_add(offset)
    }

    /// A kernel's failure is left for the next call that can return it.
    #[inline(never)]
    #[track_caller]
    fn wait_for_launches(self, access: Access) {
        let Some(ledger) = self.owner.block().and_then(|block| block.ledger.as_ref()) else { return };
        if !ledger.is_clear_for(access)
            && let Err(error) = ledger.wait(&Span::of(&self), access)
        {
            panic!("cannot wait for the launches that use view `{}`: {error}", self.label());
        }
    }

    /// The same elements, ready for host code and out of the reach of devices.
    pub(crate) fn lend_to_host(self, access: Access) -> Result<Self> {
        let owner = self.owner.lent();
        if self.on_host {
            return Ok(Self { owner, ..self });
        }
        self.owner.admit("lend")?;
        let pointer = self.owner.bring_to_host(Span::of(&self), access)?.cast();
        Ok(Self { pointer, owner, on_host: true, ..self })
    }

    /// The elements as a slice that host code may use.
    pub(crate) fn host_slice(self, access: Access) -> Result<*mut [T]> {
        if !Span::of(&self).is_packed() && self.len() * size_of::<T>() > 0 {
            let reason =
                format!("extents {:?} with strides {:?} are not contiguous", self.extents, self.strides);
            return Err(Error::view("make a slice of", self.label(), reason));
        }
        Ok(std::ptr::slice_from_raw_parts_mut(self.lend_to_host(access)?.pointer, self.len()))
    }
}

impl<'a, T, const RANK: usize> ViewRef<'a, T, RANK, HostMemory> {
    /// Borrows a slice as a view, without copying. The shape must not reach beyond it.
    ///
    /// ```
    /// use einkorn_core::{Shape, ViewRef};
    ///
    /// let matrix = ViewRef::from_shape_slice(Shape::column_major([2, 3]), &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(matrix[[0, 1]], 3);
    /// assert_eq!(matrix.subview((1, ..))?.to_vec()?, [2, 4, 6]);
    /// # Ok::<(), einkorn_core::Error>(())
    /// ```
    pub fn from_shape_slice(shape: impl Into<Shape<RANK>>, elements: &'a [T]) -> Result<Self> {
        let raw = RawView::over_slice("borrowed", elements.into(), shape.into(), false)?;
        // SAFETY: the elements lie in a slice that is shared for `'a`.
        Ok(unsafe { Self::from_raw(raw) })
    }
}

impl<'a, T, const RANK: usize> ViewMut<'a, T, RANK, HostMemory> {
    /// Borrows a slice as a view, without copying. The shape must not reach beyond it.
    pub fn from_shape_slice(shape: impl Into<Shape<RANK>>, elements: &'a mut [T]) -> Result<Self> {
        let raw = RawView::over_slice("borrowed", elements.into(), shape.into(), false)?;
        // SAFETY: a checked shape never overlaps, and the slice is borrowed exclusively for `'a`.
        Ok(unsafe { Self::from_raw(raw) })
    }
}

impl<'a, T> From<&'a [T]> for ViewRef<'a, T, 1, HostMemory> {
    fn from(elements: &'a [T]) -> Self {
        // SAFETY: the view is the slice, which is shared for `'a`.
        unsafe { Self::from_raw(RawView::borrowed(NonNull::from(elements).cast(), [elements.len()], [1])) }
    }
}

impl<'a, T> From<&'a mut [T]> for ViewMut<'a, T, 1, HostMemory> {
    fn from(elements: &'a mut [T]) -> Self {
        let len = elements.len();
        // SAFETY: the view is the slice, which is borrowed exclusively for `'a`.
        unsafe { Self::from_raw(RawView::borrowed(NonNull::from(elements).cast(), [len], [1])) }
    }
}

macro_rules! host_reads {
    ($($view:ty => $life:lifetime),*) => {$(
        /// Waits for the launches that write the view. It panics if the index is out of bounds.
        impl<'a, T, const RANK: usize, M: HostAccessible, I: ViewIndex<RANK>> Index<I> for $view {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, index: I) -> &T {
                // SAFETY: the element is in bounds, no write to it is pending, and the borrow lets none begin.
                unsafe { &*self.view().raw.host_element(index.axes(), Access::Read) }
            }
        }

        impl<'a, T, const RANK: usize, M: HostAccessible> $view {
            /// The elements in the order of their addresses, which must have no gaps. It waits for the launches that
            /// write them.
            pub fn as_slice(&self) -> Result<&$life [T]> {
                // SAFETY: no write to the elements is pending, and the borrow lets none begin.
                self.view().raw.host_slice(Access::Read).map(|slice| unsafe { &*slice })
            }

            /// Waits for the launches that write the elements, and borrows them as plain host memory, which is indexed
            /// at full speed and which devices cannot use.
            pub fn on_host(&self) -> Result<ViewRef<$life, T, RANK, HostMemory>> {
                // SAFETY: as in `as_slice`.
                self.view().raw.lend_to_host(Access::Read).map(|raw| unsafe { ViewRef::from_raw(raw) })
            }
        }
    )*};
}

host_reads!(View<T, RANK, M> => '_, ViewRef<'a, T, RANK, M> => 'a, ViewMut<'a, T, RANK, M> => '_);

macro_rules! host_writes {
    ($($view:ty),*) => {$(
        /// Waits for the launches that use the view. It panics if the index is out of bounds.
        impl<T, const RANK: usize, M: HostAccessible, I: ViewIndex<RANK>> IndexMut<I> for $view {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, index: I) -> &mut T {
                // SAFETY: the element is in bounds, no use of it is pending, and the borrow lets none begin.
                unsafe { &mut *self.view_mut().raw.host_element(index.axes(), Access::Write) }
            }
        }

        impl<T, const RANK: usize, M: HostAccessible> $view {
            /// As [`as_slice`](Self::as_slice), for writing. It waits for the launches that use the elements.
            pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
                self.view_mut().into_slice()
            }

            /// As [`on_host`](Self::on_host), for writing. It waits for the launches that use the elements.
            pub fn on_host_mut(&mut self) -> Result<ViewMut<'_, T, RANK, HostMemory>> {
                // SAFETY: no use of the elements is pending, and the borrow lets none begin.
                self.view_mut().raw.lend_to_host(Access::Write).map(|raw| unsafe { ViewMut::from_raw(raw) })
            }
        }
    )*};
}

host_writes!(View<T, RANK, M>, ViewMut<'_, T, RANK, M>);

impl<'a, T, const RANK: usize, M: HostAccessible> ViewMut<'a, T, RANK, M> {
    /// As [`as_mut_slice`](Self::as_mut_slice), for as long as the borrow would have lasted.
    pub fn into_slice(self) -> Result<&'a mut [T]> {
        // SAFETY: no use of the elements is pending, and the exclusive borrow ends here.
        self.raw.host_slice(Access::Write).map(|slice| unsafe { &mut *slice })
    }
}
