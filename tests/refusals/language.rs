//! Rust that devices cannot run.

use einkorn::prelude::*;
use einkorn::{DefaultSpace as Space, Result};

//~ `|[i, j]|` => `|(i, j)|`: the index of a box is an array
fn tuple_index(space: &Space) -> Result<usize> {
    space.parallel_reduce("", [0..9, 0..9], Sum, kernel!(|[i, j]| i + j))
}

//~ `|i| i` => `7`: expected a closure
fn no_closure(space: &Space) -> Result<usize> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| i))
}

//~ `[i; 3]` => `vec![i; 3]`: make this a `#[device]` function
fn vector(space: &Space) -> Result<usize> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| [i; 3].len()))
}

//~ `[1, 2]` => `"ab"`: device code has no text
fn text(space: &Space) -> Result<usize> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| i + [1, 2].len()))
}

//~ `return` => `break`: `return` ends the work item
fn leaving_the_loop(space: &Space) -> Result<()> {
    let body = kernel!(|i| {
        if i > 3 {
            return;
        }
        assert!(i < 4);
    });
    space.parallel_for("", 0..9, body)
}

//~ `(0..i).rev()` => `(0..i).map(|k| k)`: do the rest in the loop's body
fn adapter(space: &Space) -> Result<()> {
    let body = kernel!(|i| for k in (0..i).rev() {
        assert!(k < 9);
    });
    space.parallel_for("", 0..9, body)
}

//~ `allow(unused)` => `cfg(unix)`: device code takes only lint attributes
fn conditional_statement(space: &Space) -> Result<()> {
    let body = kernel!(|i| {
        #[allow(unused)]
        let j = i;
    });
    space.parallel_for("", 0..9, body)
}

//~ `{i}` => `{i:>4}`: device code formats with
fn padded_format(space: &Space) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| println!("{i}")))
}

//~+ `pair.0` => `pair`: device code prints numbers
fn printed_tuple(space: &Space, pair: (u8, u8)) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|_| println!("{:?}", pair.0)))
}

#[derive(Clone, Copy, Capture)]
struct Metres(f64);

impl std::ops::Add for Metres {
    type Output = f64;

    fn add(self, other: Self) -> f64 {
        self.0 + other.0
    }
}

//~ `a.0 + a.0` => `a + a`: put `#[device]` on the operator's `impl`
fn plain_operator(space: &Space, a: Metres) -> Result<f64> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|_| a.0 + a.0))
}

#[device]
trait Shape {
    fn area(&self) -> f64 {
        0.0
    }
}

//~+ `#[device]` => ``: this_impl_needs_the_device_attribute
#[device]
impl Shape for Metres {
    fn area(&self) -> f64 {
        self.0 * self.0
    }
}

//~ `-> f64` => `-> impl Copy`: must name the type that it returns
#[device]
fn opaque(x: f64) -> f64 {
    x
}

//~ `u64` => `u128`: device code has no 128-bit numbers
#[device]
fn wide() -> bool {
    1_u64 > 0
}

//~+ `Mul<u64>` => `Mul<u128>`: device code has no 128-bit numbers
#[device]
impl std::ops::Mul<u64> for Metres {
    type Output = f64;

    fn mul(self, _times: u64) -> f64 {
        self.0
    }
}

#[device]
trait Law {
    fn strength(&self) -> f64 {
        1.0
    }
}

//~+ `#[inline]` => `#[host]`: `__host_strength` is not a member of trait
#[device]
impl Law for u8 {
    #[inline]
    fn strength(&self) -> f64 {
        2.0
    }
}

//~+ `fn strength(&self) -> f64 { 2.0 }` => `strength!();`: put the whole `impl` inside the macro
#[rustfmt::skip]
#[device]
impl Law for u16 {
    fn strength(&self) -> f64 { 2.0 }
}

//~ `allow(unused)` => `cfg(any())`: takes only lint attributes
#[device]
fn conditional_try(x: Option<u8>) -> Option<u8> {
    #[allow(unused)]
    x?;
    x
}
