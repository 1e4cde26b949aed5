//! A whole backend in a crate of its own: an execution space that runs a launch's parts from last to first, and a
//! memory space that counts its bytes.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use einkorn::backend::{
    Accessibility, Allocator, Backend, Context, Engine, Executor, Identity, Instance, Memory, SpaceKind,
    Threads, Transfer,
};
use einkorn::prelude::*;
use einkorn::{Error, HostAccessible, Placement, Result, Runtime, Schedule, Tuned};

#[derive(Debug, Default)]
struct Machine {
    parts_run: AtomicUsize,
    bytes_held: AtomicUsize,
}

// SAFETY: each number is called once, on the caller's thread.
unsafe impl Threads for Machine {
    fn count(&self) -> usize {
        3
    }

    fn run(&self, parts: usize, part: &(dyn Fn(usize) + Sync)) {
        self.parts_run.fetch_add(parts, Relaxed);
        (0..parts).rev().for_each(part);
    }
}

// SAFETY: the items run on the host, and a launch is over when it returns.
unsafe impl Executor for Machine {
    fn identity(&self) -> Identity {
        Identity::new(Backwards::NAME, SpaceKind::Other, 0, 1)
    }

    fn concurrency(&self) -> usize {
        self.count()
    }

    fn configuration(&self) -> Vec<(String, String)> {
        vec![("order".to_owned(), "last to first".to_owned())]
    }

    fn reaches(&self, allocator: &dyn Allocator) -> bool {
        allocator.accessibility().includes_host()
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Host(self)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

// SAFETY: the memory is the global allocator's, and every operation is over when it returns.
unsafe impl Allocator for Machine {
    fn name(&self) -> &'static str {
        "Counted"
    }

    fn accessibility(&self) -> Accessibility {
        Accessibility::Host
    }

    fn allocate(&self, layout: Layout) -> Result<Option<NonNull<u8>>> {
        // SAFETY: einkorn never asks for zero bytes.
        let address = NonNull::new(unsafe { alloc::alloc(layout) });
        self.bytes_held.fetch_add(address.map_or(0, |_| layout.size()), Relaxed);
        Ok(address)
    }

    unsafe fn free(&self, address: NonNull<u8>, layout: Layout) {
        self.bytes_held.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `allocate` gave this address for this layout.
        unsafe { alloc::dealloc(address.as_ptr(), layout) }
    }

    unsafe fn zero(&self, address: NonNull<u8>, bytes: usize) -> Result<()> {
        // SAFETY: the caller has these bytes to itself.
        unsafe { address.write_bytes(0, bytes) };
        Ok(())
    }

    unsafe fn copy(&self, transfer: Transfer) -> Result<()> {
        // SAFETY: both sides are on the host, and the caller promises that they do not overlap.
        unsafe { transfer.source.copy_to_nonoverlapping(transfer.destination, transfer.bytes) };
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct Counted(Memory);

// SAFETY: the handle is a field that never changes.
unsafe impl MemorySpace for Counted {
    fn handle(&self) -> &Memory {
        &self.0
    }
}

// SAFETY: its allocator is a `Machine`, whose memory is on the host.
unsafe impl HostAccessible for Counted {}

impl Placement for Counted {
    type Target = Self;

    fn target(&self) -> &Self {
        self
    }
}

#[derive(Clone, Debug)]
pub struct Backwards {
    memory: Counted,
    machine: Arc<Machine>,
}

// SAFETY: the memory is a field that never changes.
unsafe impl ExecutionSpace for Backwards {
    type Memory = Counted;

    fn memory(&self) -> &Counted {
        &self.memory
    }
}

impl Backend for Backwards {
    const NAME: &'static str = "Backwards";

    fn initialize(context: &Context) -> Result<Self> {
        let machine = Arc::new(Machine::default());
        let memory = Memory::new(Instance::new(context, machine.clone()), machine.clone());
        Ok(Self { memory: Counted(memory), machine })
    }

    fn finalize(&self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn it_runs_every_pattern_in_its_own_memory() -> Result<()> {
    let runtime = Runtime::builder(Settings::new()).default_backend::<Backwards>().initialize()?;
    let (space, n) = (runtime.space::<Backwards>()?, 1000);
    assert_eq!(runtime.default_space().name(), "Backwards");

    let mut x: View<usize, 1, Counted> = View::zeros(space.memory(), "x", [n])?;
    let mut before = View::zeros(&space, "before", [n])?;
    assert_eq!(space.machine.bytes_held.load(Relaxed), 16 * n);

    let parts = space.machine.parts_run.load(Relaxed);
    space.parallel_for("number", Tuned::new(0..n).schedule(Schedule::Static), kernel!(|i| x[i] = i))?;
    assert_eq!(space.machine.parts_run.load(Relaxed), parts + 3);
    let total = space.parallel_scan(
        "sums",
        0..n,
        Sum,
        kernel!(|i| x[i]),
        kernel!(|i, sum: usize| before[i] = sum),
    )?;
    assert_eq!((total, before[10]), (499_500, 45));
    let rows = kernel!(|team: Team, m| team.reduce(0..10, Sum, |i| x[10 * m + i]));
    assert_eq!(space.parallel_reduce("rows", Teams::new(n / 10), Sum, rows)?, total);
    assert_eq!(runtime.host_space().parallel_reduce("elsewhere", 0..n, Max, kernel!(|i| x[i]))?, n - 1);

    let overrun = space.parallel_for("overrun", 0..=n, kernel!(|i| x[i] = 0));
    assert!(matches!(overrun, Err(Error::Kernel(_))), "{overrun:?}");
    drop((x, before));
    assert_eq!(space.machine.bytes_held.load(Relaxed), 0);
    runtime.finalize()?;
    assert!(matches!(space.fence("late"), Err(Error::Finalized { .. })));
    Ok(())
}
