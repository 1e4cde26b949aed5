//! Solves the heat equation on the unit square, checks the result against the exact one, and draws it.
//!
//! ```text
//! cargo run --release --example heat [--features cuda] [-- --cells 2048 --steps 500 --output heat.png]
//! ```
//!
//! The edges are held at zero, and the field starts as a sum of sine modes, each of which decays at its own rate.

use std::error::Error;
use std::f64::consts::PI;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Parser;
use einkorn::prelude::*;

/// The heat equation on the unit square.
#[derive(Parser)]
struct Options {
    /// Cells along each side
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u32).range(32..))]
    cells: u32,
    /// Time steps
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// Where the picture goes
    #[arg(long, default_value = "heat.png")]
    output: PathBuf,
}

/// Half waves along x and y, and the amplitude.
const MODES: [(f64, f64, f64); 3] = [(1.0, 1.0, 1.0), (3.0, 2.0, 0.5), (5.0, 7.0, 0.25)];

/// `dt / h²`. The scheme is stable up to 1/4.
const RATIO: f64 = 0.2;

#[device]
fn exact(x: f64, y: f64, time: f64) -> f64 {
    let mut sum = 0.0;
    for (p, q, amplitude) in MODES {
        let decay = (-(p * p + q * q) * PI * PI * time).exp();
        sum += amplitude * decay * (p * PI * x).sin() * (q * PI * y).sin();
    }
    sum
}

fn main() -> Result<(), Box<dyn Error>> {
    let settings = Settings::from_env()?;
    let options = Options::parse_from(settings.remaining_args());
    let runtime = einkorn::initialize(settings)?;
    let space = runtime.default_space();

    let (n, steps) = (options.cells as usize, options.steps);
    let (h, interior) = (1.0 / n as f64, || [1..n, 1..n]);
    println!("{}: {n} × {n} cells, {steps} steps", space.name());

    let mut u: View<f64, 2> = View::zeros(&space, "u", [n + 1, n + 1])?;
    let mut next: View<f64, 2> = View::zeros(&space, "next", [n + 1, n + 1])?;
    space.parallel_for(
        "start",
        interior(),
        kernel!(|[i, j]| u[[i, j]] = exact(j as f64 * h, i as f64 * h, 0.0)),
    )?;

    let region = space.region("time loop");
    let mut clock = Instant::now();
    for step in 1..=steps {
        let diffuse = kernel!(|[i, j]| {
            let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
            next[[i, j]] = u[[i, j]] + RATIO * (around - 4.0 * u[[i, j]]);
        });
        space.parallel_for("step", interior(), diffuse)?;
        std::mem::swap(&mut u, &mut next);
        if step == 1 || step % steps.div_ceil(5) == 0 {
            let heat = space.parallel_reduce("heat", interior(), Sum, kernel!(|[i, j]| u[[i, j]] * h * h))?;
            println!("  step {step:>6}: total heat {heat:.9}");
        }
        if step == 1 {
            // On a GPU the first step has compiled the kernels.
            clock = Instant::now();
        }
    }
    space.fence("steps")?;
    let seconds = clock.elapsed().as_secs_f64();
    drop(region);

    let time = f64::from(steps) * RATIO * h * h;
    let compare = kernel!(|[i, j]| {
        let (x, y) = (j as f64 * h, i as f64 * h);
        let value = u[[i, j]];
        ((value - exact(x, y, time)).abs(), (value - exact(x, y, 0.0)).abs(), value.is_finite())
    });
    let (error, change, finite) = space.parallel_reduce("error", interior(), (Max, Max, All), compare)?;
    // To leading order, a mode of wave number k decays at a rate that is wrong by under (k h)² / 10 of itself.
    let allowed = change * (74.0 * PI * PI * h * h) / 10.0 + 1e-13;
    println!("largest error {error:.2e}, allowed {allowed:.2e}");
    if error > allowed || change <= 0.0 || !finite {
        return Err("the result is not the exact solution".into());
    }
    if steps > 1 {
        let bytes = 2.0 * 8.0 * ((n - 1) * (n - 1)) as f64 * f64::from(steps - 1);
        println!("{:.1} GB/s", bytes / seconds / 1e9);
    }

    draw(&u.to_vec()?, n + 1, &options.output)
        .map_err(|error| format!("cannot write {}: {error}", options.output.display()))?;
    println!("wrote {}", options.output.display());
    drop((u, next));
    Ok(runtime.finalize()?)
}

/// Writes a square field as a picture of at most 512 pixels a side: blue below zero, and red above.
fn draw(field: &[f64], side: usize, path: &Path) -> Result<(), Box<dyn Error>> {
    let top = field.iter().fold(f64::MIN_POSITIVE, |top, value| value.abs().max(top));
    let samples: Vec<usize> = (0..side).step_by(side.div_ceil(512)).collect();
    let values = samples.iter().rev().flat_map(|i| samples.iter().map(move |j| field[i * side + j] / top));
    let colour = |value: f64| {
        let end = if value < 0.0 { [33.0, 102.0, 172.0] } else { [178.0, 24.0, 43.0] };
        end.map(|channel: f64| (255.0 + (channel - 255.0) * value.abs()) as u8)
    };
    let pixels = u32::try_from(samples.len())?;
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), pixels, pixels);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&values.flat_map(colour).collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}
