//! The types of atomic elements, by the operations that they have.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{
    AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicU8, AtomicU16, AtomicU32,
    AtomicU64, AtomicUsize,
};

use super::{MemoryOrder, host};
use crate::{AnyBits, DeviceCopy};

/// What an atomic view can hold: `bool`, numbers, and arrays and structs of numbers. It is sealed.
#[diagnostic::on_unimplemented(
    message = "an atomic view cannot hold `{Self}`",
    note = "it holds `bool`s, numbers, and arrays and structs of numbers: use a `u8` in place of an enum, or of a `bool` in a struct"
)]
pub trait AtomicValue: DeviceCopy + sealed::Value {}

#[diagnostic::do_not_recommend]
impl<T: AnyBits> AtomicValue for T {}
impl AtomicValue for bool {}

/// The integers and floats, which have atomic arithmetic. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic arithmetic",
    note = "only integers and floats do; change any other element with `view.atomic().update(index, |old| ..)`"
)]
pub trait AtomicNumber: AtomicValue + sealed::Number {}

/// The integers and `bool`, which have atomic operations on their bits. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations on its bits",
    note = "only integers and `bool` do; change any other element with `update(index, |old| ..)`"
)]
pub trait AtomicBits: AtomicValue + sealed::Bits {}

/// The host's operations. Each `place` is an element that the host reaches, and that others use only atomically.
#[allow(clippy::missing_safety_doc, reason = "one condition serves them all")]
pub(super) mod sealed {
    use super::MemoryOrder;

    pub trait Value: Copy {
        /// Whether it has no padding.
        const DENSE: bool;

        /// Moves each scalar whole, but not all of them at once.
        unsafe fn read_parts(place: *mut Self) -> Self;
        unsafe fn write_parts(self, place: *mut Self);
    }

    pub trait Number: Copy {
        unsafe fn add_to<O: MemoryOrder>(self, place: *mut Self) -> Self;
        unsafe fn min_to<O: MemoryOrder>(self, place: *mut Self) -> Self;
        unsafe fn max_to<O: MemoryOrder>(self, place: *mut Self) -> Self;

        /// These two wrap on integers.
        fn plus(self, other: Self) -> Self;
        fn negated(self) -> Self;
        fn is_zero(self) -> bool;
    }

    pub trait Bits: Copy {
        unsafe fn and_to<O: MemoryOrder>(self, place: *mut Self) -> Self;
        unsafe fn or_to<O: MemoryOrder>(self, place: *mut Self) -> Self;
        unsafe fn xor_to<O: MemoryOrder>(self, place: *mut Self) -> Self;
    }
}

impl<T: AnyBits> sealed::Value for T {
    const DENSE: bool = T::NUMBER_BYTES == size_of::<T>();

    #[inline(always)]
    unsafe fn read_parts(place: *mut T) -> T {
        // SAFETY: the caller's promise.
        unsafe { T::load(place) }
    }

    #[inline(always)]
    unsafe fn write_parts(self, place: *mut T) {
        // SAFETY: the caller's promise.
        unsafe { self.store(place) }
    }
}

impl sealed::Value for bool {
    const DENSE: bool = true;

    #[inline(always)]
    unsafe fn read_parts(place: *mut bool) -> bool {
        // SAFETY: the caller's promise.
        unsafe { AtomicBool::from_ptr(place) }.load(Relaxed)
    }

    #[inline(always)]
    unsafe fn write_parts(self, place: *mut bool) {
        // SAFETY: the caller's promise.
        unsafe { AtomicBool::from_ptr(place) }.store(self, Relaxed);
    }
}

macro_rules! native {
    ($atomic:ident: $($name:ident $method:ident),*) => {$(
        #[inline(always)]
        unsafe fn $name<O: MemoryOrder>(self, place: *mut Self) -> Self {
            // SAFETY: the caller's promise, and a scalar is aligned to its size.
            unsafe { $atomic::from_ptr(place) }.$method(self, O::UPDATE)
        }
    )*};
}

macro_rules! bits {
    ($ty:ident $atomic:ident) => {
        impl AtomicBits for $ty {}

        impl sealed::Bits for $ty {
            native!($atomic: and_to fetch_and, or_to fetch_or, xor_to fetch_xor);
        }
    };
}

macro_rules! integers {
    ($($ty:ident $atomic:ident),*) => {$(
        bits!($ty $atomic);

        impl AtomicNumber for $ty {}

        impl sealed::Number for $ty {
            native!($atomic: add_to fetch_add, min_to fetch_min, max_to fetch_max);

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn negated(self) -> Self {
                self.wrapping_neg()
            }

            #[inline(always)]
            fn is_zero(self) -> bool {
                self == 0
            }
        }
    )*};
}

macro_rules! by_update {
    ($($name:ident $operation:ident),*) => {$(
        #[inline(always)]
        unsafe fn $name<O: MemoryOrder>(self, place: *mut Self) -> Self {
            // SAFETY: the caller's promise.
            unsafe { host::update::<Self, O>(place, |old| old.$operation(self)) }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ident),*) => {$(
        impl AtomicNumber for $ty {}

        impl sealed::Number for $ty {
            by_update!(add_to plus, min_to min, max_to max);

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn negated(self) -> Self {
                -self
            }

            #[inline(always)]
            fn is_zero(self) -> bool {
                self == 0.0
            }
        }
    )*};
}

bits!(bool AtomicBool);
integers!(i8 AtomicI8, i16 AtomicI16, i32 AtomicI32, i64 AtomicI64, isize AtomicIsize);
integers!(u8 AtomicU8, u16 AtomicU16, u32 AtomicU32, u64 AtomicU64, usize AtomicUsize);
floats!(f32, f64);
