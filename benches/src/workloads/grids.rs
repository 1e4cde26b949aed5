//! Loops over boxes.

use anyhow::Result;
use einkorn::prelude::*;

use crate::inputs::{each, input};
use crate::timer::Bench;

pub fn stencil(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, bench.sizes.stencil);
    let zeros = |label| View::<f64, 3>::zeros(space, label, [n; 3]);
    let (mut u, mut out) = (zeros("u")?, zeros("out")?);
    space.parallel_for(
        "u",
        [0..n, 0..n, 0..n],
        kernel!(|[z, y, x]| u[[z, y, x]] = input((z * n + y) * n + x, 1)),
    )?;
    let samples = bench.time(|| {
        let laplacian = kernel!(|[z, y, x]| {
            out[[z, y, x]] = u[[z, y, x - 1]]
                + u[[z, y, x + 1]]
                + u[[z, y - 1, x]]
                + u[[z, y + 1, x]]
                + u[[z - 1, y, x]]
                + u[[z + 1, y, x]]
                - 6.0 * u[[z, y, x]];
        });
        space.parallel_for("stencil", [1..n - 1, 1..n - 1, 1..n - 1], laplacian)
    })?;
    let out = out.to_vec()?;
    let valid = each((n - 2) * (n - 2), |row| {
        let first = ((row / (n - 2) + 1) * n + row % (n - 2) + 1) * n;
        (first + 1..first + n - 1).all(|i| {
            let around: f64 = [1, n, n * n].iter().map(|step| input(i - step, 1) + input(i + step, 1)).sum();
            out[i] == around - 6.0 * input(i, 1)
        })
    });
    samples.report("plain", 16 * out.len(), valid)
}

/// Red-black Gauss-Seidel for the Poisson equation. Red points, whose coordinates have an even sum, go first.
pub fn red_black(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, bench.sizes.red_black);
    let field = |label, seed: u64| -> einkorn::Result<_> {
        let mut field = View::<f64, 3>::zeros(space, label, [n; 3])?;
        let fill = kernel!(|[z, y, x]| field[[z, y, x]] = input((z * n + y) * n + x, seed));
        space.parallel_for("field", [0..n, 0..n, 0..n], fill)?;
        Ok(field)
    };
    let (mut u, f) = (field("u", 1)?, field("f", 2)?);
    let sweep = |u: &mut View<f64, 3>| {
        // SAFETY: in a launch, each item writes a point of its own of one colour, and reads points of the other.
        let u = unsafe { u.shared_unchecked() };
        (0..2_usize).try_for_each(|colour| {
            let relax = kernel!(|[z, y, half]| {
                let x = 1 + 2 * half + (z + y + 1 + colour) % 2;
                let around = u[[z, y, x - 1]]
                    + u[[z, y, x + 1]]
                    + u[[z, y - 1, x]]
                    + u[[z, y + 1, x]]
                    + u[[z - 1, y, x]]
                    + u[[z + 1, y, x]];
                u[[z, y, x]] = (around + f[[z, y, x]]) * (1.0 / 6.0);
            });
            space.parallel_for("relax", [1..n - 1, 1..n - 1, 0..n / 2 - 1], relax)
        })
    };
    let samples = bench.time(|| sweep(&mut u))?;
    u = field("u", 1)?;
    sweep(&mut u)?;
    let u = u.to_vec()?;
    let valid = each(n * n, |row| {
        (0..n).all(|x| {
            let (z, y, i) = (row / n, row % n, row * n + x);
            if [z, y, x].iter().any(|&at| at == 0 || at == n - 1) {
                return u[i] == input(i, 1);
            }
            let at = |j| if (z + y + x) % 2 == 0 { input(j, 1) } else { u[j] };
            let around = [1, n, n * n].iter().fold(0.0, |sum, step| sum + at(i - step) + at(i + step));
            u[i] == (around + input(i, 2)) * (1.0 / 6.0)
        })
    });
    samples.report("plain", 48 * u.len(), valid)
}

pub fn transpose(bench: &Bench<'_>) -> Result<()> {
    let (space, rows, columns) = (bench.space, bench.sizes.rows, bench.sizes.columns);
    let mut a: View<f32, 2> = View::zeros(space, "a", [rows, columns])?;
    let mut b: View<f32, 2> = View::zeros(space, "b", [columns, rows])?;
    space.parallel_for(
        "a",
        [0..rows, 0..columns],
        kernel!(|[r, c]| a[[r, c]] = input(r * columns + c, 1) as f32),
    )?;
    let samples = bench.time(|| {
        space.parallel_for("transpose", [0..columns, 0..rows], kernel!(|[c, r]| b[[c, r]] = a[[r, c]]))
    })?;
    let b = b.to_vec()?;
    samples.report(
        "plain",
        8 * b.len(),
        each(b.len(), |i| f64::from(b[i]) == input(i % rows * columns + i / rows, 1)),
    )
}

pub fn tiled_transpose(bench: &Bench<'_>) -> Result<()> {
    const T: usize = 64;
    let (space, rows, columns) = (bench.space, bench.sizes.rows, bench.sizes.columns);
    let (down, across) = (rows / T, columns / T);
    let mut a: View<f32, 4> = View::zeros(space, "a", [down, T, across, T])?;
    let mut b: View<f32, 4> = View::zeros(space, "b", [across, T, down, T])?;
    let fill = kernel!(|[r, y, c, x]| a[[r, y, c, x]] = input((r * T + y) * columns + c * T + x, 1) as f32);
    space.parallel_for("a", [0..down, 0..T, 0..across, 0..T], fill)?;
    let mut tile = Scratch::<f32, 2>::per_team([T, T + 1]);
    for (name, teams) in [
        ("teams", Teams::new([across, down])),
        ("teams256", Teams::new([across, down]).team_size(256)),
        ("teams512", Teams::new([across, down]).team_size(512)),
    ] {
        b.fill(f32::NAN)?;
        let samples = bench.time(|| {
            let transpose = kernel!(|team: Team, [c, r]| {
                team.for_each([0..T, 0..T], |[y, x]| tile[[y, x]] = a[[r, y, c, x]]);
                team.for_each([0..T, 0..T], |[x, y]| b[[c, x, r, y]] = tile[[y, x]]);
            });
            space.parallel_for("transpose", teams.clone(), transpose)
        })?;
        let b = b.to_vec()?;
        let valid = each(b.len(), |i| f64::from(b[i]) == input(i % rows * columns + i / rows, 1));
        samples.report(name, 8 * b.len(), valid)?;
    }
    Ok(())
}
