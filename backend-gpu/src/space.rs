//! The space types of a device backend, which each backend names after itself.

use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use einkorn_core::Backend;
use einkorn_core::backend::{Context, Memory};
use einkorn_core::{ExecutionSpace, HostAccessible, MemorySpace, Placement, Result};

use crate::driver::{Driver, MemoryKind, Platform, Properties, Stream};
use crate::errors::report;
use crate::gpu::Family;
use crate::queue::Queue;
use crate::queue::allocator::GpuAllocator;

macro_rules! memories {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        pub struct $name<P>(Memory, PhantomData<fn() -> P>);

        impl<P> Clone for $name<P> {
            fn clone(&self) -> Self {
                Self(self.0.clone(), PhantomData)
            }
        }

        impl<P> fmt::Debug for $name<P> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        // SAFETY: the handle is a field that never changes.
        unsafe impl<P: 'static> MemorySpace for $name<P> {
            #[inline]
            fn handle(&self) -> &Memory {
                &self.0
            }
        }

        impl<P: 'static> Placement for $name<P> {
            type Target = Self;

            fn target(&self) -> &Self {
                self
            }
        }
    )*};
}

memories! {
    /// A device's memory. Under the `unified_memory` strategy it is unified, but host code still cannot index it.
    GpuMemory
    /// Page-locked host memory. A device reaches it over the bus, and copies to and from it are the fastest.
    GpuPageLockedMemory
    /// Memory whose pages move to the host or the device, whichever uses them.
    GpuUnifiedMemory
}

// SAFETY: `GpuSpace::page_locked_memory`, which alone makes one, gives it memory that the host reaches.
unsafe impl<P: 'static> HostAccessible for GpuPageLockedMemory<P> {}
// SAFETY: `GpuSpace::unified_memory`, which alone makes one, gives it memory that the host reaches.
unsafe impl<P: 'static> HostAccessible for GpuUnifiedMemory<P> {}

/// Who destroys a stream that an instance wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamOwnership {
    /// The instance, when it closes.
    Owned,
    /// The caller, after the instance has closed.
    Borrowed,
}

/// An instance of a device backend: one stream on one device. Clones refer to the same instance.
pub struct GpuSpace<P> {
    memory: GpuMemory<P>,
    queue: Arc<Queue>,
}

impl<P: Platform + 'static> GpuSpace<P> {
    fn from_queue(queue: Arc<Queue>) -> Self {
        Self { memory: GpuMemory(queue.clone().into_memory(), PhantomData), queue }
    }

    /// Starts the backend on a device that is already open, as tests of a driver do.
    #[doc(hidden)]
    pub fn with_driver(context: &Context, ordinal: u32, driver: Arc<dyn Driver>) -> Result<Self> {
        Queue::new(&Family::new::<P>(context).gpu(ordinal, || Ok(driver))?).map(Self::from_queue)
    }

    /// The same instance as `space`, such as the default space, if that belongs to this backend.
    pub fn from_space(space: &impl ExecutionSpace) -> Option<Self> {
        let memory = space.memory().handle();
        let allocator = (memory.allocator() as &dyn Any).downcast_ref::<GpuAllocator>()?;
        let queue = allocator.queue.clone();
        (queue.gpu.family.name == P::NAME)
            .then(|| Self { memory: GpuMemory(memory.clone(), PhantomData), queue })
    }

    /// Another instance on this device, with a stream of its own. Their work may overlap.
    pub fn new_instance(&self) -> Result<Self> {
        self.on_device(self.device())
    }

    /// A new instance on the device with the vendor's ordinal `device`.
    pub fn on_device(&self, device: u32) -> Result<Self> {
        let family = &self.queue.gpu.family;
        family.context.admit("add an instance to", P::NAME)?;
        let gpu = family.gpu(device, || P::open(device, family.context.settings()))?;
        Queue::new(&gpu).map(Self::from_queue)
    }

    /// A new instance on this device that queues its work on the caller's stream.
    ///
    /// The instance closes when the runtime is finalized, or when its last space and view are dropped.
    ///
    /// # Safety
    ///
    /// `stream` is a `CUstream` in this device's primary context, or a `hipStream_t` of this device, and is not
    /// destroyed before the instance closes. An owned one now belongs to einkorn, even if this returns an error.
    pub unsafe fn wrap_stream(&self, stream: *mut c_void, ownership: StreamOwnership) -> Result<Self> {
        let gpu = &self.queue.gpu;
        // SAFETY: the caller's promise.
        let queue = unsafe { Queue::on_stream(gpu, Stream(stream), ownership == StreamOwnership::Owned) }?;
        gpu.family.context.admit("add an instance to", P::NAME)?;
        Ok(Self::from_queue(queue))
    }

    /// How many devices the vendor's runtime reports.
    pub fn device_count() -> Result<u32> {
        P::device_count().map_err(|error| report(P::NAME, error))
    }

    /// The vendor's ordinal of this instance's device.
    pub fn device(&self) -> u32 {
        self.queue.gpu.ordinal
    }

    /// What the device is and what it allows.
    pub fn properties(&self) -> &Properties {
        self.queue.gpu.driver.properties()
    }

    /// The device's driver.
    #[doc(hidden)]
    pub fn driver(&self) -> &Arc<dyn Driver> {
        &self.queue.gpu.driver
    }

    /// The vendor's handle of the stream, for another library to queue work on. It is valid until the instance closes.
    ///
    /// Inside a [`replay`](ExecutionSpace::replay) this call queues the launches so far, so make it before each use.
    pub fn stream(&self) -> Result<*mut c_void> {
        Ok(self.queue.open_line("take the stream of", P::NAME)?.stream().0)
    }

    /// Page-locked host memory that this device reaches.
    pub fn page_locked_memory(&self) -> GpuPageLockedMemory<P> {
        GpuPageLockedMemory(self.memory_of(MemoryKind::PageLocked), PhantomData)
    }

    /// Unified memory of this device.
    pub fn unified_memory(&self) -> GpuUnifiedMemory<P> {
        GpuUnifiedMemory(self.memory_of(MemoryKind::Unified), PhantomData)
    }

    fn memory_of(&self, kind: MemoryKind) -> Memory {
        Memory::new(self.instance().clone(), Arc::new(GpuAllocator { queue: self.queue.clone(), kind }))
    }

    /// The bytes that the device's pool keeps for reuse.
    pub fn pooled_bytes(&self) -> usize {
        self.queue.gpu.pool.spare_bytes()
    }

    /// Gives those bytes back to the driver, for another library to have. It waits for the work that still uses them.
    pub fn release_pool(&self) -> Result<()> {
        self.queue.gpu.family.context.admit("release the pool of", P::NAME)?;
        self.queue.gpu.pool.release().map_err(|error| report(P::NAME, error))
    }
}

impl<P> Clone for GpuSpace<P> {
    fn clone(&self) -> Self {
        Self { memory: self.memory.clone(), queue: self.queue.clone() }
    }
}

impl<P> fmt::Debug for GpuSpace<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.memory.0.instance().fmt(f)
    }
}

// SAFETY: the memory is a field that never changes.
unsafe impl<P: 'static> ExecutionSpace for GpuSpace<P> {
    type Memory = GpuMemory<P>;

    #[inline]
    fn memory(&self) -> &GpuMemory<P> {
        &self.memory
    }
}

impl<P: Platform + 'static> Backend for GpuSpace<P> {
    const NAME: &'static str = P::NAME;

    fn initialize(context: &Context) -> Result<Self> {
        let settings = context.settings();
        let device = settings.choose_device(Self::device_count()? as usize)? as u32;
        let gpu = Family::new::<P>(context).gpu(device, || P::open(device, settings))?;
        Queue::new(&gpu).map(Self::from_queue)
    }

    fn finalize(&self) -> Result<()> {
        self.queue.gpu.family.finalize()
    }
}
