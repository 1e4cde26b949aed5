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
mod identity;
#[doc(hidden)]
pub mod ir;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod kernel;
mod launch;
mod loan;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod lower;
mod managed;
mod math;
mod memory;
mod offset;
mod pack;
mod policy;
mod reduce;
mod reentry;
pub mod settings;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod shadow;
mod shared;
mod space;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod standard;
mod storage;
mod team;
pub mod tools;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod value;
mod view;

pub use backend::device::TeamLimits;
pub use einkorn_macros::{Capture, DeviceCopy, device, kernel};
pub use error::{Cause, Error, KernelFailure, Result, SourceLocation};
pub use kernel::Kernel;
#[doc(hidden)]
pub use launch::STRIDED;
pub use loan::Loan;
pub use managed::ManagedView;
pub use math::{Number, Real, erf, erfc, gamma, ln_gamma};
pub use memory::{DefaultMemory, HostAccessible, HostMemory, MemorySpace, Placement};
pub use num_complex::Complex;
pub use offset::{OffsetIndex, OffsetView};
pub use pack::Pack;
pub use policy::{IndexList, Integer, LoopIndex, Policy, Schedule, Tuned};
pub use reduce::{
    All, Any, Located, Max, MaxLoc, Min, MinLoc, Prod, Reducer, Reduction, Sum, Summable, Values2, Values3,
    Values4, Values5, Values6, Values7, Values8,
};
pub use settings::Settings;
pub use shared::{Shared, SharedUnchecked};
pub use space::{
    Backend, DefaultSpace, Event, ExecutionSpace, PageLockedMemory, UnifiedMemory, deep_copy_on,
};
pub use storage::{Shape, Transfers, ViewIndex};
pub use team::{League, NestedRange, PerTeam, PerThread, Scratch, ScratchHandle, Team, Teams, Thread};
pub use value::{AnyBits, Capture, DeviceCopy, DeviceType};
pub use view::{AsView, AsViewMut, Selection, Selector, View, ViewMut, ViewRef, deep_copy};
