//! How a launch reaches the workers, and how the caller learns that it is over.
//!
//! The caller posts a ticket that every worker watches, and runs the first part. Worker `k` claims part `k`,
//! runs it and reports. A part still unclaimed after a moment, because its worker is asleep or has no CPU,
//! is claimed by the caller. So a launch waits only for parts that have begun.
//!
//! 1. Only the holder of `launches` posts, and each ticket has a higher number than the last.
//! 2. A part is claimed by raising its `claimed` to the ticket's number, so it is claimed once.
//! 3. The caller keeps `launches` until every part of its ticket has been claimed and has finished.
//!
//! By 2 and 3, a claim on an old ticket fails, and one that succeeds keeps the caller's closure alive.

use std::cell::UnsafeCell;
use std::ops::{Deref, Range};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;

use super::bell::{Bell, spin};

/// How long a thread waits without offering its CPU, when there is a CPU for every thread.
const EAGER: Duration = Duration::from_micros(30);

/// How long the caller leaves a part to its worker. A lingering worker needs a fraction of this.
const PATIENCE: Duration = Duration::from_micros(4);

type Part<'a> = dyn Fn(usize) + Sync + 'a;

/// A value alone in a pair of cache lines, which CPUs fetch together.
#[derive(Default)]
#[repr(align(128))]
struct Alone<T>(T);

impl<T> Deref for Alone<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// What the workers watch.
struct Notice {
    ticket: AtomicU64,
    job: UnsafeCell<*const Part<'static>>,
    closed: AtomicBool,
}

/// The tickets of one worker's latest part.
#[derive(Default)]
struct Seat {
    claimed: Alone<AtomicU64>,
    finished: Alone<AtomicU64>,
}

pub(super) struct Board {
    notice: Alone<Notice>,
    launches: Alone<Mutex<u64>>,
    /// Indexed by part. Seat 0 is never used, as that part is always the caller's.
    seats: Box<[Seat]>,
    posted: Alone<Bell>,
    reported: Alone<Bell>,
    eager: Duration,
}

// SAFETY: the job points to a `Sync` closure, and rules 1 to 3 keep its one writer apart from its readers.
unsafe impl Sync for Board {}
// SAFETY: as for `Sync`.
unsafe impl Send for Board {}

impl Board {
    /// A board for `threads` threads, the caller among them, on `cpus` CPUs.
    pub fn new(threads: usize, cpus: usize) -> Self {
        let job = UnsafeCell::new(&(|_| ()) as &'static Part<'static> as *const _);
        Self {
            notice: Alone(Notice { ticket: AtomicU64::new(0), job, closed: AtomicBool::new(false) }),
            launches: Alone::default(),
            seats: (0..threads).map(|_| Seat::default()).collect(),
            posted: Alone::default(),
            reported: Alone::default(),
            eager: if threads <= cpus { EAGER } else { Duration::ZERO },
        }
    }

    /// How many threads the board is for.
    pub fn threads(&self) -> usize {
        self.seats.len()
    }

    /// Whether the next launch will have to wake a worker.
    #[inline]
    pub fn is_cold(&self) -> bool {
        self.posted.is_wanted()
    }

    /// Runs `parts` and returns true, unless another launch has the workers.
    pub fn try_run(&self, parts: Range<usize>, part: &Part<'_>) -> bool {
        let seats = &self.seats[parts.start + 1..parts.end];
        let Some(mut launches) = self.launches.try_lock() else { return false };
        *launches += 1;
        let ticket = *launches;
        let abort = AbortOnUnwind;

        // Every worker tries every ticket, so the seats that this launch leaves empty are claimed first.
        for idle in self.seats[1..=parts.start].iter().chain(&self.seats[parts.end..]) {
            idle.claimed.store(ticket, Relaxed);
        }
        // SAFETY: by rule 3, no worker reads the job between launches, or uses it after this call returns.
        unsafe { *self.notice.job.get() = std::mem::transmute::<&Part<'_>, *const Part<'static>>(part) };
        self.notice.ticket.store(ticket, SeqCst);
        self.posted.ring();

        part(parts.start);

        // Without a short circuit, the loads overlap.
        let finished = || seats.iter().fold(true, |all, seat| all & (seat.finished.load(SeqCst) == ticket));
        if !spin(PATIENCE, finished) {
            for (seat, number) in seats.iter().zip(parts.start + 1..) {
                if seat.claimed.load(Relaxed) < ticket && seat.claim(ticket) {
                    part(number);
                    seat.finished.store(ticket, Relaxed);
                }
            }
            self.reported.wait(self.eager, finished);
        }
        std::mem::forget(abort);
        true
    }

    /// Runs part `number` of each launch, until the board is closed.
    pub fn serve(&self, number: usize) {
        let (seat, notice) = (&self.seats[number], &*self.notice);
        let mut ticket = 0;
        while !notice.closed.load(SeqCst) {
            self.posted
                .wait(self.eager, || notice.ticket.load(SeqCst) != ticket || notice.closed.load(SeqCst));
            ticket = notice.ticket.load(SeqCst);
            if seat.claim(ticket) {
                // SAFETY: the job was written before the ticket, and the claim keeps both current (rule 3).
                unsafe { (**notice.job.get())(number) };
                seat.finished.store(ticket, SeqCst);
                self.reported.ring();
            }
        }
    }

    /// Sends the workers away. Launches still complete, on their callers.
    pub fn close(&self) {
        self.notice.closed.store(true, SeqCst);
        self.posted.ring();
    }
}

impl Seat {
    fn claim(&self, ticket: u64) -> bool {
        self.claimed.fetch_max(ticket, Relaxed) < ticket
    }
}

/// Parts must not unwind. One that did would free a closure that workers are still running.
struct AbortOnUnwind;

impl Drop for AbortOnUnwind {
    fn drop(&mut self) {
        std::process::abort();
    }
}
