//! One step beyond the limits on counts and nesting. Those that `cargo check` cannot see are in `tests/manual`.

use einkorn::Result;
use einkorn::prelude::*;

//~+ `|_lane| {}` => `|_deeper, _lane| {}`: the last level of parallelism
fn a_fourth_level(space: &DefaultSpace) -> Result<()> {
    let nested = kernel!(|team: Team, _| team.for_each(0..9, |thread, _| thread.for_each(0..9, |_lane| {})));
    space.parallel_for("", Teams::new(9), nested)
}

//~ `assert!(i < 9)` => `drop(space.parallel_for("", 0..i, kernel!(|_| {})))`: cannot launch a kernel
fn a_launch_in_a_kernel(space: &DefaultSpace) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| assert!(i < 9)))
}

//~+ `Sum, Max)` => `Sum, Sum, Max)`: up to 8 reducers
fn nine_reducers(space: &DefaultSpace) -> Result<()> {
    let reducers = (Sum, Sum, Sum, Sum, Sum, Sum, Sum, Max);
    space.parallel_reduce("", 0..9, reducers, kernel!(|i| (i, i, i, i, i, i, i, i))).map(drop)
}

//~+ `{f}` => `{f} {g}`: at most 6 values
#[device]
fn seven_values([a, b, c, d, e, f, g]: [u8; 7]) {
    assert!(g > 0, "{a} {b} {c} {d} {e} {f}");
}
