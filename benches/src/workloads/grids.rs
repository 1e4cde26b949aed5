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
