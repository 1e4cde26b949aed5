//! Melts a Lennard-Jones crystal, and checks its energy and forces.
//!
//! ```text
//! cargo run --release --example md [--features cuda] [-- --cells 20 --steps 100]
//! ```
//!
//! The atoms start on an fcc lattice with random velocities, and move by velocity Verlet. Units are reduced: the mass,
//! and the potential's depth and diameter, are 1.

mod forces;
mod neighbours;
mod vector;

use std::error::Error;
use std::time::Instant;

use clap::Parser;
use einkorn::algorithm::Random;
use einkorn::prelude::*;
use einkorn::{DefaultSpace, Result};

use forces::{CUTOFF, DT, SKIN, force};
use neighbours::Neighbours;
use vector::Vector;

/// Lennard-Jones molecular dynamics.
#[derive(Parser)]
struct Options {
    /// Lattice cells along each side, with four atoms in each
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(6..=1000))]
    cells: u32,
    /// Time steps
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
}

const DENSITY: f64 = 0.8442;
const TEMPERATURE: f64 = 1.44;
/// The potential energy of an atom of the lattice.
const LATTICE_ENERGY: f64 = -6.773_368_1;

#[device]
fn potential(squared: f64) -> f64 {
    let inverse6 = 1.0 / (squared * squared * squared);
    4.0 * inverse6 * (inverse6 - 1.0)
}

struct System {
    space: DefaultSpace,
    side: f64,
    x: View<Vector, 1>,
    v: View<Vector, 1>,
    f: View<Vector, 1>,
    neighbours: Neighbours,
}

/// Energies per atom.
struct Energy {
    potential: f64,
    kinetic: f64,
    /// Their sum with the potential shifted to zero at the cutoff, which is what the motion conserves.
    conserved: f64,
}

impl System {
    fn crystal(space: &DefaultSpace, n: usize) -> Result<Self> {
        let (atoms, spacing) = (4 * n * n * n, (4.0 / DENSITY).cbrt());
        let mut x: View<Vector, 1> = View::zeros(space, "x", [atoms])?;
        let mut v: View<Vector, 1> = View::zeros(space, "v", [atoms])?;
        let place = kernel!(|i| {
            let (cell, mut random) = (i / 4, Random::new(87_287, i as u64));
            let [a, b, c] = [[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]][i % 4];
            let corner = Vector::new((cell % n) as f64, (cell / n % n) as f64, (cell / (n * n)) as f64);
            x[i] = (corner + Vector::new(a, b, c)) * spacing;
            v[i] = Vector::new(random.normal(), random.normal(), random.normal());
            [v[i].x, v[i].y, v[i].z, v[i].squared()]
        });
        let [a, b, c, squared] =
            space.parallel_reduce("place", 0..atoms, Sum, place)?.map(|sum| sum / atoms as f64);
        let drift = Vector::new(a, b, c);
        let scale = (3.0 * TEMPERATURE / (squared - drift.squared())).sqrt();
        space.parallel_for("heat", 0..atoms, kernel!(|i| v[i] = (v[i] - drift) * scale))?;

        let side = n as f64 * spacing;
        let neighbours = Neighbours::find(space, &mut x, side, CUTOFF + SKIN)?;
        // By symmetry, no force acts on the lattice.
        Ok(Self { space: space.clone(), side, x, v, f: View::zeros(space, "f", [atoms])?, neighbours })
    }

    fn step(&mut self) -> Result<()> {
        let (atoms, side) = (self.x.len(), self.side);
        let drift = kernel!(|i| {
            self.v[i] = self.v[i] + self.f[i] * (0.5 * DT);
            self.x[i] = self.x[i] + self.v[i] * DT;
            (self.x[i] - self.neighbours.origins[i]).squared()
        });
        if self.space.parallel_reduce("drift", 0..atoms, Max, drift)?.sqrt() > 0.5 * SKIN {
            self.neighbours = Neighbours::find(&self.space, &mut self.x, side, CUTOFF + SKIN)?;
        }
        forces::kick(&self.space, &mut self.f, &mut self.v, &self.x, &self.neighbours, side)
    }

    fn energy(&self) -> Result<Energy> {
        let Self { space, side, x, v, neighbours: Neighbours { counts, list, .. }, .. } = self;
        let shares = kernel!(|i| {
            let (mut energy, mut pairs) = (0.0, 0.0);
            for slot in 0..counts[i] as usize {
                let squared = (x[i] - x[list[[i, slot]] as usize]).nearest(*side).squared();
                if squared < CUTOFF * CUTOFF {
                    energy += 0.5 * potential(squared);
                    pairs += 0.5;
                }
            }
            [energy, 0.5 * v[i].squared(), pairs * potential(CUTOFF * CUTOFF)]
        });
        let sums = space.parallel_reduce("energy", 0..x.len(), Sum, shares)?;
        let [potential, kinetic, shift] = sums.map(|sum| sum / x.len() as f64);
        Ok(Energy { potential, kinetic, conserved: potential + kinetic - shift })
    }

    /// How far the forces on a sample of the atoms are from sums over all other atoms, which need no lists.
    fn force_error(&self) -> Result<f64> {
        let Self { space, side, x, f, .. } = self;
        let compare = kernel!(|sample| {
            let i = sample * x.len() / 256;
            let mut error = f[i];
            for j in 0..x.len() {
                let apart = (x[i] - x[j]).nearest(*side);
                if j != i && apart.squared() < CUTOFF * CUTOFF {
                    error = error - force(apart);
                }
            }
            error.squared()
        });
        Ok(space.parallel_reduce("all pairs", 0..256, Sum, compare)?.sqrt())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let settings = Settings::from_env()?;
    let Options { cells, steps } = Options::parse_from(settings.remaining_args());
    let runtime = einkorn::initialize(settings)?;
    let space = runtime.default_space();

    let mut system = System::crystal(&space, cells as usize)?;
    println!("{}: {} atoms, {steps} steps", space.name(), system.x.len());
    let report = |step: u32, system: &System| {
        system.energy().inspect(|Energy { potential, kinetic, conserved }| {
            let temperature = kinetic / 1.5;
            println!("  step {step:>6}: potential {potential:.7}, temperature {temperature:.4}, conserved {conserved:.5}");
        })
    };
    let first = report(0, &system)?;
    // On a GPU the first step compiles its kernels.
    system.step()?;
    space.fence("first step")?;
    let clock = Instant::now();
    for _ in 1..steps {
        system.step()?;
    }
    space.fence("steps")?;
    let seconds = clock.elapsed().as_secs_f64();
    let last = report(steps, &system)?;
    if steps > 1 {
        println!(
            "{:.2} million atom steps a second",
            system.x.len() as f64 * f64::from(steps - 1) / seconds / 1e6
        );
    }

    let checks = [
        ("the lattice's energy", first.potential - LATTICE_ENERGY, 1e-7),
        ("the conserved energy", last.conserved - first.conserved, 3e-3),
        ("the forces", system.force_error()?, 1e-9),
    ];
    for (name, error, allowed) in checks {
        println!("error in {name} {:.1e}, allowed {allowed:.0e}", error.abs());
        if error.is_nan() || error.abs() > allowed {
            return Err(format!("the error in {name} is too large").into());
        }
    }
    Ok(runtime.finalize()?)
}
