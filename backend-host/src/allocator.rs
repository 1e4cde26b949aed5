//! Host memory.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use einkorn_core::Result;
use einkorn_core::backend::{Accessibility, Allocator, Threads, Transfer};

use crate::pool::Pool;

const LINE: usize = 64;
const PAGE: usize = 4096;

/// Arrays from this size on are staggered within a page.
const MEDIUM: usize = 32 << 10;
/// Arrays from this size on ask for huge pages, and so are staggered within a way of the L2 cache.
const BIG: usize = 4 << 20;
const L2_WAY: usize = 128 << 10;
/// The distance from one array's start to the next one's. Its 25 lines divide a page in the golden ratio.
const STAGGER: usize = 5 * PAGE + 25 * LINE;

/// Fewer bytes than this for each thread are filled or copied sooner by the caller alone.
const GRAIN: usize = 32 << 10;

pub(crate) struct HostAllocator {
    pool: Arc<Pool>,
    staggered: AtomicUsize,
}

/// How an array sits in the block that the global allocator gives.
///
/// The system puts big blocks at the same place in a page, so the same element of every array would compete
/// for one cache set. Such an array starts somewhere in the first `slack` bytes of its block instead, with
/// the block's address in the word before it.
struct Block {
    layout: Layout,
    slack: usize,
}

impl Block {
    fn around(array: Layout) -> Option<Self> {
        let slack = match array.size() {
            _ if array.align() > LINE => 0,
            ..MEDIUM => 0,
            MEDIUM..BIG => PAGE,
            BIG.. => L2_WAY,
        };
        // A staggered array aligns itself. Asking the system to do so would defeat its reuse of blocks.
        let align = if slack == 0 { array.align().max(LINE) } else { align_of::<usize>() };
        Some(Self { layout: Layout::from_size_align(array.size() + slack, align).ok()?, slack })
    }
}

impl HostAllocator {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self { pool, staggered: AtomicUsize::new(0) }
    }

    /// Cuts `0..bytes` evenly among the threads, as a loop over an array does, so that the thread that will
    /// use a page is the one that first touches it.
    fn in_parts(&self, bytes: usize, work: impl Fn(Range<usize>) + Sync) {
        let parts = (bytes / GRAIN).clamp(1, self.pool.count());
        let each = bytes.div_ceil(parts).next_multiple_of(LINE);
        self.pool.run(parts, &|part| work(bytes.min(part * each)..bytes.min((part + 1) * each)));
    }
}

#[cfg(target_os = "linux")]
fn advise_huge_pages(address: NonNull<u8>, bytes: usize) {
    // The call needs whole pages, and this is a multiple of every page size in use.
    const WHOLE: usize = 64 << 10;
    let skipped = address.align_offset(WHOLE);
    let length = (bytes - skipped) / WHOLE * WHOLE;
    // SAFETY: the range lies inside the array, and this advice changes no contents. A refusal costs only speed.
    unsafe { libc::madvise(address.as_ptr().add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
}

/// A pointer that the parts of one fill or copy share.
struct Start(NonNull<u8>);

// SAFETY: the parts write disjoint ranges, and nothing writes what they read.
unsafe impl Sync for Start {}

impl Start {
    fn at(&self, offset: usize) -> *mut u8 {
        self.0.as_ptr().wrapping_add(offset)
    }
}

// SAFETY: each array lies inside a block of its own from the global allocator, at its alignment. Host
// launches, fills and copies are all complete when they return, so they take effect in order.
unsafe impl Allocator for HostAllocator {
    fn name(&self) -> &'static str {
        "Host"
    }

    fn accessibility(&self) -> Accessibility {
        Accessibility::Host
    }

    fn allocate(&self, layout: Layout) -> Result<Option<NonNull<u8>>> {
        assert!(layout.size() > 0, "an allocator is never asked for zero bytes");
        let Some(block) = Block::around(layout) else { return Ok(None) };
        // SAFETY: the size is not zero.
        let Some(base) = NonNull::new(unsafe { alloc::alloc(block.layout) }) else { return Ok(None) };
        if block.slack == 0 {
            return Ok(Some(base));
        }
        let place = self.staggered.fetch_add(STAGGER, Ordering::Relaxed);
        let offset = block.slack - base.addr().get().wrapping_sub(place) % block.slack;
        // SAFETY: `base` and `place` are whole words, so `offset` is between one word and `slack`. The address
        // equals `place` modulo `slack`, and both of those are whole lines.
        let address = unsafe {
            let address = base.add(offset);
            address.cast::<NonNull<u8>>().sub(1).write(base);
            address
        };
        #[cfg(target_os = "linux")]
        if layout.size() >= BIG {
            advise_huge_pages(address, layout.size());
        }
        Ok(Some(address))
    }

    unsafe fn free(&self, address: NonNull<u8>, layout: Layout) {
        let block = Block::around(layout).expect("`allocate` made a block for this layout");
        // SAFETY: `allocate` got this block, and left its address before the array unless they are the same.
        unsafe {
            let base = if block.slack == 0 { address } else { address.cast::<NonNull<u8>>().sub(1).read() };
            alloc::dealloc(base.as_ptr(), block.layout);
        }
    }

    unsafe fn zero(&self, address: NonNull<u8>, bytes: usize) -> Result<()> {
        let start = Start(address);
        // SAFETY: the caller has the bytes to itself, and each part has its own range of them.
        self.in_parts(bytes, |range| unsafe { start.at(range.start).write_bytes(0, range.len()) });
        Ok(())
    }

    unsafe fn copy(&self, transfer: Transfer) -> Result<()> {
        let (to, from) = (Start(transfer.destination), Start(transfer.source));
        // SAFETY: the caller promises two sides that do not overlap, and each part has its own range of them.
        self.in_parts(transfer.bytes, |range| unsafe {
            #[cfg(target_arch = "x86_64")]
            if transfer.bytes >= crate::streaming::LEAST_BYTES {
                return crate::streaming::copy(from.at(range.start), to.at(range.start), range.len());
            }
            to.at(range.start).copy_from_nonoverlapping(from.at(range.start), range.len());
        });
        Ok(())
    }
}
