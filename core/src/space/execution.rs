//! Execution spaces.

use std::fmt::Debug;

use super::{DefaultMemory, MemorySpace};
use crate::Result;
use crate::backend::{Instance, Memory};
use crate::tools::{Region, Section};

/// Where kernels run. A value is one instance: a queue whose launches take effect in order.
///
/// # Safety
///
/// [`memory`](Self::memory) must return the same memory every time. The provided methods must keep their
/// meaning: the write rule rests on each index being run once.
pub unsafe trait ExecutionSpace: Clone + Debug + Send + Sync + 'static {
    /// The memory that views made on this space live in.
    type Memory: MemorySpace;

    /// The memory that views made on this space live in.
    fn memory(&self) -> &Self::Memory;

    /// The executor behind this space.
    #[inline]
    fn instance(&self) -> &Instance {
        self.memory().handle().instance()
    }

    /// The space's name, such as `Rayon` or `Cuda`.
    fn name(&self) -> &'static str {
        self.instance().identity().name
    }

    /// How many work items can run at once.
    fn concurrency(&self) -> usize {
        self.instance().executor().concurrency()
    }

    /// The instance's number, counted from 1 within its backend.
    fn instance_id(&self) -> u32 {
        self.instance().identity().instance
    }

    /// The hardware and how it is used, as lines of text.
    fn configuration(&self) -> String {
        let entries = self.instance().executor().configuration();
        let lines: String = entries.iter().map(|(name, value)| format!("  {name}: {value}\n")).collect();
        format!("{}:\n{lines}", self.name())
    }

    /// Waits for the work launched on this instance, and returns the failure that it left, if any.
    ///
    /// A program needs no fence to be right. It needs one to time a kernel, or to hear of a failure early.
    fn fence(&self, label: &str) -> Result<()> {
        self.instance().fence(label)
    }

    /// Waits for every instance of this space's runtime.
    fn fence_all(&self, label: &str) -> Result<()> {
        self.instance().context().fence(label)
    }

    /// Begins a region for profiling tools, which ends when the guard is dropped.
    #[inline]
    fn region(&self, label: &str) -> Region {
        self.instance().context().tools().region(label)
    }

    /// Creates a section, a stopwatch that profiling tools report.
    #[inline]
    fn section(&self, label: &str) -> Section {
        self.instance().context().tools().section(label)
    }

    /// Marks this moment for profiling tools.
    #[inline]
    fn mark(&self, label: &str) {
        self.instance().context().tools().mark(label);
    }

    /// Tells profiling tools a fact about the run, such as the size of the problem.
    #[inline]
    fn metadata(&self, key: &str, value: &str) {
        self.instance().context().tools().metadata(key, value);
    }
}

/// The space that the runtime chose from its settings and the hardware.
#[derive(Clone, Debug)]
pub struct DefaultSpace(DefaultMemory);

impl DefaultSpace {
    /// The same instance as `space`, with its type forgotten.
    pub fn from_space(space: &impl ExecutionSpace) -> Self {
        Self::from_memory(space.memory().handle().clone())
    }

    pub(crate) fn from_memory(memory: Memory) -> Self {
        Self(DefaultMemory(memory))
    }
}

// SAFETY: the memory is a field that never changes.
unsafe impl ExecutionSpace for DefaultSpace {
    type Memory = DefaultMemory;

    #[inline]
    fn memory(&self) -> &DefaultMemory {
        &self.0
    }
}
