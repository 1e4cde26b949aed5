//! The values that a kernel starts from.

use einkorn::prelude::*;
use fastrand::Rng;

/// Ties, subnormals, and the neighbours of the integers' limits.
const FLOATS: [f64; 20] = [
    0.0,
    0.5,
    1.5,
    2.5,
    0.499_999_999_999_999_94,
    127.5,
    255.9,
    65_536.0,
    16_777_217.0,
    2_147_483_647.5,
    4_294_967_296.0,
    9_223_372_036_854_775_808.0,
    18_446_744_073_709_551_616.0,
    1e-45,
    1e-39,
    5e-324,
    f32::MAX as f64,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

/// The bits of an integer of this width. Small ones let a kernel run to its end.
fn integer(rng: &mut Rng, bits: u32, wild_percent: u32) -> u64 {
    if rng.u32(0..100) >= wild_percent {
        return rng.u64(1..8);
    }
    let edge: u64 = match rng.u32(0..6) {
        0 | 1 => 0,
        2 | 3 => 1 << (bits - 1),
        4 => 1 << rng.u32(0..bits),
        _ => rng.u64(..),
    };
    edge.wrapping_add_signed(rng.i64(-1..=1))
}

fn float(rng: &mut Rng, wild_percent: u32) -> f64 {
    let size = match rng.u32(0..100) < wild_percent {
        true if rng.bool() => FLOATS[rng.usize(0..FLOATS.len())],
        true => rng.f64() * f64::from(rng.i32(-60..70)).exp2(),
        false if rng.bool() => rng.f64() * 8.0,
        false => f64::from(rng.u8(0..12)) / 2.0,
    };
    if rng.u32(0..3) == 0 { -size } else { size }
}

macro_rules! input {
    ($($integer:ident)*) => {
        /// A value of each scalar type, under that type's name.
        #[derive(Clone, Copy, Debug, DeviceCopy)]
        #[repr(C)]
        pub struct Input {
            pub bool: bool,
            pub f32: f32,
            pub f64: f64,
            $(pub $integer: $integer,)*
        }

        impl Input {
            /// About `wild_percent` of the values are large, or at an edge of their type.
            pub fn new(rng: &mut Rng, wild_percent: u32) -> Self {
                Self {
                    bool: rng.bool(),
                    f32: float(rng, wild_percent) as f32,
                    f64: float(rng, wild_percent),
                    $($integer: integer(rng, $integer::BITS, wild_percent) as $integer,)*
                }
            }
        }
    };
}

input!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
