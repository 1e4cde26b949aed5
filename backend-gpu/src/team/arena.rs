//! An instance's memory for scratch at level 1.
//!
//! Launches on one instance run in turn, so they all use one arena, which only grows. It starts with a lock for each
//! slot. A block frees its lock when it ends, so all are free between launches.

use crate::driver::Properties;
use crate::tunables::ARENA_FRACTION;

/// The words of `ek::Arena`.
pub(crate) const ARENA_WORDS: usize = 4;
/// The most slots.
const MOST_SLOTS: usize = 1 << 14;
/// The size of the locks.
pub(crate) const LOCK_BYTES: usize = 4 * MOST_SLOTS;
/// Slots are aligned to a cache line, so that two teams never share one.
const SLOT_ALIGNMENT: usize = 128;

/// How one launch divides the arena.
#[derive(Clone, Copy)]
pub(crate) struct Slots {
    pub(crate) count: usize,
    bytes: usize,
}

impl Slots {
    /// A slot of `bytes` for each of `teams`, or as many as the device has room for.
    pub(crate) fn new(teams: u64, bytes: usize, device: &Properties) -> Self {
        let bytes = bytes.max(1).next_multiple_of(SLOT_ALIGNMENT);
        let room = device.memory_bytes / ARENA_FRACTION / bytes;
        Self { count: (teams as usize).min(room).clamp(1, MOST_SLOTS), bytes }
    }

    /// The size of an arena that holds them.
    pub(crate) fn arena_bytes(self) -> usize {
        LOCK_BYTES + self.count * self.bytes
    }

    /// `ek::Arena`, for an arena at this address.
    pub(crate) fn words(self, arena: u64) -> [u64; ARENA_WORDS] {
        [arena, arena + LOCK_BYTES as u64, self.count as u64, self.bytes as u64]
    }
}
