//! What the simulator costs: a compilation, a launch, a thread, a barrier, a shuffle and a tracked access.

use std::time::{Duration, Instant};

use einkorn_backend_gpu::driver::{CompileOptions, Driver, DriverResult, MemoryKind, Shape};
use einkorn_backend_sim::{Sanitizer, SimDriver, SimOptions};

const KERNEL: &str = "
EK_KERNEL(256) void work(ek::u64* out, ek::u64 barriers, ek::u64 shuffles, ek::u64 tracked) {
    const ek::u32 i = ek::block_index().x * 256 + ek::thread_index().x;
    for (ek::u64 n = 0; n < barriers; ++n) ek::barrier();
    for (ek::u64 n = 0; n < shuffles; ++n) ek::shuffle(i, 0, ek::WARP);
    if (tracked) {
        ek::track_item(i);
        ek::track_access(out + i, 8, true, out + i);
    }
    out[i] = i;
}
EK_EXPORT(work)";

fn median(mut work: impl FnMut() -> DriverResult<()>) -> DriverResult<Duration> {
    let mut times = Vec::new();
    for _ in 0..15 {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2])
}

fn main() -> DriverResult<()> {
    let driver = SimDriver::open(0, &SimOptions::new())?;
    let checked = SimDriver::open(0, &SimOptions::new().sanitizer(Sanitizer::Abort))?;
    let source = format!("{}{KERNEL}", driver.compiler().dialect());
    let compile = |driver: &SimDriver| driver.compiler().compile(&source, CompileOptions::default());
    println!("compile: {:.1?}", median(|| compile(&driver).map(drop))?);
    println!("compile with the sanitizer: {:.1?}", median(|| compile(&checked).map(drop))?);

    let (stream, out) = (driver.create_stream()?, driver.allocate(MemoryKind::Device, 8 << 16)?);
    // SAFETY: the image is this driver's.
    let (_, work) = unsafe { driver.load(&compile(&driver)?, "work") }?;
    for (what, blocks, [barriers, shuffles, tracked]) in [
        ("256 threads", 1, [0, 0, 0]),
        ("65,536 threads", 256, [0, 0, 0]),
        ("with 10 barriers each", 256, [10, 0, 0]),
        ("with 10 shuffles each", 256, [0, 10, 0]),
        ("with a tracked write each", 256, [0, 0, 1]),
    ] {
        let shape = Shape { grid: [blocks, 1, 1], block: [256, 1, 1], shared_bytes: 0 };
        // SAFETY: the handles are this driver's, and `out` has a word for each thread.
        let time = median(|| unsafe {
            driver.launch(stream, work, &shape, &[out.as_ptr() as u64, barriers, shuffles, tracked])?;
            driver.wait_stream(stream)
        })?;
        println!("{what}: {time:.1?}");
    }
    Ok(())
}
