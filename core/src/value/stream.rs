//! Where in memory a loop is heading.

/// The elements of a view of one axis, by address. Nothing is read through it, so a wrong one costs only speed.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    pub(crate) first: usize,
    /// The size of an element.
    pub(crate) bytes: usize,
    pub(crate) is_written: bool,
}

impl Stream {
    /// One that stays at an address.
    #[inline(always)]
    pub(crate) fn at<T>(address: *const T) -> Self {
        Self { first: address.addr(), bytes: 0, is_written: false }
    }

    /// The same, from this many elements further on. It wraps, so a count may stand for a negative one.
    #[inline(always)]
    pub(crate) fn skip(self, count: u64) -> Self {
        Self { first: self.first.wrapping_add((count as usize).wrapping_mul(self.bytes)), ..self }
    }

    /// Asks for its first `lines` lines to be brought into this core's second-level cache.
    #[inline(always)]
    pub(crate) fn prefetch(self, lines: usize) {
        for _address in (0..lines).map(|line| self.first.wrapping_add(64 * line)) {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: every x86-64 processor has the instruction, and it never faults.
            unsafe {
                use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
                _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(_address));
            }
        }
    }
}
