//! What `f32` and `f64` have in common.

use std::ops::Neg;

use super::Number;
use crate::device;
use crate::shadow::{Call, Floats, never};

/// Declares the trait, and implements it with each float's own constants and methods, and with `libm`.
macro_rules! real {
    ($(#[$doc:meta])* trait Real $items:tt) => {
        real!(@declare $(#[$doc])* $items);
        real!(@implement f32 $items);
        real!(@implement f64 $items);
    };
    (@declare $(#[$doc:meta])* {
        inherent [$($inherent:ident)*]
        consts [$($constant:ident)*]
        $($result:ty { $($method:ident($($parameter:ident: $ty:ty),*))* })*
        ; $($(#[$special_doc:meta])* $special:ident $companion:ident $libm:ident;)*
    }) => {
        $(#[$doc])*
        pub trait Real: Number + Neg<Output = Self> + num_traits::NumAssign {
            $(#[doc = concat!("As [`f64::", stringify!($inherent), "`].")] const $inherent: Self;)*
            $(#[doc = concat!("As [`std::f64::consts::", stringify!($constant), "`].")] const $constant: Self;)*
            $($(
                #[doc = concat!("As [`f64::", stringify!($method), "`].")]
                fn $method(self, $($parameter: $ty),*) -> $result;
            )*)*
            $(
                $(#[$special_doc])*
                fn $special(self) -> Self;

                #[doc(hidden)]
                fn $companion(self) -> Call<Self, Floats> {
                    never()
                }
            )*
        }
    };
    (@implement $float:ident {
        inherent [$($inherent:ident)*]
        consts [$($constant:ident)*]
        $($result:ty { $($method:ident($($parameter:ident: $ty:ty),*))* })*
        ; $($(#[$special_doc:meta])* $special:ident $companion:ident $libm:ident;)*
    }) => {
        impl Real for $float {
            $(const $inherent: Self = $float::$inherent;)*
            $(const $constant: Self = std::$float::consts::$constant;)*
            $($(
                #[inline(always)]
                fn $method(self, $($parameter: $ty),*) -> $result {
                    $float::$method(self, $($parameter),*)
                }
            )*)*
            $(
                #[inline]
                fn $special(self) -> Self {
                    libm::Libm::<Self>::$libm(self)
                }
            )*
        }
    };
}

real! {
    /// `f32` or `f64`, for kernels and `#[device]` functions that are generic over precision. It is sealed.
    ///
    /// It adds the floats' constants and methods to those of [`Number`]. Write a literal as `T::from_f64(0.5)`.
    ///
    /// ```
    /// # use einkorn_core::{Real, device};
    /// #[device]
    /// fn gaussian<T: Real>(x: T) -> T {
    ///     (-x * x * T::from_f64(0.5)).exp() / T::TAU.sqrt()
    /// }
    ///
    /// assert!((gaussian(0.0_f32) - 0.398_942).abs() < 1e-6);
    /// ```
    trait Real {
        inherent [EPSILON INFINITY MIN_POSITIVE NAN NEG_INFINITY]
        consts [E FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_SQRT_PI FRAC_PI_2 LN_10 LN_2 PI SQRT_2 TAU]
        Self {
            abs() acos() acosh() asin() asinh() atan() atanh() cbrt() ceil() cos() cosh() exp() exp2() exp_m1()
            floor() fract() ln() ln_1p() log10() log2() recip() round() round_ties_even() signum() sin() sinh()
            sqrt() tan() tanh() to_degrees() to_radians() trunc()
            atan2(other: Self) copysign(sign: Self) div_euclid(divisor: Self) hypot(other: Self) log(base: Self)
            mul_add(factor: Self, term: Self) powf(exponent: Self) powi(exponent: i32) rem_euclid(divisor: Self)
        }
        bool { is_finite() is_infinite() is_nan() is_normal() is_sign_negative() is_sign_positive() }
        (Self, Self) { sin_cos() }
        ;
        /// The error function. On a plain `f32` or `f64`, call [`erf`].
        erf __device_erf erf;
        /// `1 - erf(self)`, without the cancellation. On a plain `f32` or `f64`, call [`erfc`].
        erfc __device_erfc erfc;
        /// The gamma function. On a plain `f32` or `f64`, call [`gamma`].
        gamma __device_gamma tgamma;
        /// The logarithm of the gamma function's magnitude. On a plain `f32` or `f64`, call [`ln_gamma`].
        ln_gamma __device_ln_gamma lgamma;
    }
}

// The standard library has unstable methods of these names, so rustc warns at `x.erf()` where `x` is an `f64`.

/// The error function.
#[device]
pub fn erf<T: Real>(x: T) -> T {
    x.erf()
}

/// `1 - erf(x)`, without the cancellation.
#[device]
pub fn erfc<T: Real>(x: T) -> T {
    x.erfc()
}

/// The gamma function.
#[device]
pub fn gamma<T: Real>(x: T) -> T {
    x.gamma()
}

/// The natural logarithm of the gamma function's magnitude.
#[device]
pub fn ln_gamma<T: Real>(x: T) -> T {
    x.ln_gamma()
}
