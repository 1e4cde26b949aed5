//! An instance's stream while it is open, and how a failure on it reaches the program.
//!
//! Launches are numbered. The first item to fail puts its launch's number into a word on the device, which makes later
//! launches return at once, and writes a record that the host can read. The next call that waits finds the record,
//! turns it into an error with the help of the log, and clears both. Other threads whose launches it spoiled hear of
//! it at their next wait.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use einkorn_core::{Error, Result};
use parking_lot::Mutex;

use super::launchers::Launchers;
use super::log::{Failure, Log};
use super::precompile::DryRuns;
use super::replay::Replays;
use super::timers::Timers;
use crate::driver::{Driver, DriverResult, MemoryKind, Stream};
use crate::errors::report;
use crate::gpu::Gpu;
use crate::handles::{Block, Point};
use crate::tunables::LOGGED_LAUNCHES;

/// The size of `ek::Status`. A line has two: copies get the second, in which nothing ever fails.
const STATUS_BYTES: usize = 16;

pub(crate) struct Line {
    pub(super) gpu: Arc<Gpu>,
    /// It is live until `self` is dropped. Held launches are not on it yet: [`stream`](Self::stream) queues them.
    pub(super) stream: Stream,
    owns_stream: bool,
    /// `ek::Status`, and then `ek::Failure`. Both are there once `open` has returned.
    words: Vec<Block>,
    /// Held while a launch is numbered and queued, so that the numbers follow the stream's order.
    pub(super) state: Mutex<State>,
    /// The thread whose launches are held, or 0.
    pub(super) replayer: AtomicUsize,
    /// Whether any launch is held. It changes under the lock, and is cleared only when they have been queued.
    pub(super) holds: AtomicBool,
    /// Whether a failure has ever been left for another thread. It is set before the record is cleared.
    has_unheard: AtomicBool,
    pub(super) dry_runs: DryRuns,
}

#[derive(Default)]
pub(super) struct State {
    /// The number of the latest launch.
    pub(super) sequence: u64,
    pub(super) log: Log,
    /// A launch's number and a point just after it, taken now and then to bound the log.
    milestone: Option<(u64, Point)>,
    /// The launches that threads are waiting for, each with the failure that spoiled it, if another thread found one.
    pub(super) awaited: Vec<(u64, Option<Error>)>,
    pub(super) launchers: Launchers,
    /// Memory for results that no launch is using.
    pub(super) mailboxes: Vec<Block>,
    /// The memory through which the blocks of a reduction post their values.
    pub(super) boxes: Option<Block>,
    /// The memory for scratch at level 1.
    pub(super) arena: Option<Block>,
    pub(super) timers: Option<Timers>,
    pub(super) replays: Replays,
    /// A failure that the host has met, which the record then only stands for.
    refusal: Option<Error>,
}

impl Line {
    /// # Safety
    ///
    /// The stream is one of this device, and stays live until the line is dropped, which destroys it if it is `owned`.
    pub(super) unsafe fn open(gpu: &Arc<Gpu>, stream: Stream, owned: bool) -> DriverResult<Self> {
        let mut line = Self {
            gpu: gpu.clone(),
            stream,
            owns_stream: owned,
            words: vec![],
            state: Mutex::default(),
            replayer: AtomicUsize::new(0),
            holds: AtomicBool::new(false),
            has_unheard: AtomicBool::new(false),
            dry_runs: DryRuns::default(),
        };
        line.words.push(gpu.pool.take(MemoryKind::Device, 2 * STATUS_BYTES, stream)?);
        line.words.push(gpu.pool.take(line.host_kind(), size_of::<Failure>(), stream)?);
        line.clear_failure()?;
        if gpu.family.context.tools().wants_device_times() {
            line.state.get_mut().timers = Some(Timers::new(line.point(true)?)?);
        }
        Ok(line)
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.gpu.driver
    }

    pub(crate) fn check<T>(&self, result: DriverResult<T>) -> Result<T> {
        result.map_err(|error| report(self.gpu.family.name, error))
    }

    /// Where the runtime keeps what both the host and the device use.
    pub(super) fn host_kind(&self) -> MemoryKind {
        self.gpu.family.by_strategy(MemoryKind::PageLocked)
    }

    /// The addresses of a launch's `ek::Status` and `ek::Failure`.
    pub(super) fn addresses(&self, is_copy: bool) -> [u64; 2] {
        [self.words[0].word() + if is_copy { STATUS_BYTES as u64 } else { 0 }, self.words[1].word()]
    }

    /// The present end of the stream, before any held launch.
    pub(super) fn point(&self, timed: bool) -> DriverResult<Point> {
        // SAFETY: the stream is live.
        unsafe { Point::at_end(&self.gpu.driver, self.stream, timed) }
    }

    /// Waits for every launch so far, and leaves any failure where it is. The state is not locked.
    pub(crate) fn drain(&self) -> DriverResult<()> {
        self.flush();
        self.drain_queued()
    }

    /// The same, but held launches stay held.
    pub(super) fn drain_queued(&self) -> DriverResult<()> {
        // SAFETY: the stream is live.
        unsafe { self.driver().wait_stream(self.stream) }
    }

    fn failure(&self) -> NonNull<Failure> {
        self.words[1].address.cast()
    }

    fn failed_launch(&self) -> &AtomicU64 {
        // SAFETY: the record starts with this word, the host reaches it, and the device stores to it atomically.
        unsafe { self.failure().cast().as_ref() }
    }

    /// Whether an item has failed, and the program has not been told.
    #[inline]
    pub(super) fn has_failed(&self) -> bool {
        self.failed_launch().load(Ordering::Acquire) != 0
    }

    /// Whether a wait by this thread would fail.
    #[inline]
    pub(super) fn has_news(&self) -> bool {
        self.has_failed()
            || (self.has_unheard.load(Ordering::Acquire) && self.state.lock().launchers.is_unheard())
    }

    /// Makes the instance fail, unless it has, for launches that were accepted and then could not be queued.
    #[cold]
    pub(super) fn fail(&self, state: &mut State, error: Error) {
        // This fails only on a ruined device, which runs nothing, and so cannot write the record either.
        let _ = self.drain_queued();
        if !self.has_failed() {
            state.refusal = Some(error);
            self.failed_launch().store(u64::MAX, Ordering::Release);
        }
    }

    /// No launch is pending when this is called.
    fn clear_failure(&self) -> DriverResult<()> {
        // SAFETY: the stream is live, and the block is the line's own.
        let zeroed = unsafe { self.driver().zero(self.stream, self.words[0].address, 2 * STATUS_BYTES) };
        // If the device's word is still set, the record must stay, or launches would be skipped in silence.
        zeroed.inspect(|()| self.failed_launch().store(0, Ordering::Release))
    }

    /// Waits for all earlier work, and returns the failure that it left, if any.
    pub(crate) fn wait(&self) -> Result<()> {
        let sequence = self.state.lock().sequence;
        self.check(self.drain())?;
        self.settle(&mut self.state.lock(), sequence)?;
        self.dry_runs.check()
    }

    /// Returns the failure, if there is one, given that the launches up to number `finished` can leave no other.
    pub(super) fn settle(&self, state: &mut State, finished: u64) -> Result<()> {
        let settled = if self.has_failed() { Err(self.deliver(state)) } else { Ok(()) };
        let settled = settled.and(state.launchers.hear());
        if settled.is_ok() {
            state.log.forget(finished);
            state.launchers.forget(finished);
        }
        if let Some(timers) = &mut state.timers {
            timers.report();
        }
        settled
    }

    #[cold]
    pub(super) fn deliver(&self, state: &mut State) -> Error {
        // The lock keeps other threads from launching, and what they have queued returns at once.
        self.queue_held(state);
        if let Err(error) = self.check(self.drain_queued()) {
            return error;
        }
        // SAFETY: the stream is idle and the host has not written the record, so an item has, and it is complete.
        let failure = state.refusal.is_none().then(|| unsafe { self.failure().read() });
        self.has_unheard.fetch_or(state.launchers.has_others(), Ordering::Release);
        if let Err(error) = self.check(self.clear_failure()) {
            return error;
        }
        let explained = match failure {
            Some(failure) => state.log.explain(&failure),
            None => state.refusal.take().map(|error| (u64::MAX, error)),
        };
        state.log.forget(u64::MAX);
        let (failed, error) = explained.unwrap_or_else(|| {
            let message = "the record of failures has been overwritten, as by an unchecked access".to_owned();
            (0, Error::Backend { backend: self.gpu.family.name.to_owned(), message })
        });
        for (_, spoiled) in state.awaited.iter_mut().filter(|(sequence, _)| *sequence >= failed) {
            spoiled.get_or_insert_with(|| error.clone());
        }
        state.launchers.spoil(if failure.is_some() { failed } else { 0 }, &error);
        error
    }

    /// Keeps the log short in a program that launches without ever waiting. Every launch so far has been queued.
    #[inline]
    pub(super) fn bound_log(&self, state: &mut State) -> DriverResult<()> {
        if state.sequence
            < state.milestone.as_ref().map_or(0, |(sequence, _)| *sequence) + LOGGED_LAUNCHES as u64
        {
            return Ok(());
        }
        if let Some((sequence, point)) = state.milestone.replace((state.sequence, self.point(false)?)) {
            point.wait()?;
            if !self.has_failed() {
                state.log.forget(sequence);
            }
        }
        Ok(())
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        // These calls fail only on a ruined device, which runs nothing, and `Queue::close` has reported that.
        let _ = self.drain();
        let State { mailboxes, boxes, arena, replays, .. } = self.state.get_mut();
        let kept = [boxes.take(), arena.take(), std::mem::take(replays).workspace].into_iter().flatten();
        for block in self.words.drain(..).chain(mailboxes.drain(..)).chain(kept) {
            // SAFETY: the blocks are from this pool, and the stream is idle.
            unsafe { self.gpu.pool.give(block, None) };
        }
        self.gpu.pool.forget(self.stream);
        if self.owns_stream {
            // SAFETY: the stream is idle, and the pool no longer knows it.
            let _ = unsafe { self.driver().destroy_stream(self.stream) };
        }
    }
}
