//! Copies past the cache, which saves reading each line of the destination before it is written.

use std::arch::asm;

const LINE: usize = 64;

/// A copy of at least this many bytes would not have stayed in the cache anyway.
pub(crate) const LEAST_BYTES: usize = 32 << 20;

/// # Safety
///
/// As for [`std::ptr::copy_nonoverlapping`].
pub(crate) unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    let head = to.align_offset(LINE).min(bytes);
    let end = head + (bytes - head) / LINE * LINE;
    // SAFETY: the head, the whole lines and the tail make up the caller's bytes, and each line's destination is aligned.
    // The lines move in assembly because they may hold padding, which no Rust vector may. The fence puts their stores
    // before whatever this thread does next.
    unsafe {
        to.copy_from_nonoverlapping(from, head);
        for at in (head..end).step_by(LINE) {
            asm!(
                ".irp offset, 0, 16, 32, 48",
                "movups {part}, [{from} + \\offset]",
                "movntps [{to} + \\offset], {part}",
                ".endr",
                from = in(reg) from.add(at),
                to = in(reg) to.add(at),
                part = out(xmm_reg) _,
                options(nostack, preserves_flags),
            );
        }
        asm!("sfence", options(nostack, preserves_flags));
        to.add(end).copy_from_nonoverlapping(from.add(end), bytes - end);
    }
}
