//! The size of the simulated device: small, so that modest inputs reach the code for inputs that do not fit.

use einkorn_backend_gpu::driver::Properties;

use crate::SimOptions;

pub(crate) const UNITS: u32 = 2;
pub(crate) const THREADS_PER_BLOCK: u32 = 256;
pub(crate) const SHARED_BY_DEFAULT: u32 = 48 << 10;
pub(crate) const SHARED_PER_BLOCK: u32 = 64 << 10;
pub(crate) const SHARED_PER_UNIT: u32 = 96 << 10;
pub(crate) const THREADS_PER_UNIT: u32 = 512;
pub(crate) const BLOCKS_PER_UNIT: u32 = 4;
pub(crate) const MAX_BLOCK: [u32; 3] = [256, 256, 64];
pub(crate) const MAX_GRID: [u32; 3] = [256, 16, 16];
pub(crate) const PARAMETER_BYTES: usize = 4096;

pub(crate) fn properties(options: &SimOptions) -> Properties {
    Properties {
        name: "Simulated GPU".into(),
        architecture: "sim".into(),
        units: UNITS,
        warp: options.warp,
        threads_per_unit: THREADS_PER_UNIT,
        threads_per_block: THREADS_PER_BLOCK,
        max_block: MAX_BLOCK,
        max_grid: MAX_GRID,
        shared_per_block: SHARED_PER_BLOCK as usize,
        shared_per_unit: SHARED_PER_UNIT as usize,
        parameter_bytes: PARAMETER_BYTES,
        memory_bytes: options.memory_bytes,
        __non_exhaustive: (),
    }
}
