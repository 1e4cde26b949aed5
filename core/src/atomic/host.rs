//! Atomic operations on the host, for elements of any size.
//!
//! An element that fills an aligned word uses the processor's operations. Any other is guarded by one of an array
//! of locks, chosen by its address. A lock is held only while bytes are compared and copied, never around the user's
//! code, so nothing can fail or take a second lock while it is held.
//!
//! Each `place` is an element that the host reaches, and that others use only through this module.

use std::mem::{MaybeUninit, transmute_copy};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use parking_lot::{Mutex, MutexGuard};

use super::{AtomicValue, MemoryOrder};

const LOCK_BITS: u32 = 10;

#[repr(align(64))]
struct Lock(Mutex<()>);

/// Borrowed host memory belongs to no runtime, so these belong to the process. Their pages cost nothing until used.
static LOCKS: [Lock; 1 << LOCK_BITS] = [const { Lock(Mutex::new(())) }; _];

fn lock(address: usize) -> MutexGuard<'static, ()> {
    let hash = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - LOCK_BITS);
    LOCKS[hash as usize].0.lock()
}

/// Returns the expression if the element fills an aligned word, which it names as an atomic integer.
macro_rules! return_if_word {
    ($place:ident, |$word:ident| $result:expr) => {
        return_if_word!($place, $word, $result, AtomicU8 AtomicU16 AtomicU32 AtomicU64)
    };
    ($place:ident, $word:ident, $result:expr, $($atomic:ident)*) => {$(
        if const { T::DENSE && size_of::<T>() == size_of::<$atomic>() }
            && (align_of::<T>() == size_of::<T>() || $place.addr().is_multiple_of(size_of::<T>()))
        {
            // SAFETY: the word is the element, it has no padding, and it only ever holds the bits of a `T`.
            return unsafe {
                let $word = $atomic::from_ptr($place.cast());
                $result
            };
        }
    )*};
}

/// Whether two values have the same bits, padding aside.
fn same_bits<T: AtomicValue>(a: T, b: T) -> bool {
    fn bytes<T: AtomicValue>(value: T, copy: &mut MaybeUninit<T>) -> &[u8] {
        // SAFETY: the copy is zeroed in place and only scalars are stored in it, so every byte has a value.
        unsafe {
            copy.as_mut_ptr().write_bytes(0, 1);
            value.write_parts(copy.as_mut_ptr());
            std::slice::from_raw_parts(copy.as_ptr().cast(), size_of::<T>())
        }
    }
    bytes(a, &mut MaybeUninit::uninit()) == bytes(b, &mut MaybeUninit::uninit())
}

#[inline(always)]
pub(super) unsafe fn load<T: AtomicValue, O: MemoryOrder>(place: *mut T) -> T {
    return_if_word!(place, |word| transmute_copy(&word.load(O::LOAD)));
    let _held = lock(place.addr());
    // SAFETY: the caller's promise.
    unsafe { T::read_parts(place) }
}

#[inline(always)]
pub(super) unsafe fn store<T: AtomicValue, O: MemoryOrder>(place: *mut T, value: T) {
    return_if_word!(place, |word| word.store(transmute_copy(&value), O::STORE));
    let _held = lock(place.addr());
    // SAFETY: the caller's promise.
    unsafe { value.write_parts(place) }
}

#[inline(always)]
pub(super) unsafe fn swap<T: AtomicValue, O: MemoryOrder>(place: *mut T, value: T) -> T {
    return_if_word!(place, |word| transmute_copy(&word.swap(transmute_copy(&value), O::UPDATE)));
    let _held = lock(place.addr());
    // SAFETY: the caller's promise.
    unsafe {
        let old = T::read_parts(place);
        value.write_parts(place);
        old
    }
}

#[inline(always)]
pub(super) unsafe fn compare_exchange<T: AtomicValue, O: MemoryOrder>(
    place: *mut T,
    current: T,
    new: T,
) -> Result<T, T> {
    return_if_word!(place, |word| {
        let exchanged =
            word.compare_exchange(transmute_copy(&current), transmute_copy(&new), O::UPDATE, O::LOAD);
        exchanged.map(|_| current).map_err(|found| transmute_copy(&found))
    });
    let _held = lock(place.addr());
    // SAFETY: the caller's promise.
    let found = unsafe { T::read_parts(place) };
    if !same_bits(found, current) {
        return Err(found);
    }
    // SAFETY: the caller's promise.
    unsafe { new.write_parts(place) };
    Ok(found)
}

#[inline(always)]
pub(super) unsafe fn update<T: AtomicValue, O: MemoryOrder>(
    place: *mut T,
    mut change: impl FnMut(T) -> T,
) -> T {
    // SAFETY: the caller's promise.
    let mut old = unsafe { load::<T, O>(place) };
    loop {
        let new = change(old);
        // SAFETY: the caller's promise.
        match unsafe { compare_exchange::<T, O>(place, old, new) } {
            Ok(_) => return old,
            Err(found) => old = found,
        }
    }
}
