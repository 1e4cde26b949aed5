//! A simulated device, and launches on it.

use std::alloc::Layout;
use std::any::Any;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use einkorn_backend_gpu::driver::Stream;
use einkorn_backend_sim::{Hold, Monitor, Sim, SimDriver, SimOptions};
use einkorn_core::backend::device::{Axis, Destination, Domain, Launch, MAX_RANK, Tuning};
use einkorn_core::backend::{Allocation, Context, Engine, Transfer};
use einkorn_core::ir::Program;
use einkorn_core::{ExecutionSpace, MemorySpace, Result, Settings};

pub struct Rig {
    pub space: Sim,
    pub monitor: Monitor,
}

impl Rig {
    pub fn new(settings: Settings, options: impl FnOnce(SimOptions) -> SimOptions) -> Self {
        let environment = Settings::from_vars_and_args(std::env::vars_os(), ["test"]).unwrap();
        let settings = match (settings.get_dump_kernels(), environment.get_dump_kernels()) {
            (None, Some(directory)) => settings.dump_kernels(directory),
            _ => settings,
        };
        let monitor = Monitor::new();
        let driver =
            SimDriver::open(0, &options(SimOptions::from_settings(&settings).monitor(&monitor))).unwrap();
        let space = Sim::with_driver(&Context::new(settings).unwrap(), 0, Arc::new(driver)).unwrap();
        Self { space, monitor }
    }

    pub fn plain() -> Self {
        Self::new(Settings::new(), |options| options)
    }

    pub fn with_each_warp(settings: &Settings) -> [Self; 2] {
        [32, 64].map(|warp| Self::new(settings.clone(), |options| options.warp(warp)))
    }
}

/// A row-major array of words on a device.
pub struct Buffer {
    pub allocation: Allocation,
    extents: Vec<u64>,
}

impl Buffer {
    pub fn new(space: &Sim, extents: &[u64], words: &[u64]) -> Self {
        let allocation = space.memory().allocate("buffer", Layout::for_value(words)).unwrap();
        let buffer = Self { allocation, extents: extents.to_vec() };
        buffer.copy(buffer.allocation.address(), NonNull::from(words).cast(), false).unwrap();
        buffer
    }

    pub fn zeros(space: &Sim, extents: &[u64]) -> Self {
        Self::new(space, extents, &vec![0; extents.iter().product::<u64>() as usize])
    }

    fn copy(&self, destination: NonNull<u8>, source: NonNull<u8>, to_host: bool) -> Result<()> {
        let transfer =
            Transfer { destination, source, bytes: self.allocation.bytes(), to_host, from_host: !to_host };
        if transfer.bytes == 0 {
            return Ok(());
        }
        // SAFETY: the callers pass this allocation and a slice of its size.
        unsafe { self.allocation.memory().allocator().copy(transfer) }
    }

    pub fn read(&self) -> Result<Vec<u64>> {
        let mut words = vec![0; self.allocation.bytes() / 8];
        self.copy(NonNull::from(&mut words[..]).cast(), self.allocation.address(), true)?;
        Ok(words)
    }

    /// The words of a view of it.
    pub fn view(&self) -> Vec<u64> {
        let strides = (0..self.extents.len()).map(|axis| self.extents[axis + 1..].iter().product::<u64>());
        let head = [self.allocation.address().as_ptr().expose_provenance() as u64, 0];
        head.into_iter().chain(self.extents.iter().copied()).chain(strides).collect()
    }
}

/// A launch under construction. Every item is proven, unless `proven` is changed.
#[derive(Clone)]
pub struct Job {
    pub label: &'static str,
    pub program: &'static Program,
    pub parameters: Vec<u64>,
    pub domain: Domain,
    pub proven: Vec<Range<u64>>,
    pub tuning: Tuning,
}

impl Job {
    pub fn new(program: &'static Program, counts: &[u64], buffers: &[&Buffer]) -> Self {
        let mut axes = [Axis::default(); MAX_RANK];
        axes.iter_mut().zip(counts).for_each(|(axis, &count)| *axis = Axis { start: 0, count, step: 1 });
        Self {
            label: "job",
            program,
            parameters: buffers.iter().flat_map(|buffer| buffer.view()).collect(),
            domain: Domain {
                rank: counts.len(),
                axes,
                order: std::array::from_fn(|axis| axis as u8),
                list: None,
            },
            proven: counts.iter().map(|&count| 0..count).collect(),
            tuning: Tuning::default(),
        }
    }

    pub fn launch_into(&self, space: &Sim, result: Destination) -> Result<()> {
        let Engine::Device(device) = space.instance().executor().engine() else { panic!("it is a device") };
        let Self { label, program, parameters, domain, proven, tuning } = self;
        let view_labels = &[&Arc::from("buffer")];
        // SAFETY: each test gives its program the views that it expects, and proves only what is in bounds.
        unsafe {
            device.launch(&Launch { label, program, parameters, view_labels, domain, proven, tuning, result })
        }
    }

    pub fn launch(&self, space: &Sim) -> Result<()> {
        self.launch_into(space, Destination::Nowhere)
    }

    /// The words of the reducer's value.
    pub fn value(&self, space: &Sim) -> Result<Vec<u64>> {
        let identity = self.program.reduction.as_ref().unwrap().identity;
        let mut words = vec![7; self.program.functions[identity.0].result().layout().size / 8];
        self.launch_into(space, Destination::Host(NonNull::from(&mut words[..]).cast()))?;
        Ok(words)
    }
}

/// Stalls an instance's stream until the guard is dropped.
pub fn hold(space: &Sim) -> Hold<'_> {
    let driver = (&**space.driver() as &dyn Any).downcast_ref::<SimDriver>().unwrap();
    driver.hold(Stream(space.stream().unwrap())).unwrap()
}
