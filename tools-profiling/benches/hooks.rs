//! What the hooks cost with no tool, and what the built-in tools cost over ten million launches.
//!
//! Run with `cargo bench -p einkorn-tools-profiling`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt::Write;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use einkorn_core::backend::{Context, Identity, SpaceKind};
use einkorn_core::settings::Profile;
use einkorn_core::tools::{Buffer, KernelEvent, Pattern, Tools};
use einkorn_core::{Result, Settings};

const HOST: Identity = Identity::new("Serial", SpaceKind::Serial, 0, 1);
const LAUNCHES: u32 = 10_000_000;

static HEAP: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// Tracks the heap's peak. The benchmark has one thread, so the counts need no atomic updates.
struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.store(HEAP.load(Relaxed) + layout.size(), Relaxed);
        PEAK.store(PEAK.load(Relaxed).max(HEAP.load(Relaxed)), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        HEAP.store(HEAP.load(Relaxed) - layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The nanoseconds that `step` takes, in the best of `rounds` rounds that share the launches.
fn best_of(rounds: u32, mut step: impl FnMut(u32)) -> f64 {
    let steps = LAUNCHES / rounds;
    let times = (0..rounds).map(|round| {
        let start = Instant::now();
        (round * steps..(round + 1) * steps).for_each(&mut step);
        start.elapsed().as_secs_f64() * 1e9 / f64::from(steps)
    });
    times.fold(f64::INFINITY, f64::min)
}

fn launch(tools: &Tools, label: &str) {
    let event = || KernelEvent::new(label, Pattern::For, HOST, 1);
    black_box(tools).kernel(event, || Ok(())).unwrap();
}

fn main() -> Result<()> {
    let context = Context::new(Settings::new())?;
    let (tools, buffer) = (context.tools(), Buffer::new("Host", "x", 8, 8));
    println!("with no tool, ns a hook:");
    println!("  kernel  {:.2}", best_of(100, |_| launch(tools, "k")));
    println!(
        "  copy    {:.2}",
        best_of(100, |_| black_box(tools).copy(&buffer, &buffer, || Ok(())).unwrap())
    );
    println!("  region  {:.2}", best_of(100, |_| drop(black_box(tools).region("r"))));
    println!("  mark    {:.2}", best_of(100, |_| black_box(tools).mark("m")));
    println!("  timer   {:.2}", best_of(100, |_| drop(black_box(tools).device_timer())));

    println!("over {LAUNCHES} launches:");
    for profile in [Profile::Summary, Profile::Trace] {
        for changing in [false, true] {
            let directory = tempfile::tempdir().expect("a temporary directory");
            // The trace would take more than a gigabyte.
            #[cfg(unix)]
            std::os::unix::fs::symlink("/dev/null", directory.path().join("einkorn-trace.json")).unwrap();
            PEAK.store(0, Relaxed);
            let settings =
                Settings::new().profile([profile]).profile_dir(directory.path()).disable_warnings(true);
            let context = Context::new(einkorn_tools_profiling::attach(settings)?)?;
            let mut label = String::from("step");
            let nanos = best_of(100, |step| {
                let _region = changing.then(|| {
                    label.clear();
                    _ = write!(label, "step {step}");
                    context.tools().region(&label)
                });
                launch(context.tools(), &label);
            });
            context.finalize()?;
            let labels = if changing { "a new region and label each" } else { "one label" };
            println!(
                "  {profile}, {labels}: {nanos:.0} ns each, peak heap {} KiB",
                PEAK.load(Relaxed) / 1024
            );
        }
    }
    Ok(())
}
