//! Write a kernel once and run it on CPU cores and GPUs.

mod runtime;
pub mod tools;

pub use einkorn_backend_host::{Rayon, Serial};
pub use einkorn_core::{
    All, Any, Located, Max, MaxLoc, Min, MinLoc, Prod, Reducer, Reduction, Sum, Summable, Values2, Values3,
    Values4, Values5, Values6, Values7, Values8,
};
pub use einkorn_core::{
    DefaultMemory, DefaultSpace, Error, ExecutionSpace, HostAccessible, HostMemory, MemorySpace, Result,
    Settings, backend, settings,
};
pub use einkorn_core::{IndexList, Integer, LoopIndex, Policy, Schedule, Tuned};
pub use runtime::{HostSpace, Runtime, RuntimeBuilder, initialize};
