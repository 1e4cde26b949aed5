//! Shares a launch's work among host threads, and collects its failure.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::pieces::{Demand, Pieces};
use crate::backend::Threads;
use crate::failure::failure_cause;
use crate::kernel::KernelInfo;
use crate::policy::{Cutting, Plan};
use crate::reentry::InsideKernel;
use crate::{Error, Result};

/// Below this many operations, a loop ends sooner on the calling thread than other threads could join in.
const WORTH_SHARING: u64 = 32_768;

/// The fewest operations that are worth one more thread.
const WORTH_A_THREAD: u64 = 4096;

/// From this weight on, a body may hold a call or a loop, and so an item may take any time.
const OPEN_ENDED: u32 = 200;

/// The threads of one launch.
pub(super) struct Crew<'a> {
    threads: &'a dyn Threads,
    label: &'a str,
    pub(super) demand: Demand,
    /// The lowest piece that has failed, or `u64::MAX`. It changes only under the lock of `failure`.
    failed: AtomicU64,
    failure: Mutex<Option<Error>>,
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
            demand: Demand {
                cutting: plan.cutting,
                threads: wanted.min(threads.count() as u64).max(1),
                work,
            },
            failed: AtomicU64::new(u64::MAX),
            failure: Mutex::new(None),
        }
    }

    /// Calls `work` with each piece and its numbers, at most once. It skips only pieces above one that has failed,
    /// so which failure is reported does not depend on timing.
    pub(super) fn share(&self, pieces: &Pieces, info: &KernelInfo, work: &(dyn Fn(u64, Range<u64>) + Sync)) {
        let run = |piece| {
            !self.has_failed_before(piece)
                && self.attempt(piece, info, &mut || work(piece, pieces.numbers(piece)))
        };
        pieces.deal(self.threads, self.demand.threads, &run);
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
