//! What a backend implements, and the handles that einkorn wraps around it.

mod context;
#[doc(hidden)]
pub mod device;
mod executor;
mod instance;
mod memory;
pub(crate) mod queue;
pub(crate) mod scratch;
#[doc(hidden)]
pub mod strided;

pub use context::Context;
pub use executor::{Engine, Executor, Marker, Threads};
pub use instance::Instance;
pub(crate) use memory::freeze;
pub use memory::{Accessibility, Allocation, Allocator, Memory, Transfer};

pub use crate::identity::{Identity, SpaceKind};
