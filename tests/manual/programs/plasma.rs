//! Particle-in-cell steps for electrons on a periodic line, in units where the plasma frequency is 1.

use std::f64::consts::PI;

use einkorn::Result;
use einkorn::algorithm::Random;
use einkorn::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Particle {
    x: f64,
    v: f64,
}

#[derive(Clone, Copy, Capture)]
struct Grid {
    cells: usize,
    dx: f64,
}

#[device]
impl Grid {
    fn locate(&self, x: f64) -> (usize, usize, f64) {
        let s = x / self.dx;
        let left = s.floor() as usize % self.cells;
        (left, (left + 1) % self.cells, s.fract())
    }
    fn gather(&self, field: ViewRef<f64, 1>, x: f64) -> f64 {
        let (l, r, w) = self.locate(x);
        (1.0 - w) * field[l] + w * field[r]
    }
}

pub fn run(space: &DefaultSpace) -> Result<()> {
    let (n, cells, length, dt) = (1024, 64, 2.0 * PI, 0.1);
    let grid = Grid { cells, dx: length / cells as f64 };
    let mut p = View::<Particle, 1>::zeros(space, "particles", [n])?;
    space.parallel_for(
        "load",
        0..n,
        kernel!(|i| {
            let x = (i as f64 + 0.5) * length / n as f64;
            let mut random = Random::new(1, i as u64);
            p[i] = Particle { x: x + 0.01 * x.sin(), v: 1e-6 * random.normal() };
        }),
    )?;
    let mut rho = View::zeros(space, "rho", [cells])?;
    let mut e = View::zeros(space, "e", [cells])?;
    let q = length / n as f64;
    let mut energy = vec![];
    for _ in 0..24 {
        rho.fill(1.0)?;
        let charge = rho.scatter();
        space.parallel_for(
            "deposit",
            0..n,
            kernel!(|i| {
                let (l, r, w) = grid.locate(p[i].x);
                charge.sub(l, q * (1.0 - w) / grid.dx);
                charge.sub(r, q * w / grid.dx);
            }),
        )?;
        let total = space.parallel_scan(
            "field",
            0..cells,
            Sum,
            kernel!(|c| rho[c] * grid.dx),
            kernel!(|c, before: f64| e[c] = before + 0.5 * rho[c] * grid.dx),
        )?;
        assert!(total.abs() < 1e-10);
        let mean = space.parallel_reduce("mean", 0..cells, Sum, kernel!(|c| e[c]))? / cells as f64;
        space.parallel_for("centre", 0..cells, kernel!(|c| e[c] -= mean))?;
        space.parallel_for(
            "push",
            0..n,
            kernel!(|i| {
                p[i].v -= dt * grid.gather(e.view(), p[i].x);
                p[i].x = (p[i].x + dt * p[i].v).rem_euclid(length);
            }),
        )?;
        energy.push(space.parallel_reduce("energy", 0..cells, Sum, kernel!(|c| e[c].powi(2)))?);
    }
    // After a quarter of a period the field's energy has all gone to the particles.
    let least = (0..24).min_by(|&a, &b| energy[a].total_cmp(&energy[b])).unwrap();
    assert!((least as f64 * dt - PI / 2.0).abs() < 2.0 * dt, "{least}");
    Ok(())
}
