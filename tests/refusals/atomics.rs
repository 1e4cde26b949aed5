//! Misuses of atomic and scatter views.

use einkorn::atomic::{Acquire, fence};
use einkorn::prelude::*;
use einkorn::{DefaultSpace as Space, Result};

type Counters<'a> = Atomic<'a, u32, 1>;

//~ `counters.load(i)` => `counters[i]`: write `view.load(i)`
fn indexed_read(space: &Space, counters: Counters) -> Result<u32> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| counters.load(i)))
}

//~+ `counters.load(0)` => `counters[0]`: an atomic view cannot be indexed
fn indexed_read_of_one_element(space: &Space, counters: Counters) -> Result<u32> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|_i| counters.load(0)))
}

//~ `counters.store(i, 1)` => `counters[i] = 1`: an atomic view cannot be indexed
fn indexed_write(space: &Space, counters: Counters) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| counters.store(i, 1)))
}

//~+ `_ = counters.fetch_add(i / 2, 1)` => `counters[i / 2] += 1`: `view.fetch_add(i, x)`
fn indexed_update(space: &Space, counters: Counters) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| _ = counters.fetch_add(i / 2, 1)))
}

//~+ `counters.store(0, 1)` => `counters[0] = 1`: an atomic view cannot be indexed
#[device]
fn indexed_in_a_helper(counters: &mut Counters) {
    counters.store(0, 1);
}

//~ `counters.load(0)` => `counters[0]`: an atomic view cannot be indexed
fn indexed_on_the_host(counters: Counters) -> u32 {
    counters.load(0)
}

//~+ `counts.add(i / 2, 1)` => `counts[i / 2] += 1`: write `view.add(i, x)`
fn indexed_scatter(space: &Space, counts: Scatter<u32, 1>) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| counts.add(i / 2, 1)))
}

//~ `update(i, |[a, b]| [a + 1.0, b])` => `fetch_add(i, [1.0, 0.0])`: `[f64; 2]` has no atomic arithmetic
fn arithmetic_on_an_array(space: &Space, pairs: Atomic<[f64; 2], 1>) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| _ = pairs.update(i, |[a, b]| [a + 1.0, b])))
}

//~ `fetch_max` => `fetch_or`: `f32` has no atomic operations on its bits
fn bits_of_a_float(space: &Space, reals: Atomic<f32, 1>) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| _ = reals.fetch_max(i, 1.0)))
}

//~ `bytes.atomic()` => `flags.atomic()`: an atomic view cannot hold `[bool; 2]`
fn element_that_could_tear(flags: &mut View<[bool; 2], 1>, bytes: &mut View<[u8; 2], 1>) {
    let _ = (flags.len(), bytes.len());
    let _ = bytes.atomic();
}

//~ `Acquire` => `std::sync::atomic::Ordering::Acquire`: from `einkorn::atomic`
fn order_of_the_standard_library() {
    fence(Acquire);
}

//~+ `other[i]` => `bins[i]`: cannot borrow `bins` as immutable
fn plain_read_beside_the_handle(space: &Space, bins: &mut View<u32, 1>, other: &View<u32, 1>) -> Result<()> {
    let counters = bins.atomic();
    space.parallel_for("", 0..9, kernel!(|i| counters.store(0, other[i])))
}
