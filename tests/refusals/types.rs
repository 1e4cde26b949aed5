//! Types that views cannot hold.

use einkorn::prelude::*;
use einkorn::{DefaultSpace as Space, Result};

//~+ `#[repr(C)]` => ``: add `#[repr(C)]`
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Unordered {
    small: u8,
    large: f64,
}

//~ `repr(C)` => `repr(C, packed)`: devices use C's plain layout
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Packed {
    small: u8,
    large: f64,
}

//~ `[u8; 2]` => `(u8, u8)`: a tuple has no fixed layout
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Pair {
    parts: [u8; 2],
}

//~+ `Off = 0` => `Off = 2`: one variant must be 0
#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum Switch {
    Off = 0,
    On = 1,
}

//~+ `Full,` => `Full(f64),`: only if it has no data
#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum Cell {
    Empty,
    Full,
}

//~+ `65_u32` => `'A'`: a view cannot hold `char`
fn letters(space: &Space) -> Result<()> {
    View::from_slice(space, "", &[65_u32]).map(drop)
}

//~+ `ViewRef<f64, 1>` => `&View<f64, 1>`: takes a `ViewRef`
#[device]
fn first(x: ViewRef<f64, 1>) -> f64 {
    x[0]
}

//~+ `ViewRef<'a, f64, 1>` => `&'a View<f64, 1>`: write `ViewRef`
#[derive(Capture)]
struct Fields<'a> {
    density: ViewRef<'a, f64, 1>,
}
