//! A warm launch allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_tests::{Backend, Fixture, cases};

// Rayon allocates when it wakes sleeping threads, and the simulator when it queues a kernel.
cases![launches_allocate_nothing.only(|backend| backend == Backend::Serial || backend.is_gpu())];

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it is the system's allocator, and the counter neither allocates nor has a destructor.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

fn launches_allocate_nothing(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = 20_000;
    let mut x: View<f64, 1> = View::zeros(space, "x", [n])?;
    let mut allocations = || -> Result<usize> {
        let before = ALLOCATIONS.get();
        space.parallel_for("for", 0..n, kernel!(|i| x[i] += 1.0))?;
        space.parallel_reduce("sum", 0..n, Sum, kernel!(|i| x[i]))?;
        space.parallel_reduce("least", 0..n, MinLoc, kernel!(|i| x[i]))?;
        space.parallel_scan("scan", 0..n, Sum, kernel!(|_i| 1.0), kernel!(|i, before: f64| x[i] = before))?;
        Ok(ALLOCATIONS.get() - before)
    };
    allocations()?;
    allocations()?;
    assert_eq!(allocations()?, 0);
    Ok(())
}
