//! The sizes and the data of `peers/common.hpp`. Inputs are multiples of 2^-12, so most results are exact.

use einkorn::DefaultSpace;
use einkorn::prelude::*;
use rayon::prelude::*;

/// Problem sizes. The lengths are named after the powers of two that they are on a GPU.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub n27: usize,
    pub n28: usize,
    pub stencil: usize,
    pub rows: usize,
    pub columns: usize,
    pub spmv: usize,
}

impl Sizes {
    pub fn new(gpu: bool) -> Self {
        if std::env::var_os("PEER_TINY").is_some() {
            Self { n27: 1 << 17, n28: 1 << 18, stencil: 64, rows: 256, columns: 128, spmv: 12 }
        } else if gpu {
            Self { n27: 1 << 27, n28: 1 << 28, stencil: 512, rows: 8192, columns: 8192, spmv: 160 }
        } else {
            Self { n27: 1 << 24, n28: 1 << 25, stencil: 256, rows: 4096, columns: 2048, spmv: 80 }
        }
    }
}

#[device]
pub fn mix(i: usize, seed: u64) -> u32 {
    let mut z = (i as u64 + 1)
        .wrapping_mul(0x9E37_79B9_7F4A_7C15)
        .wrapping_add(seed.wrapping_mul(0xD1B5_4A32_D192_ED03));
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    ((z ^ (z >> 31)) >> 32) as u32
}

/// Element `i` of the input named by `seed`.
#[device]
pub fn input(i: usize, seed: u64) -> f64 {
    (1 + (mix(i, seed) & 4095)) as f64 / 4096.0
}

/// The first `n` elements of an input.
pub fn vector(space: &DefaultSpace, label: &str, n: usize, seed: u64) -> einkorn::Result<View<f64, 1>> {
    let mut view: View<f64, 1> = View::zeros(space, label, [n])?;
    space.parallel_for("input", 0..n, kernel!(|i| view[i] = input(i, seed)))?;
    Ok(view)
}

/// Whether `holds` for every number below `n`.
pub fn each(n: usize, holds: impl Fn(usize) -> bool + Sync + Send) -> bool {
    (0..n).into_par_iter().all(holds)
}
