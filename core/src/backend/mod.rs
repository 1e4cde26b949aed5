//! What a backend implements, and the handles that einkorn wraps around it.

mod context;
#[doc(hidden)]
pub mod device;
mod executor;
mod instance;
mod memory;
pub(crate) mod queue;
#[doc(hidden)]
pub mod strided;

pub use context::Context;
pub use executor::{Engine, Executor, Marker, Threads};
pub use instance::Instance;
pub use memory::{Accessibility, Allocation, Allocator, Memory, Transfer};

pub use crate::identity::{Identity, SpaceKind};
