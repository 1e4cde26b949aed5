//! The force kernel of the `md` example, on the atoms of `peers/md.hpp`.

#[path = "../../../examples/md/forces.rs"]
mod forces;
#[expect(dead_code, reason = "the atoms do not move here")]
#[path = "../../../examples/md/neighbours.rs"]
mod neighbours;
#[path = "../../../examples/md/vector.rs"]
mod vector;

use anyhow::Result;
use einkorn::prelude::*;
use rayon::prelude::*;

use self::forces::{CUTOFF, DT, SKIN, kick};
use self::neighbours::Neighbours;
use self::vector::Vector;
use crate::inputs::{each, input};
use crate::timer::Bench;

pub fn forces(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, bench.sizes.lattice);
    let (atoms, spacing) = (4 * n * n * n, (4.0_f64 / 0.8442).cbrt());
    let side = n as f64 * spacing;
    // Each atom is up to 0.15 from its site along each axis.
    let place = |i| {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            (site(i, n)[axis] as f64 + 0.5) * (0.5 * spacing) + (input(3 * i + axis, 9) - 0.5) * 0.3
        });
        Vector::new(x, y, z)
    };
    let places: Vec<_> = (0..atoms).into_par_iter().map(place).collect();
    let mut x = View::from_slice(space, "x", &places)?;
    let neighbours = Neighbours::find(space, &mut x, side, CUTOFF + SKIN)?;
    let zeros = |label| View::<Vector, 1>::zeros(space, label, [atoms]);
    let (mut f, mut v) = (zeros("f")?, zeros("v")?);
    let samples = bench.time(|| kick(space, &mut f, &mut v, &x, &neighbours, side))?;

    (f, v) = (zeros("f")?, zeros("v")?);
    kick(space, &mut f, &mut v, &x, &neighbours, side)?;
    let (f, v, shells) = (f.to_vec()?, v.to_vec()?, shells(n));
    let valid = each(atoms, |i| {
        let (home, mut expected) = (site(i, n), Vector::new(0.0, 0.0, 0.0));
        for step in &shells {
            let [p, q, r] = [0, 1, 2].map(|axis| (home[axis] + step[axis]) % (2 * n));
            let other = 4 * ((r / 2 * n + q / 2) * n + p / 2) + q % 2 + 2 * (r % 2);
            let apart = (places[i] - places[other]).nearest(side);
            let squared = apart.squared();
            if squared < CUTOFF * CUTOFF {
                expected = expected + apart * (48.0 / squared.powi(7) - 24.0 / squared.powi(4));
            }
        }
        [f[i], v[i] * (2.0 / DT)].iter().all(|&got| (got - expected).squared() < 1e-16)
    });
    // A list of 78, its length, the position, the force, and the velocity twice.
    samples.report("plain", (4 * 79 + 4 * size_of::<Vector>()) * atoms, valid)
}

/// An atom's site in an fcc lattice of `n` cells a side, in half cells.
fn site(atom: usize, n: usize) -> [usize; 3] {
    let (cell, [a, b, c]) = (atom / 4, [[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]][atom % 4]);
    [2 * (cell % n) + a, 2 * (cell / n % n) + b, 2 * (cell / (n * n)) + c]
}

/// The steps from a site to those of its first six shells, plus the lattice's period. No other atom can be within the
/// cutoff, so the check needs no lists.
fn shells(n: usize) -> Vec<[usize; 3]> {
    (0..343_isize)
        .map(|k| [k % 7 - 3, k / 7 % 7 - 3, k / 49 - 3])
        .filter(|[a, b, c]| matches!(a * a + b * b + c * c, 2 | 4 | 6 | 8 | 10 | 12))
        .map(|step| step.map(|along| (2 * n).wrapping_add_signed(along)))
        .collect()
}
