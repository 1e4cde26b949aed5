//! The smallest program: a loop and a reduction, on the default backend.

use einkorn::prelude::*;

fn main() -> einkorn::Result<()> {
    let runtime = einkorn::initialize(Settings::from_env()?)?;
    let space = runtime.default_space();

    let n = 1 << 20;
    let x = View::from_slice(&space, "x", &vec![1.5_f64; n])?;
    let mut y: View<f64, 1> = View::zeros(&space, "y", [n])?;
    let a = 2.0;

    space.parallel_for("axpy", 0..n, kernel!(|i| y[i] += a * x[i]))?;
    let dot = space.parallel_reduce("dot", 0..n, Sum, kernel!(|i| x[i] * y[i]))?;

    space.fence("done")?;
    println!("{} {dot}", space.name());
    runtime.finalize()
}
