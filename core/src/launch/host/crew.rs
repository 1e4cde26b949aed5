//! Shares a launch's work among host threads, and collects its failure.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::backend::Threads;
use crate::failure::failure_cause;
use crate::kernel::KernelInfo;
use crate::policy::{Cutting, Plan, Schedule};
use crate::reentry::InsideKernel;
use crate::{Error, Result};

/// Below this many operations, a loop ends sooner on the calling thread than other threads could join in.
const WORTH_SHARING: u64 = 32_768;

/// The fewest operations that are worth one more thread.
const WORTH_A_THREAD: u64 = 4096;

/// From this weight on, a body may hold a call or a loop, and so an item may take any time.
const OPEN_ENDED: u32 = 200;

/// How many chunks a thread takes, on average, when the user asks for a dynamic schedule and gives no size.
const CHUNKS_A_THREAD: u64 = 32;

/// The threads of one launch.
pub(super) struct Crew<'a> {
    threads: &'a dyn Threads,
    label: &'a str,
    cutting: Cutting,
    /// How many threads take part.
    size: u64,
    /// The lowest piece that has failed, or `u64::MAX`. It changes only under the lock of `failure`.
    failed: AtomicU64,
    failure: Mutex<Option<Error>>,
}

/// The numbers below a total, in consecutive pieces.
pub(super) struct Pieces {
    total: u64,
    /// The size of every piece but the last.
    size: u64,
    pub(super) count: u64,
    deal: Deal,
}

/// Which thread gets which piece. In all three, a thread's pieces rise.
#[derive(Clone, Copy)]
enum Deal {
    Stretches,
    InTurn,
    OnDemand,
}

impl Pieces {
    /// Pieces as the user asked, or one a thread. They grow if there would be more than `most`.
    pub(super) fn new(crew: &Crew<'_>, total: u64, most: u64) -> Self {
        let dynamic = crew.cutting.schedule == Some(Schedule::Dynamic);
        if crew.size == 1 {
            return Self { total, size: total, count: 1, deal: Deal::InTurn };
        }
        let size = crew.cutting.chunk.unwrap_or_else(|| {
            let size = total.div_ceil(crew.size * if dynamic { CHUNKS_A_THREAD } else { 1 });
            // Long pieces begin on a cache line of their own.
            if size >= 1024 { size.next_multiple_of(64) } else { size }
        });
        Self::of(total, size.max(total.div_ceil(most)), if dynamic { Deal::OnDemand } else { Deal::InTurn })
    }

    /// At most `most` pieces whose size is a power of two, and enough of them for even shares.
    pub(super) fn subtrees(crew: &Crew<'_>, total: u64, most: u64) -> Self {
        let count = if crew.size == 1 { 2 } else { most.min(crew.size * CHUNKS_A_THREAD) };
        let dynamic = crew.cutting.schedule == Some(Schedule::Dynamic);
        Self::of(
            total,
            total.div_ceil(count).next_power_of_two(),
            if dynamic { Deal::OnDemand } else { Deal::Stretches },
        )
    }

    /// Pieces of `size` that begin in order, so that each may wait for the one before it.
    pub(super) fn chained(total: u64, size: u64) -> Self {
        Self::of(total, size, Deal::OnDemand)
    }

    fn of(total: u64, size: u64, deal: Deal) -> Self {
        Self { total, size, count: total.div_ceil(size), deal }
    }

    fn numbers(&self, piece: u64) -> Range<u64> {
        let start = piece * self.size;
        start..start + self.size.min(self.total - start)
    }
}

impl<'a> Crew<'a> {
    /// As many threads as a loop deserves whose items each take about `weight` operations.
    pub(super) fn new(threads: &'a dyn Threads, plan: &Plan<'a>, weight: u32) -> Self {
        let work = plan.items.saturating_mul(weight.max(1).into());
        let wanted = match work {
            _ if plan.cutting != Cutting::default() || weight >= OPEN_ENDED => u64::MAX,
            ..WORTH_SHARING => 1,
            _ => work / WORTH_A_THREAD,
        };
        Self {
            threads,
            label: plan.label,
            cutting: plan.cutting,
            size: wanted.min(threads.count() as u64).max(1),
            failed: AtomicU64::new(u64::MAX),
            failure: Mutex::new(None),
        }
    }

    /// Calls `work` with each piece and its numbers, at most once. It skips only pieces above one that has failed,
    /// so which failure is reported does not depend on timing.
    pub(super) fn share(&self, pieces: &Pieces, info: &KernelInfo, work: &(dyn Fn(u64, Range<u64>) + Sync)) {
        let parts = self.size.min(pieces.count);
        let next = AtomicU64::new(0);
        let part = |part: usize| {
            let part = part as u64;
            let run = |piece| {
                !self.has_failed_before(piece)
                    && self.attempt(piece, info, &mut || work(piece, pieces.numbers(piece)))
            };
            match pieces.deal {
                Deal::Stretches => (pieces.count * part / parts..pieces.count * (part + 1) / parts).all(run),
                Deal::InTurn => (part..pieces.count).step_by(parts as usize).all(run),
                Deal::OnDemand => std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                    .all(|piece| piece < pieces.count && run(piece)),
            };
        };
        match parts {
            0 => {}
            1 => part(0),
            _ => self.threads.run(parts as usize, &part),
        }
    }

    /// Runs user code as part of `piece`, and says whether it came to its end.
    pub(super) fn attempt(&self, piece: u64, info: &KernelInfo, code: &mut dyn FnMut()) -> bool {
        let _inside = InsideKernel::enter();
        // A failed launch leaves its outputs valid but unspecified, so nothing relies on where it stopped.
        let Err(payload) = catch_unwind(AssertUnwindSafe(code)) else { return true };
        let (location, cause) = failure_cause(payload);
        let mut failure = self.failure.lock();
        if piece < self.failed.load(Relaxed) {
            self.failed.store(piece, Relaxed);
            *failure = Some(Error::kernel(self.label, location.unwrap_or(info.location), cause));
        }
        false
    }

    pub(super) fn has_failed_before(&self, piece: u64) -> bool {
        self.failed.load(Relaxed) < piece
    }

    /// Returns the lowest piece's failure, if any.
    pub(super) fn finish(self) -> Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    /// Unless a piece has failed, runs the user code that makes the launch's result.
    #[inline]
    pub(super) fn conclude<V>(self, info: &KernelInfo, mut result: impl FnMut() -> V) -> Result<V> {
        let mut value = None;
        if !self.has_failed_before(u64::MAX) {
            self.attempt(0, info, &mut || value = Some(result()));
        }
        self.finish().map(|()| value.expect("an attempt that does not end leaves a failure"))
    }
}
