//! Write a kernel once, as a closure, and run it on CPU cores and GPUs.
//!
//! ```
#![doc = include_str!("../examples/first.rs")]
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Start the backends | [`initialize`], [`Settings`] |
//! | Hold data | [`View`], [`ManagedView`], [`deep_copy`] |
//! | Run loops, reductions and scans | [`ExecutionSpace`], [`kernel!`], [`Reducer`] |
//! | Call functions from a kernel | [`device`], [`DeviceCopy`], [`Capture`] |
//! | Write to computed places | [`atomic`], [`Shared`] |
//! | Nest loops | [`Teams`], [`Scratch`] |
//! | Profile | [`tools`] |

pub mod backend;
pub mod index;
pub mod prelude;
mod runtime;
pub mod tools;

#[cfg(feature = "cuda")]
pub use einkorn_backend_cuda::{Cuda, CudaMemory, CudaPageLockedMemory, CudaUnifiedMemory};
#[cfg(any(feature = "cuda", feature = "hip", feature = "sim"))]
pub use einkorn_backend_gpu::{GpuSpace, StreamOwnership, driver::Properties as GpuProperties};
#[cfg(feature = "hip")]
pub use einkorn_backend_hip::{Hip, HipMemory, HipPageLockedMemory, HipUnifiedMemory};
pub use einkorn_backend_host::{Rayon, Serial};
#[cfg(feature = "sim")]
pub use einkorn_backend_sim::{Sim, SimMemory, SimPageLockedMemory, SimUnifiedMemory};
#[doc(hidden)]
pub use einkorn_core::__private;
pub use einkorn_core::algorithm;
pub use einkorn_core::{
    All, Any, Located, Max, MaxLoc, Min, MinLoc, Prod, Reducer, Reduction, Sum, Summable, Values2, Values3,
    Values4, Values5, Values6, Values7, Values8,
};
pub use einkorn_core::{
    AnyBits, Capture, DeviceCopy, DeviceType, Kernel, Shared, SharedUnchecked, device, kernel,
};
pub use einkorn_core::{
    AsView, AsViewMut, Loan, ManagedView, OffsetView, Pack, PageLockedMemory, Placement, Shape, Transfers,
    UnifiedMemory, View, ViewMut, ViewRef, deep_copy, deep_copy_on,
};
pub use einkorn_core::{Cause, KernelFailure, SourceLocation};
pub use einkorn_core::{Complex, Number, Real, erf, erfc, gamma, ln_gamma};
pub use einkorn_core::{
    DefaultMemory, DefaultSpace, Error, Event, ExecutionSpace, HostAccessible, HostMemory, MemorySpace,
    Result, Settings, atomic, settings,
};
pub use einkorn_core::{IndexList, Policy, Schedule, Tuned};
pub use einkorn_core::{PerTeam, PerThread, Scratch, ScratchHandle, Team, TeamLimits, Teams, Thread};
pub use runtime::{HostSpace, Runtime, RuntimeBuilder, initialize};
