//! Spaces, views, policies, reducers and the kernel IR of einkorn.
//!
//! Programs depend on the `einkorn` crate, which re-exports what they need. Backends depend on this one.

pub mod backend;
mod error;
pub mod settings;
mod space;
pub mod tools;

pub use error::{Cause, Error, KernelFailure, Result, SourceLocation};
pub use settings::Settings;
pub use space::{DefaultMemory, DefaultSpace, ExecutionSpace, HostAccessible, HostMemory, MemorySpace};
