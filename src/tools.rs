//! Profiling: regions and sections for programs, and the [`Tool`] trait for profilers.
//!
//! The built-in tools and Kokkos Tools libraries need no code: `EINKORN_PROFILE` and `KOKKOS_TOOLS_LIBS` attach them.

pub use einkorn_core::tools::{
    Buffer, Compilation, Fencer, KernelEvent, KernelTiming, LaunchId, LaunchShape, Needs, Pattern, Region,
    RegionEvent, Section, SectionEvent, Tool,
};
#[cfg(feature = "tracing")]
pub use einkorn_tools_profiling::TracingBridge;
