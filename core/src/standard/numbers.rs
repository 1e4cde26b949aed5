//! The signatures of the standard library's methods on numbers.
//!
//! A companion exists for exactly the types that have the method. One more would let the shadow pick the
//! built-in where the host calls a method of the user's own trait.

use std::marker::PhantomData;

use crate::lower::{self, Callee, Code};
use crate::shadow::{Call, Describe, DeviceFrom, Floats, Receiver, any, companions, family, never};
use crate::{DeviceCopy, Number, Real};

family!(Integers: lower::integer_method);
family!(Orders: lower::order_method);

/// `T::default()`.
pub struct DefaultValue<T>(PhantomData<T>);

impl<T: DeviceCopy + Default> Describe for DefaultValue<T> {
    const CALLEE: Callee = Callee(Code::Builtin(lower::default_value::<T>));
}

/// A primitive number, and the integers of its width.
pub trait Width {
    type Signed;
    type Unsigned;
}

pub trait Float: Width {}
pub trait Whole: Width {}
pub trait Signed: Whole {}
pub trait Unsigned: Whole {}

macro_rules! widths {
    ($($signed:ident $unsigned:ident $($float:ident)?;)*) => {$(
        widths!(@one $signed $signed $unsigned: Whole Signed);
        widths!(@one $unsigned $signed $unsigned: Whole Unsigned);
        $(widths!(@one $float $signed $unsigned: Float);)?
    )*};
    (@one $ty:ident $signed:ident $unsigned:ident: $($marker:ident)*) => {
        impl Width for $ty {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }
        $(impl $marker for $ty {})*
    };
}

widths!(i8 u8; i16 u16; i32 u32 f32; i64 u64 f64; isize usize;);

/// Lets the methods be found on a number, and by a path such as `T::sqrt`. On a reference they come after a trait's
/// methods that take `&self`, as they do on the host.
macro_rules! found {
    ($($methods:ident: $bound:ident;)*) => {$(
        impl<T: $bound> $methods<T> for T {}
        impl<T: $bound> $methods<T> for Receiver<T> {}
    )*};
}

found! {
    RealMethods: Real;
    FloatMethods: Float;
    IntegerMethods: Whole;
    SignedMethods: Signed;
    UnsignedMethods: Unsigned;
}

pub trait OrderMethods<T>: Sized {
    companions! { Orders:
        fn __device_min(T) -> T;
        fn __device_max(T) -> T;
        fn __device_clamp(T, T) -> T;
    }
}

impl<T: Number> OrderMethods<T> for T {}
impl<T: Number> OrderMethods<T> for Receiver<T> {}

pub trait RealMethods<T>: Sized {
    companions! { Floats:
        fn __device_abs() -> T;
        fn __device_acos() -> T;
        fn __device_acosh() -> T;
        fn __device_asin() -> T;
        fn __device_asinh() -> T;
        fn __device_atan() -> T;
        fn __device_atanh() -> T;
        fn __device_cbrt() -> T;
        fn __device_ceil() -> T;
        fn __device_cos() -> T;
        fn __device_cosh() -> T;
        fn __device_exp() -> T;
        fn __device_exp2() -> T;
        fn __device_exp_m1() -> T;
        fn __device_floor() -> T;
        fn __device_fract() -> T;
        fn __device_ln() -> T;
        fn __device_ln_1p() -> T;
        fn __device_log10() -> T;
        fn __device_log2() -> T;
        fn __device_recip() -> T;
        fn __device_round() -> T;
        fn __device_round_ties_even() -> T;
        fn __device_signum() -> T;
        fn __device_sin() -> T;
        fn __device_sinh() -> T;
        fn __device_sqrt() -> T;
        fn __device_tan() -> T;
        fn __device_tanh() -> T;
        fn __device_to_degrees() -> T;
        fn __device_to_radians() -> T;
        fn __device_trunc() -> T;
        fn __device_atan2(T) -> T;
        fn __device_copysign(T) -> T;
        fn __device_div_euclid(T) -> T;
        fn __device_hypot(T) -> T;
        fn __device_log(T) -> T;
        fn __device_powf(T) -> T;
        fn __device_rem_euclid(T) -> T;
        fn __device_is_finite() -> bool;
        fn __device_is_infinite() -> bool;
        fn __device_is_nan() -> bool;
        fn __device_is_normal() -> bool;
        fn __device_is_sign_negative() -> bool;
        fn __device_is_sign_positive() -> bool;
        fn __device_mul_add(T, T) -> T;
        fn __device_powi(i32) -> T;
        fn __device_sin_cos() -> (T, T);
    }
}

pub trait FloatMethods<T: Width>: Sized {
    companions! { Floats:
        fn __device_to_bits() -> T::Unsigned;
    }

    fn __device_from_bits(_bits: T::Unsigned) -> Call<T, Floats> {
        never()
    }
}

pub trait IntegerMethods<T: Width>: Sized {
    companions! { Integers:
        fn __device_wrapping_add(T) -> T;
        fn __device_checked_add(T) -> Option<T>;
        fn __device_overflowing_add(T) -> (T, bool);
        fn __device_saturating_add(T) -> T;
        fn __device_wrapping_sub(T) -> T;
        fn __device_checked_sub(T) -> Option<T>;
        fn __device_overflowing_sub(T) -> (T, bool);
        fn __device_saturating_sub(T) -> T;
        fn __device_wrapping_mul(T) -> T;
        fn __device_checked_mul(T) -> Option<T>;
        fn __device_overflowing_mul(T) -> (T, bool);
        fn __device_saturating_mul(T) -> T;
        fn __device_wrapping_div(T) -> T;
        fn __device_checked_div(T) -> Option<T>;
        fn __device_overflowing_div(T) -> (T, bool);
        fn __device_saturating_div(T) -> T;
        fn __device_wrapping_rem(T) -> T;
        fn __device_checked_rem(T) -> Option<T>;
        fn __device_overflowing_rem(T) -> (T, bool);
        fn __device_wrapping_neg() -> T;
        fn __device_checked_neg() -> Option<T>;
        fn __device_overflowing_neg() -> (T, bool);
        fn __device_wrapping_shl(u32) -> T;
        fn __device_checked_shl(u32) -> Option<T>;
        fn __device_overflowing_shl(u32) -> (T, bool);
        fn __device_wrapping_shr(u32) -> T;
        fn __device_checked_shr(u32) -> Option<T>;
        fn __device_overflowing_shr(u32) -> (T, bool);
        fn __device_wrapping_pow(u32) -> T;
        fn __device_checked_pow(u32) -> Option<T>;
        fn __device_overflowing_pow(u32) -> (T, bool);
        fn __device_saturating_pow(u32) -> T;
        fn __device_pow(u32) -> T;
        fn __device_rotate_left(u32) -> T;
        fn __device_rotate_right(u32) -> T;
        fn __device_div_euclid(T) -> T;
        fn __device_rem_euclid(T) -> T;
        fn __device_abs_diff(T) -> T::Unsigned;
        fn __device_isqrt() -> T;
        fn __device_reverse_bits() -> T;
        fn __device_swap_bytes() -> T;
        fn __device_count_ones() -> u32;
        fn __device_count_zeros() -> u32;
        fn __device_leading_ones() -> u32;
        fn __device_leading_zeros() -> u32;
        fn __device_trailing_ones() -> u32;
        fn __device_trailing_zeros() -> u32;
        fn __device_ilog2() -> u32;
        fn __device_ilog10() -> u32;
    }
}

pub trait SignedMethods<T: Width>: Sized {
    companions! { Integers:
        fn __device_wrapping_abs() -> T;
        fn __device_checked_abs() -> Option<T>;
        fn __device_overflowing_abs() -> (T, bool);
        fn __device_saturating_abs() -> T;
        fn __device_abs() -> T;
        fn __device_saturating_neg() -> T;
        fn __device_signum() -> T;
        fn __device_cast_unsigned() -> T::Unsigned;
        fn __device_unsigned_abs() -> T::Unsigned;
        fn __device_is_negative() -> bool;
        fn __device_is_positive() -> bool;
    }
}

pub trait UnsignedMethods<T: Width>: Sized {
    companions! { Integers:
        fn __device_wrapping_add_signed(T::Signed) -> T;
        fn __device_checked_add_signed(T::Signed) -> Option<T>;
        fn __device_overflowing_add_signed(T::Signed) -> (T, bool);
        fn __device_saturating_add_signed(T::Signed) -> T;
        fn __device_cast_signed() -> T::Signed;
        fn __device_div_ceil(T) -> T;
        fn __device_next_multiple_of(T) -> T;
        fn __device_is_multiple_of(T) -> bool;
        fn __device_is_power_of_two() -> bool;
        fn __device_next_power_of_two() -> T;
    }
}

pub trait IntoMethods<S>: Sized {
    fn __device_into<T: DeviceFrom<S>>(self) -> Call<T, impl Describe>
    where
        S: Into<T>,
    {
        T::__device_from(any())
    }
}

impl<S> IntoMethods<S> for Receiver<S> {}

pub trait DefaultMethods: DeviceCopy + Default {
    fn __device_default() -> Call<Self, DefaultValue<Self>> {
        never()
    }
}

impl<T: DeviceCopy + Default> DefaultMethods for T {}
