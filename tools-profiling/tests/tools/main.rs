//! The hooks and every tool, on the Serial backend and a device that the tests control.

#[cfg(feature = "tracing")]
mod bridge;
mod hooks;
#[cfg(target_os = "linux")]
mod kokkos;
#[cfg(target_os = "linux")]
mod libraries;
mod long_runs;
#[cfg(target_os = "linux")]
mod ranges;
mod reports;
mod rig;
mod trace;
