//! `num_complex::Complex` on devices. The host runs that crate's own code, so the arithmetic here rounds as it does.

use num_complex::Complex;

use super::Real;
use crate::ir::{Layout, Type};
use crate::lower::Overload;
use crate::shadow::{Call, Describe, DeviceFrom, Operator, any, callee_of, op};
use crate::value::Encoder;
use crate::value::derived::describe_struct;
use crate::{AnyBits, Capture, DeviceCopy, DeviceType, Summable, device};

// SAFETY: it is a `#[repr(C)]` struct of these two fields.
unsafe impl<T: Real> DeviceType for Complex<T> {
    const LAYOUT: Layout = T::LAYOUT.repeat(2);

    fn describe() -> Type {
        describe_struct("Complex", vec![("re", T::describe()), ("im", T::describe())])
    }
}

// SAFETY: it holds two numbers, side by side.
unsafe impl<T: Real> Capture for Complex<T> {
    #[inline]
    fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize) {
        self.re.__encode(to, at);
        self.im.__encode(to, at + T::LAYOUT.size);
    }
}

// SAFETY: it has C's layout, and zero is a number.
unsafe impl<T: Real> DeviceCopy for Complex<T> {}

// SAFETY: it has the layout of an array of two floats, for which every bit pattern is valid.
unsafe impl<T: Real> AnyBits for Complex<T> {
    #[inline(always)]
    unsafe fn load(from: *mut Self) -> Self {
        // SAFETY: the caller's promise holds for the same bytes as an array.
        let [re, im] = unsafe { <[T; 2]>::load(from.cast()) };
        Self { re, im }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut Self) {
        // SAFETY: as for `load`.
        unsafe { [self.re, self.im].store(to.cast()) }
    }
}

impl<T: Real> Summable for Complex<T> {
    const ZERO: Self = Self { re: T::ZERO, im: T::ZERO };
}

impl<T: Real> Operator<op::PartialEq> for Complex<T> {
    fn overload() -> Overload {
        Overload::Builtin
    }
}

/// Gives an operator its device code.
macro_rules! operators {
    ($($operator:ident($a:ident: $left:ty $(, $b:ident: $right:ty)?) $body:block)*) => {$(
        const _: () = {
            #[device]
            fn operator<T: Real>($a: $left $(, $b: $right)?) -> Complex<T> $body

            impl<T: Real> Operator<op::$operator $(, $right)?> for $left {
                fn overload() -> Overload {
                    Overload::Call(callee_of(|| operator::__device(operator::<T>, any() $(, any::<$right>())?)))
                }
            }
        };
    )*};
}

operators! {
    Neg(a: Complex<T>) { Complex { re: -a.re, im: -a.im } }
    Add(a: Complex<T>, b: Complex<T>) { Complex { re: a.re + b.re, im: a.im + b.im } }
    Sub(a: Complex<T>, b: Complex<T>) { Complex { re: a.re - b.re, im: a.im - b.im } }
    Mul(a: Complex<T>, b: Complex<T>) { Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re } }
    Div(a: Complex<T>, b: Complex<T>) { a * b.conj() / b.norm_sqr() }
    Add(a: Complex<T>, b: T) { Complex { re: a.re + b, im: a.im } }
    Sub(a: Complex<T>, b: T) { Complex { re: a.re - b, im: a.im } }
    Mul(a: Complex<T>, b: T) { Complex { re: a.re * b, im: a.im * b } }
    Div(a: Complex<T>, b: T) { Complex { re: a.re / b, im: a.im / b } }
    Add(a: T, b: Complex<T>) { b + a }
    Sub(a: T, b: Complex<T>) { Complex { re: a - b.re, im: T::ZERO - b.im } }
    Mul(a: T, b: Complex<T>) { b * a }
    Div(a: T, b: Complex<T>) { Complex { re: a * b.re / b.norm_sqr(), im: T::ZERO - a * b.im / b.norm_sqr() } }
}

macro_rules! assignments {
    ($($operator:ident $token:tt)*) => {$(
        assignments!(@one $operator $token Complex<T>);
        assignments!(@one $operator $token T);
    )*};
    (@one $operator:ident $token:tt $right:ty) => {
        const _: () = {
            #[device]
            #[allow(clippy::assign_op_pattern, reason = "this defines that operator")]
            fn assignment<T: Real>(a: &mut Complex<T>, b: $right) {
                *a = *a $token b;
            }

            impl<T: Real> Operator<op::$operator, $right> for Complex<T> {
                fn overload() -> Overload {
                    Overload::Call(callee_of(|| assignment::__device(assignment::<T>, any(), any())))
                }
            }
        };
    };
}

assignments!(AddAssign + SubAssign - MulAssign * DivAssign /);

#[device]
fn from_real<T: Real>(re: T) -> Complex<T> {
    Complex { re, im: T::ZERO }
}

impl<T: Real> DeviceFrom<T> for Complex<T> {
    fn __device_from(value: T) -> Call<Self, impl Describe> {
        from_real::__device(from_real::<T>, value)
    }
}

/// Stands in for the inherent methods, with the same receivers.
#[device]
#[allow(missing_docs, clippy::wrong_self_convention, reason = "each is the method of that name")]
pub trait ComplexMethods<T>: Sized {
    fn new(re: T, im: T) -> Self;
    fn i() -> Self;
    fn cis(phase: T) -> Self;
    fn from_polar(r: T, theta: T) -> Self;
    fn conj(&self) -> Self;
    fn inv(&self) -> Self;
    fn norm_sqr(&self) -> T;
    fn l1_norm(&self) -> T;
    fn scale(&self, factor: T) -> Self;
    fn unscale(&self, divisor: T) -> Self;
    fn powu(&self, exponent: u32) -> Self;
    fn powi(&self, exponent: i32) -> Self;
    fn powf(self, exponent: T) -> Self;
    fn norm(self) -> T;
    fn arg(self) -> T;
    fn to_polar(self) -> (T, T);
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn sqrt(self) -> Self;
    fn sin(self) -> Self;
    fn cos(self) -> Self;
    fn sinh(self) -> Self;
    fn cosh(self) -> Self;
    fn is_nan(self) -> bool;
    fn is_finite(self) -> bool;
}

#[device]
impl<T: Real> ComplexMethods<T> for Complex<T> {
    fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    fn i() -> Self {
        Self { re: T::ZERO, im: T::ONE }
    }

    fn cis(phase: T) -> Self {
        Self { re: phase.cos(), im: phase.sin() }
    }

    fn from_polar(r: T, theta: T) -> Self {
        Self { re: theta.cos(), im: theta.sin() } * r
    }

    fn conj(&self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    fn inv(&self) -> Self {
        self.conj() / self.norm_sqr()
    }

    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn scale(&self, factor: T) -> Self {
        *self * factor
    }

    fn unscale(&self, divisor: T) -> Self {
        *self / divisor
    }

    fn powu(&self, exponent: u32) -> Self {
        let (mut product, mut square, mut rest) = (None, *self, exponent);
        while rest != 0 {
            if rest & 1 == 1 {
                product = Some(if let Some(lower) = product { lower * square } else { square });
            }
            (square, rest) = (square * square, rest >> 1);
        }
        product.unwrap_or(from_real(T::ONE))
    }

    fn powi(&self, exponent: i32) -> Self {
        (if exponent < 0 { self.inv() } else { *self }).powu(exponent.unsigned_abs())
    }

    fn powf(self, exponent: T) -> Self {
        if exponent == T::ZERO {
            return from_real(T::ONE);
        }
        Self::from_polar(self.norm().powf(exponent), self.arg() * exponent)
    }

    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn exp(self) -> Self {
        // The polar form would multiply zero or infinity by NaN in these cases, which C gives values to.
        let (wild, flat) = (!self.im.is_finite(), self.im == T::ZERO);
        if self.re == T::NEG_INFINITY && wild {
            from_real(T::ZERO)
        } else if self.re == T::INFINITY && wild {
            Self { re: self.re, im: T::NAN }
        } else if flat && (self.re == T::INFINITY || self.re.is_nan()) {
            self
        } else {
            Self::from_polar(self.re.exp(), self.im)
        }
    }

    fn ln(self) -> Self {
        Self { re: self.norm().ln(), im: self.arg() }
    }

    fn sqrt(self) -> Self {
        // On the axes the root is exact, and the sign of a zero picks the side of the branch cut.
        let half = T::from_f64(0.5);
        if self.im == T::ZERO && self.re.is_sign_positive() {
            Self { re: self.re.sqrt(), im: self.im }
        } else if self.im == T::ZERO {
            Self { re: T::ZERO, im: (-self.re).sqrt().copysign(self.im) }
        } else if self.re == T::ZERO {
            let part = (self.im.abs() * half).sqrt();
            Self { re: part, im: part.copysign(self.im) }
        } else {
            Self::from_polar(self.norm().sqrt(), self.arg() * half)
        }
    }

    fn sin(self) -> Self {
        Self { re: self.re.sin() * self.im.cosh(), im: self.re.cos() * self.im.sinh() }
    }

    fn cos(self) -> Self {
        Self { re: self.re.cos() * self.im.cosh(), im: -self.re.sin() * self.im.sinh() }
    }

    fn sinh(self) -> Self {
        Self { re: self.re.sinh() * self.im.cos(), im: self.re.cosh() * self.im.sin() }
    }

    fn cosh(self) -> Self {
        Self { re: self.re.cosh() * self.im.cos(), im: self.re.sinh() * self.im.sin() }
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }
}
