//! Device code for the suite to call from another crate.

use std::ops::{Add, Mul};

use einkorn::prelude::*;

/// Fills `row` with the powers of `x`, from the first up.
#[device]
pub fn powers<T: DeviceCopy + Mul<Output = T>>(row: &mut ViewMut<T, 1>, x: T) {
    let mut power = x;
    for k in 0..row.len() {
        row[k] = power;
        power = power * x;
    }
}

/// A vector in the plane.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Vec2<T> {
    /// Along the first axis.
    pub x: T,
    /// Along the second axis.
    pub y: T,
}

#[device]
impl<T: DeviceCopy + Add<Output = T>> Add for Vec2<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

#[device]
impl<T: Copy + Add<Output = T> + Mul<Output = T>> Vec2<T> {
    /// The inner product.
    pub fn dot(&self, other: &Self) -> T {
        self.x * other.x + self.y * other.y
    }
}
