//! Tools hold a bounded amount of memory, whatever the labels. The benchmark does this for ten million launches.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use einkorn_core::settings::Profile;
use einkorn_core::tools::Pattern;
use einkorn_core::{ExecutionSpace, Settings};
use tempfile::TempDir;

use crate::rig::Rig;

thread_local! {
    /// The bytes that this thread has allocated and not freed, and how many allocations it has made.
    static HEAP: Cell<(isize, usize)> = const { Cell::new((0, 0)) };
}

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (bytes, calls) = HEAP.get();
        HEAP.set((bytes + layout.size() as isize, calls + 1));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        let (bytes, calls) = HEAP.get();
        HEAP.set((bytes - layout.size() as isize, calls));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn memory_stops_growing_though_labels_keep_changing() {
    let directory = TempDir::new().unwrap();
    let all = [Profile::Summary, Profile::Trace, Profile::Memory];
    let rig = Rig::new(Settings::new().profile(all).profile_dir(directory.path()));
    // Tables fill and are thinned out in cycles, so each round's highest point is what must not rise.
    let highest = |steps: std::ops::Range<u32>| {
        let heap = steps.map(|step| {
            rig.every_event(&format!("step {step:08}"));
            HEAP.get().0
        });
        heap.max().unwrap()
    };
    let (first, second) = (highest(0..5000), highest(5000..9000));
    assert!(second - first < 4000, "{first} bytes grew to {second}");
}

#[test]
fn with_no_tool_the_hooks_allocate_nothing() {
    let rig = Rig::new(Settings::new());
    rig.device.queue.lock().kernels.reserve(1);
    let before = HEAP.get();
    let _region = rig.host.region("r");
    rig.host.section("s").start();
    rig.on_device("k", Pattern::For, 1);
    rig.transfer("m", true);
    rig.host.fence("f").unwrap();
    assert_eq!(HEAP.get(), before);
}
