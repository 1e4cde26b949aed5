//! The flux kernels of the `euler` example, and a plain loop over the faces, on the states of `peers/euler.hpp`.

#[path = "../../../examples/euler/fluxes.rs"]
mod fluxes;
#[allow(dead_code, reason = "nothing is evolved here")]
#[path = "../../../examples/euler/gas.rs"]
mod gas;

use std::array::from_fn;

use anyhow::Result;
use einkorn::DefaultSpace;
use einkorn::prelude::*;

use self::fluxes::{across_lines, along_lines};
use self::gas::{VARIABLES, reconstruct, riemann};
use crate::inputs::{each, input};
use crate::timer::Bench;

/// Oblique triangular waves with a little noise, so that most cells have a slope, as in a real flow.
#[device]
fn state([m, v, k, j, i]: [usize; 5], side: usize) -> f64 {
    let field = m * VARIABLES + v;
    let wave = (((i + 2 * j + 3 * k + 23 * field) % 128) as f64 / 64.0 - 1.0).abs();
    let noise = input(((field * side + k) * side + j) * side + i, 10) / 256.0;
    wave + noise + if v == 0 || v == 4 { 0.5 } else { -0.5 }
}

/// The fluxes along the axis whose velocity is variable `NORMAL`.
pub fn along<const NORMAL: usize>(bench: &Bench<'_>) -> Result<()> {
    const SWAP_Z_AND_Y: [usize; 5] = [0, 1, 3, 2, 4];
    let (space, blocks, n) = (bench.space, bench.sizes.blocks, bench.sizes.block);
    let w = states(bench)?;
    let [nz, ny, nx] = [3, 2, 1].map(|axis| n + usize::from(axis == NORMAL));
    let mut flux = View::<f64, 5>::zeros(space, "flux", [blocks, VARIABLES, nz, ny, nx])?;
    let samples = bench.time(|| match NORMAL {
        1 => along_lines(space, &mut flux, &w),
        2 => across_lines::<2>(space, flux.view_mut(), w.view()),
        _ => across_lines::<3>(space, flux.permute_mut(SWAP_Z_AND_Y)?, w.permute(SWAP_Z_AND_Y)?),
    })?;
    let bytes = 8 * blocks * VARIABLES * n * n * (2 * n + 5);
    samples.report("teams", bytes, is_valid::<NORMAL>(&flux, &w)?)?;

    // Only the CUDA peer has this method.
    if bench.on_device {
        flux.fill(f64::NAN)?;
        let samples = bench.time(|| by_faces::<NORMAL>(space, &mut flux, &w))?;
        samples.report("faces", bytes, is_valid::<NORMAL>(&flux, &w)?)?;
    }
    Ok(())
}

/// An item for each face, which reconstructs both of its cells.
fn by_faces<const NORMAL: usize>(
    space: &DefaultSpace,
    flux: &mut View<f64, 5>,
    w: &View<f64, 5>,
) -> einkorn::Result<()> {
    let [blocks, _, nz, ny, nx] = flux.extents();
    let solve = kernel!(|[m, k, j, i]| {
        // How far one of a face's cells is from the next. The third is at 2 on each axis.
        let (x, y, z) = ((NORMAL == 1) as usize, (NORMAL == 2) as usize, (NORMAL == 3) as usize);
        let (mut left, mut right) = ([0.0; VARIABLES], [0.0; VARIABLES]);
        for v in 0..VARIABLES {
            let a = w[[m, v, k + 2 - 2 * z, j + 2 - 2 * y, i + 2 - 2 * x]];
            let b = w[[m, v, k + 2 - z, j + 2 - y, i + 2 - x]];
            let c = w[[m, v, k + 2, j + 2, i + 2]];
            let d = w[[m, v, k + 2 + z, j + 2 + y, i + 2 + x]];
            (left[v], right[v]) = (reconstruct(a, b, c).1, reconstruct(b, c, d).0);
        }
        let through = riemann::<NORMAL>(left, right);
        for v in 0..VARIABLES {
            flux[[m, v, k, j, i]] = through[v];
        }
    });
    space.parallel_for("faces", [0..blocks, 0..nz, 0..ny, 0..nx], solve)
}

/// Compares face by face, with the gas that the example checks against the shock tube.
fn is_valid<const NORMAL: usize>(flux: &View<f64, 5>, w: &View<f64, 5>) -> Result<bool> {
    let ([blocks, _, nz, ny, nx], [.., side]) = (flux.extents(), w.extents());
    let (flux, w, step) = (flux.to_vec()?, w.to_vec()?, side.pow(NORMAL as u32 - 1));
    Ok(each(blocks * nz * ny, |line| {
        let (m, k, j) = (line / ny / nz, line / ny % nz, line % ny);
        (0..nx).all(|i| {
            let above = |v| (((m * VARIABLES + v) * side + k + 2) * side + j + 2) * side + i + 2;
            let ends = |cell: usize| reconstruct(w[cell - step], w[cell], w[cell + step]);
            let expected =
                riemann::<NORMAL>(from_fn(|v| ends(above(v) - step).1), from_fn(|v| ends(above(v)).0));
            let got = |v| flux[(((m * VARIABLES + v) * nz + k) * ny + j) * nx + i];
            (0..VARIABLES).all(|v| (got(v) - expected[v]).abs() < 1e-11)
        })
    }))
}

fn states(bench: &Bench<'_>) -> einkorn::Result<View<f64, 5>> {
    let side = bench.sizes.block + 4;
    let mut w = View::<f64, 5>::zeros(bench.space, "w", [bench.sizes.blocks, VARIABLES, side, side, side])?;
    let cells = w.extents().map(|extent| 0..extent);
    let fill = kernel!(|[m, v, k, j, i]| w[[m, v, k, j, i]] = state([m, v, k, j, i], side));
    bench.space.parallel_for("states", cells, fill)?;
    Ok(w)
}
