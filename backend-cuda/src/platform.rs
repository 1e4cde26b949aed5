//! Finding devices and reading their properties.

use std::ffi::c_int;
use std::sync::Arc;

use cudarc::driver::sys::{CUdevice, CUdevice_attribute};
use einkorn_backend_gpu::driver::{Driver, DriverError, DriverResult, MemoryKind, Platform, Properties};
use einkorn_backend_gpu::vendor::text_in;
use einkorn_core::Settings;
use einkorn_core::backend::SpaceKind;

use crate::Nvrtc;
use crate::api::{Api, call, no_device};
use crate::driver::CudaDriver;

/// NVIDIA's driver library, which is loaded on first use.
#[derive(Clone, Copy, Debug)]
pub struct CudaPlatform;

impl Platform for CudaPlatform {
    const NAME: &'static str = "Cuda";
    const KIND: SpaceKind = SpaceKind::Cuda;

    fn memory_name(kind: MemoryKind) -> &'static str {
        match kind {
            MemoryKind::Device => "Cuda",
            MemoryKind::PageLocked => "CudaHostPinned",
            MemoryKind::Unified => "CudaUVM",
        }
    }

    fn device_count() -> DriverResult<u32> {
        let api = Api::get()?;
        let mut count = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(api, cuDeviceGetCount(&mut count)) }?;
        if count > 0 { Ok(count as u32) } else { Err(DriverError::Unavailable(no_device())) }
    }

    fn open(ordinal: u32, _: &Settings) -> DriverResult<Arc<dyn Driver>> {
        let count = Self::device_count()?;
        if ordinal >= count {
            let reason =
                format!("there is no CUDA device {ordinal}: the driver finds {count}, numbered from 0");
            return Err(DriverError::Unavailable(reason));
        }
        let api = Api::get()?;
        let mut device = 0;
        // SAFETY: it writes one handle.
        unsafe { call!(api, cuDeviceGet(&mut device, ordinal as c_int)) }?;
        let properties = properties(api, device)?;
        let compiler = Nvrtc::new(&properties.architecture)?;
        Ok(Arc::new(CudaDriver::new(api, device, properties, compiler)?))
    }
}

fn properties(api: &Api, device: CUdevice) -> DriverResult<Properties> {
    use CUdevice_attribute::*;
    let get = |attribute| {
        let mut value = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(api, cuDeviceGetAttribute(&mut value, attribute, device)) }.map(|()| value as u32)
    };
    let mut name = [0_u8; 256];
    let mut memory_bytes = 0;
    // SAFETY: the first writes no more than the length that it is given, the second one size.
    unsafe {
        call!(api, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, device))?;
        call!(api, cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
    }
    Ok(Properties {
        name: text_in(&name),
        architecture: format!(
            "sm_{}{}",
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?
        ),
        units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        warp: get(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
        threads_per_unit: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        threads_per_block: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        max_block: [
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        max_grid: [
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        shared_per_block: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
        shared_per_unit: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)? as usize,
        // The limit that holds for every driver from CUDA 12.0 on.
        parameter_bytes: 4096,
        memory_bytes,
        __non_exhaustive: (),
    })
}
