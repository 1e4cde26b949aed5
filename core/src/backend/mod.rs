//! What a backend implements, and the handles that einkorn wraps around it.
//!
//! A backend supplies an [`Executor`], which runs work, and an [`Allocator`], which owns memory. It wraps
//! them in an [`Instance`] and a [`Memory`], which add what every backend needs: liveness, tool events and
//! the checks before a launch. Its space types hold those handles and implement
//! [`ExecutionSpace`] and [`MemorySpace`](crate::MemorySpace).

mod context;
#[doc(hidden)]
pub mod device;
mod executor;
mod instance;
mod memory;
pub(crate) mod queue;
pub(crate) mod reentry;

pub use context::Context;
pub use executor::{Engine, Executor, Identity, Marker, SpaceKind, Threads};
pub use instance::Instance;
pub use memory::{Accessibility, Allocation, Allocator, Memory, Transfer};

use crate::{ExecutionSpace, Result};

/// An execution space that a runtime can start and stop.
pub trait Backend: ExecutionSpace {
    /// The name by which errors refer to the backend.
    const NAME: &'static str;

    /// Starts the backend and returns its default instance.
    fn initialize(context: &Context) -> Result<Self>;

    /// Gives back all that the backend took, except what surviving views still own.
    ///
    /// The runtime has fenced, and refuses new work, by the time it calls this.
    fn finalize(&self) -> Result<()>;
}
