//! Write a kernel once and run it on CPU cores and GPUs.

mod runtime;

pub use einkorn_backend_host::{Rayon, Serial};
pub use einkorn_core::{
    DefaultMemory, DefaultSpace, Error, ExecutionSpace, HostAccessible, HostMemory, MemorySpace, Result,
    Settings, backend, settings,
};
pub use runtime::{HostSpace, Runtime, RuntimeBuilder, initialize};
