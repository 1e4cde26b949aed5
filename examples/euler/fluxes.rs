//! The fluxes through the faces of every block.
//!
//! `w` has two ghost cells at each end of each axis, and `flux` one more face than there are cells along its own.

use einkorn::prelude::*;
use einkorn::{DefaultSpace, Result};

use super::gas::{VARIABLES, reconstruct, riemann};

/// Along x. A team reconstructs a line of cells into scratch, and then solves the faces between them.
pub fn along_lines(space: &DefaultSpace, flux: &mut View<f64, 5>, w: &View<f64, 5>) -> Result<()> {
    let [blocks, _, nz, ny, faces] = flux.extents();
    let mut lower = Scratch::<f64, 2>::per_team([VARIABLES, faces + 1]);
    let mut upper = Scratch::<f64, 2>::per_team([VARIABLES, faces + 1]);
    let sweep = kernel!(|team: Team, [m, k, j]| {
        team.for_each(0..faces + 1, |i| {
            for v in 0..VARIABLES {
                let (below, above) = (w[[m, v, k + 2, j + 2, i]], w[[m, v, k + 2, j + 2, i + 2]]);
                let (low, high) = reconstruct(below, w[[m, v, k + 2, j + 2, i + 1]], above);
                lower[[v, i]] = low;
                upper[[v, i]] = high;
            }
        });
        team.for_each(0..faces, |i| {
            let (mut left, mut right) = ([0.0; VARIABLES], [0.0; VARIABLES]);
            for v in 0..VARIABLES {
                (left[v], right[v]) = (upper[[v, i]], lower[[v, i + 1]]);
            }
            let through = riemann::<1>(left, right);
            for v in 0..VARIABLES {
                flux[[m, v, k, j, i]] = through[v];
            }
        });
    });
    space.parallel_for("x fluxes", Teams::new([blocks, nz, ny]).team_size(size_for(faces + 1)), sweep)
}

/// Along the fourth axis of the views, whose velocity is variable `NORMAL`. A team marches from line to line of a plane,
/// and keeps the upper states of the last line in scratch.
pub fn across_lines<const NORMAL: usize>(
    space: &DefaultSpace,
    mut flux: ViewMut<f64, 5>,
    w: ViewRef<f64, 5>,
) -> Result<()> {
    let [blocks, _, planes, faces, nx] = flux.extents();
    let mut upper = Scratch::<f64, 2>::per_team([VARIABLES, nx]);
    let sweep = kernel!(|team: Team, [m, k]| {
        team.for_each(0..nx, |i| {
            for v in 0..VARIABLES {
                let (below, above) = (w[[m, v, k + 2, 0, i + 2]], w[[m, v, k + 2, 2, i + 2]]);
                upper[[v, i]] = reconstruct(below, w[[m, v, k + 2, 1, i + 2]], above).1;
            }
        });
        for j in 0..faces {
            team.for_each(0..nx, |i| {
                let (mut left, mut right) = ([0.0; VARIABLES], [0.0; VARIABLES]);
                for v in 0..VARIABLES {
                    let (below, above) = (w[[m, v, k + 2, j + 1, i + 2]], w[[m, v, k + 2, j + 3, i + 2]]);
                    let (low, high) = reconstruct(below, w[[m, v, k + 2, j + 2, i + 2]], above);
                    (left[v], right[v]) = (upper[[v, i]], low);
                    upper[[v, i]] = high;
                }
                let through = riemann::<NORMAL>(left, right);
                for v in 0..VARIABLES {
                    flux[[m, v, k, j, i]] = through[v];
                }
            });
        }
    });
    space.parallel_for("y and z fluxes", Teams::new([blocks, planes]).team_size(size_for(nx)), sweep)
}

/// Enough threads for a line of this length.
fn size_for(line: usize) -> u32 {
    line.next_multiple_of(32).min(128) as u32
}
