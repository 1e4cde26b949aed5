//! Work so small that the cost is all overhead.

use anyhow::Result;
use einkorn::prelude::*;

use crate::inputs::{input, vector};
use crate::timer::Bench;

pub fn launch(bench: &Bench<'_>) -> Result<()> {
    launches(bench, false)
}

pub fn launch_and_fence(bench: &Bench<'_>) -> Result<()> {
    launches(bench, true)
}

/// The peers' kernels are empty, and so is the first here. The second stores its launch's number, which is checked.
fn launches(bench: &Bench<'_>, fence: bool) -> Result<()> {
    let space = bench.space;
    let empty = bench.time(|| {
        space.parallel_for("nothing", 0..1, kernel!(|_| {}))?;
        if fence { space.fence("each") } else { Ok(()) }
    })?;
    empty.report("empty", 0, true)?;
    let (mut count, mut launches) = (View::<u64, 1>::zeros(space, "count", [1])?, 0);
    let samples = bench.time(|| {
        launches += 1;
        space.parallel_for("one item", 0..1, kernel!(|i| count[i] = launches))?;
        if fence { space.fence("each") } else { Ok(()) }
    })?;
    samples.report("store", 0, count.to_vec()? == [launches])
}

pub fn small_reduction(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, 1024);
    let (a, mut sum) = (vector(space, "a", n, 1)?, -1.0);
    let samples = bench.time(|| {
        sum = space.parallel_reduce("sum", 0..n, Sum, kernel!(|i| a[i]))?;
        Ok(())
    })?;
    samples.report("plain", 0, sum == (0..n).map(|i| input(i, 1)).sum::<f64>())
}

pub fn allocation(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, (1 << 20) / 8);
    let samples = bench.time(|| {
        View::<f64, 1>::zeros(space, "brief", [n])?;
        space.fence("freed")
    })?;
    // The next view is likely to get this one's memory.
    drop(vector(space, "dirty", n, 1)?);
    let fresh = View::<f64, 1>::zeros(space, "fresh", [n])?.to_vec()?;
    samples.report("plain", 0, fresh.iter().all(|&x| x == 0.0))
}
