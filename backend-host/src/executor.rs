//! The executor of both host backends. Serial is the one with a single thread.

use std::sync::Arc;

use einkorn_core::backend::{Allocator, Context, Engine, Executor, Identity, Instance, Memory, Threads};
use einkorn_core::{HostMemory, Result};

use crate::allocator::HostAllocator;
use crate::pool::Pool;

struct HostExecutor {
    identity: Identity,
    pool: Arc<Pool>,
}

/// Adds an instance on `pool` to the runtime, and returns the memory that `pool` fills and copies.
pub(crate) fn register(context: &Context, identity: Identity, pool: &Arc<Pool>) -> HostMemory {
    let instance = Instance::new(context, Arc::new(HostExecutor { identity, pool: Arc::clone(pool) }));
    let memory = Memory::new(instance, Arc::new(HostAllocator::new(Arc::clone(pool))));
    HostMemory::new(memory).expect("the host allocator's memory is on the host")
}

// SAFETY: host threads can use memory that includes the host, and a launch is over when it returns.
unsafe impl Executor for HostExecutor {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn concurrency(&self) -> usize {
        self.pool.count()
    }

    fn configuration(&self) -> Vec<(String, String)> {
        let mut entries = vec![("threads".to_owned(), self.pool.count().to_string())];
        entries.extend(self.pool.placement().configuration());
        entries
    }

    fn reaches(&self, allocator: &dyn Allocator) -> bool {
        allocator.accessibility().includes_host()
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Host(&*self.pool)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}
