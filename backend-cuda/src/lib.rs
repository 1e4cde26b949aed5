//! The CUDA backend of einkorn.
//!
//! It builds with only Rust, and loads two libraries at run time: NVIDIA's driver (release 525 or later) and
//! NVRTC (12.1 or later). Devices need compute capability 7.0 or later.

mod api;
mod driver;
mod nvrtc;
mod platform;
mod table;

pub use nvrtc::Nvrtc;
pub use platform::CudaPlatform;
