//! The size of the simulated device: small, so that modest inputs reach the code for inputs that do not fit.

use std::sync::atomic::Ordering::Relaxed;

use einkorn_backend_gpu::driver::{Properties, Shape};

use crate::SimOptions;
use crate::module::Kernel;

pub(crate) const UNITS: u32 = 2;
pub(crate) const THREADS_PER_BLOCK: u32 = 256;
pub(crate) const SHARED_BY_DEFAULT: u32 = 48 << 10;
pub(crate) const SHARED_PER_BLOCK: u32 = 64 << 10;
const SHARED_PER_UNIT: u32 = 96 << 10;
const THREADS_PER_UNIT: u32 = 512;
const BLOCKS_PER_UNIT: u32 = 4;
const MAX_BLOCK: [u32; 3] = [256, 256, 64];
const MAX_GRID: [u32; 3] = [256, 16, 16];
const PARAMETER_BYTES: usize = 4096;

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

/// How many blocks a unit holds at once, or 0 if such a block cannot be launched.
pub(crate) fn blocks_per_unit(kernel: &Kernel, warp: u32, threads: u32, shared_bytes: u32) -> u32 {
    if !(1..=kernel.thread_limit).contains(&threads) || shared_bytes > kernel.shared_limit.load(Relaxed) {
        return 0;
    }
    let by_threads = THREADS_PER_UNIT / threads.next_multiple_of(warp);
    BLOCKS_PER_UNIT.min(by_threads).min(SHARED_PER_UNIT / shared_bytes.max(1))
}

/// Refuses a launch that a GPU with these limits would refuse, and otherwise returns the threads in a block.
pub(crate) fn check(kernel: &Kernel, shape: &Shape, parameter_bytes: usize) -> Result<u32, String> {
    for (what, size, most) in [("grid", shape.grid, MAX_GRID), ("block", shape.block, MAX_BLOCK)] {
        if size.iter().zip(most).any(|(size, most)| !(1..=most).contains(size)) {
            return Err(format!("a {what} of {size:?} is empty or exceeds {most:?}"));
        }
    }
    let threads: u32 = shape.block.iter().product();
    let shared_limit = kernel.shared_limit.load(Relaxed);
    if threads > kernel.thread_limit {
        Err(format!("a block of {threads} threads exceeds the limit of {}", kernel.thread_limit))
    } else if shape.shared_bytes > shared_limit {
        Err(format!("{} bytes of shared memory exceed the {shared_limit} allowed", shape.shared_bytes))
    } else if parameter_bytes != kernel.parameter_bytes {
        Err(format!(
            "it takes {} bytes of parameters, but was given {parameter_bytes}",
            kernel.parameter_bytes
        ))
    } else if parameter_bytes > PARAMETER_BYTES {
        Err(format!("{parameter_bytes} bytes of parameters exceed the limit of {PARAMETER_BYTES}"))
    } else {
        Ok(threads)
    }
}
