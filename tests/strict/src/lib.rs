//! Clean code stays clean inside the macros, under the strictest lints that a user might choose.

#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, missing_debug_implementations, rust_2018_idioms, unreachable_pub)]
#![deny(unused_qualifications, unused_results, clippy::all, clippy::pedantic)]

use std::ops::Add;

use ek::prelude::*;

/// A struct that views hold.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Point<T> {
    at: [T; 2],
}

#[device]
impl<T: Real> Add for Point<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { at: [self.at[0] + other.at[0], self.at[1] + other.at[1]] }
    }
}

#[device]
impl From<f64> for Point<f64> {
    fn from(x: f64) -> Self {
        Self { at: [x, -x] }
    }
}

/// An enum that kernels capture.
#[derive(Clone, Copy, Debug, Capture)]
pub enum Norm {
    /// The sum of magnitudes.
    Taxicab,
    /// The length, times a factor.
    Scaled(f64),
}

/// A trait that kernels call.
#[device]
pub trait Measure {
    /// The size of `point`.
    fn measure(&self, point: &Point<f64>) -> f64;

    /// The same, if it is not zero.
    fn nonzero(&self, point: &Point<f64>) -> Option<f64> {
        let size = self.measure(point);
        if size > 0.0 {
            Some(size)
        } else {
            None
        }
    }
}

#[device]
impl Measure for Norm {
    fn measure(&self, &Point { at: [x, y] }: &Point<f64>) -> f64 {
        match *self {
            Self::Taxicab => x.abs() + y.abs(),
            Self::Scaled(factor) => factor * x.hypot(y),
        }
    }
}

/// Applies `step` twice.
#[device]
pub fn twice<T>(value: T, step: impl Fn(T) -> T) -> T {
    step(step(value))
}

#[device]
fn reciprocal(measure: &impl Measure, point: &Point<f64>) -> Option<f64> {
    Some(measure.nonzero(point)?.recip())
}

/// Runs kernels that use most of the language.
///
/// # Errors
///
/// If a launch fails.
///
/// # Panics
///
/// Never: the assertions in it fail a work item.
pub fn run(space: &impl ExecutionSpace, norm: Norm) -> ek::Result<f64> {
    let x = View::from_slice(space, "x", &[0.0, 1.0, 4.0])?;
    let mut y = View::from_slice(space, "y", &[0.0_f64; 3])?;
    let offsets = [0.0, 0.0];
    let fill = kernel!(|i| {
        let point = twice(Point::from(x[i] + offsets[1]), |point| point + point);
        let Some(mut value) = reciprocal(&norm, &point) else { return };
        assert!(value > 0.0, "item {i} has {value}");
        debug_assert_ne!(i, 0);
        'halve: for k in (0..4_u8).rev() {
            if matches!(k, 0 | 1) {
                break 'halve;
            }
            value *= 2.0;
        }
        y[i] += value;
    });
    space.parallel_for("fill", 0..3, fill)?;
    space.parallel_for("nothing", [0..1, 0..1], kernel!(|[_, _]| {}))?;
    space.parallel_reduce("sum", 0..3, Sum, kernel!(|i| y[i]))
}

#[test]
fn runs() -> ek::Result<()> {
    let runtime = ek::initialize(Settings::default())?;
    assert!((run(&runtime.host_space(), Norm::Taxicab)? - 0.625).abs() < f64::EPSILON);
    Ok(())
}
