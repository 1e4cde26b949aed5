//! Times a workload in the way that `peers/common.hpp` does.

use std::cell::Cell;
use std::time::Instant;

use anyhow::{Result, ensure};
use einkorn::{DefaultSpace, ExecutionSpace};

use crate::inputs::Sizes;

/// What a workload is given.
pub struct Bench<'a> {
    pub space: &'a DefaultSpace,
    pub on_device: bool,
    pub sizes: Sizes,
    name: &'a str,
    seconds: f64,
    /// The time and the bytes of the fastest valid variant so far.
    best: Cell<Option<(f64, usize)>>,
}

/// The samples of one variant, which count only once its results have been checked.
#[must_use]
pub struct Samples<'a> {
    bench: &'a Bench<'a>,
    seconds: Vec<f64>,
    batch: u32,
}

impl<'a> Bench<'a> {
    pub fn new(space: &'a DefaultSpace, name: &'a str, seconds: f64, scale: f64) -> Self {
        let on_device = !matches!(space.name(), "Serial" | "Rayon");
        let sizes = Sizes::new(on_device, scale);
        Self { space, on_device, sizes, name, seconds, best: Cell::new(None) }
    }

    /// Times batches of calls, with a fence after each batch.
    pub fn time(&self, mut call: impl FnMut() -> einkorn::Result<()>) -> Result<Samples<'_>> {
        self.sample(true, |batch| self.fenced(|| (0..batch).try_for_each(|_| call())))
    }

    /// Times single calls that each do `units` steps, with an untimed `reset` before each.
    pub fn time_from<S>(
        &self,
        state: &mut S,
        units: u32,
        reset: impl Fn(&mut S) -> einkorn::Result<()>,
        call: impl Fn(&mut S) -> einkorn::Result<()>,
    ) -> Result<Samples<'_>> {
        self.sample(false, |_| {
            reset(state)?;
            Ok(self.fenced(|| call(state))? / f64::from(units))
        })
    }

    fn fenced(&self, work: impl FnOnce() -> einkorn::Result<()>) -> Result<f64> {
        self.space.fence("before")?;
        let start = Instant::now();
        work()?;
        self.space.fence("after")?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn sample(&self, batched: bool, mut run: impl FnMut(u32) -> Result<f64>) -> Result<Samples<'_>> {
        let mut each = |batch: u32| run(batch).map(|seconds| seconds / f64::from(batch));
        // The first call compiles the kernels.
        let mut estimate = each(1)?;
        let start = Instant::now();
        while start.elapsed().as_secs_f64() < 0.05 {
            estimate = each(if batched { 4 } else { 1 })?;
        }
        let batch = if batched { (5e-3 / estimate).clamp(1.0, 2000.0) as u32 } else { 1 };
        let (mut seconds, start) = (Vec::new(), Instant::now());
        while seconds.len() < 7 || (seconds.len() < 101 && start.elapsed().as_secs_f64() < self.seconds) {
            seconds.push(each(batch)?);
        }
        seconds.sort_by(f64::total_cmp);
        Ok(Samples { bench: self, seconds, batch })
    }

    /// Takes times that were measured in some other way. There is at least one.
    pub fn measured(&self, mut seconds: Vec<f64>) -> Samples<'_> {
        seconds.sort_by(f64::total_cmp);
        Samples { bench: self, seconds, batch: 1 }
    }

    /// Prints an amount of memory on stderr, as a variant that takes no time.
    pub fn report_memory(&self, variant: &str, bytes: i64) {
        eprintln!("{}.{variant},0,{bytes}", self.name);
    }

    /// Prints `name,seconds,bytes`.
    pub fn report_best(&self) {
        if let Some((seconds, bytes)) = self.best.get() {
            println!("{},{seconds:.6e},{bytes}", self.name);
        }
    }
}

impl Samples<'_> {
    /// Prints `name.variant,median,bytes,p10,p90,samples,batch` on stderr, or fails if the results were not `valid`.
    pub fn report(self, variant: &str, bytes: usize, valid: bool) -> Result<()> {
        ensure!(valid, "variant {variant} gave wrong results");
        let Self { bench, seconds, batch } = self;
        let [low, median, high] = [1, 5, 9].map(|tenths| seconds[seconds.len() * tenths / 10]);
        eprintln!(
            "{}.{variant},{median:.6e},{bytes},{low:.6e},{high:.6e},{},{batch}",
            bench.name,
            seconds.len()
        );
        if bench.best.get().is_none_or(|(best, _)| median < best) {
            bench.best.set(Some((median, bytes)));
        }
        Ok(())
    }
}
