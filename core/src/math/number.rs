//! What all primitive numbers have in common.

use std::fmt::{Debug, Display};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

use crate::AnyBits;
use crate::reduce::operands;
use crate::shadow::{Call, Conversion, Primitive, never};

/// Declares the companions of methods that are casts.
macro_rules! conversions {
    ($($name:ident $parameters:tt -> $result:ty;)*) => {$(
        #[doc(hidden)]
        fn $name $parameters -> Call<$result, Conversion<$result>> {
            never()
        }
    )*};
}

/// A primitive integer or float, for generic kernels and `#[device]` functions. It is sealed.
///
/// It gives the arithmetic operators, comparisons, and the methods `min`, `max` and `clamp`. Views can hold it,
/// and the built-in reducers can combine it.
///
/// ```
/// # use einkorn_core::{Number, device};
/// #[device]
/// fn mean<T: Number, const N: usize>(values: [T; N]) -> T {
///     let mut sum = T::ZERO;
///     for value in values {
///         sum += value;
///     }
///     sum / T::from_usize(N)
/// }
///
/// assert_eq!((mean([1, 2, 6]), mean([0.5, 1.0])), (3, 0.75));
/// ```
pub trait Number:
    AnyBits
    + Primitive
    + Ordered
    + operands::Term
    + operands::Factor
    + operands::Number
    + Default
    + Debug
    + Display
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// `value as Self`.
    fn from_f64(value: f64) -> Self;
    /// `value as Self`.
    fn from_i64(value: i64) -> Self;
    /// `value as Self`.
    fn from_usize(value: usize) -> Self;
    /// `self as f64`.
    fn as_f64(self) -> f64;
    /// `self as i64`.
    fn as_i64(self) -> i64;
    /// `self as usize`.
    fn as_usize(self) -> usize;

    conversions! {
        __device_from_f64(_value: f64) -> Self;
        __device_from_i64(_value: i64) -> Self;
        __device_from_usize(_value: usize) -> Self;
        __device_as_f64(self) -> f64;
        __device_as_i64(self) -> i64;
        __device_as_usize(self) -> usize;
    }
}

/// These are apart from [`Number`], since importing them would make `min` on an integer ambiguous with `Ord`'s.
pub trait Ordered {
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self;
}

macro_rules! numbers {
    ($($ty:ident by $order:ident),*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;

            numbers!(@casts from_f64 as_f64 f64, from_i64 as_i64 i64, from_usize as_usize usize);
        }

        impl Ordered for $ty {
            #[inline(always)]
            fn min(self, other: Self) -> Self {
                $order::min(self, other)
            }

            #[inline(always)]
            fn max(self, other: Self) -> Self {
                $order::max(self, other)
            }

            #[inline(always)]
            fn clamp(self, min: Self, max: Self) -> Self {
                $order::clamp(self, min, max)
            }
        }
    )*};
    (@casts $($from:ident $to:ident $other:ident),*) => {$(
        #[inline(always)]
        fn $from(value: $other) -> Self {
            value as Self
        }

        #[inline(always)]
        fn $to(self) -> $other {
            self as $other
        }
    )*};
}

numbers!(i8 by Ord, i16 by Ord, i32 by Ord, i64 by Ord, isize by Ord, f32 by f32);
numbers!(u8 by Ord, u16 by Ord, u32 by Ord, u64 by Ord, usize by Ord, f64 by f64);
