use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use einkorn_backend_host::Serial;
use einkorn_core::Backend;
use einkorn_core::backend::Context;
use einkorn_core::{ExecutionSpace, Settings};

use crate::{on_each_thread, rayon, threads};

/// Launches every number of parts in turn, and checks that each part has run once when the launch returns.
fn exercise(space: &impl ExecutionSpace, launches: usize) {
    let runs: [AtomicUsize; 16] = Default::default();
    for launch in 0..launches {
        let parts = launch % (space.concurrency() + 1);
        threads(space).run(parts, &|part| {
            if launch % 64 == part {
                thread::yield_now();
            }
            runs[part].fetch_add(1, Relaxed);
        });
        for (part, runs) in runs.iter().enumerate() {
            assert_eq!(runs.swap(0, Relaxed), usize::from(part < parts), "part {part} of {parts}");
        }
    }
}

#[test]
fn every_part_runs_once() {
    exercise(&Serial::initialize(&Context::new(Settings::new()).unwrap()).unwrap(), 4);
    for count in [1, 2, 3, 16] {
        exercise(&rayon(count), 5000);
    }
}

#[test]
fn a_part_keeps_its_thread_even_after_a_sleep() {
    let space = rayon(4);
    let first = on_each_thread(&space, || thread::current().id());
    assert_eq!(first[0], thread::current().id());
    assert_eq!(first.iter().collect::<HashSet<_>>().len(), 4);
    for pause in [0, 1, 10] {
        thread::sleep(Duration::from_millis(pause));
        assert_eq!(on_each_thread(&space, || thread::current().id()), first);
    }
}

#[test]
fn a_slow_worker_wakes_the_caller() {
    let space = rayon(2);
    let (began, finished) = (std::sync::Barrier::new(2), AtomicUsize::new(0));
    threads(&space).run(2, &|part| {
        began.wait();
        thread::sleep(Duration::from_millis(20 * part as u64));
        finished.fetch_add(1, Relaxed);
    });
    assert_eq!(finished.into_inner(), 2);
}

#[test]
fn many_threads_launch_at_once() {
    let space = rayon(4);
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| exercise(&space, 2000)))));
}

#[test]
fn the_programs_own_rayon_jobs_launch() {
    let space = rayon(3);
    let own = rayon_core::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    own.scope(|scope| (0..8).for_each(|_| scope.spawn(|_| exercise(&space, 500))));
}

#[test]
fn a_launch_that_meets_finalize_still_completes() {
    let space = rayon(3);
    thread::scope(|scope| {
        scope.spawn(|| exercise(&space, 2000));
        space.finalize().unwrap();
    });
    exercise(&space, 8);
}

#[test]
fn partitions_have_their_own_ids_and_workers() {
    let space = rayon(6);
    let parts = space.partition([2, 1]).unwrap();
    let nested = parts[0].partition([0.5, 0.5]).unwrap();
    let all = [&space, &parts[0], &parts[1], &nested[0], &nested[1]];
    assert_eq!(all.map(|it| (it.instance_id(), it.concurrency())), [(1, 6), (2, 4), (3, 2), (4, 2), (5, 2)]);

    let seen: HashSet<_> = thread::scope(|scope| {
        let launch = |part| scope.spawn(move || on_each_thread(part, || thread::current().id()));
        [&parts[0], &parts[1]].map(launch).into_iter().flat_map(|ids| ids.join().unwrap()).collect()
    });
    assert_eq!(seen.len(), 6);
    exercise(&space, 100);
}

#[test]
fn finalize_and_drop_end_every_worker() {
    thread_local!(static HELD: RefCell<Option<Arc<()>>> = const { RefCell::new(None) });
    let token = Arc::new(());
    let hand_out = |space| {
        on_each_thread(space, || HELD.set(Some(Arc::clone(&token))));
        HELD.take();
    };
    let (space, other) = (rayon(4), rayon(3));
    let parts = space.partition([1, 1]).unwrap();
    [&space, &other, &parts[0], &parts[1]].into_iter().for_each(hand_out);
    assert_eq!(Arc::strong_count(&token) - 1, 3 + 2 + 1 + 1);
    space.finalize().unwrap();
    assert_eq!(Arc::strong_count(&token) - 1, 2);
    drop(other);
    assert_eq!(Arc::strong_count(&token) - 1, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn idle_workers_go_to_sleep() {
    let space = rayon(3);
    let tasks = on_each_thread(&space, || std::fs::canonicalize("/proc/thread-self").unwrap());
    for task in &tasks[1..] {
        let asleep = (0..10_000).any(|_| {
            thread::sleep(Duration::from_millis(3));
            std::fs::read_to_string(task.join("status")).unwrap().contains("S (sleeping)")
        });
        assert!(asleep);
    }
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static COUNTING: Counting = Counting;

// SAFETY: the system allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

#[test]
fn a_launch_allocates_nothing() {
    let space = rayon(3);
    let before = on_each_thread(&space, || ALLOCATIONS.get());
    let caller = ALLOCATIONS.get();
    exercise(&space, 100);
    thread::sleep(Duration::from_millis(10));
    exercise(&space, 100);
    assert_eq!(ALLOCATIONS.get(), caller);
    assert_eq!(on_each_thread(&space, || ALLOCATIONS.get())[1..], before[1..]);
}
