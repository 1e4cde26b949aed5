//! Where kernels run and where data lives.

mod event;
mod execution;
mod memory;
mod precompile;
mod replay;

pub use event::Event;
pub use execution::{DefaultSpace, ExecutionSpace};
pub use memory::{
    DefaultMemory, HostAccessible, HostMemory, MemorySpace, PageLockedMemory, Placement, UnifiedMemory,
};
