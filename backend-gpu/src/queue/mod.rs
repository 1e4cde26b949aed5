//! The executor: one stream on one device.

pub(crate) mod allocator;
mod graphs;
mod launch;
mod launchers;
mod line;
mod log;
mod precompile;
mod replay;
mod result;
mod team;
mod timers;

use std::any::Any;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use einkorn_core::backend::device::{Compile, Device, Launch, TeamRequest};
use einkorn_core::backend::strided::Strided;
use einkorn_core::backend::{Allocator, Engine, Executor, Identity, Instance, Marker, Memory};
use einkorn_core::ir::Program;
use einkorn_core::{Error, Result, TeamLimits};
use parking_lot::{MappedRwLockReadGuard, RwLock, RwLockReadGuard};

use crate::driver::{MemoryKind, Stream};
use crate::errors::report;
use crate::gpu::{Close, Gpu};
use crate::handles::Point;
use crate::kernels::Request;
use crate::team::Needs;
use allocator::GpuAllocator;
use line::Line;
use precompile::Wanted;

pub(crate) struct Queue {
    pub(crate) gpu: Arc<Gpu>,
    identity: Identity,
    /// Every use holds it for reading, once, so closing waits for them. A closed queue has no pending work.
    line: RwLock<Option<Line>>,
}

impl Queue {
    /// A queue with a stream of its own.
    pub(crate) fn new(gpu: &Arc<Gpu>) -> Result<Arc<Self>> {
        let stream = gpu.driver.create_stream().map_err(|error| report(gpu.family.name, error))?;
        // SAFETY: the stream is new, and nothing else will destroy it.
        unsafe { Self::on_stream(gpu, stream, true) }
    }

    /// # Safety
    ///
    /// The stream is one of this device, and stays live until the queue closes, which destroys it if it is `owned`.
    pub(crate) unsafe fn on_stream(gpu: &Arc<Gpu>, stream: Stream, owned: bool) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise.
        let line =
            unsafe { Line::open(gpu, stream, owned) }.map_err(|error| report(gpu.family.name, error))?;
        let identity = gpu.family.next_identity(gpu.ordinal);
        let queue = Arc::new(Self { gpu: gpu.clone(), identity, line: RwLock::new(Some(line)) });
        gpu.family.register(queue.clone());
        Ok(queue)
    }

    /// Makes the queue an instance of its runtime, and returns the memory that the strategy chooses for its views.
    pub(crate) fn into_memory(self: Arc<Self>) -> Memory {
        let family = &self.gpu.family;
        let (instance, kind) =
            (Instance::new(&family.context, self.clone()), family.by_strategy(MemoryKind::Device));
        Memory::new(instance, Arc::new(GpuAllocator { queue: self, kind }))
    }

    /// The stream and its state, unless the queue has closed.
    #[inline]
    pub(crate) fn line(&self) -> Option<MappedRwLockReadGuard<'_, Line>> {
        RwLockReadGuard::try_map(self.line.read(), Option::as_ref).ok()
    }

    #[inline]
    pub(crate) fn open_line(
        &self,
        operation: &'static str,
        label: &str,
    ) -> Result<MappedRwLockReadGuard<'_, Line>> {
        self.line().ok_or_else(|| Error::Finalized { operation, label: label.to_owned() })
    }
}

impl Close for Queue {
    fn close(&self) -> Result<()> {
        let mut line = self.line.write();
        line.take().map_or(Ok(()), |line| line.wait())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            self.gpu
                .family
                .context
                .settings()
                .warn(&format!("an instance was dropped with an error: {error}"));
        }
    }
}

// SAFETY: it reaches only its own device's memory, and every wait and marker is the driver's, on its one stream.
unsafe impl Executor for Queue {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn concurrency(&self) -> usize {
        let device = self.gpu.driver.properties();
        device.units as usize * device.threads_per_unit as usize
    }

    fn configuration(&self) -> Vec<(String, String)> {
        let (device, settings) = (self.gpu.driver.properties(), self.gpu.family.context.settings());
        let entries = [
            ("device", format!("{}, {}", self.gpu.ordinal, device.name)),
            ("architecture", device.architecture.clone()),
            ("units", format!("{}, of {} threads each", device.units, device.threads_per_unit)),
            ("warp", format!("{} lanes", device.warp)),
            ("largest block", format!("{} threads", device.threads_per_block)),
            ("shared memory", format!("{} KiB a block", device.shared_per_block >> 10)),
            ("memory", format!("{} MiB", device.memory_bytes >> 20)),
            ("memory strategy", settings.get_gpu_mem_strategy().to_string()),
            ("pool", if settings.get_gpu_pool() { "on" } else { "off" }.to_owned()),
            ("compiler", self.gpu.driver.compiler().identity().lines().next().unwrap_or_default().to_owned()),
        ];
        entries.map(|(name, value)| (name.to_owned(), value)).into()
    }

    #[inline]
    fn reaches(&self, allocator: &dyn Allocator) -> bool {
        let allocator = (allocator as &dyn Any).downcast_ref::<GpuAllocator>();
        allocator.is_some_and(|allocator| Arc::ptr_eq(&allocator.queue.gpu, &self.gpu))
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Device(self)
    }

    fn wait(&self) -> Result<()> {
        self.line().map_or(Ok(()), |line| line.wait())
    }

    fn marker(&self) -> Result<Option<Arc<dyn Marker>>> {
        let Some(line) = self.line() else { return Ok(None) };
        line.flush();
        Ok(Some(Arc::new(GpuMarker { point: line.check(line.point(false))?, backend: self.identity.name })))
    }

    fn queue_wait(&self, marker: &dyn Marker) -> Result<()> {
        let own =
            (marker as &dyn Any).downcast_ref::<GpuMarker>().filter(|own| own.point.is_of(&self.gpu.driver));
        match (own, self.line()) {
            (Some(own), Some(line)) => {
                // SAFETY: the stream and the event are live ones of this driver.
                line.check(unsafe { line.driver().queue_wait(line.stream(), own.point.event) })
            }
            _ => marker.wait(),
        }
    }

    fn has_failed(&self) -> bool {
        self.line().is_some_and(|line| line.has_news() || line.dry_runs.check().is_err())
    }

    unsafe fn queue_copy(&self, destination: NonNull<u8>, source: NonNull<u8>, bytes: usize) -> Result<()> {
        let line = self.open_line("copy on", self.identity.name)?;
        // SAFETY: the stream is live, and the caller vouches for the memory.
        line.check(unsafe { line.driver().copy(line.stream(), destination, source, bytes) })
    }

    fn new_instance(&self) -> Result<Option<Memory>> {
        Ok(Some(Self::new(&self.gpu)?.into_memory()))
    }

    fn raw_stream(&self) -> Option<NonNull<c_void>> {
        NonNull::new(self.line()?.stream().0)
    }
}

impl Device for Queue {
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.open_line("launch", launch.label)?.launch(self.identity, launch) }
    }

    fn strided(&self) -> &'static Strided {
        &einkorn_core::STRIDED
    }

    fn team_limits(&self, program: &Program, parameters: &[u64], request: TeamRequest) -> TeamLimits {
        let (device, settings) = (self.gpu.driver.properties(), self.gpu.family.context.settings());
        let needs = Needs::new(program, parameters, request, device, settings.get_reproducible());
        needs.expect("a kernel that takes a team has a team's program").limits()
    }

    fn begin_replay(&self) -> bool {
        self.line().is_some_and(|line| line.begin_replay())
    }

    fn end_replay(&self) {
        if let Some(line) = self.line() {
            line.end_replay();
        }
    }

    fn begin_dry_run(&self) {
        if let Some(line) = self.line() {
            line.dry_runs.begin();
        }
    }

    fn is_dry_run(&self) -> bool {
        self.line().is_some_and(|line| line.dry_runs.is_on())
    }

    fn end_dry_run(&self) -> Vec<Compile<'_>> {
        let compile = |Wanted { label, program, variant }| -> Compile<'_> {
            Box::new(move || {
                // While a line is open, the device keeps its kernels.
                let _open = self.open_line("compile", &label)?;
                let (driver, context, instance) = (&self.gpu.driver, &self.gpu.family.context, self.identity);
                let request =
                    Request { driver, context, instance, label: &label, program, variant: &variant };
                self.gpu.kernels.get(&request).map(drop)
            })
        };
        self.line().map_or_else(Vec::new, |line| line.dry_runs.end()).into_iter().map(compile).collect()
    }

    fn release_scratch(&self) -> usize {
        self.line().map_or(0, |line| line.release_arena(&mut line.state.lock()))
    }
}

struct GpuMarker {
    point: Point,
    backend: &'static str,
}

// SAFETY: a driver reaches an event when all the work before it on its stream has finished.
unsafe impl Marker for GpuMarker {
    fn is_reached(&self) -> Result<bool> {
        self.point.is_reached().map_err(|error| report(self.backend, error))
    }

    fn wait(&self) -> Result<()> {
        self.point.wait().map_err(|error| report(self.backend, error))
    }
}
