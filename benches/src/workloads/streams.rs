//! One pass over long vectors.

use anyhow::Result;
use einkorn::prelude::*;
use rayon::prelude::*;

use crate::inputs::{each, input, mix, vector};
use crate::timer::Bench;

pub fn copy(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, bench.sizes.n27);
    let (mut a, b) = (View::zeros(space, "a", [n])?, vector(space, "b", n, 1)?);
    let samples = bench.time(|| einkorn::deep_copy(&mut a, &b))?;
    let a = a.to_vec()?;
    samples.report("deep_copy", 16 * n, each(n, |i| a[i] == input(i, 1)))
}

macro_rules! triad {
    ($name:ident, $ty:ty, $size:ident) => {
        pub fn $name(bench: &Bench<'_>) -> Result<()> {
            let (space, n) = (bench.space, bench.sizes.$size);
            let zeros = |label| View::<$ty, 1>::zeros(space, label, [n]);
            let (mut a, mut b, mut c) = (zeros("a")?, zeros("b")?, zeros("c")?);
            space.parallel_for("b", 0..n, kernel!(|i| b[i] = input(i, 1) as $ty))?;
            space.parallel_for("c", 0..n, kernel!(|i| c[i] = input(i, 2) as $ty))?;
            let samples =
                bench.time(|| space.parallel_for("triad", 0..n, kernel!(|i| a[i] = b[i] + 3.0 * c[i])))?;
            let a = a.to_vec()?;
            let valid = each(n, |i| f64::from(a[i]) == input(i, 1) + 3.0 * input(i, 2));
            samples.report("plain", 3 * size_of::<$ty>() * n, valid)
        }
    };
}

triad!(triad_f64, f64, n27);
triad!(triad_f32, f32, n28);

pub fn dot(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, bench.sizes.n27);
    let (a, b, mut dot) = (vector(space, "a", n, 1)?, vector(space, "b", n, 2)?, -1.0);
    let samples = bench.time(|| {
        dot = space.parallel_reduce("dot", 0..n, Sum, kernel!(|i| a[i] * b[i]))?;
        Ok(())
    })?;
    samples.report(
        "plain",
        16 * n,
        dot == (0..n).into_par_iter().map(|i| input(i, 1) * input(i, 2)).sum::<f64>(),
    )
}

pub fn minloc(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, bench.sizes.n28);
    let (mut a, at, mut least) = (View::<f32, 1>::zeros(space, "a", [n])?, n / 3 * 2 + 1, None);
    let fill = kernel!(|i| a[i] = if i == at { 0.5 } else { 1.0 + (mix(i, 4) >> 9) as f32 / 8_388_608.0 });
    space.parallel_for("a", 0..n, fill)?;
    let samples = bench.time(|| {
        least = space.parallel_reduce("minloc", 0..n, MinLoc, kernel!(|i| a[i]))?;
        Ok(())
    })?;
    samples.report("plain", 4 * n, least == Some((0.5, at)))
}

pub fn histogram(bench: &Bench<'_>) -> Result<()> {
    const BINS: usize = 256;
    let (space, n) = (bench.space, bench.sizes.n27);
    let (mut a, mut bins) =
        (View::<u32, 1>::zeros(space, "a", [n])?, View::<u32, 1>::zeros(space, "bins", [BINS])?);
    space.parallel_for("a", 0..n, kernel!(|i| a[i] = mix(i, 5) % BINS as u32))?;
    let samples = bench.time(|| {
        space.parallel_for("zero", 0..BINS, kernel!(|bin| bins[bin] = 0))?;
        let counts = bins.scatter();
        space.parallel_for("histogram", 0..n, kernel!(|i| counts.add(a[i] as usize, 1)))
    })?;
    let mut expected = [0; BINS];
    (0..n).for_each(|i| expected[mix(i, 5) as usize % BINS] += 1);
    samples.report("scatter", 4 * n, bins.to_vec()? == expected)
}

#[device]
fn count(i: usize) -> i32 {
    1 + (mix(i, 3) % 7) as i32
}

#[device]
fn length(i: usize) -> f64 {
    input(i, 3)
}

macro_rules! scan {
    ($name:ident, $ty:ty, $size:ident, $element:ident) => {
        pub fn $name(bench: &Bench<'_>) -> Result<()> {
            let (space, n) = (bench.space, bench.sizes.$size);
            let zeros = |label| View::<$ty, 1>::zeros(space, label, [n]);
            let (mut a, mut out) = (zeros("a")?, zeros("out")?);
            space.parallel_for("a", 0..n, kernel!(|i| a[i] = $element(i)))?;
            let samples = bench.time(|| {
                space.parallel_scan(
                    "scan",
                    0..n,
                    Sum,
                    kernel!(|i| a[i]),
                    kernel!(|i, before: $ty| out[i] = before),
                )?;
                Ok(())
            })?;
            let out = out.to_vec()?;
            let valid = out[0] == <$ty>::default() && each(n - 1, |i| out[i + 1] == out[i] + $element(i));
            samples.report("plain", 2 * size_of::<$ty>() * n, valid)
        }
    };
}

scan!(scan_i32, i32, n28, count);
scan!(scan_f64, f64, n27, length);
