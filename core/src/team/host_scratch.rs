//! Scratch on the host. A thread runs one team at a time, so it keeps the memory itself and needs no lock.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Result;
use crate::backend::{Engine, Instance};

/// The most scratch that a host team may have at each level.
pub(super) const MOST_BYTES: usize = 1 << 30;

/// A cache line, which is aligned for every element type.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

thread_local! {
    /// The memory of a kernel's first piece of scratch, its second, and so on.
    static PIECES: RefCell<Vec<Vec<Line>>> = const { RefCell::new(Vec::new()) };
}

/// The calling thread's memory for the piece with this number. It stays until that piece is next asked for.
#[inline(never)]
pub(super) fn piece(number: usize, bytes: usize) -> *mut u8 {
    PIECES.with_borrow_mut(|pieces| {
        if pieces.len() <= number {
            pieces.resize_with(number + 1, Vec::new);
        }
        let (piece, lines) = (&mut pieces[number], bytes.div_ceil(size_of::<Line>()));
        if piece.len() < lines {
            *piece = Vec::new();
            assert!(
                piece.try_reserve_exact(lines).is_ok(),
                "there is no memory for {bytes} bytes of scratch"
            );
            piece.resize(lines, Line([0; 64]));
        }
        piece.as_mut_ptr().cast()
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
                let kept = PIECES.take().iter().map(|piece| size_of_val(&**piece)).sum();
                bytes.fetch_add(kept, Ordering::Relaxed);
            };
            threads.run(threads.count(), &free);
            Ok(bytes.into_inner())
        }
    }
}
