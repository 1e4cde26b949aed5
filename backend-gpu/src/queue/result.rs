//! Fetches the result of a launch.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use einkorn_core::Result;
use einkorn_core::backend::device::Destination;

use super::line::{Line, State};
use crate::driver::MemoryKind;
use crate::geometry::Job;
use crate::handles::Block;
use crate::tunables::POLLING;
use crate::unit::design::Design;
use crate::unit::variant::Pattern;

impl Line {
    /// Waits for an awaited launch, without holding up other threads, and hands over its value.
    ///
    /// # Safety
    ///
    /// The launch's destination has room for the value.
    pub(super) unsafe fn finish(&self, job: &Job<'_>, sequence: u64, mailbox: Option<Block>) -> Result<()> {
        // A scan's total can be ready before its last items have run, and watching unified memory would move it.
        let polls = job.variant.pattern != Pattern::Scan
            // Blocks hand over their private copies after the value.
            && !job.variant.copied.any()
            && !job.launch.tuning.synchronous
            && self.host_kind() == MemoryKind::PageLocked;
        let posted = mailbox.as_ref().map(|mailbox| posted(mailbox, job.design));
        let arrived = polls && posted.is_some_and(|posted| self.poll(posted));
        let waited = if arrived { Ok(()) } else { self.check(self.drain_queued()) };

        let mut state = self.state.lock();
        let settled = waited.and_then(|()| self.settle(&mut state, sequence));
        let place = state.awaited.iter().position(|(awaited, _)| *awaited == sequence);
        let spoiled = place.and_then(|place| state.awaited.swap_remove(place).1);
        let outcome = settled.and(spoiled.map_or(Ok(()), Err));
        if let (Ok(()), Some(posted), Destination::Host(to)) = (&outcome, posted, job.launch.result) {
            let bytes = posted.iter().flat_map(|word| (word.load(Ordering::Acquire) as u32).to_le_bytes());
            for (at, byte) in bytes.take(job.design.value_bytes).enumerate() {
                // SAFETY: the caller's promise.
                unsafe { to.add(at).write(byte) };
            }
        }
        state.mailboxes.extend(mailbox);
        outcome
    }

    /// Zeroed memory for a posted value.
    pub(super) fn mailbox(&self, state: &mut State, label: &str, design: &Design) -> Result<Block> {
        let bytes = 8 * design.posted_words();
        let mailbox = match state.mailboxes.iter().rposition(|mailbox| mailbox.bytes >= bytes) {
            Some(at) => state.mailboxes.swap_remove(at),
            None => self.take(label, self.host_kind(), bytes.next_power_of_two())?,
        };
        posted(&mailbox, design).iter().for_each(|word| word.store(0, Ordering::Relaxed));
        Ok(mailbox)
    }

    /// Watches a mailbox for a short while, which is quicker than asking the driver. Says whether the value came.
    fn poll(&self, posted: &[AtomicU64]) -> bool {
        let start = Instant::now();
        while !self.has_failed() && start.elapsed() < POLLING {
            if posted.iter().all(|word| word.load(Ordering::Acquire) != 0) {
                return true;
            }
            std::hint::spin_loop();
        }
        false
    }
}

/// The words of a mailbox, as `ek::post` writes them.
fn posted<'a>(mailbox: &'a Block, design: &Design) -> &'a [AtomicU64] {
    let words = design.posted_words().min(mailbox.bytes / 8);
    // SAFETY: the host reaches a mailbox, which has this many aligned words, and the device stores them atomically.
    unsafe { std::slice::from_raw_parts(mailbox.address.cast().as_ptr(), words) }
}
