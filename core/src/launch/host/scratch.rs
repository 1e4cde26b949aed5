//! Scratch on the host. A thread runs one team at a time, so it keeps the memory itself and needs no lock.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Result;
use crate::backend::{Engine, Instance};

/// The most scratch that a host team may have at each level.
pub(crate) const MOST_BYTES: usize = 1 << 30;

/// A cache line, which is aligned for every element type.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Line([u8; 64]);

thread_local! {
    /// A kernel's pieces of scratch lie here one after another, each in whole lines.
    static LINES: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
}

/// At least this much of the calling thread's memory.
///
/// # Safety
///
/// It is used only by this thread, and only until the thread next asks for it or releases it.
#[inline]
pub(crate) unsafe fn lines<'a>(bytes: usize) -> &'a mut [Line] {
    // SAFETY: the caller's promise.
    if bytes == 0 { &mut [] } else { unsafe { &mut *grown(bytes) } }
}

#[inline(never)]
fn grown(bytes: usize) -> *mut [Line] {
    LINES.with_borrow_mut(|lines| {
        let count = bytes.div_ceil(size_of::<Line>());
        if lines.len() < count {
            *lines = Vec::new();
            assert!(
                lines.try_reserve_exact(count).is_ok(),
                "there is no memory for {bytes} bytes of scratch"
            );
            lines.resize(count, Line([0; 64]));
        }
        &raw mut **lines
    })
}

/// Frees the scratch that an instance or its host threads have kept, and returns its bytes.
pub(crate) fn release(instance: &Instance) -> Result<usize> {
    // No team is running on this thread, since a work item is not admitted.
    instance.context().admit("release", "scratch")?;
    match instance.executor().engine() {
        Engine::Device(device) => Ok(device.release_scratch()),
        Engine::Host(threads) => {
            let bytes = AtomicUsize::new(0);
            let free = |_| {
                let kept = size_of_val(&*LINES.take());
                bytes.fetch_add(kept, Ordering::Relaxed);
            };
            threads.run(threads.count(), &free);
            Ok(bytes.into_inner())
        }
    }
}
