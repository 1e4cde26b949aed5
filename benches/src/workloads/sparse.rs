//! Sparse linear algebra.

use anyhow::Result;
use einkorn::DefaultSpace;
use einkorn::prelude::*;
use rayon::prelude::*;

use crate::inputs::{each, input, vector};
use crate::timer::Bench;

/// The columns of one row of the 27-point matrix on a cube of this side, in order.
fn columns_of(row: usize, side: usize) -> impl Iterator<Item = usize> {
    let near = move |at: usize| at.saturating_sub(1)..side.min(at + 2);
    let (x, y, z) = (row % side, row / side % side, row / side / side);
    near(z).flat_map(move |c| near(y).flat_map(move |b| near(x).map(move |a| (c * side + b) * side + a)))
}

pub fn spmv(bench: &Bench<'_>) -> Result<()> {
    let (space, side) = (bench.space, bench.sizes.spmv);
    let n = side.pow(3);
    let mut row_starts = vec![0_u32];
    for row in 0..n {
        row_starts.push(row_starts[row] + columns_of(row, side).count() as u32);
    }
    let entries: Vec<u32> =
        (0..n).into_par_iter().flat_map_iter(|row| columns_of(row, side).map(|c| c as u32)).collect();
    let (starts, columns) =
        (View::from_slice(space, "starts", &row_starts)?, View::from_slice(space, "columns", &entries)?);
    let (values, x) = (vector(space, "values", entries.len(), 6)?, vector(space, "x", n, 1)?);
    let mut y: View<f64, 1> = View::zeros(space, "y", [n])?;

    let samples = bench.time(|| {
        let product = kernel!(|row| {
            let mut sum = 0.0;
            for k in starts[row] as usize..starts[row + 1] as usize {
                sum += values[k] * x[columns[k] as usize];
            }
            y[row] = sum;
        });
        space.parallel_for("spmv", 0..n, product)
    })?;
    let bytes = 12 * entries.len() + 4 * (n + 1) + 16 * n;
    let is_valid = |y: Vec<f64>| {
        each(n, |row| {
            let terms = columns_of(row, side)
                .zip(row_starts[row] as usize..)
                .map(|(column, k)| input(k, 6) * input(column, 1));
            y[row] == terms.sum::<f64>()
        })
    };
    samples.report("rows", bytes, is_valid(y.to_vec()?))?;

    const BAND: usize = 64;
    let mut bands: View<f64, 2> = View::zeros(space, "y", [n.div_ceil(BAND), BAND])?;
    for (name, teams) in [
        ("teams", Teams::new(n.div_ceil(BAND))),
        ("teams_lanes8", Teams::new(n.div_ceil(BAND)).vector_length(8)),
    ] {
        bands.fill(f64::NAN)?;
        let samples = bench.time(|| {
            let product = kernel!(|team: Team, band| {
                team.for_each(0..BAND.min(n - band * BAND), |thread, r| {
                    let row = band * BAND + r;
                    let (first, end) = (starts[row] as usize, starts[row + 1] as usize);
                    bands[[band, r]] = thread.reduce(first..end, Sum, |k| values[k] * x[columns[k] as usize]);
                });
            });
            space.parallel_for("spmv", teams.clone(), product)
        })?;
        samples.report(name, bytes, is_valid(bands.to_vec()?))?;
    }
    Ok(())
}

const SIDE: usize = 32;
const ROWS: usize = SIDE * SIDE * SIDE;
const ITERATIONS: u32 = 50;

/// One row of the 7-point Poisson operator, with zero outside the cube.
#[device]
fn poisson(p: ViewRef<'_, f64, 1>, i: usize) -> f64 {
    let (a, b, c) = (i % SIDE, i / SIDE % SIDE, i / (SIDE * SIDE));
    6.0 * p[i]
        - (if a > 0 { p[i - 1] } else { 0.0 })
        - (if a < SIDE - 1 { p[i + 1] } else { 0.0 })
        - (if b > 0 { p[i - SIDE] } else { 0.0 })
        - (if b < SIDE - 1 { p[i + SIDE] } else { 0.0 })
        - (if c > 0 { p[i - SIDE * SIDE] } else { 0.0 })
        - (if c < SIDE - 1 { p[i + SIDE * SIDE] } else { 0.0 })
}

/// Conjugate gradients on that operator: with scalars on the host, on the device, and replayed in batches.
pub fn conjugate_gradients(bench: &Bench<'_>) -> Result<()> {
    let space = bench.space;
    let zeros = |label| View::<f64, 1>::zeros(space, label, [ROWS]);
    let mut vectors = [zeros("x")?, zeros("r")?, zeros("p")?, zeros("q")?];
    let first_norm: f64 = (0..ROWS).map(|i| input(i, 8) * input(i, 8)).sum();

    let reset = |[x, r, p, _]: &mut [View<f64, 1>; 4]| {
        let start = kernel!(|i| {
            x[i] = 0.0;
            r[i] = input(i, 8);
            p[i] = r[i];
        });
        space.parallel_for("start", 0..ROWS, start)
    };
    let solve = |[x, r, p, q]: &mut [View<f64, 1>; 4]| {
        let mut norm = first_norm;
        for _ in 0..ITERATIONS {
            let operand = p.view();
            let apply = kernel!(|i| {
                q[i] = poisson(operand, i);
                operand[i] * q[i]
            });
            let curvature: f64 = space.parallel_reduce("apply", 0..ROWS, Sum, apply)?;
            let step = norm / curvature;
            let update = kernel!(|i| {
                x[i] += step * p[i];
                r[i] -= step * q[i];
                r[i] * r[i]
            });
            let next_norm: f64 = space.parallel_reduce("update", 0..ROWS, Sum, update)?;
            let kept = next_norm / norm;
            space.parallel_for("direction", 0..ROWS, kernel!(|i| p[i] = r[i] + kept * p[i]))?;
            norm = next_norm;
        }
        Ok(())
    };
    let expected = reference_solution();
    let is_valid = |x: Vec<f64>| {
        let error: Vec<f64> = x.iter().zip(&expected).map(|(got, expected)| got - expected).collect();
        (dot(&error, &error) / dot(&expected, &expected)).sqrt() < 1e-9
    };
    let samples = bench.time_from(&mut vectors, ITERATIONS, reset, solve)?;
    samples.report("plain", 0, is_valid(vectors[0].to_vec()?))?;

    let scalar = |label| View::<f64, 1>::zeros(space, label, [1]);
    let mut state = (vectors, [scalar("norm")?, scalar("next norm")?, scalar("curvature")?]);
    let reset = |(vectors, [norm, ..]): &mut OnDevice| reset(vectors).and_then(|()| norm.set(0, first_norm));
    let mut variant = |name: &str, solve: &dyn Fn(&mut OnDevice) -> einkorn::Result<()>| {
        let samples = bench.time_from(&mut state, ITERATIONS, reset, solve)?;
        samples.report(name, 0, is_valid(state.0[0].to_vec()?))
    };
    variant("device_scalars", &|state| iterate(space, state, ITERATIONS))?;
    for batch in [1, 10, ITERATIONS] {
        variant(&format!("replay_{batch}"), &|state| {
            (0..ITERATIONS / batch).try_for_each(|_| space.replay("batch", || iterate(space, state, batch)))
        })?;
    }
    Ok(())
}

/// The solver's vectors and its scalars.
type OnDevice = ([View<f64, 1>; 4], [View<f64, 1>; 3]);

/// Iterations that never wait for the device.
fn iterate(space: &DefaultSpace, state: &mut OnDevice, iterations: u32) -> einkorn::Result<()> {
    let ([x, r, p, q], [norm, next_norm, curvature]) = state;
    for _ in 0..iterations {
        let operand = p.view();
        let apply = kernel!(|i| {
            q[i] = poisson(operand, i);
            operand[i] * q[i]
        });
        space.parallel_reduce_into("apply", 0..ROWS, Sum, apply, &mut *curvature)?;
        let update = kernel!(|i| {
            let step = norm[0] / curvature[0];
            x[i] += step * p[i];
            r[i] -= step * q[i];
            r[i] * r[i]
        });
        space.parallel_reduce_into("update", 0..ROWS, Sum, update, &mut *next_norm)?;
        space.parallel_for("direction", 0..ROWS, kernel!(|i| p[i] = r[i] + next_norm[0] / norm[0] * p[i]))?;
        std::mem::swap(norm, next_norm);
    }
    Ok(())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn reference_solution() -> Vec<f64> {
    let (mut x, mut r): (Vec<f64>, Vec<f64>) = (0..ROWS).map(|i| (0.0, input(i, 8))).unzip();
    let mut p = r.clone();
    for _ in 0..ITERATIONS {
        let along = |i: usize, step: usize| match i / step % SIDE {
            0 => p[i + step],
            at if at == SIDE - 1 => p[i - step],
            _ => p[i - step] + p[i + step],
        };
        let q: Vec<f64> =
            (0..ROWS).map(|i| 6.0 * p[i] - along(i, 1) - along(i, SIDE) - along(i, SIDE * SIDE)).collect();
        let norm = dot(&r, &r);
        let step = norm / dot(&p, &q);
        for i in 0..ROWS {
            x[i] += step * p[i];
            r[i] -= step * q[i];
        }
        let kept = dot(&r, &r) / norm;
        p.iter_mut().zip(&r).for_each(|(p, r)| *p = r + kept * *p);
    }
    x
}
