//! The Serial and Rayon backends of einkorn.
//!
//! This crate supplies threads and memory. The loops that run on them are generic code in `einkorn-core`.

mod allocator;
mod executor;
mod placement;
mod pool;
mod rayon;
mod serial;
mod shares;
#[cfg(target_arch = "x86_64")]
mod streaming;

pub use rayon::Rayon;
pub use serial::Serial;
