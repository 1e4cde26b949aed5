//! Solves the heat equation on the unit square with a device for each MPI rank, and checks the result.
//!
//! ```text
//! cargo build --release -p einkorn-heat-mpi --features mpi[,cuda]
//! mpirun -n 4 target/release/heat-mpi [--cells 4096 --steps 500 --gpu-aware]
//! ```
//!
//! Each rank has a slab of rows, with a ghost row on either side. One instance updates the slab's first and last rows
//! and sends them to the neighbours, while another updates the rows between. They go through page-locked memory, unless
//! MPI reaches the device's. There is no fence or event in the time loop: each use of a view waits for just the work
//! that conflicts with it.

use std::error::Error;
use std::f64::consts::PI;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use einkorn::prelude::*;
use einkorn::{DefaultSpace, PageLockedMemory, Result, deep_copy_on};
use mpi::collective::SystemOperation;
use mpi::datatype::{DynBuffer, DynBufferMut};
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

/// The heat equation on the unit square, over MPI.
#[derive(Parser)]
struct Options {
    /// Cells along each side
    #[arg(long, default_value_t = 4096, value_parser = clap::value_parser!(u32).range(8..))]
    cells: u32,
    /// Time steps
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// Gives MPI device memory, which only a GPU-aware one can use
    #[arg(long)]
    gpu_aware: bool,
}

/// Half waves along x and y, and the amplitude.
const MODES: [(f64, f64, f64); 3] = [(1.0, 1.0, 1.0), (3.0, 2.0, 0.5), (5.0, 7.0, 0.25)];

/// `dt / h²`. The scheme is stable up to 1/4.
const RATIO: f64 = 0.2;

/// The scheme's own solution, apart from rounding: a step multiplies each mode by a factor.
#[device]
fn exact(row: usize, column: usize, n: usize, steps: u32) -> f64 {
    let (angle, mut sum) = (PI / n as f64, 0.0);
    for (p, q, amplitude) in MODES {
        let factor = 1.0 - RATIO * (4.0 - 2.0 * (p * angle).cos() - 2.0 * (q * angle).cos());
        let shape = (p * angle * column as f64).sin() * (q * angle * row as f64).sin();
        sum += amplitude * factor.powf(steps as f64) * shape;
    }
    sum
}

/// Updates `next`, whose first row is row `first` of `u`.
fn diffuse(space: &DefaultSpace, mut next: ViewMut<f64, 2>, u: &View<f64, 2>, first: usize) -> Result<()> {
    let [rows, columns] = next.extents();
    let u = u.subview::<2>((first - 1..first + rows + 1, ..))?;
    let step = kernel!(|[i, j]| {
        let around = u[[i, j]] + u[[i + 2, j]] + u[[i + 1, j - 1]] + u[[i + 1, j + 1]];
        next[[i, j]] = u[[i + 1, j]] + RATIO * (around - 4.0 * u[[i + 1, j]]);
    });
    space.parallel_for("step", [0..rows, 1..columns - 1], step)
}

/// A side of the slab that faces another rank.
struct Border {
    rank: i32,
    own_row: usize,
    ghost_row: usize,
    outgoing: View<f64, 1>,
    incoming: View<f64, 1>,
}

/// Swaps rows with the neighbours. It waits for the outgoing copies, and for no other work on the device.
fn exchange(world: &SimpleCommunicator, borders: &mut [Border]) -> Result<()> {
    let (mut loans, mut messages) = (Vec::new(), Vec::new());
    for Border { rank, outgoing, incoming, .. } in borders {
        let (count, double) = (outgoing.len() as mpi::Count, f64::equivalent_datatype);
        let (from, to) = (outgoing.lend()?, incoming.lend_mut()?);
        // SAFETY: each view has that many elements, and its loan outlives the messages.
        messages.push(unsafe {
            let from = DynBuffer::from_raw(from.pointer(), count, double());
            (world.process_at_rank(*rank), from, DynBufferMut::from_raw(to.pointer(), count, double()))
        });
        loans.push((from, to));
    }
    mpi::request::scope(|scope| {
        let (mut receipts, mut sendings) = (Vec::new(), Vec::new());
        for (peer, from, to) in &mut messages {
            receipts.push(peer.immediate_receive_into(scope, to));
            sendings.push(peer.immediate_send(scope, from));
        }
        receipts.into_iter().for_each(|request| request.wait_without_status());
        sendings.into_iter().for_each(|request| request.wait_without_status());
    });
    Ok(())
}

fn run(world: &SimpleCommunicator) -> Result<(), Box<dyn Error>> {
    let settings = Settings::from_env()?;
    let Options { cells, steps, gpu_aware } = Options::parse_from(settings.remaining_args());
    let (n, rank, ranks) = (cells as usize, world.rank(), world.size());
    if n - 1 < 2 * ranks as usize {
        return Err(format!("{ranks} ranks need --cells {} or more, for two rows each", 2 * ranks + 1).into());
    }
    // The launcher's variables give each rank on a node a device of its own.
    let runtime = einkorn::initialize(settings)?;
    let space = runtime.default_space();
    let edges = space.new_instance()?;

    // The slab's row `i` is the square's row `offset + i`.
    let offset_of = |rank: i32| (n - 1) * rank as usize / ranks as usize;
    let (offset, rows) = (offset_of(rank), offset_of(rank + 1) - offset_of(rank));
    let mut u: View<f64, 2> = View::zeros(&space, "u", [rows + 2, n + 1])?;
    let mut next: View<f64, 2> = View::zeros(&space, "next", [rows + 2, n + 1])?;
    let start = kernel!(|[i, j]| u[[i, j]] = if offset + i < n { exact(offset + i, j, n, 0) } else { 0.0 });
    space.parallel_for("start", [0..rows + 2, 1..n], start)?;

    let (page_locked, mut borders) = (PageLockedMemory::of(&edges)?, Vec::new());
    for (rank, own_row, ghost_row) in [(rank - 1, 1, 0), (rank + 1, rows, rows + 1)] {
        if (0..ranks).contains(&rank) {
            let buffer = |label| match gpu_aware {
                true => View::zeros(&edges, label, [n + 1]),
                false => View::zeros(&page_locked, label, [n + 1]).map(View::erase),
            };
            borders.push(Border {
                rank,
                own_row,
                ghost_row,
                outgoing: buffer("out")?,
                incoming: buffer("in")?,
            });
        }
    }

    let mut clock = Instant::now();
    for step in 1..=steps {
        for row in [1, rows] {
            diffuse(&edges, next.subview_mut((row..row + 1, ..))?, &u, row)?;
        }
        for border in &mut borders {
            deep_copy_on(&edges, &mut border.outgoing, next.subview((border.own_row, ..))?)?;
        }
        diffuse(&space, next.subview_mut((2..rows, ..))?, &u, 2)?;
        exchange(world, &mut borders)?;
        for border in &borders {
            deep_copy_on(&edges, next.subview_mut((border.ghost_row, ..))?, &border.incoming)?;
        }
        std::mem::swap(&mut u, &mut next);
        if step == 1 {
            // On a GPU the first step has compiled the kernels.
            clock = Instant::now();
        }
    }
    runtime.fence("steps")?;
    world.barrier();
    let seconds = clock.elapsed().as_secs_f64();

    // The checksum is a sum of integers, so it does not depend on how the rows are shared out.
    let compare = kernel!(|[i, j]| {
        let weight = 2 * ((offset + i) * n + j) as u64 + 1;
        ((u[[i, j]] - exact(offset + i, j, n, steps)).powi(2), u[[i, j]].to_bits().wrapping_mul(weight))
    });
    let own = space.parallel_reduce("error", [1..rows + 1, 1..n], (Sum, Sum), compare)?;
    let (mut squares, mut checksum) = (0.0_f64, 0_u64);
    world.all_reduce_into(&own.0, &mut squares, SystemOperation::sum());
    let mut parts = vec![0_u64; ranks as usize];
    world.all_gather_into(&own.1, &mut parts[..]);
    parts.into_iter().for_each(|part| checksum = checksum.wrapping_add(part));

    let (error, allowed) = (squares.sqrt() / (n - 1) as f64, 1e-15 * f64::from(steps + 10));
    if rank == 0 {
        println!("{}: {n} × {n} cells, {steps} steps, {ranks} ranks", space.name());
        println!("root mean square error {error:.2e}, allowed {allowed:.2e}");
        println!("checksum {checksum:016x}");
        if steps > 1 {
            println!("{:.1} GB/s", 16.0 * ((n - 1) * (n - 1)) as f64 * f64::from(steps - 1) / seconds / 1e9);
        }
    }
    if error.is_nan() || error > allowed {
        return Err("the result is not the exact solution".into());
    }
    Ok(runtime.finalize()?)
}

fn main() -> ExitCode {
    // einkorn has threads of its own, but only this one calls MPI.
    let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled) else {
        eprintln!("MPI was already initialized");
        return ExitCode::FAILURE;
    };
    let world = universe.world();
    if let Err(error) = run(&world) {
        // The other ranks may be waiting for this one.
        eprintln!("rank {}: {error}", world.rank());
        world.abort(1);
    }
    ExitCode::SUCCESS
}
