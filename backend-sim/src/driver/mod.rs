//! The simulated device. It checks what the `Driver` contract lets a real driver assume.

mod launch;

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use einkorn_backend_gpu::driver::{
    Compiler, Driver, DriverError, DriverResult, Event, Function, Graph, MemoryKind, Module, Node,
    Properties, Shape, Stream,
};
use parking_lot::Mutex;

use self::launch::Chain;
use crate::compiler::SystemCompiler;
use crate::grid::Kernel;
use crate::handles::Handles;
use crate::memory::Memory;
use crate::stream::{Health, Point, Progress, Queue};
use crate::{Monitor, Sanitizer, SimOptions, Transfer, limits};

/// One simulated GPU.
pub struct SimDriver {
    // First, so that the streams' threads have ended before memory and code go.
    streams: Handles<Queue>,
    events: Handles<Mutex<Mark>>,
    graphs: Handles<Mutex<Chain>>,
    kernels: Handles<Kernel>,
    memory: Memory,
    health: Arc<Health>,
    compiler: SystemCompiler,
    properties: Properties,
    monitor: Monitor,
    device: u32,
    sanitizer: Sanitizer,
    print_transfers: bool,
}

/// Where an event was last recorded and, for a timed one, when the stream got there.
#[derive(Clone)]
struct Mark {
    point: Point,
    time: Option<Arc<OnceLock<Instant>>>,
}

/// An address on its way to a stream's thread.
struct Address(NonNull<u8>);

// SAFETY: whoever queues work keeps its memory valid until it has finished.
unsafe impl Send for Address {}

impl Address {
    fn get(&self) -> NonNull<u8> {
        self.0
    }
}

/// Keeps a stream from starting its later work until this is dropped. See [`SimDriver::hold`].
#[must_use = "dropping it lets the stream go on"]
pub struct Hold<'a>(Arc<Progress>, PhantomData<&'a SimDriver>);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.advance();
    }
}

impl SimDriver {
    /// Opens the simulated device with the ordinal `device`. Each call makes an empty one.
    pub fn open(device: u32, options: &SimOptions) -> DriverResult<Self> {
        let refuse = |reason: String| Err(DriverError::Unavailable(reason));
        if !matches!(options.warp, 32 | 64) {
            return refuse(format!("a simulated warp has 32 or 64 lanes, not {}", options.warp));
        }
        if device >= options.devices {
            return refuse(format!("there is no device {device}: the simulator has {}", options.devices));
        }
        let monitor = options.monitor.clone().unwrap_or_default();
        Ok(Self {
            streams: Handles::new("stream", &monitor),
            events: Handles::new("event", &monitor),
            graphs: Handles::new("graph", &monitor),
            kernels: Handles::new("module", &monitor),
            memory: Memory::new(device, options.memory_bytes),
            health: Arc::default(),
            compiler: SystemCompiler::new(options, monitor.clone())?,
            properties: limits::properties(options),
            monitor,
            device,
            sanitizer: options.sanitizer,
            print_transfers: options.print_transfers,
        })
    }

    /// The device's counters and transfers.
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// Stalls a stream at its present end, so that a test can see what happens before later work runs.
    pub fn hold(&self, stream: Stream) -> DriverResult<Hold<'_>> {
        let progress = Arc::<Progress>::default();
        self.streams.get("hold", stream.0)?.push_wait(Point { progress: progress.clone(), count: 1 });
        Ok(Hold(progress, PhantomData))
    }

    /// Counts a call, and fails if that was planned or the device is ruined.
    fn call(&self) -> DriverResult<()> {
        self.monitor.call()?;
        self.health.check()
    }

    fn wait(&self, point: Point) -> DriverResult<()> {
        self.monitor.count(|counters| counters.waits += 1);
        point.wait();
        self.call()
    }

    fn poll(&self, point: Point) -> DriverResult<bool> {
        // In this order, or a launch that fails in between would pass for finished.
        let reached = point.is_reached();
        self.call().map(|()| reached)
    }

    fn mark(&self, call: &'static str, event: Event) -> DriverResult<Mark> {
        Ok(self.events.get(call, event.0)?.lock().clone())
    }

    /// Ends a call that has released something, even on a ruined device.
    fn released(&self, call: &'static str, fault: Option<String>) -> DriverResult<()> {
        let planned = self.monitor.call();
        fault.map_or(planned, |message| Err(self.monitor.fault(call, message)))
    }
}

impl Drop for SimDriver {
    fn drop(&mut self) {
        // Stops kernels that spin, and skips work that nobody can wait for any more.
        self.health.ruin(|| DriverError::Unavailable("the device has been closed".into()));
    }
}

// SAFETY: one thread runs each stream's work in the order in which it was queued.
unsafe impl Driver for SimDriver {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn compiler(&self) -> &dyn Compiler {
        &self.compiler
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> DriverResult<NonNull<u8>> {
        self.call()?;
        if bytes == 0 {
            return Err(self.monitor.fault("allocate", "the size is zero".into()));
        }
        let address = self.memory.allocate(kind, bytes).ok_or(DriverError::OutOfMemory)?;
        self.monitor.count(|counters| {
            counters.allocations += 1;
            counters.live.allocations += 1;
            counters.live.bytes += bytes;
        });
        Ok(address)
    }

    unsafe fn free(&self, kind: MemoryKind, address: NonNull<u8>) -> DriverResult<()> {
        let freed = self.memory.free(kind, address).map_err(|message| self.monitor.fault("free", message))?;
        self.monitor.count(|counters| {
            counters.live.allocations -= 1;
            counters.live.bytes -= freed.bytes;
        });
        self.released("free", freed.fault)
    }

    unsafe fn copy(
        &self,
        stream: Stream,
        to: NonNull<u8>,
        from: NonNull<u8>,
        bytes: usize,
    ) -> DriverResult<()> {
        self.call()?;
        let queue = self.streams.get("copy", stream.0)?;
        let fault = |message| self.monitor.fault("copy", message);
        let (to_kind, to_buffer) = Memory::locate(to, bytes).map_err(fault)?.unzip();
        let (from_kind, from_buffer) = Memory::locate(from, bytes).map_err(fault)?.unzip();
        if to.addr().get().abs_diff(from.addr().get()) < bytes {
            return Err(fault(format!("the {bytes} bytes at {from:p} overlap those at {to:p}")));
        }
        let transfer = Transfer { from: from_kind, to: to_kind, bytes };
        if self.print_transfers {
            eprintln!("einkorn: simulated device {}: {transfer}", self.device);
        }
        self.monitor.transfer(transfer);
        let (to, from) = (Address(to), Address(from));
        queue.push(move |_| {
            // SAFETY: the caller keeps both ranges valid until now, and they were found not to overlap.
            unsafe { to.get().copy_from_nonoverlapping(from.get(), bytes) };
            drop((to_buffer, from_buffer));
            Ok(())
        });
        Ok(())
    }

    unsafe fn zero(&self, stream: Stream, address: NonNull<u8>, bytes: usize) -> DriverResult<()> {
        self.call()?;
        let queue = self.streams.get("zero", stream.0)?;
        let buffer = Memory::locate(address, bytes)
            .and_then(|found| found.ok_or_else(|| format!("{address:p} is not in a device's memory")))
            .map_err(|message| self.monitor.fault("zero", message))?;
        let address = Address(address);
        queue.push(move |_| {
            // SAFETY: the range lies within `buffer`, which is alive.
            unsafe { address.get().write_bytes(0, bytes) };
            drop(buffer);
            Ok(())
        });
        Ok(())
    }

    fn create_stream(&self) -> DriverResult<Stream> {
        self.call()?;
        let queue = Queue::new(self.health.clone(), self.monitor.clone())
            .map_err(|error| DriverError::Call { call: "create_stream", message: error.to_string() })?;
        self.monitor.count(|counters| counters.live.streams += 1);
        Ok(Stream(self.streams.insert(queue)))
    }

    unsafe fn destroy_stream(&self, stream: Stream) -> DriverResult<()> {
        let queue = self.streams.remove("destroy_stream", stream.0)?;
        self.monitor.count(|counters| counters.live.streams -= 1);
        self.released("destroy_stream", (!queue.end().is_reached()).then(|| "the stream is not idle".into()))
    }

    unsafe fn wait_stream(&self, stream: Stream) -> DriverResult<()> {
        self.wait(self.streams.get("wait_stream", stream.0)?.end())
    }

    unsafe fn is_idle(&self, stream: Stream) -> DriverResult<bool> {
        self.poll(self.streams.get("is_idle", stream.0)?.end())
    }

    fn create_event(&self, timed: bool) -> DriverResult<Event> {
        self.call()?;
        self.monitor.count(|counters| counters.live.events += 1);
        let mark = Mark { point: Point::default(), time: timed.then(Arc::default) };
        Ok(Event(self.events.insert(Mutex::new(mark))))
    }

    unsafe fn destroy_event(&self, event: Event) -> DriverResult<()> {
        self.events.remove("destroy_event", event.0)?;
        self.monitor.count(|counters| counters.live.events -= 1);
        self.released("destroy_event", None)
    }

    unsafe fn record(&self, stream: Stream, event: Event) -> DriverResult<()> {
        self.call()?;
        let (queue, mark) = (self.streams.get("record", stream.0)?, self.events.get("record", event.0)?);
        let mut mark = mark.lock();
        if let Some(time) = &mut mark.time {
            *time = Arc::default();
            let time = time.clone();
            queue.push(move |_| {
                time.get_or_init(Instant::now);
                Ok(())
            });
        }
        mark.point = queue.end();
        Ok(())
    }

    unsafe fn queue_wait(&self, stream: Stream, event: Event) -> DriverResult<()> {
        self.call()?;
        self.streams.get("queue_wait", stream.0)?.push_wait(self.mark("queue_wait", event)?.point);
        Ok(())
    }

    unsafe fn wait_event(&self, event: Event) -> DriverResult<()> {
        self.wait(self.mark("wait_event", event)?.point)
    }

    unsafe fn is_reached(&self, event: Event) -> DriverResult<bool> {
        self.poll(self.mark("is_reached", event)?.point)
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> DriverResult<Duration> {
        self.call()?;
        let time = |event| {
            let fault = |message: &str| self.monitor.fault("elapsed", message.into());
            let time = self.mark("elapsed", event)?.time.ok_or_else(|| fault("the event is not timed"))?;
            time.get().copied().ok_or_else(|| fault("the event has not been reached"))
        };
        Ok(time(end)?.saturating_duration_since(time(start)?))
    }

    unsafe fn load(&self, image: &[u8], name: &str) -> DriverResult<(Module, Function)> {
        self.call()?;
        // SAFETY: the caller promises an image from this driver's compiler.
        let kernel = unsafe { Kernel::load(image, name, self.properties.warp) }
            .map_err(|message| DriverError::Call { call: "load", message })?;
        self.monitor.count(|counters| counters.live.modules += 1);
        let handle = self.kernels.insert(kernel);
        Ok((Module(handle), Function(handle)))
    }

    unsafe fn unload(&self, module: Module) -> DriverResult<()> {
        let kernel = self.kernels.remove("unload", module.0)?;
        self.monitor.count(|counters| counters.live.modules -= 1);
        let in_use = Arc::strong_count(&kernel) > 1;
        self.released(
            "unload",
            in_use.then(|| format!("a graph or queued work still uses kernel `{}`", kernel.name)),
        )
    }

    unsafe fn allow_shared(&self, function: Function, bytes: u32) -> DriverResult<()> {
        self.call()?;
        if bytes > limits::SHARED_PER_BLOCK {
            let message = format!("{bytes} bytes exceed the {} of a block", limits::SHARED_PER_BLOCK);
            return Err(self.monitor.fault("allow_shared", message));
        }
        self.kernels.get("allow_shared", function.0)?.shared_limit.fetch_max(bytes, Relaxed);
        Ok(())
    }

    unsafe fn best_block(&self, function: Function, shared_bytes: u32, limit: u32) -> DriverResult<u32> {
        self.call()?;
        let (kernel, warp) = (self.kernels.get("best_block", function.0)?, self.properties.warp);
        (1..=limit.min(kernel.thread_limit) / warp)
            .map(|warps| warps * warp)
            .map(|threads| (threads * kernel.blocks_per_unit(warp, threads, shared_bytes), threads))
            .filter(|(resident, _)| *resident > 0)
            .max()
            .map(|(_, threads)| threads)
            .ok_or_else(|| DriverError::Call {
                call: "best_block",
                message: format!(
                    "no whole warp fits {limit} threads and {shared_bytes} bytes of shared memory"
                ),
            })
    }

    unsafe fn blocks_per_unit(
        &self,
        function: Function,
        threads: u32,
        shared_bytes: u32,
    ) -> DriverResult<u32> {
        self.call()?;
        let kernel = self.kernels.get("blocks_per_unit", function.0)?;
        Ok(kernel.blocks_per_unit(self.properties.warp, threads, shared_bytes))
    }

    unsafe fn launch(
        &self,
        stream: Stream,
        function: Function,
        shape: &Shape,
        parameters: &[u64],
    ) -> DriverResult<()> {
        self.call()?;
        self.queue("launch", stream, self.check("launch", &Node { function, shape: *shape, parameters })?)
    }

    unsafe fn create_graph(&self, nodes: &[Node<'_>]) -> DriverResult<Graph> {
        self.call()?;
        self.build(nodes)
    }

    unsafe fn update_graph(&self, graph: Graph, position: usize, node: &Node<'_>) -> DriverResult<()> {
        self.call()?;
        self.update(graph, position, node)
    }

    unsafe fn launch_graph(&self, stream: Stream, graph: Graph) -> DriverResult<()> {
        self.call()?;
        self.queue_graph(stream, graph)
    }

    unsafe fn destroy_graph(&self, graph: Graph) -> DriverResult<()> {
        let chain = self.graphs.remove("destroy_graph", graph.0)?;
        self.monitor.count(|counters| counters.live.graphs -= 1);
        let pending = chain.lock().is_pending();
        self.released("destroy_graph", pending.then(|| "a launch of the graph is pending".into()))
    }
}
