//! Finding devices and reading their properties.

use std::sync::Arc;

use einkorn_backend_gpu::driver::{Driver, DriverError, DriverResult, MemoryKind, Platform, Properties};
use einkorn_backend_gpu::vendor::text_in;
use einkorn_core::Settings;
use einkorn_core::backend::SpaceKind;

use crate::Hiprtc;
use crate::abi::{c_int, hipDeviceProp_tR0600};
use crate::driver::HipDriver;
use crate::runtime::{Runtime, call, no_device};

/// Bytes of a block's shared memory that are kept for `__syncthreads_or`, which has no instruction of its own.
const RESERVED_SHARED: usize = 256;

/// ROCm's HIP runtime, which is found on first use.
#[derive(Clone, Copy, Debug)]
pub struct HipPlatform;

impl Platform for HipPlatform {
    const NAME: &'static str = "HIP";
    const KIND: SpaceKind = SpaceKind::Hip;

    fn memory_name(kind: MemoryKind) -> &'static str {
        match kind {
            MemoryKind::Device => "HIP",
            MemoryKind::PageLocked => "HIPHostPinned",
            MemoryKind::Unified => "HIPManaged",
        }
    }

    fn device_count() -> DriverResult<u32> {
        let runtime = Runtime::get()?;
        let mut count = 0;
        // SAFETY: the first may be called any number of times with flags of 0, and the second writes one integer.
        unsafe { call!(runtime, hipInit(0)).and_then(|()| call!(runtime, hipGetDeviceCount(&mut count))) }
            .map_err(|error| match error {
                DriverError::Unavailable(_) => error,
                _ => DriverError::Unavailable(format!("HIP did not start: {error}; check it with rocminfo")),
            })?;
        if count > 0 { Ok(count as u32) } else { Err(no_device()) }
    }

    fn open(device: u32, _: &Settings) -> DriverResult<Arc<dyn Driver>> {
        let count = Self::device_count()?;
        if device >= count {
            let reason =
                format!("there is no HIP device {device}: the runtime finds {count}, numbered from 0");
            return Err(DriverError::Unavailable(reason));
        }
        let (runtime, device) = (Runtime::get()?, device as c_int);
        let mut raw = hipDeviceProp_tR0600::default();
        // SAFETY: it fills the struct that its name stands for.
        unsafe { call!(runtime, hipGetDevicePropertiesR0600(&mut raw, device)) }?;
        let compiler = Hiprtc::new(&text_in(&raw.gcnArchName))?;
        let properties = properties(&raw, compiler.architecture());
        if properties.warp != compiler.wavefront() {
            return Err(DriverError::Unavailable(format!(
                "the device runs wavefronts of {} lanes, but hipRTC compiles {} for {}",
                properties.warp,
                properties.architecture,
                compiler.wavefront()
            )));
        }
        Ok(Arc::new(HipDriver::new(runtime, device, properties, compiler)))
    }
}

fn properties(raw: &hipDeviceProp_tR0600, architecture: &str) -> Properties {
    let max_block = raw.maxThreadsDim.map(|threads| threads as u32);
    Properties {
        name: text_in(&raw.name),
        architecture: architecture.to_owned(),
        units: raw.multiProcessorCount as u32,
        warp: raw.warpSize as u32,
        threads_per_unit: raw.maxThreadsPerMultiProcessor as u32,
        threads_per_block: raw.maxThreadsPerBlock as u32,
        max_block,
        // HIP reports more blocks than it will launch: the threads along an axis must be fewer than 2^32.
        max_grid: [0, 1, 2].map(|axis| (raw.maxGridSize[axis] as u32).min(u32::MAX / max_block[axis].max(1))),
        shared_per_block: raw.sharedMemPerBlock.saturating_sub(RESERVED_SHARED),
        shared_per_unit: raw.maxSharedMemoryPerMultiProcessor,
        parameter_bytes: 4096,
        memory_bytes: raw.totalGlobalMem,
        __non_exhaustive: (),
    }
}

#[cfg(test)]
mod tests {
    use einkorn_backend_gpu::driver::{CompileOptions, Compiler};

    use super::*;

    #[test]
    fn the_largest_grid_of_the_largest_blocks_has_under_2_to_the_32_threads_along_an_axis() {
        let mut raw = hipDeviceProp_tR0600::default();
        (raw.maxThreadsDim, raw.maxGridSize) = ([1024; 3], [i32::MAX, 65_536, 65_536]);
        assert_eq!(properties(&raw, "gfx90a").max_grid, [4_194_303, 65_536, 65_536]);
    }

    #[test]
    #[ignore = "needs ROCm"]
    fn rocm_takes_no_more_shared_memory_than_is_reserved() {
        for architecture in ["gfx90a", "gfx1100"] {
            let hiprtc = Hiprtc::new(architecture).unwrap();
            let kernel = "EK_KERNEL(1024) void vote(int* x) { *x = ek::barrier_or(*ek::shared_memory()); }";
            let image =
                hiprtc.compile(&[hiprtc.dialect(), kernel].concat(), CompileOptions::default()).unwrap();
            // The image's metadata is MessagePack, in which a value follows its key.
            let key = b".group_segment_fixed_size";
            let at = image.windows(key.len()).position(|window| window == key).unwrap() + key.len();
            let bytes = match image[at..] {
                [small @ ..0x80, ..] | [0xcc, small, ..] => u16::from(small),
                [0xcd, high, low, ..] => u16::from_be_bytes([high, low]),
                _ => u16::MAX,
            };
            assert!(usize::from(bytes) <= RESERVED_SHARED, "{bytes} bytes on {architecture}");
        }
    }
}
