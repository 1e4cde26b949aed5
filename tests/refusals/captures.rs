//! Host memory in kernels, and device memory on the host.

use einkorn::prelude::*;
use einkorn::{DefaultSpace as Space, Result};

//~+ `host[0]` => `host[i]`: copy it into a `View`
fn vector(space: &Space, host: Vec<f64>) -> Result<f64> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| host[0] * i as f64))
}

//~+ `+ length` => `+ name.len()`: a kernel cannot capture `String`
fn text(space: &Space, name: String) -> Result<usize> {
    let length = name.len();
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| i + length))
}

struct Options {
    scale: f64,
}

//~+ `options.scale` => `{ let all = &options; all.scale }`: `#[derive(Capture)]`
fn struct_without_the_derive(space: &Space, options: Options) -> Result<f64> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|_| options.scale))
}

//~+ `ViewRef<'a, f64, 1>` => `&'a [f64]`: cannot
#[derive(Capture)]
struct Borrowed<'a> {
    values: ViewRef<'a, f64, 1>,
}

//~+ `x.to_vec()?[0]` => `x[0]`: host code cannot index a view in `DefaultMemory`
fn host_index(x: &View<f64, 1>) -> Result<f64> {
    Ok(x.to_vec()?[0])
}

//~+ `let _ = &x;` => `drop(x);`: cannot move out of `x` because it is borrowed
fn dropped_before_the_launch(space: &Space, x: View<f64, 1>) -> Result<f64> {
    let body = kernel!(|i| x[i]);
    let _ = &x;
    space.parallel_reduce("", 0..9, Sum, body)
}

//~+ `kernel!(|i| i)` => `|i: usize| i`: wrap the closure in `kernel!(..)`
fn plain_closure(space: &Space) -> Result<usize> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| i))
}

//~+ `m[[i, 0]]` => `m[i]`: a view of rank 2 cannot be indexed by `usize`
fn wrong_rank(space: &Space, m: &View<f64, 2>) -> Result<f64> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| m[[i, 0]]))
}
