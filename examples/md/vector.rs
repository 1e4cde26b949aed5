//! Points in a periodic cube.

use std::ops::{Add, Mul, Sub};

use einkorn::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Vector {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

#[device]
impl Vector {
    pub fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }

    pub fn squared(self) -> f64 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }

    /// The same point, inside a cube of side `side`.
    pub fn wrapped(self, side: f64) -> Self {
        let wrap = |x: f64| x - side * (x / side).floor();
        Self::new(wrap(self.x), wrap(self.y), wrap(self.z))
    }

    /// The shortest image of a separation that is under one and a half sides along each axis.
    pub fn nearest(self, side: f64) -> Self {
        let fold = |x: f64| x - if x.abs() > 0.5 * side { side.copysign(x) } else { 0.0 };
        Self::new(fold(self.x), fold(self.y), fold(self.z))
    }
}

#[device]
impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

#[device]
impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

#[device]
impl Mul<f64> for Vector {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}
