//! The backend that runs on the calling thread.

use std::sync::Arc;

use einkorn_core::Backend;
use einkorn_core::backend::{Context, Identity, SpaceKind};
use einkorn_core::{ExecutionSpace, HostMemory, Result};

use crate::executor::register;
use crate::placement::Placement;
use crate::pool::Pool;

/// Runs kernels on the thread that launches them.
#[derive(Clone, Debug)]
pub struct Serial(HostMemory);

// SAFETY: the memory is a field that never changes.
unsafe impl ExecutionSpace for Serial {
    type Memory = HostMemory;

    #[inline]
    fn memory(&self) -> &HostMemory {
        &self.0
    }
}

impl Backend for Serial {
    const NAME: &'static str = "Serial";

    fn initialize(context: &Context) -> Result<Self> {
        let identity = Identity::new(Self::NAME, SpaceKind::Serial, 0, 1);
        Ok(Self(register(context, identity, &Arc::new(Pool::start(1, Placement::default())?))))
    }

    fn finalize(&self) -> Result<()> {
        Ok(())
    }
}
