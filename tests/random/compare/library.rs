//! The types, constants and functions that every random kernel can use. `generate/types.rs` describes the types.

use std::ops::{Add, AddAssign, Mul, Neg};

use einkorn::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Point {
    pub on: bool,
    pub x: f32,
    pub y: i16,
}

#[derive(Clone, Copy, Capture)]
pub struct Pair(pub u8, pub i64);

#[derive(Clone, Copy, Capture)]
pub struct Tagged<T> {
    pub tag: u8,
    pub inner: T,
}

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
#[repr(i16)]
pub enum Level {
    Low = -300,
    Middle = 0,
    High,
}

#[derive(Clone, Copy, Capture)]
pub enum Shape {
    Empty,
    Round(f64),
    Flat { w: u16, h: i8 },
    Nested(Option<u32>, Level),
}

pub const SHAPES: [Shape; 3] =
    [Shape::Flat { w: 300, h: -2 }, Shape::Nested(Some(3), Level::Low), Shape::Round(-0.0)];

pub const PRIMES: [u16; 40] = [
    2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 101, 103,
    107, 109, 113, 127, 131, 137, 139, 149, 151, 157, 257, 32771, 65521,
];

#[device]
impl Point {
    pub const START: Self = Self { on: true, x: 0.1, y: -7 };

    pub fn shift(&mut self, by: i16) {
        self.y ^= by;
        self.on = !self.on;
    }
}

#[device]
impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y + other.y, ..self }
    }
}

#[device]
impl AddAssign for Point {
    fn add_assign(&mut self, other: Self) {
        *self = other + *self;
    }
}

#[device]
impl Mul<f32> for Point {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, ..self }
    }
}

#[device]
impl Neg for Point {
    type Output = Self;

    fn neg(self) -> Self {
        Self { on: !self.on, x: -self.x, y: -self.y }
    }
}

/// Not what a comparison of all the fields would give.
#[device]
impl PartialEq for Point {
    fn eq(&self, other: &Self) -> bool {
        self.on == other.on
    }
}

/// A value that can be added to a log, which is a hash of all that an item has noted, in order.
#[device]
pub trait Logged: Copy {
    fn log(self, log: &mut u64);
}

/// Logs `value`, and gives it back.
#[device]
pub fn note<T: Logged>(value: T, log: &mut u64) -> T {
    value.log(log);
    value
}

#[device]
pub fn twice<T>(start: T, mut step: impl FnMut(T, &mut u64) -> T, log: &mut u64) -> T {
    let once = step(start, log);
    step(once, log)
}

/// Replaces every NaN by one number, since their signs and payloads are unspecified.
#[device]
pub fn tidy<T: Real>(value: T) -> T {
    if value.is_nan() { T::from_f64(-1234.5) } else { value }
}

/// Each step can be undone, so a difference in one value always reaches the end.
#[device]
impl Logged for u64 {
    fn log(self, log: &mut u64) {
        let mixed = (*log ^ self).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
        *log = mixed ^ (mixed >> 29);
    }
}

macro_rules! logged_by_cast {
    ($($ty:ident)*) => {$(
        #[device]
        impl Logged for $ty {
            fn log(self, log: &mut u64) {
                (self as u64).log(log);
            }
        }
    )*};
}

logged_by_cast!(bool i8 i16 i32 i64 isize u8 u16 u32 usize Level);

macro_rules! logged_by_bits {
    ($($ty:ident)*) => {$(
        #[device]
        impl Logged for $ty {
            fn log(self, log: &mut u64) {
                tidy(self).to_bits().log(log);
            }
        }
    )*};
}

logged_by_bits!(f32 f64);

macro_rules! logged_by_parts {
    ($([$($generics:tt)*] $ty:ty { $($field:tt)* })*) => {$(
        #[device]
        impl<$($generics)*> Logged for $ty {
            fn log(self, log: &mut u64) {
                $(note(self.$field, log);)*
            }
        }
    )*};
}

logged_by_parts! {
    [] Point { on x y }
    [] Pair { 0 1 }
    [T: Logged] Tagged<T> { tag inner }
    [A: Logged] (A,) { 0 }
    [A: Logged, B: Logged] (A, B) { 0 1 }
    [A: Logged, B: Logged, C: Logged] (A, B, C) { 0 1 2 }
}

#[device]
impl<T: Logged, const N: usize> Logged for [T; N] {
    fn log(self, log: &mut u64) {
        for element in self {
            element.log(log);
        }
    }
}

#[device]
impl<T: Logged> Logged for Option<T> {
    fn log(self, log: &mut u64) {
        match self {
            Some(inner) => (true, inner).log(log),
            None => false.log(log),
        }
    }
}

#[device]
impl Logged for Shape {
    fn log(self, log: &mut u64) {
        match self {
            Self::Empty => 0_u8.log(log),
            Self::Round(radius) => (1_u8, radius).log(log),
            Self::Flat { w, h } => (2_u8, w, h).log(log),
            Self::Nested(count, level) => (3_u8, count, level).log(log),
        }
    }
}
