//! A simulated GPU. It compiles the source that einkorn generates for a real one with the system's C++
//! compiler, and runs it on the CPU, with memory of its own, asynchronous streams, blocks and warps.
//!
//! It is slow and strict: it reports races, divergent barriers and stale addresses, and shows every transfer.

mod compiler;
mod driver;
mod grid;
mod handles;
mod limits;
mod memory;
mod monitor;
mod options;
mod platform;
mod races;
mod stream;

pub use driver::{Hold, SimDriver};
pub use memory::POISON;
pub use monitor::{Counters, Live, Monitor, Traffic, Transfer};
pub use options::{Sanitizer, SimOptions};
pub use platform::SimPlatform;

/// One stream on a simulated GPU.
pub type Sim = einkorn_backend_gpu::GpuSpace<SimPlatform>;
/// The memory of a simulated GPU.
pub type SimMemory = einkorn_backend_gpu::GpuMemory<SimPlatform>;
/// Page-locked host memory that a simulated GPU reaches.
pub type SimPageLockedMemory = einkorn_backend_gpu::GpuPageLockedMemory<SimPlatform>;
/// Memory that moves between the host and a simulated GPU.
pub type SimUnifiedMemory = einkorn_backend_gpu::GpuUnifiedMemory<SimPlatform>;
