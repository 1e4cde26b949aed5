//! Room for a launch's intermediate values: on the stack, unless they are unusually large.

use std::mem::MaybeUninit;

#[repr(C, align(64))]
struct Lines<const BYTES: usize>([u8; BYTES]);

/// Calls `body` with room for `count` values, which is on the stack if `BYTES` are enough.
#[inline(always)]
pub(super) fn with_slots<T, const BYTES: usize, U>(
    count: usize,
    body: impl FnOnce(&mut [MaybeUninit<T>]) -> U,
) -> U {
    let mut stack = MaybeUninit::<Lines<BYTES>>::uninit();
    let mut heap;
    body(if count * size_of::<T>() <= BYTES && align_of::<T>() <= align_of::<Lines<BYTES>>() {
        // SAFETY: the bytes are enough and aligned, and any bytes are a `MaybeUninit`.
        unsafe { std::slice::from_raw_parts_mut(stack.as_mut_ptr().cast(), count) }
    } else {
        heap = Box::new_uninit_slice(count);
        &mut heap
    })
}

/// The largest power of two of values of this size that fit in `bytes`, and at least 1.
pub(super) const fn fitting(bytes: usize, size: usize) -> usize {
    match bytes.checked_div(size) {
        None => bytes,
        Some(0) => 1,
        Some(count) => 1 << count.ilog2(),
    }
}

/// The address of values that threads use one at a time.
pub(super) struct Shared<T>(*mut T);

// SAFETY: it gives out only a pointer, and each use of that says why no other thread is in the way.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Shared<T> {
    pub(super) fn new(address: *mut T) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub(super) fn get(&self) -> *mut T {
        self.0
    }
}
