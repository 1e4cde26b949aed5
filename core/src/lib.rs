//! Spaces, views, policies, reducers and the kernel IR of einkorn.
//!
//! Programs depend on the `einkorn` crate, which re-exports what they need. Backends depend on this one.

// The macros name this crate from outside.
extern crate self as einkorn_core;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
pub mod algorithm;
pub mod atomic;
pub mod backend;
mod error;
mod failure;
#[doc(hidden)]
pub mod ir;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod kernel;
mod launch;
mod lower;
mod managed;
mod math;
mod policy;
mod reduce;
pub mod settings;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod shadow;
mod space;
mod team;
pub mod tools;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod value;
mod view;

pub use einkorn_macros::{Capture, DeviceCopy, device, kernel};
pub use error::{Cause, Error, KernelFailure, Result, SourceLocation};
pub use kernel::{Kernel, OffsetIndex, OffsetView, Pack, Shared, SharedUnchecked};
pub use managed::{ManagedView, Transfers};
pub use math::{Number, Real, erf, erfc, gamma, ln_gamma};
pub use num_complex::Complex;
pub use policy::{IndexList, Integer, LoopIndex, Policy, Schedule, Tuned};
pub use reduce::{
    All, Any, Located, Max, MaxLoc, Min, MinLoc, Prod, Reducer, Reduction, Sum, Summable, Values2, Values3,
    Values4, Values5, Values6, Values7, Values8,
};
pub use settings::Settings;
pub use space::{
    DefaultMemory, DefaultSpace, Event, ExecutionSpace, HostAccessible, HostMemory, MemorySpace,
    PageLockedMemory, Placement, UnifiedMemory,
};
pub use team::{
    League, NestedRange, PerTeam, PerThread, Scratch, ScratchHandle, Team, TeamLimits, Teams, Thread,
};
pub use value::{AnyBits, Capture, DeviceCopy, DeviceType};
pub use view::{
    AsView, AsViewMut, Loan, Selection, Selector, Shape, View, ViewIndex, ViewMut, ViewRef, deep_copy,
    deep_copy_on,
};
