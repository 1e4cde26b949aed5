//! Sorts random keys.

use anyhow::Result;
use einkorn::prelude::*;
use rayon::prelude::*;

use crate::inputs::mix;
use crate::timer::Bench;

pub fn sort(bench: &Bench<'_>) -> Result<()> {
    let (space, n) = (bench.space, bench.sizes.n27 / 2);
    let mut keys = View::<u32, 1>::zeros(space, "keys", [n])?;
    let shuffle =
        |keys: &mut View<u32, 1>| space.parallel_for("keys", 0..n, kernel!(|i| keys[i] = mix(i, 7)));
    let samples = bench.time_from(&mut keys, 1, shuffle, |keys| einkorn::algorithm::sort(space, keys))?;
    let mut expected: Vec<u32> = (0..n).into_par_iter().map(|i| mix(i, 7)).collect();
    expected.par_sort_unstable();
    samples.report("plain", 8 * n, keys.to_vec()? == expected)
}
