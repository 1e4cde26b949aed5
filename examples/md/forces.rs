//! The forces between the atoms.

use einkorn::prelude::*;
use einkorn::{DefaultSpace, Result};

use super::neighbours::Neighbours;
use super::vector::Vector;

pub const CUTOFF: f64 = 2.5;
/// Lists reach this far beyond the cutoff, and so last until an atom has moved half as far.
pub const SKIN: f64 = 0.3;
pub const DT: f64 = 0.005;

/// The force on an atom that is `apart` from another.
#[device]
pub fn force(apart: Vector) -> Vector {
    let inverse2 = 1.0 / apart.squared();
    let inverse6 = inverse2 * inverse2 * inverse2;
    apart * (48.0 * inverse6 * (inverse6 - 0.5) * inverse2)
}

/// Finds the forces `f` on the atoms at `x`, and lets them act on the velocities `v` for half a step.
pub fn kick(
    space: &DefaultSpace,
    f: &mut View<Vector, 1>,
    v: &mut View<Vector, 1>,
    x: &View<Vector, 1>,
    Neighbours { counts, list, .. }: &Neighbours,
    side: f64,
) -> Result<()> {
    let forces = kernel!(|i| {
        let (here, mut sum) = (x[i], Vector::new(0.0, 0.0, 0.0));
        for slot in 0..counts[i] as usize {
            let apart = (here - x[list[[i, slot]] as usize]).nearest(side);
            if apart.squared() < CUTOFF * CUTOFF {
                sum = sum + force(apart);
            }
        }
        f[i] = sum;
        v[i] = v[i] + sum * (0.5 * DT);
    });
    space.parallel_for("forces", 0..x.len(), forces)
}
