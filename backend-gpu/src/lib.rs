//! What einkorn's GPU backends share: code generation, launches and memory, above a small [`driver::Driver`].
//!
//! A launch goes through these modules in turn:
//!
//! 1. `unit::variant` sorts it into classes, and `kernels` looks for the machine code of that variant.
//! 2. The first time, `unit` wraps what `print` makes of the IR in the C++ of `device/`, and [`cache`] compiles it.
//! 3. `geometry` chooses the grid, by the numbers in `tunables`.
//! 4. `queue` hands it to the driver, in a replay as a node of a graph, and later turns a failure into an error.

pub mod cache;
pub mod driver;
mod errors;
mod geometry;
mod gpu;
mod handles;
mod kernels;
mod locks;
mod pool;
mod print;
mod queue;
mod space;
mod team;
mod tunables;
mod unit;
pub mod vendor;

pub use space::{GpuMemory, GpuPageLockedMemory, GpuSpace, GpuUnifiedMemory, StreamOwnership};
