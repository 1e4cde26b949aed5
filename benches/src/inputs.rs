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
    pub red_black: usize,
    /// Lattice cells along each side of the crystal.
    pub lattice: usize,
    /// How many mesh blocks there are, and the cells along each side of one.
    pub blocks: usize,
    pub block: usize,
}

impl Sizes {
    const TINY: Self = Self {
        n27: 1 << 17,
        n28: 1 << 18,
        stencil: 64,
        rows: 256,
        columns: 128,
        spmv: 12,
        red_black: 12,
        lattice: 6,
        blocks: 2,
        block: 8,
    };

    /// `scale` multiplies each problem's volume, to the nearest size that the peers' kernels take.
    pub fn new(gpu: bool, scale: f64) -> Self {
        if std::env::var_os("PEER_TINY").is_some() {
            return Self::TINY;
        }
        let pick = |on_gpu: usize, on_host: usize, factor: f64, unit: usize| {
            let full = if gpu { on_gpu } else { on_host };
            ((full as f64 * factor / unit as f64).round() as usize).max(1) * unit
        };
        let (n27, side) = (pick(1 << 27, 1 << 24, scale, 1 << 16), scale.cbrt());
        Self {
            n27,
            n28: 2 * n27,
            stencil: pick(512, 256, side, 64),
            rows: pick(8192, 4096, scale, 64),
            columns: if gpu { 8192 } else { 2048 },
            spmv: pick(160, 80, side, 1),
            red_black: pick(384, 256, side, 2),
            lattice: pick(64, 32, side, 1),
            blocks: pick(20, 20, scale, 1),
            block: if gpu { 64 } else { 32 },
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
