//! Waiting that is quick when the wait is short, and free when it is long.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long a waiter stays awake. It covers the gap between the launches of a solver's loop.
const LINGER: Duration = Duration::from_millis(1);

/// Polls `ready` for about `limit`, and returns whether it came true.
#[inline]
pub(super) fn spin(limit: Duration, ready: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..16 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() >= limit {
            return false;
        }
    }
}

/// Wakes threads that wait for a condition.
///
/// The condition is stored before [`ring`](Self::ring), and loaded by `ready`, with `SeqCst`. So either the
/// ringer sees that it is wanted, or the sleeper sees the condition.
#[derive(Default)]
pub(super) struct Bell {
    wanted: AtomicBool,
    // The standard condition variable wakes all sleepers at once; parking_lot's wakes one after another.
    lock: Mutex<()>,
    sleepers: Condvar,
}

impl Bell {
    /// Returns once `ready` is true. It spins for `eager`, then offers its CPU to others, then sleeps.
    pub fn wait(&self, eager: Duration, ready: impl Fn() -> bool) {
        if spin(eager, &ready) {
            return;
        }
        let start = Instant::now();
        while start.elapsed() < LINGER {
            std::thread::yield_now();
            if spin(Duration::ZERO, &ready) {
                return;
            }
        }
        let mut guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        while !ready() {
            self.wanted.store(true, SeqCst);
            if !ready() {
                guard = self.sleepers.wait(guard).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    /// Whether a waiter has gone to sleep since the last ring.
    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.wanted.load(SeqCst)
    }

    /// Makes every sleeper test its condition again.
    #[inline]
    pub fn ring(&self) {
        if self.is_wanted() {
            let guard = self.lock.lock();
            self.wanted.store(false, SeqCst);
            drop(guard);
            self.sleepers.notify_all();
        }
    }
}
