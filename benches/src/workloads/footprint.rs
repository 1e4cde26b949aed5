//! What the runtime itself costs: the time to start, and memory. Both are measured in fresh processes.

use std::f64::consts::PI;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use einkorn::DefaultSpace;
use einkorn::prelude::*;

use self::cuda::{CudaContext, cuda_device, pooled_bytes};
use crate::inputs::{Sizes, input, vector};
use crate::timer::Bench;

pub fn in_fresh_processes(bench: &Bench<'_>) -> Result<()> {
    // This fills the cache of compiled kernels.
    heat(bench.space)?;
    with_views(bench.space, 1 << 20, |_| Ok(()))?;

    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--footprint").args(cuda_device(bench.space).map(|device| format!("--context={device}")));
    command.args(std::env::args_os().skip(1)).stderr(Stdio::inherit());
    let (mut times, mut most) = (Vec::new(), [f64::NEG_INFINITY; 2]);
    for _ in 0..3 {
        let output = command.output().context("cannot start a fresh process")?;
        ensure!(output.status.success(), "a fresh process ended with {}", output.status);
        let text = String::from_utf8_lossy(&output.stdout);
        let figures = text.lines().last().unwrap_or_default().split(',').map(str::parse);
        let Ok(&[seconds, host, device]) = figures.collect::<Result<Vec<f64>, _>>().as_deref() else {
            bail!("a fresh process printed {text:?}")
        };
        times.push(seconds);
        most = [most[0].max(host), most[1].max(device)];
    }
    bench.measured(times).report("start_up", 0, true)?;
    for (variant, bytes) in ["host_memory", "device_memory"].into_iter().zip(most) {
        if bytes.is_finite() {
            bench.report_memory(variant, bytes as i64);
        }
    }
    Ok(())
}

/// Prints the seconds to start, and the runtime's own bytes on the host and on the device, or NaN for that if it is not
/// known. The context of CUDA device `context` is made first, and counts in none of them.
pub fn in_this_process(settings: Settings, context: Option<u32>) -> Result<()> {
    let context = context.map(CudaContext::new).transpose()?;
    let on_device = || context.as_ref().map_or(Ok(f64::NAN), CudaContext::used_bytes);
    let (host_before, device_before) = (resident_bytes()?, on_device()?);

    let start = Instant::now();
    let runtime = einkorn::initialize(settings)?;
    let space = runtime.default_space();
    heat(&space)?;
    let seconds = start.elapsed().as_secs_f64();

    // The simulator keeps its views on the host.
    let apart = matches!(space.name(), "Cuda" | "HIP");
    with_views(&space, Sizes::new(false, 1.0).n27, |views| {
        let host = resident_bytes()? - host_before - if apart { 0.0 } else { views };
        let device = on_device()? - device_before - views - pooled_bytes(&space) as f64;
        println!("{seconds},{host},{device}");
        Ok(())
    })?;
    Ok(runtime.finalize()?)
}

/// What the `heat` example does up to its first result, on a grid so small that the work takes no time.
fn heat(space: &DefaultSpace) -> Result<()> {
    let n = 64_usize;
    let (h, interior) = (PI / n as f64, || [1..n, 1..n]);
    let zeros = |label| View::<f64, 2>::zeros(space, label, [n + 1, n + 1]);
    let (mut u, mut next) = (zeros("u")?, zeros("next")?);
    let start = kernel!(|[i, j]| u[[i, j]] = (i as f64 * h).sin() * (j as f64 * h).sin());
    space.parallel_for("start", interior(), start)?;
    let diffuse = kernel!(|[i, j]| {
        let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
        next[[i, j]] = u[[i, j]] + 0.2 * (around - 4.0 * u[[i, j]]);
    });
    space.parallel_for("step", interior(), diffuse)?;
    let total: f64 = space.parallel_reduce("heat", interior(), Sum, kernel!(|[i, j]| next[[i, j]]))?;
    let exact = (1.0 - 0.8 * (1.0 - h.cos())) / (h / 2.0).tan().powi(2);
    ensure!((total / exact - 1.0).abs() < 1e-12, "the heat after one step is {total}, not {exact}");
    Ok(())
}

/// Runs a loop, a reduction, a scan and a copy to the host over long views, and then calls `then` with their bytes.
fn with_views(space: &DefaultSpace, n: usize, then: impl FnOnce(f64) -> Result<()>) -> Result<()> {
    let (a, mut sums) = (vector(space, "a", n, 1)?, View::<f64, 1>::zeros(space, "sums", [n])?);
    let sum = space.parallel_reduce("sum", 0..n, Sum, kernel!(|i| a[i]))?;
    let total = space.parallel_scan(
        "sums",
        0..n,
        Sum,
        kernel!(|i| a[i]),
        kernel!(|i, before: f64| sums[i] = before),
    )?;
    let copy = sums.to_vec()?;
    // Not on Rayon's global pool, whose threads would count as the runtime's memory.
    let valid = sum == total && (1..n).all(|i| copy[i] == copy[i - 1] + input(i - 1, 1));
    ensure!(valid, "the sums are wrong");
    drop(copy);
    then(16.0 * n as f64)
}

fn resident_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status").context("cannot read /proc/self/status")?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(1024.0 * kib.context("/proc/self/status has no VmRSS")?.trim().parse::<f64>()?)
}

#[cfg(feature = "cuda")]
mod cuda {
    use anyhow::Result;
    use einkorn::{Cuda, DefaultSpace};

    /// A device's primary context, which einkorn then shares.
    pub struct CudaContext(std::sync::Arc<cudarc::driver::CudaContext>);

    impl CudaContext {
        pub fn new(device: u32) -> Result<Self> {
            Ok(Self(cudarc::driver::CudaContext::new(device as usize)?))
        }

        pub fn used_bytes(&self) -> Result<f64> {
            let (free, total) = self.0.mem_get_info()?;
            Ok((total - free) as f64)
        }
    }

    pub fn cuda_device(space: &DefaultSpace) -> Option<u32> {
        Cuda::from_space(space).map(|cuda| cuda.device())
    }

    pub fn pooled_bytes(space: &DefaultSpace) -> usize {
        Cuda::from_space(space).map_or(0, |cuda| cuda.pooled_bytes())
    }
}

#[cfg(not(feature = "cuda"))]
mod cuda {
    use anyhow::{Result, bail};
    use einkorn::DefaultSpace;

    pub enum CudaContext {}

    impl CudaContext {
        pub fn new(_device: u32) -> Result<Self> {
            bail!("a CUDA context needs the `cuda` feature")
        }

        pub fn used_bytes(&self) -> Result<f64> {
            match *self {}
        }
    }

    pub fn cuda_device(_: &DefaultSpace) -> Option<u32> {
        None
    }

    pub fn pooled_bytes(_: &DefaultSpace) -> usize {
        0
    }
}
