//! The handle around an executor.

use std::fmt;
use std::sync::{Arc, OnceLock, Weak};

use super::queue::Queue;
use super::scratch::HostScratch;
use super::{Allocator, Context, Engine, Executor, Identity, Memory};
use crate::Result;

/// An [`Executor`] that belongs to a runtime. Clones refer to the same executor and keep it alive.
#[derive(Clone)]
pub struct Instance(Arc<Shared>);

pub(super) struct Shared {
    context: Context,
    identity: Identity,
    executor: Arc<dyn Executor>,
    queue: Arc<Queue>,
    /// Shared by the live instances on one device, which it counts.
    device: Arc<()>,
    allocator: OnceLock<Weak<dyn Allocator>>,
    scratch: HostScratch,
}

impl Instance {
    /// Adds `executor` to the runtime, whose global fences then include it.
    pub fn new(context: &Context, executor: Arc<dyn Executor>) -> Self {
        let identity = executor.identity();
        let shares_device = |other: &Self| {
            (other.0.identity.name, other.0.identity.device) == (identity.name, identity.device)
        };
        let sibling = context.instances().into_iter().find(shares_device);
        let device = sibling.map_or_else(Arc::default, |sibling| sibling.0.device.clone());
        let (queue, allocator) = (Queue::new(executor.clone(), &device), OnceLock::new());
        let scratch =
            HostScratch::new(if let Engine::Host(threads) = executor.engine() { threads.count() } else { 0 });
        let shared = Arc::new(Shared {
            context: context.clone(),
            identity,
            executor,
            queue,
            device,
            allocator,
            scratch,
        });
        context.register(Arc::downgrade(&shared));
        Self(shared)
    }

    pub(super) fn upgrade(shared: &Weak<Shared>) -> Option<Self> {
        shared.upgrade().map(Self)
    }

    /// The runtime that the instance belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Which instance of which backend this is.
    #[inline]
    pub fn identity(&self) -> Identity {
        self.0.identity
    }

    /// The executor.
    #[inline]
    pub fn executor(&self) -> &dyn Executor {
        &*self.0.executor
    }

    #[inline]
    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.0.queue
    }

    #[inline]
    pub(crate) fn scratch(&self) -> &HostScratch {
        &self.0.scratch
    }

    /// Frees the scratch that the instance has kept, and returns its bytes.
    pub(crate) fn release_scratch(&self) -> Result<usize> {
        self.context().admit("release", "scratch")?;
        Ok(match self.executor().engine() {
            Engine::Device(device) => device.release_scratch(),
            Engine::Host(_) => self.scratch().release(),
        })
    }

    pub(super) fn adopt(&self, allocator: &Arc<dyn Allocator>) {
        self.0.allocator.get_or_init(|| Arc::downgrade(allocator));
    }

    /// The first memory that the instance was paired with, if that is still alive.
    pub(crate) fn memory(&self) -> Option<Memory> {
        Some(Memory::new(self.clone(), self.0.allocator.get()?.upgrade()?))
    }

    pub(crate) fn fence(&self, label: &str) -> Result<()> {
        self.context().admit("fence", label)?;
        self.context().tools().fence(label, self.identity(), || self.queue().drain(|| self.executor().wait()))
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity().fmt(f)
    }
}
