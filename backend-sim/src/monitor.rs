//! Watching a simulated device, and making it fail.

use std::fmt;
use std::sync::Arc;

use einkorn_backend_gpu::driver::{DriverError, DriverResult, MemoryKind};
use parking_lot::Mutex;

/// One copy. A side that is `None` is ordinary host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// Where the bytes come from.
    pub from: Option<MemoryKind>,
    /// Where they go.
    pub to: Option<MemoryKind>,
    /// How many there are.
    pub bytes: usize,
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [from, to] = [self.from, self.to].map(|side| side.map_or("host", crate::memory::describe));
        write!(f, "copy of {} bytes from {from} to {to} memory", self.bytes)
    }
}

/// The copies in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// How many copies were queued.
    pub copies: u64,
    /// Their total size.
    pub bytes: u64,
}

/// What has been created and not yet released. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Live {
    /// Allocations of any kind.
    pub allocations: usize,
    /// Their total size.
    pub bytes: usize,
    /// Streams.
    pub streams: usize,
    /// Events.
    pub events: usize,
    /// Loaded modules.
    pub modules: usize,
    /// Graphs.
    pub graphs: usize,
}

/// What a device has been asked to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Calls that can fail, of the driver and its compiler.
    pub calls: u64,
    /// Translation units compiled.
    pub compilations: u64,
    /// Kernels queued, singly or in graphs.
    pub launches: u64,
    /// Graphs built.
    pub graphs: u64,
    /// Graphs queued.
    pub graph_launches: u64,
    /// Nodes of graphs updated.
    pub graph_updates: u64,
    /// Allocations made, freed or not.
    pub allocations: u64,
    /// Times that the host waited for a stream or an event.
    pub waits: u64,
    /// Copies into device memory from any other kind.
    pub to_device: Traffic,
    /// Copies out of device memory into any other kind.
    pub to_host: Traffic,
    /// Copies from device memory to device memory.
    pub within_device: Traffic,
    /// Copies that do not touch device memory.
    pub within_host: Traffic,
    /// What is still held. Dropping the driver does not change it, so that leaks show.
    pub live: Live,
}

type Watcher = Arc<dyn Fn(Transfer) + Send + Sync>;

#[derive(Default)]
struct State {
    counters: Counters,
    faults: Vec<DriverError>,
    /// The value of `counters.calls` at which to fail, and how.
    planned: Option<(u64, DriverError)>,
    watchers: Vec<Watcher>,
}

/// A window on a simulated device. Clones share their state, and outlive the device.
///
/// ```
/// use einkorn_backend_gpu::driver::{Driver, DriverError, MemoryKind};
/// use einkorn_backend_sim::{SimDriver, SimOptions};
///
/// let driver = SimDriver::open(0, &SimOptions::new())?;
/// driver.monitor().fail_call(2, DriverError::OutOfMemory);
/// assert!(driver.allocate(MemoryKind::Device, 8).is_ok());
/// assert!(driver.allocate(MemoryKind::Device, 8).is_err());
/// assert_eq!(driver.monitor().counters().live.allocations, 1);
/// # Ok::<(), DriverError>(())
/// ```
#[derive(Clone, Default)]
pub struct Monitor(Arc<Mutex<State>>);

impl Monitor {
    /// A monitor that has seen nothing, for [`SimOptions::monitor`](crate::SimOptions::monitor).
    pub fn new() -> Self {
        Self::default()
    }

    /// The counts so far.
    pub fn counters(&self) -> Counters {
        self.0.lock().counters
    }

    /// Every misuse of the driver and every failed launch so far, whether or not the caller heeded the error.
    pub fn faults(&self) -> Vec<DriverError> {
        self.0.lock().faults.clone()
    }

    /// Calls `watcher` for each later copy, on the thread that queues it.
    pub fn on_transfer(&self, watcher: impl Fn(Transfer) + Send + Sync + 'static) {
        self.0.lock().watchers.push(Arc::new(watcher));
    }

    /// Makes the `n`th call from now return `error`, where 1 is the next, in place of any earlier plan.
    ///
    /// A call that waits or releases something still does so. Any other does nothing.
    pub fn fail_call(&self, n: u64, error: DriverError) {
        let mut state = self.0.lock();
        state.planned = Some((state.counters.calls.saturating_add(n), error));
    }

    /// Withdraws the plan of [`fail_call`](Self::fail_call), and returns whether it was still to come.
    pub fn cancel_failure(&self) -> bool {
        self.0.lock().planned.take().is_some()
    }

    /// Counts a call, and fails if it is the planned one.
    pub(crate) fn call(&self) -> DriverResult<()> {
        let mut state = self.0.lock();
        state.counters.calls += 1;
        let calls = state.counters.calls;
        state.planned.take_if(|(at, _)| *at <= calls).map_or(Ok(()), |(_, error)| Err(error))
    }

    pub(crate) fn count(&self, change: impl FnOnce(&mut Counters)) {
        change(&mut self.0.lock().counters);
    }

    pub(crate) fn transfer(&self, transfer: Transfer) {
        let watchers = {
            let mut state = self.0.lock();
            let counters = &mut state.counters;
            let traffic = match [transfer.from, transfer.to].map(|side| side == Some(MemoryKind::Device)) {
                [false, true] => &mut counters.to_device,
                [true, false] => &mut counters.to_host,
                [true, true] => &mut counters.within_device,
                [false, false] => &mut counters.within_host,
            };
            traffic.copies += 1;
            traffic.bytes += transfer.bytes as u64;
            state.watchers.clone()
        };
        watchers.iter().for_each(|watcher| watcher(transfer));
    }

    /// Records a fault and prints it, since a destructor that meets one has nobody to return it to.
    pub(crate) fn fault(&self, call: &'static str, message: String) -> DriverError {
        let error = DriverError::Call { call, message };
        eprintln!("einkorn: simulator: {error}");
        self.0.lock().faults.push(error.clone());
        error
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Monitor").field(&self.counters()).finish()
    }
}
