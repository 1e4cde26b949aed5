//! The HIP backend of einkorn, for AMD GPUs with ROCm 6 or later. It has not yet run on AMD hardware.
//!
//! By default it builds with only Rust, and loads ROCm at run time: from `ROCM_PATH`, the library path or
//! `/opt/rocm`. With `--cfg einkorn_link_hip` in `RUSTFLAGS` it links the runtime through `hip-runtime-sys`.

mod abi;
mod driver;
mod hiprtc;
mod launch;
mod library;
mod platform;
mod runtime;

pub use hiprtc::Hiprtc;
pub use platform::HipPlatform;

/// One stream on an AMD GPU.
pub type Hip = einkorn_backend_gpu::GpuSpace<HipPlatform>;
/// The memory of an AMD GPU.
pub type HipMemory = einkorn_backend_gpu::GpuMemory<HipPlatform>;
/// Page-locked host memory that an AMD GPU reaches.
pub type HipPageLockedMemory = einkorn_backend_gpu::GpuPageLockedMemory<HipPlatform>;
/// Memory that moves between the host and an AMD GPU.
pub type HipUnifiedMemory = einkorn_backend_gpu::GpuUnifiedMemory<HipPlatform>;
