//! Sixteen threads launch, copy and drop, on one instance and on their own.
//!
//! `STRESS_SECONDS` says for how long, on each backend. The default is 1.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use einkorn::prelude::*;
use einkorn::{DefaultSpace, Result};
use einkorn_tests::{Fixture, cases};

cases![sixteen_threads];

const THREADS: u64 = 16;
const LENGTHS: [usize; 3] = [1, 100, 700];
/// Pools and queues grow to their busiest moment, and by no more than this once they are warm.
const SLACK: usize = 1 << 20;

static HEAP: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it is the system's allocator, and the counter does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

/// Passes values from one instance to another with no fence, and drops views that are still in use.
fn round(rng: &mut fastrand::Rng, spaces: &[DefaultSpace; 2], common: &View<u64, 1>) -> Result<()> {
    let (n, value) = (LENGTHS[rng.usize(..LENGTHS.len())], rng.u64(..1000));
    let mut any = || &spaces[rng.usize(..2)];
    let mut x = View::full(any(), "x", [n], value)?;
    let mut y = View::<u64, 1>::unfilled(any(), "y", [n])?;
    let mut z = ManagedView::<u64, 1>::zeros(any(), "z", [n])?;
    any().parallel_for("add", 0..n, kernel!(|i| x[i] += common[i]))?;
    einkorn::deep_copy_on(any(), &mut y, &x)?;
    drop(x);
    let total =
        any().parallel_scan("scan", 0..n, Sum, kernel!(|i| y[i]), kernel!(|i, before: u64| z[i] = before))?;
    let top = any().parallel_reduce("top", 0..n, Max, kernel!(|i| y[i]))?;
    drop(y);
    let before = |i: u64| i * value + i * i.saturating_sub(1) / 2;
    assert_eq!((total, top), (before(n as u64), value + n as u64 - 1));
    assert!(z.read()?.iter().zip(0..).all(|(&found, i)| found == before(i)));
    Ok(())
}

/// Returns how many rounds were made.
fn run(space: &DefaultSpace, common: &View<u64, 1>, seconds: f64) -> Result<usize> {
    let end = Instant::now() + Duration::from_secs_f64(seconds);
    let work = move |seed| {
        let (mut rng, mut rounds) = (fastrand::Rng::with_seed(seed), 0);
        while rounds == 0 || Instant::now() < end {
            let spaces = [space.clone(), space.new_instance()?];
            (0..4).try_for_each(|_| round(&mut rng, &spaces, common))?;
            rounds += 4;
        }
        Ok(rounds)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|seed| scope.spawn(move || work(seed))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

fn sixteen_threads(Fixture { space, backend, .. }: &Fixture) -> Result<()> {
    let _alone = crate::alone();
    let seconds = std::env::var("STRESS_SECONDS")
        .map_or(1.0, |text| text.trim().parse().expect("STRESS_SECONDS is a number"));
    let common = View::from_slice(space, "common", &Vec::from_iter(0..LENGTHS[2] as u64))?;
    run(space, &common, seconds / 5.0)?;
    let warm = HEAP.load(Relaxed);
    let rounds = run(space, &common, seconds * 4.0 / 5.0)?;
    let last = HEAP.load(Relaxed);
    eprintln!("{backend}: {rounds} rounds took the heap from {warm} to {last} bytes");
    assert!(last <= warm + SLACK);
    Ok(())
}
