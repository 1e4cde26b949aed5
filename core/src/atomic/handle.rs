//! The atomic view.

use std::marker::PhantomData;

use super::{AtomicBits, AtomicNumber, AtomicValue, MemoryOrder, Relaxed, host};
use crate::ir::{Layout, Type, ViewKind};
use crate::storage::{Access, Binder, RawView};
use crate::value::Encoder;
use crate::view::{InMemory, shape_and_copy};
use crate::{Capture, DefaultMemory, DeviceCopy, DeviceType, ManagedView, Result, View, ViewIndex, ViewMut};

/// A view whose elements any item may change atomically. Made by [`View::atomic`].
///
/// It is `Copy`: kernels capture it, structs hold it and `#[device]` functions take it. Its operations are those of
/// [`std::sync::atomic`] with an index in front, and have the order `O`. Integer arithmetic wraps.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Result, View, kernel};
///
/// /// Gives each item its rank among those with the same key.
/// fn ranks<S: ExecutionSpace>(space: &S, keys: &View<u8, 1, S::Memory>) -> Result<Vec<u32>> {
///     let mut counts = View::<u32, 1, _>::zeros(space, "counts", [256])?;
///     let mut ranks = View::zeros(space, "ranks", [keys.len()])?;
///     let counters = counts.atomic();
///     space.parallel_for("rank", 0..keys.len(), kernel!(|i| ranks[i] = counters.fetch_add(keys[i] as usize, 1)))?;
///     ranks.to_vec()
/// }
/// ```
///
/// # Panics
///
/// An index that is out of bounds fails the item. Outside a kernel it panics, and so does any operation on a view
/// that is not in plain host memory.
pub struct Atomic<'a, T, const RANK: usize, M = DefaultMemory, O = Relaxed> {
    pub(super) raw: RawView<'a, T, RANK>,
    marker: PhantomData<(&'a mut T, InMemory<(M, O)>)>,
}

macro_rules! constructors {
    ($([$($generic:ident)?] $view:ty => $memory:ty),*) => {$(
        impl<T: DeviceCopy, const RANK: usize, $($generic)?> $view {
            /// Lets the items of a kernel change the same elements, atomically.
            pub fn atomic(&mut self) -> Atomic<'_, T, RANK, $memory>
            where
                T: AtomicValue,
            {
                // SAFETY: the view is borrowed exclusively for as long as the handle lives.
                unsafe { Atomic::from_raw(self.view_mut().raw) }
            }
        }
    )*};
}

constructors!([M] View<T, RANK, M> => M, [M] ViewMut<'_, T, RANK, M> => M, [] ManagedView<T, RANK> => DefaultMemory);

impl<'a, T, const RANK: usize, M, O> Atomic<'a, T, RANK, M, O> {
    /// # Safety
    ///
    /// For `'a`, the elements are used only through copies of this handle.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: RawView<'a, T, RANK>) -> Self {
        Self { raw, marker: PhantomData }
    }

    /// The same view, whose operations have this order: `visits.ordered(AcqRel).fetch_add(parent, 1)`.
    #[inline(always)]
    pub fn ordered<P: MemoryOrder>(&self, _order: P) -> Atomic<'a, T, RANK, M, P> {
        Atomic { raw: self.raw, marker: PhantomData }
    }
}

macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        fn $name:ident($place:ident $(, $parameter:ident: $ty:ty)*) $(-> $result:ty)? $(where T: $bound:ident)? $body:block
    )*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, index: impl ViewIndex<RANK> $(, $parameter: $ty)*) $(-> $result)? $(where T: $bound)? {
            let $place = self.raw.reached_element(index.axes());
            // SAFETY: the host reaches the element, and while the handle lives every use of it is one of these.
            unsafe { $body }
        }
    )*};
}

impl<T: AtomicValue, const RANK: usize, M, O: MemoryOrder> Atomic<'_, T, RANK, M, O> {
    operations! {
        /// Reads an element.
        fn load(place) -> T { host::load::<T, O>(place) }

        /// Writes an element.
        fn store(place, value: T) { host::store::<T, O>(place, value) }

        /// Writes an element, and returns its old value.
        fn swap(place, value: T) -> T { host::swap::<T, O>(place, value) }

        /// Writes `new` if the element has the bits of `current`, padding aside. It returns the old value, as `Ok`
        /// if it wrote. It never fails spuriously.
        fn compare_exchange(place, current: T, new: T) -> Result<T, T> {
            host::compare_exchange::<T, O>(place, current, new)
        }

        /// Replaces an element with `change` of it, and returns its old value.
        ///
        /// The closure runs again whenever the element has changed meanwhile, so it must not change that element
        /// itself. It holds no lock: it may fail, and may use other atomic elements of any size.
        fn update(place, change: impl FnMut(T) -> T) -> T { host::update::<T, O>(place, change) }

        /// Adds to an element, and returns its old value.
        fn fetch_add(place, value: T) -> T where T: AtomicNumber { value.add_to::<O>(place) }

        /// Subtracts from an element, and returns its old value.
        fn fetch_sub(place, value: T) -> T where T: AtomicNumber { value.negated().add_to::<O>(place) }

        /// Keeps the lesser of an element and `value`, ignoring NaN, and returns the old value.
        fn fetch_min(place, value: T) -> T where T: AtomicNumber { value.min_to::<O>(place) }

        /// Keeps the greater of an element and `value`, ignoring NaN, and returns the old value.
        fn fetch_max(place, value: T) -> T where T: AtomicNumber { value.max_to::<O>(place) }

        /// Applies `&` to an element, and returns its old value.
        fn fetch_and(place, value: T) -> T where T: AtomicBits { value.and_to::<O>(place) }

        /// Applies `|` to an element, and returns its old value.
        fn fetch_or(place, value: T) -> T where T: AtomicBits { value.or_to::<O>(place) }

        /// Applies `^` to an element, and returns its old value.
        fn fetch_xor(place, value: T) -> T where T: AtomicBits { value.xor_to::<O>(place) }
    }
}

shape_and_copy!(Atomic<O>);

// SAFETY: `RawView::encode` follows this description, and the type has only atomic operations.
unsafe impl<T: DeviceCopy, const RANK: usize, M, O> DeviceType for Atomic<'_, T, RANK, M, O> {
    const LAYOUT: Layout = RawView::<T, RANK>::DEVICE_LAYOUT;

    fn describe() -> Type {
        Type::view(ViewKind::Atomic, T::describe(), RANK)
    }
}

// SAFETY: it owns nothing, its copies may be used at once, and `bind` declares that they write.
unsafe impl<T: DeviceCopy, const RANK: usize, M, O> Capture for Atomic<'_, T, RANK, M, O> {
    #[inline]
    fn __bind(&mut self, binder: &mut Binder<'_>) -> Result<()> {
        binder.view(&mut self.raw, Access::Write)
    }

    #[inline]
    fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize) {
        self.raw.encode(to, at);
    }
}
