//! One backend of one runtime, and the devices that it has open.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use einkorn_core::Result;
use einkorn_core::backend::{Context, Identity, SpaceKind};
use einkorn_core::settings::MemoryStrategy;
use parking_lot::Mutex;

use crate::driver::{Driver, DriverResult, MemoryKind, Platform};
use crate::errors::report;
use crate::kernels::Kernels;
use crate::locks::Locks;
use crate::pool::Pool;

/// An instance's stream.
pub(crate) trait Close: Send + Sync {
    /// Waits for all work, lets go of the stream, and returns the failure that was left, if any.
    fn close(&self) -> Result<()>;
}

/// What the instances of one backend share. It keeps none of them alive.
pub(crate) struct Family {
    pub(crate) context: Context,
    pub(crate) name: &'static str,
    kind: SpaceKind,
    pub(crate) memory_name: fn(MemoryKind) -> &'static str,
    gpus: Mutex<BTreeMap<u32, Weak<Gpu>>>,
    queues: Mutex<Vec<Weak<dyn Close>>>,
    instances: AtomicU32,
}

/// What the instances on one device share.
pub(crate) struct Gpu {
    pub(crate) family: Arc<Family>,
    pub(crate) ordinal: u32,
    pub(crate) pool: Pool,
    pub(crate) kernels: Kernels,
    pub(crate) locks: Locks,
    pub(crate) driver: Arc<dyn Driver>,
}

impl Family {
    pub(crate) fn new<P: Platform>(context: &Context) -> Arc<Self> {
        Arc::new(Self {
            context: context.clone(),
            name: P::NAME,
            kind: P::KIND,
            memory_name: P::memory_name,
            gpus: Mutex::default(),
            queues: Mutex::default(),
            instances: AtomicU32::new(0),
        })
    }

    /// The device with this ordinal. It is opened unless some space or view still uses it.
    pub(crate) fn gpu(
        self: &Arc<Self>,
        ordinal: u32,
        open: impl FnOnce() -> DriverResult<Arc<dyn Driver>>,
    ) -> Result<Arc<Gpu>> {
        let mut gpus = self.gpus.lock();
        if let Some(gpu) = gpus.get(&ordinal).and_then(Weak::upgrade) {
            return Ok(gpu);
        }
        let driver = open().map_err(|error| report(self.name, error))?;
        let (pool, kernels) = (Pool::new(driver.clone()), Kernels::default());
        let gpu =
            Arc::new(Gpu { family: self.clone(), ordinal, pool, kernels, locks: Locks::default(), driver });
        gpus.insert(ordinal, Arc::downgrade(&gpu));
        Ok(gpu)
    }

    pub(crate) fn next_identity(&self, device: u32) -> Identity {
        let instance = self.instances.fetch_add(1, Ordering::Relaxed) + 1;
        Identity::new(self.name, self.kind, device, instance)
    }

    pub(crate) fn register(&self, queue: Arc<dyn Close>) {
        let mut queues = self.queues.lock();
        queues.retain(|known| known.strong_count() > 0);
        queues.push(Arc::downgrade(&queue));
    }

    /// The kind of memory that the strategy chooses, given the kind that `array_on_device` would.
    pub(crate) fn by_strategy(&self, usual: MemoryKind) -> MemoryKind {
        match self.context.settings().get_gpu_mem_strategy() {
            MemoryStrategy::UnifiedMemory => MemoryKind::Unified,
            _ => usual,
        }
    }

    /// Closes every instance, and then gives back what the devices keep.
    pub(crate) fn finalize(&self) -> Result<()> {
        let queues: Vec<_> = self.queues.lock().iter().filter_map(Weak::upgrade).collect();
        let closed = queues.iter().map(|queue| queue.close()).fold(Ok(()), Result::and);
        let gpus: Vec<_> = self.gpus.lock().values().filter_map(Weak::upgrade).collect();
        let release = |gpu: &Arc<Gpu>| {
            gpu.kernels.clear();
            gpu.locks.clear();
            gpu.pool.release().map_err(|error| report(self.name, error))
        };
        gpus.iter().map(release).fold(closed, Result::and)
    }
}
