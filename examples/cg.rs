//! Solves a sparse linear system by conjugate gradients, and checks the solution against the one it was made from.
//!
//! ```text
//! cargo run --release --example cg [--features cuda] [-- --cells 100]
//! ```
//!
//! The matrix is a 27-point Laplacian on a cube, assembled in parallel in compressed sparse rows.

use std::error::Error;
use std::ops::Range;
use std::time::Instant;

use clap::Parser;
use einkorn::algorithm::{Random, exclusive_scan};
use einkorn::prelude::*;
use einkorn::{DefaultSpace, Result};

/// Conjugate gradients on a 27-point matrix.
#[derive(Parser)]
struct Options {
    /// Unknowns along each side of the cube
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1600))]
    cells: u32,
}

/// The solver stops when the residual has shrunk by this factor.
const TOLERANCE: f64 = 1e-10;
/// The iterations between two looks at the residual.
const BATCH: usize = 8;

struct Matrix {
    starts: View<usize, 1>,
    columns: View<u32, 1>,
    values: View<f64, 1>,
}

/// The first neighbour of `i` on a line of `n` points, itself included, and the one after the last.
#[device]
fn around(i: usize, n: usize) -> (usize, usize) {
    (i.max(1) - 1, (i + 2).min(n))
}

impl Matrix {
    fn laplacian(space: &DefaultSpace, n: usize) -> Result<Self> {
        let rows = n * n * n;
        let mut starts = View::zeros(space, "starts", [rows + 1])?;
        let count = kernel!(|row| {
            let (z, y, x) = (around(row / (n * n), n), around(row / n % n, n), around(row % n, n));
            starts[row] = (z.1 - z.0) * (y.1 - y.0) * (x.1 - x.0);
        });
        space.parallel_for("count", 0..rows, count)?;
        let entries: usize = exclusive_scan(space, &mut starts, Sum)?;

        let mut columns = View::unfilled(space, "columns", [entries])?;
        let mut values = View::unfilled(space, "values", [entries])?;
        let (to_columns, to_values) = (columns.shared(), values.shared());
        let assemble = kernel!(|row| {
            let (z, y, x) = (around(row / (n * n), n), around(row / n % n, n), around(row % n, n));
            let mut entry = starts[row];
            for k in z.0..z.1 {
                for j in y.0..y.1 {
                    for i in x.0..x.1 {
                        let column = (k * n + j) * n + i;
                        to_columns[entry] = column as u32;
                        to_values[entry] = if column == row { 26.0 } else { -1.0 };
                        entry += 1;
                    }
                }
            }
        });
        space.parallel_for("assemble", 0..rows, assemble)?;
        Ok(Self { starts, columns, values })
    }

    fn rows(&self) -> Range<usize> {
        0..self.starts.len() - 1
    }

    /// `y = A x`.
    fn multiply(&self, space: &DefaultSpace, y: &mut View<f64, 1>, x: &View<f64, 1>) -> Result<()> {
        let product = kernel!(|row| {
            let mut sum = 0.0;
            for entry in self.starts[row]..self.starts[row + 1] {
                sum += self.values[entry] * x[self.columns[entry] as usize];
            }
            y[row] = sum;
        });
        space.parallel_for("multiply", self.rows(), product)
    }
}

/// `a / b`, or 0 if a batch has already reached the exact solution.
#[device]
fn ratio(a: f64, b: f64) -> f64 {
    if b > 0.0 { a / b } else { 0.0 }
}

/// Returns the solution of `A x = b`, and the iterations that it took.
fn solve(space: &DefaultSpace, a: &Matrix, b: &View<f64, 1>, limit: usize) -> Result<(View<f64, 1>, usize)> {
    let _region = space.region("solve");
    let mut x: View<f64, 1> = View::zeros(space, "x", b.extents())?;
    let mut q: View<f64, 1> = View::zeros(space, "q", b.extents())?;
    let (mut r, mut p) = (View::from_view(space, "r", b)?, View::from_view(space, "p", b)?);
    let scalar = |label| View::<f64, 1>::zeros(space, label, [1]);
    let (mut squared, mut next, mut curvature) = (scalar("r.r")?, scalar("next r.r")?, scalar("p.q")?);
    space.parallel_reduce_into("r.r", a.rows(), Sum, kernel!(|i| r[i] * r[i]), &mut squared)?;
    let goal = TOLERANCE * TOLERANCE * squared.get(0)?;

    // The scalars stay on the device, so nothing in a batch waits, and a GPU runs it as one graph.
    let mut iterations = 0;
    while squared.get(0)? > goal && iterations < limit {
        space.replay("batch", || {
            for _ in 0..BATCH {
                a.multiply(space, &mut q, &p)?;
                space.parallel_reduce_into("p.q", a.rows(), Sum, kernel!(|i| p[i] * q[i]), &mut curvature)?;
                let descend = kernel!(|i| {
                    let alpha = ratio(squared[0], curvature[0]);
                    x[i] += alpha * p[i];
                    r[i] -= alpha * q[i];
                    r[i] * r[i]
                });
                space.parallel_reduce_into("descend", a.rows(), Sum, descend, &mut next)?;
                let turn = kernel!(|i| p[i] = r[i] + ratio(next[0], squared[0]) * p[i]);
                space.parallel_for("turn", a.rows(), turn)?;
                std::mem::swap(&mut squared, &mut next);
            }
            Ok(())
        })?;
        iterations += BATCH;
    }
    Ok((x, iterations))
}

/// The length of `a - b`, over that of `b`.
fn distance(space: &DefaultSpace, a: &View<f64, 1>, b: &View<f64, 1>) -> Result<f64> {
    let squares = kernel!(|i| [(a[i] - b[i]) * (a[i] - b[i]), b[i] * b[i]]);
    let [difference, whole] = space.parallel_reduce("distance", 0..b.len(), Sum, squares)?;
    Ok((difference / whole).sqrt())
}

fn main() -> Result<(), Box<dyn Error>> {
    let settings = Settings::from_env()?;
    let n = Options::parse_from(settings.remaining_args()).cells as usize;
    let runtime = einkorn::initialize(settings)?;
    let space = &runtime.default_space();

    let a = Matrix::laplacian(space, n)?;
    let (rows, entries) = (a.rows().len(), a.values.len());
    println!("{}: {rows} rows, {entries} entries", space.name());
    let mut exact: View<f64, 1> = View::zeros(space, "exact", [rows])?;
    space.parallel_for("choose", a.rows(), kernel!(|i| exact[i] = Random::new(1, i as u64).uniform()))?;
    let mut b = View::zeros(space, "b", [rows])?;
    a.multiply(space, &mut b, &exact)?;

    // On a GPU the first batch compiles the kernels.
    solve(space, &a, &b, 1)?;
    let clock = Instant::now();
    let (x, iterations) = solve(space, &a, &b, 10 * n)?;
    println!(
        "{iterations} iterations, {:.1} µs each",
        clock.elapsed().as_secs_f64() * 1e6 / iterations as f64
    );

    let mut product = View::zeros(space, "A x", [rows])?;
    a.multiply(space, &mut product, &x)?;
    let (residual, error) = (distance(space, &product, &b)?, distance(space, &x, &exact)?);
    println!("relative residual {residual:.2e}, relative error {error:.2e}");
    // The error is at most the residual times the condition number, which is under n².
    let solved = residual < 2.0 * TOLERANCE && error < 2.0 * TOLERANCE * (n * n) as f64;
    if !solved || entries != (3 * n - 2).pow(3) {
        return Err("the result is not the solution".into());
    }
    Ok(runtime.finalize()?)
}
