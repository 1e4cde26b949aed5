//! Views that items write at computed places, on the promise that they choose different ones.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::ir::{Layout, Type, ViewKind};
use crate::kernel::Known;
use crate::kernel::capture::{Loaded, device_view};
use crate::kernel::index::{Elements, UNCHECKED};
use crate::kernel::pick::{OnDevice, Source};
use crate::kernel::write::Anywhere;
use crate::storage::{Access, Binder, RawView};
use crate::value::Stream;
use crate::value::{AnyBits, Encoder};
use crate::view::{InMemory, shape_and_copy};
use crate::{Capture, DefaultMemory, DeviceCopy, DeviceType, ManagedView, Result, View, ViewIndex, ViewMut};

/// A view whose elements any item may load and store, by value. Made by [`View::shared`].
///
/// A kernel indexes it as usual; a `#[device]` function uses [`load`](Self::load) and [`store`](Self::store).
/// If two items use one element and one of them writes, the numbers are wrong but nothing worse happens, and
/// the simulator reports the race. On the host, loops over it do not vectorise.
pub struct Shared<'a, T, const RANK: usize, M = DefaultMemory> {
    pub(crate) raw: RawView<'a, T, RANK>,
    pub(crate) marker: PhantomData<(&'a mut T, InMemory<M>)>,
}

/// The same as [`Shared`] at the speed of plain access, on a promise that must hold. Made by
/// [`View::shared_unchecked`]. Indices are still checked.
pub struct SharedUnchecked<'a, T, const RANK: usize, M = DefaultMemory> {
    raw: RawView<'a, T, RANK>,
    marker: PhantomData<(&'a mut T, InMemory<M>)>,
}

device_view!(Shared, AnyBits, ViewKind::Shared, Access::Write);
device_view!(SharedUnchecked, DeviceCopy, ViewKind::Unchecked, Access::Write);

macro_rules! constructors {
    ($([$($generic:ident)?] $view:ty => $memory:ty),*) => {$(
        impl<T: DeviceCopy, const RANK: usize, $($generic)?> $view {
            /// Lets a kernel write at computed indices, on the promise that its items use different elements.
            pub fn shared(&mut self) -> Shared<'_, T, RANK, $memory>
            where
                T: AnyBits,
            {
                Shared { raw: self.view_mut().raw, marker: PhantomData }
            }

            /// The same as [`shared`](Self::shared), at the speed of plain access.
            ///
            /// # Safety
            ///
            /// While an item writes an element or holds a `&mut` to it, nothing else uses that element through
            /// any copy of the handle: no other item, and no other reference of the same item.
            pub unsafe fn shared_unchecked(&mut self) -> SharedUnchecked<'_, T, RANK, $memory> {
                SharedUnchecked { raw: self.view_mut().raw, marker: PhantomData }
            }
        }
    )*};
}

constructors!([M] View<T, RANK, M> => M, [M] ViewMut<'_, T, RANK, M> => M, [] ManagedView<T, RANK> => DefaultMemory);

macro_rules! handles {
    ($($handle:ident: $element:ident, |$place:ident, $value:ident| $load:expr, $store:expr;)*) => {$(
        shape_and_copy!($handle);

        impl<T: $element, const RANK: usize, M> $handle<'_, T, RANK, M> {
            /// In device code, reads an element.
            #[inline(always)]
            #[track_caller]
            pub fn load(&self, index: impl ViewIndex<RANK>) -> T {
                let $place = self.raw.reached_element(index.axes());
                // SAFETY: the host reaches the element, and the handle's type says who else may use it.
                unsafe { $load }
            }

            /// In device code, writes an element.
            #[inline(always)]
            #[track_caller]
            pub fn store(&self, index: impl ViewIndex<RANK>, $value: T) {
                let $place = self.raw.reached_element(index.axes());
                // SAFETY: as for `load`.
                unsafe { $store }
            }

            /// The same as [`load`](Self::load), without checking the index.
            ///
            /// # Safety
            ///
            /// The index is in bounds, and the caller is a work item or the view is in host memory.
            #[inline(always)]
            pub unsafe fn load_unchecked(&self, index: impl ViewIndex<RANK>) -> T {
                let $place = self.raw.item_element(index.axes(), UNCHECKED);
                // SAFETY: the caller's promise, and the handle's type says who else may use the element.
                unsafe { $load }
            }

            /// The same as [`store`](Self::store), without checking the index.
            ///
            /// # Safety
            ///
            /// As for [`load_unchecked`](Self::load_unchecked).
            #[inline(always)]
            pub unsafe fn store_unchecked(&self, index: impl ViewIndex<RANK>, $value: T) {
                let $place = self.raw.item_element(index.axes(), UNCHECKED);
                // SAFETY: as for `load_unchecked`.
                unsafe { $store }
            }

            #[doc(hidden)]
            #[inline(always)]
            pub fn __write(&self) -> Anywhere<Self> {
                Anywhere(*self)
            }
        }

        impl<T: $element, const RANK: usize, M, I: ViewIndex<RANK>> Elements<I> for $handle<'_, T, RANK, M> {
            type Element = T;
            type Borrowed<'a>
                = Loaded<T>
            where
                Self: 'a;

            #[inline(always)]
            fn element(&self, index: I, known: Known) -> Loaded<T> {
                let $place = self.raw.item_element(index.axes(), known);
                // SAFETY: only an item has a `Known`, and its launch has bound this view to the host.
                Loaded(unsafe { $load })
            }
        }

        impl<'a, T, const RANK: usize, M> Source<'a> for $handle<'_, T, RANK, M> {
            type Picker = OnDevice<Self>;

            #[inline(always)]
            fn __source(&'a self) -> OnDevice<Self> {
                OnDevice(*self)
            }
        }
    )*};
}

handles! {
    Shared: AnyBits, |place, value| T::load(place), value.store(place);
    SharedUnchecked: DeviceCopy, |place, value| place.read(), place.write(value);
}

/// Nothing implements this. It carries the message for a `&mut` into a shared view.
#[diagnostic::on_unimplemented(
    message = "a shared view lends no references",
    note = "copy the element into a variable, change that, and assign it back"
)]
pub trait Lends {}

#[doc(hidden)]
impl<T: AnyBits, const RANK: usize, M> Shared<'_, T, RANK, M> {
    #[inline(always)]
    #[track_caller]
    pub fn __set(&self, index: impl ViewIndex<RANK>, known: Known) -> Pending<T> {
        // SAFETY: zero is a value of every `DeviceCopy` type.
        Pending { place: self.raw.item_element(index.axes(), known), value: unsafe { std::mem::zeroed() } }
    }

    #[inline(always)]
    #[track_caller]
    pub fn __update(&self, index: impl ViewIndex<RANK>, known: Known) -> Pending<T> {
        let place = self.raw.item_element(index.axes(), known);
        // SAFETY: only an item has a `Known`, and its launch has bound this view to the host.
        Pending { place, value: unsafe { T::load(place) } }
    }

    pub fn __lend<I>(&self, _index: I, _known: Known) -> Pending<T>
    where
        I: Lends,
    {
        crate::shadow::never()
    }
}

/// The left side of an assignment to a shared element, which is stored when the statement ends.
pub struct Pending<T: AnyBits> {
    place: *mut T,
    value: T,
}

impl<T: AnyBits> Deref for Pending<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: AnyBits> DerefMut for Pending<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T: AnyBits> Drop for Pending<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: it is a temporary of the item that found the element.
        unsafe { self.value.store(self.place) }
    }
}

macro_rules! writers {
    ($($method:ident)*) => {$(
        #[inline(always)]
        #[track_caller]
        pub fn $method(&mut self, index: impl ViewIndex<RANK>, known: Known) -> &mut T {
            // SAFETY: the launch has bound this view, and `shared_unchecked` was promised that nothing races.
            unsafe { &mut *self.raw.item_element(index.axes(), known) }
        }
    )*};
}

impl<T, M> SharedUnchecked<'_, T, 1, M> {
    /// On the host, asks for the line of the cache that follows an element. A device does nothing.
    #[inline(always)]
    pub(crate) fn fetch_after(&self, index: usize) {
        let element = self.raw.pointer.wrapping_add(index.wrapping_mul(self.raw.strides[0]));
        Stream::at(element.wrapping_byte_add(64)).prefetch(1);
    }
}

#[doc(hidden)]
impl<T, const RANK: usize, M> SharedUnchecked<'_, T, RANK, M> {
    writers!(__set __update __lend);
}
