//! Keeps freed memory for reuse, above the driver's plain allocations.
//!
//! A block is freed while work on its stream may still use it. Device memory can go straight back to that stream,
//! whose order protects it, and to another once the first is idle. Memory that the host reaches is guarded by an
//! event instead, because host code keeps to no stream's order. No stream ever waits for another on the pool's account.

use std::collections::{BTreeMap, VecDeque};
use std::ptr::NonNull;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::driver::{Driver, DriverError, DriverResult, MemoryKind, Stream};
use crate::handles::{Block, Point};
use crate::tunables::{POOL_BUSY_BYTES, POOL_FRACTION, POOL_GRAIN, POOL_SIZES};

/// What a driver aligns to, and so the smallest block.
pub(crate) const ALIGNMENT: usize = 256;

pub(crate) struct Pool {
    driver: Arc<dyn Driver>,
    shelves: Mutex<Shelves>,
}

#[derive(Default)]
struct Shelves {
    /// By kind and size, the oldest first.
    spares: BTreeMap<(usize, usize), VecDeque<Spare>>,
    /// The total for each kind.
    bytes: [usize; 3],
}

struct Spare {
    block: Block,
    user: User,
}

/// What may still be using a spare block.
enum User {
    Nobody,
    /// Anything queued so far on a stream, which is live: an instance calls `forget` before it lets go of its own.
    Stream(Stream),
    Before(Point),
}

/// The size that a request is rounded up to.
fn rounded(bytes: usize) -> Option<usize> {
    bytes.checked_next_multiple_of(((1 << bytes.ilog2()) / POOL_SIZES).clamp(ALIGNMENT, POOL_GRAIN))
}

impl Pool {
    pub(crate) fn new(driver: Arc<dyn Driver>) -> Self {
        Self { driver, shelves: Mutex::default() }
    }

    /// A nonzero number of bytes, for use in the order of `stream`, or at once by the host if it reaches them.
    pub(crate) fn take(&self, kind: MemoryKind, bytes: usize, stream: Stream) -> DriverResult<Block> {
        let size = rounded(bytes).ok_or(DriverError::OutOfMemory)?;
        let mut shelves = self.shelves.lock();
        if let Some(shelf) = shelves.spares.get_mut(&(kind as usize, size))
            && let Some(spare) = self.choose(shelf, size, stream)?.and_then(|at| shelf.remove(at))
        {
            shelves.bytes[kind as usize] -= size;
            return Ok(Block { bytes, ..spare.block });
        }
        // Sizes that are no longer asked for must not crowd out other libraries.
        if shelves.bytes[kind as usize] > self.driver.properties().memory_bytes / POOL_FRACTION {
            self.empty(&mut shelves)?;
        }
        drop(shelves);
        Ok(Block { kind, address: self.allocate(kind, size)?, bytes })
    }

    /// Allocates from the driver. It gives back every spare block before it reports that there is no room.
    pub(crate) fn allocate(&self, kind: MemoryKind, bytes: usize) -> DriverResult<NonNull<u8>> {
        match self.driver.allocate(kind, bytes) {
            Err(DriverError::OutOfMemory) => {
                let mut shelves = self.shelves.lock();
                self.empty(&mut shelves)?;
                self.driver.allocate(kind, bytes)
            }
            other => other,
        }
    }

    fn choose(&self, shelf: &VecDeque<Spare>, size: usize, stream: Stream) -> DriverResult<Option<usize>> {
        let is_ours = |spare: &Spare| matches!(spare.user, User::Stream(user) if user == stream);
        // The latest is the likeliest to be in the device's cache.
        if let Some(at) = shelf.iter().rposition(is_ours) {
            return Ok(Some(at));
        }
        let mut busy = None;
        for (at, spare) in shelf.iter().enumerate() {
            match &spare.user {
                User::Nobody => return Ok(Some(at)),
                User::Stream(user) if busy == Some(*user) => {}
                // SAFETY: a spare's stream is live.
                User::Stream(user) if unsafe { self.driver.is_idle(*user) }? => return Ok(Some(at)),
                User::Stream(user) => busy = Some(*user),
                User::Before(point) if point.is_reached()? => return Ok(Some(at)),
                // Without this, a host that runs ahead of the device would allocate without end.
                User::Before(point) if shelf.len() > 1 && shelf.len() * size >= POOL_BUSY_BYTES => {
                    return point.wait().map(|()| Some(at));
                }
                User::Before(_) => return Ok(None),
            }
        }
        Ok(None)
    }

    /// Takes back a block from [`take`](Self::take).
    ///
    /// # Safety
    ///
    /// Only work that is already queued on `stream`, if there is one, still uses the block. The stream stays live
    /// until it is passed to [`forget`](Self::forget).
    pub(crate) unsafe fn give(&self, block: Block, stream: Option<Stream>) {
        let user = match stream {
            None => User::Nobody,
            Some(stream) if block.kind == MemoryKind::Device => User::Stream(stream),
            // SAFETY: the caller vouches for the stream.
            Some(stream) => match unsafe { Point::at_end(&self.driver, stream, false) } {
                Ok(point) => User::Before(point),
                Err(_) => {
                    // SAFETY: as above. If this fails too, the device is ruined and runs nothing.
                    let _ = unsafe { self.driver.wait_stream(stream) };
                    User::Nobody
                }
            },
        };
        let (kind, size) = (block.kind as usize, rounded(block.bytes).expect("`take` has rounded this size"));
        let mut shelves = self.shelves.lock();
        shelves.bytes[kind] += size;
        shelves.spares.entry((kind, size)).or_default().push_back(Spare { block, user });
    }

    /// Notes that a stream is idle for good.
    pub(crate) fn forget(&self, stream: Stream) {
        for spare in self.shelves.lock().spares.values_mut().flatten() {
            if matches!(spare.user, User::Stream(user) if user == stream) {
                spare.user = User::Nobody;
            }
        }
    }

    /// The bytes that are kept for reuse.
    pub(crate) fn spare_bytes(&self) -> usize {
        self.shelves.lock().bytes.iter().sum()
    }

    /// Gives every spare block back to the driver, after waiting for the work that uses it.
    pub(crate) fn release(&self) -> DriverResult<()> {
        self.empty(&mut self.shelves.lock())
    }

    fn empty(&self, shelves: &mut Shelves) -> DriverResult<()> {
        let spares = std::mem::take(shelves).spares.into_values().flatten();
        let free = |Spare { block, user }| {
            let waited = match user {
                User::Nobody => Ok(()),
                // SAFETY: a spare's stream is live.
                User::Stream(stream) => unsafe { self.driver.wait_stream(stream) },
                User::Before(point) => point.wait(),
            };
            // SAFETY: the work that used the block has finished, or the device is ruined and runs nothing.
            waited.and(unsafe { self.driver.free(block.kind, block.address) })
        };
        spares.map(free).fold(Ok(()), Result::and)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // There is nobody left to tell.
        let _ = self.release();
    }
}
