//! The host space that a runtime chose.

use einkorn_core::{ExecutionSpace, HostMemory};

/// Rayon or Serial, as chosen at run time. Host code can index its views.
#[derive(Clone, Debug)]
pub struct HostSpace(HostMemory);

impl HostSpace {
    /// The same instance as `space`, with its type forgotten.
    pub fn from_space(space: &impl ExecutionSpace<Memory = HostMemory>) -> Self {
        Self(space.memory().clone())
    }
}

// SAFETY: the memory is a field that never changes.
unsafe impl ExecutionSpace for HostSpace {
    type Memory = HostMemory;

    #[inline]
    fn memory(&self) -> &HostMemory {
        &self.0
    }
}
