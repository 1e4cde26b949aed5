//! Spaces, views, policies, reducers and the kernel IR of einkorn.
//!
//! Programs depend on the `einkorn` crate, which re-exports what they need. Backends depend on this one.

pub mod backend;
mod error;
#[doc(hidden)]
pub mod ir;
mod kernel;
mod launch;
mod policy;
mod reduce;
pub mod settings;
mod space;
pub mod tools;
mod value;
mod view;

pub use error::{Cause, Error, KernelFailure, Result, SourceLocation};
pub use kernel::Kernel;
pub use policy::{IndexList, Integer, LoopIndex, Policy, Schedule, Tuned};
pub use reduce::{
    All, Any, Located, Max, MaxLoc, Min, MinLoc, Prod, Reducer, Reduction, Sum, Summable, Values2, Values3,
    Values4, Values5, Values6, Values7, Values8,
};
pub use settings::Settings;
pub use space::{
    DefaultMemory, DefaultSpace, ExecutionSpace, HostAccessible, HostMemory, MemorySpace, Placement,
};
pub use value::{Capture, DeviceCopy, DeviceType};
pub use view::{AsView, AsViewMut, View, ViewIndex, ViewMut, ViewRef, deep_copy};
