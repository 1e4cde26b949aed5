//! Spaces, views, policies, reducers and the kernel IR of einkorn.
//!
//! Programs depend on the `einkorn` crate, which re-exports what they need. Backends depend on this one.

// The macros name this crate from outside.
extern crate self as einkorn_core;

// The modules go from the bottom up, which also puts a type's own methods first in its documentation.
mod error;
mod failure;
mod identity;
#[doc(hidden)]
pub mod ir;
mod reentry;

pub mod settings;
pub mod tools;

pub mod backend;
mod memory;

mod storage;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod value;
mod view;

#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod lower;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod shadow;

#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod kernel;
mod math;
mod pack;
mod policy;
mod reduce;

mod launch;
mod space;

mod loan;
mod managed;
mod offset;
mod shared;
#[allow(missing_docs, reason = "what the macros call is public only to them")]
mod standard;

pub mod algorithm;
pub mod atomic;
mod team;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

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
