//! Solves the Euler equations of gas dynamics in three dimensions, and checks them against Sod's shock tube.
//!
//! ```text
//! cargo run --release --example euler [--features cuda] [-- --length 32 --width 32]
//! ```
//!
//! The scheme is finite volumes with linear reconstruction, HLLC fluxes and Heun's method. The tube is a row of mesh
//! blocks, and arrays are indexed by block, variable, z, y and x. It lies along each axis in turn, to check all three.

mod fluxes;
mod gas;
mod sod;

use std::error::Error;
use std::time::Instant;

use clap::Parser;
use einkorn::prelude::*;
use einkorn::{DefaultSpace, Result};

use gas::{State, VARIABLES, conserved, primitive, sound_speed};

/// Sod's shock tube, in a row of four mesh blocks.
#[derive(Parser)]
struct Options {
    /// Cells along the tube in each block
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u32).range(8..=512))]
    length: u32,
    /// Cells across the tube
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u32).range(1..=512))]
    width: u32,
}

const BLOCKS: usize = 4;
const COURANT: f64 = 0.8;
const END: f64 = 0.2;

struct Mesh {
    space: DefaultSpace,
    /// The tube's axis, counting z, y, x.
    axis: usize,
    /// The width of a cell.
    h: f64,
    /// The conserved variables now, and at the start of the step.
    u: View<f64, 5>,
    old: View<f64, 5>,
    /// The primitive variables, with ghost cells.
    w: View<f64, 5>,
    /// Along z, y and x.
    fluxes: [View<f64, 5>; 3],
}

#[device]
fn state(field: ViewRef<f64, 5>, m: usize, [k, j, i]: [usize; 3]) -> State {
    let mut state = [0.0; VARIABLES];
    for v in 0..VARIABLES {
        state[v] = field[[m, v, k, j, i]];
    }
    state
}

impl Mesh {
    fn tube(space: &DefaultSpace, axis: usize, length: usize, width: usize) -> Result<Self> {
        let [nz, ny, nx] = [0, 1, 2].map(|other| if other == axis { length } else { width });
        let field = |label, [z, y, x]: [usize; 3]| {
            View::zeros(space, label, [BLOCKS, VARIABLES, nz + z, ny + y, nx + x])
        };
        let mut u = field("u", [0; 3])?;
        let start = kernel!(|[m, k, j, i]| {
            let [density, _, pressure] = if m < BLOCKS / 2 { sod::LEFT } else { sod::RIGHT };
            let state = conserved([density, 0.0, 0.0, 0.0, pressure]);
            for v in 0..VARIABLES {
                u[[m, v, k, j, i]] = state[v];
            }
        });
        space.parallel_for("start", [0..BLOCKS, 0..nz, 0..ny, 0..nx], start)?;
        let fluxes = [field("z flux", [1, 0, 0])?, field("y flux", [0, 1, 0])?, field("x flux", [0, 0, 1])?];
        let (old, w) = (field("old", [0; 3])?, field("w", [4; 3])?);
        Ok(Self { space: space.clone(), axis, h: 1.0 / (BLOCKS * length) as f64, u, old, w, fluxes })
    }

    /// Fills `w`, and returns the longest stable step. A ghost cell copies the next block, or else the nearest cell.
    fn primitives(&mut self) -> Result<f64> {
        let Self { space, axis, u, w, .. } = self;
        let [_, _, nz, ny, nx] = u.extents();
        let convert = kernel!(|[m, k, j, i]| {
            let (mut block, mut cell) = (m, [k, j, i]);
            for d in 0..3 {
                let n = [nz, ny, nx][d];
                if d == *axis {
                    let along = (m * n + cell[d]).clamp(2, BLOCKS * n + 1) - 2;
                    (block, cell[d]) = (along / n, along % n);
                } else {
                    cell[d] = cell[d].clamp(2, n + 1) - 2;
                }
            }
            let state = primitive(state(u.view(), block, cell));
            for v in 0..VARIABLES {
                w[[m, v, k, j, i]] = state[v];
            }
            state[1].abs() + state[2].abs() + state[3].abs() + 3.0 * sound_speed(state)
        });
        let cells = [0..BLOCKS, 0..nz + 4, 0..ny + 4, 0..nx + 4];
        Ok(COURANT * self.h / space.parallel_reduce("primitives", cells, Max, convert)?)
    }

    /// Takes an Euler step from `w`. The second stage of a step averages the result with the step's start.
    fn stage(&mut self, dt: f64, second: bool) -> Result<()> {
        const SWAP_Z_AND_Y: [usize; 5] = [0, 1, 3, 2, 4];
        let Self { space, u, old, w, fluxes: [z, y, x], .. } = self;
        fluxes::along_lines(space, x, w)?;
        fluxes::across_lines::<2>(space, y.view_mut(), w.view())?;
        fluxes::across_lines::<3>(space, z.permute_mut(SWAP_Z_AND_Y)?, w.permute(SWAP_Z_AND_Y)?)?;

        let (cells, ratio) = (u.extents().map(|extent| 0..extent), dt / self.h);
        let update = kernel!(|[m, v, k, j, i]| {
            let entering = x[[m, v, k, j, i]] + y[[m, v, k, j, i]] + z[[m, v, k, j, i]];
            let leaving = x[[m, v, k, j, i + 1]] + y[[m, v, k, j + 1, i]] + z[[m, v, k + 1, j, i]];
            let next = u[[m, v, k, j, i]] + ratio * (entering - leaving);
            if second {
                u[[m, v, k, j, i]] = 0.5 * (next + old[[m, v, k, j, i]]);
            } else {
                old[[m, v, k, j, i]] = u[[m, v, k, j, i]];
                u[[m, v, k, j, i]] = next;
            }
        });
        space.parallel_for("update", cells, update)
    }

    /// Advances to the end, and returns the steps taken.
    fn evolve(&mut self) -> Result<usize> {
        let (mut left, mut steps) = (END, 0);
        while left > 0.0 {
            let dt = self.primitives()?.min(left);
            self.stage(dt, false)?;
            self.primitives()?;
            self.stage(dt, true)?;
            (left, steps) = (left - dt, steps + 1);
        }
        self.space.fence("end").map(|()| steps)
    }

    /// The mean errors in the density, the velocity and the pressure.
    fn errors(&self) -> Result<[f64; 3]> {
        let Self { space, axis, h, u, .. } = self;
        let ([_, _, nz, ny, nx], length) = (u.extents(), u.extent(2 + axis));
        let exact: Vec<_> =
            (0..BLOCKS * length).map(|i| sod::exact(((i as f64 + 0.5) * h - 0.5) / END)).collect();
        let exact = View::from_shape_slice(space, "exact", [BLOCKS, length], &exact)?;
        let compare = kernel!(|[m, k, j, i]| {
            let [density, velocity, pressure] = exact[[m, [k, j, i][*axis]]];
            let mut w = primitive(state(u.view(), m, [k, j, i]));
            w[3 - *axis] -= velocity;
            [(w[0] - density).abs(), w[1].abs() + w[2].abs() + w[3].abs(), (w[4] - pressure).abs()]
        });
        let sums = space.parallel_reduce("errors", [0..BLOCKS, 0..nz, 0..ny, 0..nx], Sum, compare)?;
        Ok(sums.map(|sum| sum / (u.len() / VARIABLES) as f64))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let settings = Settings::from_env()?;
    let options = Options::parse_from(settings.remaining_args());
    let runtime = einkorn::initialize(settings)?;
    let space = runtime.default_space();

    let (length, width) = (options.length as usize, options.width as usize);
    println!("{}: {} × {width} × {width} cells", space.name(), BLOCKS * length);
    for (axis, name) in ["z", "y", "x"].into_iter().enumerate() {
        let mut mesh = Mesh::tube(&space, axis, length, width)?;
        // A GPU compiles a step's kernels in parallel. None runs, so there is no time step to be had.
        space.precompile(|| {
            let dt = mesh.primitives().unwrap_or(0.0);
            mesh.stage(dt, false)
        })?;
        let clock = Instant::now();
        let steps = mesh.evolve()?;
        let rate = (steps * BLOCKS * length * width * width) as f64 / clock.elapsed().as_secs_f64();
        println!("along {name}: {steps} steps, {:.2} million cell updates a second", rate / 1e6);

        // Each jump is smeared over a few cells, so the errors fall a little more slowly than their width.
        let allowed = [0.35, 0.7, 0.28].map(|factor| factor * mesh.h.powf(0.8));
        for ((quantity, error), allowed) in
            ["density", "velocity", "pressure"].iter().zip(mesh.errors()?).zip(allowed)
        {
            println!("  mean error in {quantity} {error:.3e}, allowed {allowed:.1e}");
            if error.is_nan() || error > allowed {
                return Err("the result is not the exact solution".into());
            }
        }
    }
    Ok(runtime.finalize()?)
}
