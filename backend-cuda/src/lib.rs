//! The CUDA backend of einkorn.
//!
//! It builds with only Rust, and loads two libraries at run time: NVIDIA's driver (release 525 or later) and
//! NVRTC (12.1 or later). Devices need compute capability 7.0 or later.

mod api;
mod driver;
mod launch;
mod nvrtc;
mod platform;
mod table;

pub use nvrtc::Nvrtc;
pub use platform::CudaPlatform;

/// One stream on an NVIDIA GPU.
pub type Cuda = einkorn_backend_gpu::GpuSpace<CudaPlatform>;
/// The memory of an NVIDIA GPU.
pub type CudaMemory = einkorn_backend_gpu::GpuMemory<CudaPlatform>;
/// Page-locked host memory that an NVIDIA GPU reaches.
pub type CudaPageLockedMemory = einkorn_backend_gpu::GpuPageLockedMemory<CudaPlatform>;
/// Memory that moves between the host and an NVIDIA GPU.
pub type CudaUnifiedMemory = einkorn_backend_gpu::GpuUnifiedMemory<CudaPlatform>;
