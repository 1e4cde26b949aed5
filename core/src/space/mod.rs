//! Where kernels run.

mod backend;
mod copy;
mod event;
mod execution;
mod placement;
mod precompile;
mod replay;

pub use backend::Backend;
pub use copy::deep_copy_on;
pub use event::Event;
pub use execution::{DefaultSpace, ExecutionSpace};
pub use placement::{PageLockedMemory, UnifiedMemory};
