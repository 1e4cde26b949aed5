//! Values that a race can spoil but cannot make invalid.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::DeviceCopy;

/// An element type for which every bit pattern is valid: numbers, and arrays and structs of them.
/// `#[derive(DeviceCopy)]` implements it where it can.
///
/// # Safety
///
/// Only the derive may implement this trait.
#[diagnostic::on_unimplemented(
    message = "a race could leave an invalid `{Self}`, so a shared view cannot hold it",
    note = "use numbers: a `u8` in place of a `bool` or an enum"
)]
pub unsafe trait AnyBits: DeviceCopy {
    /// The size without padding.
    #[doc(hidden)]
    const NUMBER_BYTES: usize = size_of::<Self>();

    /// Loads each number in the value with a relaxed atomic. `from` is an element that the host reaches.
    #[doc(hidden)]
    unsafe fn load(from: *mut Self) -> Self;

    /// Stores each number in the value with a relaxed atomic. `to` is an element that the host reaches.
    #[doc(hidden)]
    unsafe fn store(self, to: *mut Self);
}

macro_rules! numbers {
    ($($atomic:ident: $($ty:ident)*;)*) => {$($(
        // SAFETY: every bit pattern is a number.
        unsafe impl AnyBits for $ty {
            #[inline(always)]
            unsafe fn load(from: *mut Self) -> Self {
                // SAFETY: the atomic has the number's size and alignment, and all concurrent uses are like this one.
                Self::from_ne_bytes(unsafe { $atomic::from_ptr(from.cast()) }.load(Relaxed).to_ne_bytes())
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut Self) {
                // SAFETY: as for `load`; the bits are only reinterpreted.
                unsafe { $atomic::from_ptr(to.cast()).store(std::mem::transmute_copy(&self), Relaxed) }
            }
        }
    )*)*};
}

numbers! {
    AtomicU8: u8 i8;
    AtomicU16: u16 i16;
    AtomicU32: u32 i32 f32;
    AtomicU64: u64 i64 usize isize f64;
}

// SAFETY: it holds only such values.
unsafe impl<T: AnyBits, const N: usize> AnyBits for [T; N] {
    const NUMBER_BYTES: usize = N * T::NUMBER_BYTES;

    #[inline(always)]
    unsafe fn load(from: *mut Self) -> Self {
        // SAFETY: each position lies within the array.
        std::array::from_fn(|position| unsafe { T::load(from.cast::<T>().add(position)) })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut Self) {
        for (position, element) in self.into_iter().enumerate() {
            // SAFETY: each position lies within the array.
            unsafe { element.store(to.cast::<T>().add(position)) }
        }
    }
}
