//! A runtime with a host space, and a device whose kernels finish only when something waits for them.

use std::alloc::Layout;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use einkorn_backend_host::Serial;
use einkorn_core::Backend;
use einkorn_core::backend::{
    Allocation, Allocator, Context, Engine, Executor, Identity, Instance, Marker, SpaceKind,
};
use einkorn_core::settings::Profile;
use einkorn_core::tools::{Buffer, DeviceTimer, KernelEvent, LaunchShape, Pattern, Tools};
use einkorn_core::{Error, ExecutionSpace, MemorySpace, Result, Settings};
use parking_lot::Mutex;

pub const GPU: Identity = Identity::new("HIP", SpaceKind::Hip, 3, 2);

/// Labels that are awkward in C, in JSON or on a terminal.
pub const AWKWARD: [&str; 5] = ["", "nul\0inside", "\"quoted\" \\ %s%n", "line\nbreak\x1b[2J", "größe 📏"];

#[derive(Default)]
pub struct Queue {
    pub kernels: Vec<(Option<DeviceTimer>, Instant, Duration)>,
    pub failure: Option<Error>,
}

#[derive(Clone)]
pub struct Device {
    pub queue: Arc<Mutex<Queue>>,
    host: Serial,
}

impl Device {
    pub fn run_queue(&self) {
        let kernels = std::mem::take(&mut self.queue.lock().kernels);
        for (timer, start, duration) in kernels {
            timer.into_iter().for_each(|timer| timer.report(start, duration));
        }
    }
}

// SAFETY: it reaches no memory, and its kernels do nothing.
unsafe impl Executor for Device {
    fn identity(&self) -> Identity {
        GPU
    }

    fn concurrency(&self) -> usize {
        1
    }

    fn configuration(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn reaches(&self, _: &dyn Allocator) -> bool {
        false
    }

    fn engine(&self) -> Engine<'_> {
        self.host.instance().executor().engine()
    }

    fn wait(&self) -> Result<()> {
        self.run_queue();
        self.queue.lock().failure.take().map_or(Ok(()), Err)
    }

    fn marker(&self) -> Result<Option<Arc<dyn Marker>>> {
        Ok(Some(Arc::new(self.clone())))
    }
}

// SAFETY: it is reached only when the queue is empty.
unsafe impl Marker for Device {
    fn is_reached(&self) -> Result<bool> {
        Ok(self.queue.lock().kernels.is_empty())
    }

    fn wait(&self) -> Result<()> {
        self.run_queue();
        Ok(())
    }
}

pub struct Rig {
    pub context: Context,
    pub host: Serial,
    pub device: Device,
    _instance: Instance,
}

impl Rig {
    pub fn try_new(settings: Settings) -> Result<Self> {
        let context = Context::new(einkorn_tools_profiling::attach(settings.disable_warnings(true))?)?;
        let host = Serial::initialize(&context)?;
        let device = Device { queue: Arc::default(), host: host.clone() };
        let _instance = Instance::new(&context, Arc::new(device.clone()));
        Ok(Self { context, host, device, _instance })
    }

    pub fn new(settings: Settings) -> Self {
        Self::try_new(settings).unwrap()
    }

    pub fn profiling(profile: Profile, directory: &Path) -> Self {
        Self::new(Settings::new().profile([profile]).profile_dir(directory))
    }

    pub fn tools(&self) -> &Tools {
        self.context.tools()
    }

    pub fn on_host(&self, label: &str, work: impl FnOnce()) {
        let event = || KernelEvent::new(label, Pattern::For, self.host.instance().identity(), 10);
        let launched = self.tools().kernel(event, || {
            work();
            Ok(())
        });
        launched.unwrap();
    }

    /// Queues a kernel over 8 MB of views that will take `micros` microseconds.
    pub fn on_device(&self, label: &str, pattern: Pattern, micros: u64) {
        self.on_device_after(label, pattern, micros, || ());
    }

    pub fn on_device_after(&self, label: &str, pattern: Pattern, micros: u64, prepare: impl FnOnce()) {
        let event = || KernelEvent::new(label, pattern, GPU, 1000).view_bytes(8_000_000);
        let launched = self.tools().kernel(event, || {
            prepare();
            self.tools().launch_shape(LaunchShape::new([4, 2, 1], [128, 1, 1], 0));
            let kernel = (self.tools().device_timer(), Instant::now(), Duration::from_micros(micros));
            self.device.queue.lock().kernels.push(kernel);
            Ok(())
        });
        launched.unwrap();
    }

    pub fn allocate(&self, label: &str, bytes: usize) -> Allocation {
        self.host.memory().allocate(label, Layout::array::<u8>(bytes).unwrap()).unwrap()
    }

    /// Moves a managed array of 1 KiB.
    pub fn transfer(&self, label: &str, to_device: bool) {
        let (host, device) =
            (Buffer::new("Host", label, 0x1000, 1024), Buffer::new("HIP", label, 0x2000, 1024));
        let (to, from) = if to_device { (device, host) } else { (host, device) };
        self.tools().copy(&to, &from, || Ok(())).unwrap();
        self.tools().managed_transfer(&to, &from);
    }

    /// Every event that carries a label.
    pub fn every_event(&self, label: &str) {
        let _region = self.host.region(label);
        self.host.section(label).start();
        self.host.mark(label);
        self.host.metadata(label, label);
        let _view = self.allocate(label, 8);
        self.transfer(label, true);
        self.on_host(label, || ());
        self.on_device(label, Pattern::Scan, 1);
        self.context.fence(label).unwrap();
    }

    pub fn finish(&self) {
        self.context.finalize().unwrap();
    }

    /// Finalizes, and reads a report.
    pub fn report(&self, directory: &Path, file: &str) -> String {
        self.finish();
        std::fs::read_to_string(directory.join(file)).unwrap()
    }
}
