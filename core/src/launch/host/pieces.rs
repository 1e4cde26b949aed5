//! Cuts a launch's items into pieces, and deals those out to threads.
//!
//! By default each thread has one stretch of the items, and so meets the same memory in every loop of one size. In a long
//! loop a stretch is several pieces, and a thread that has finished its own takes what is left of the others'. So the
//! loop does not wait for a thread that has costlier items, or that shares its core.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::slots::with_slots;
use crate::backend::Threads;
use crate::policy::{Cutting, Schedule};

/// How many chunks a thread takes, on average, when the user asks for a dynamic schedule and gives no size.
const CHUNKS_A_THREAD: u64 = 32;

/// The most pieces in a stretch that others may help with.
const PIECES_A_STRETCH: u64 = 16;

/// A thread whose own stretch has taken less would gain too little by helping, and would move data between caches.
const WORTH_HELPING: Duration = Duration::from_micros(30);

/// The numbers below a total, in consecutive pieces.
pub(super) struct Pieces {
    total: u64,
    /// The size of every piece but the last.
    size: u64,
    pub(super) count: u64,
    deal: Deal,
}

/// Which thread gets which piece.
#[derive(Clone, Copy)]
enum Deal {
    Stretches,
    /// The same, but a thread goes on with what is left of the others'.
    Helping,
    InTurn,
    OnDemand,
}

/// What a loop's pieces are cut to.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub(super) cutting: Cutting,
    /// How many threads take part.
    pub(super) threads: u64,
    /// A guess at the operations of all the items.
    pub(super) work: u64,
}

/// The next piece of a stretch, on a cache line of its own.
#[repr(align(64))]
struct Cursor(AtomicU64);

impl Pieces {
    /// Pieces as the user asked, or else of at least `worth` operations. They grow if there would be more than `most`.
    pub(super) fn new(Demand { cutting, threads, work }: Demand, total: u64, worth: u64, most: u64) -> Self {
        if threads == 1 {
            return Self { total, size: total, count: 1, deal: Deal::InTurn };
        }
        let (each, deal) = match cutting.schedule {
            Some(Schedule::Dynamic) => (CHUNKS_A_THREAD, Deal::OnDemand),
            None if cutting.chunk.is_none() && work / threads >= 2 * worth => {
                ((work / threads / worth).min(PIECES_A_STRETCH), Deal::Helping)
            }
            _ => (1, Deal::InTurn),
        };
        let size = cutting.chunk.unwrap_or_else(|| {
            let size = total.div_ceil(threads * each);
            // Long pieces begin on a cache line of their own.
            if size >= 1024 { size.next_multiple_of(64) } else { size }
        });
        Self::of(total, size.max(total.div_ceil(most)), deal)
    }

    /// At most `most` pieces whose size is a power of two, and enough of them for even shares.
    pub(super) fn subtrees(Demand { cutting, threads, .. }: Demand, total: u64, most: u64) -> Self {
        let count = if threads == 1 { 2 } else { most.min(threads * CHUNKS_A_THREAD) };
        let deal = match cutting.schedule {
            None => Deal::Helping,
            Some(Schedule::Static) => Deal::Stretches,
            Some(Schedule::Dynamic) => Deal::OnDemand,
        };
        Self::of(total, total.div_ceil(count).next_power_of_two(), deal)
    }

    /// Pieces of `size` that begin in order, so that each may wait for the one before it.
    pub(super) fn chained(total: u64, size: u64) -> Self {
        Self::of(total, size, Deal::OnDemand)
    }

    fn of(total: u64, size: u64, deal: Deal) -> Self {
        Self { total, size, count: total.div_ceil(size), deal }
    }

    pub(super) fn numbers(&self, piece: u64) -> Range<u64> {
        let start = piece * self.size;
        start..start + self.size.min(self.total - start)
    }

    /// Calls `run` with each piece, at most once, on up to `most` threads. It skips only pieces above one for which
    /// `run` has returned false.
    pub(super) fn deal(&self, threads: &dyn Threads, most: u64, run: &(dyn Fn(u64) -> bool + Sync)) {
        let (count, parts) = (self.count, most.min(self.count));
        let stretch = |part: u64| count * part / parts..count * (part + 1) / parts;
        let claim = |next: &AtomicU64, end: u64| {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).all(|piece| piece < end && run(piece));
        };
        let each = |part: &(dyn Fn(u64) + Sync)| threads.run(parts as usize, &|number| part(number as u64));
        match self.deal {
            _ if parts <= 1 => _ = (0..count).all(run),
            Deal::Stretches => each(&|part| _ = stretch(part).all(run)),
            Deal::InTurn => each(&|part| _ = (part..count).step_by(parts as usize).all(run)),
            Deal::OnDemand => {
                let next = AtomicU64::new(0);
                each(&|_| claim(&next, count));
            }
            Deal::Helping => with_slots::<Cursor, { 64 * 256 }, _>(parts as usize, |cursors| {
                for (cursor, part) in cursors.iter_mut().zip(0..) {
                    *cursor = MaybeUninit::new(Cursor(stretch(part).start.into()));
                }
                // SAFETY: each has just been filled.
                let cursors = unsafe { cursors.assume_init_ref() };
                let finish = |part: u64| claim(&cursors[part as usize].0, stretch(part).end);
                each(&|part| {
                    let start = Instant::now();
                    finish(part);
                    if start.elapsed() >= WORTH_HELPING {
                        (part + 1..parts).chain(0..part).for_each(finish);
                    }
                });
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;

    /// Runs its parts one after another, and notes which is running.
    struct Turns(AtomicU64);

    // SAFETY: it calls every part once.
    unsafe impl Threads for Turns {
        fn count(&self) -> usize {
            3
        }

        fn run(&self, parts: usize, part: &(dyn Fn(usize) + Sync)) {
            for number in (0..parts).rev() {
                self.0.store(number as u64, Relaxed);
                part(number);
            }
        }
    }

    /// Each piece that runs, after its part. Every piece is slow, and those from `failing` on fail.
    fn dealt(schedule: Option<Schedule>, failing: u64) -> Vec<(u64, u64)> {
        let demand = Demand { cutting: Cutting { schedule, chunk: None }, threads: 3, work: 6 };
        let (turns, ran) = (Turns(0.into()), Mutex::new(Vec::new()));
        Pieces::new(demand, 6, 1, u64::MAX).deal(&turns, 3, &|piece| {
            std::thread::sleep(WORTH_HELPING);
            ran.lock().push((turns.0.load(Relaxed), piece));
            piece < failing
        });
        ran.into_inner()
    }

    #[test]
    fn a_thread_helps_once_it_has_finished_unless_the_schedule_is_static() {
        assert_eq!(dealt(None, 6), [4, 5, 0, 1, 2, 3].map(|piece| (2, piece)));
        assert_eq!(dealt(Some(Schedule::Static), 6), [(2, 2), (1, 1), (0, 0)]);
    }

    #[test]
    fn a_failure_skips_no_lower_piece() {
        assert_eq!(dealt(None, 3)[..5], [4, 0, 1, 2, 3].map(|piece| (2, piece)));
    }
}
