//! What the built-in reducers need of their items: one small trait an operation, element by element for arrays.

use std::ops::Add;

use crate::shadow::{Operator, op};
use crate::{DeviceCopy, device};

/// Lets [`Sum`](super::Sum) add a type of your own, through its `#[device] impl Add`.
pub trait Summable: DeviceCopy + Add<Output = Self> + Operator<op::Add> {
    /// The sum of no values.
    const ZERO: Self;
}

/// What `Sum` adds.
#[device]
pub trait Term: DeviceCopy {
    fn zero() -> Self;
    fn plus(self, other: Self) -> Self;
}

/// What `Prod` multiplies.
#[device]
pub trait Factor: DeviceCopy {
    fn one() -> Self;
    fn times(self, other: Self) -> Self;
}

/// What `Min` and `Max` compare. Both operations keep `self` if `other` is NaN.
#[device]
pub trait Bounded: DeviceCopy {
    fn top() -> Self;
    fn bottom() -> Self;
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
}

/// What `MinLoc` and `MaxLoc` compare: a single number.
#[device]
pub trait Number: Bounded {
    fn below(self, other: Self) -> bool;
    fn equals(self, other: Self) -> bool;
}

/// What `All` and `Any` combine.
#[device]
pub trait Truth: DeviceCopy {
    fn yes() -> Self;
    fn no() -> Self;
    fn both(self, other: Self) -> Self;
    fn either(self, other: Self) -> Self;
}

/// An index, as `MinLoc` and `MaxLoc` keep it.
#[device]
pub trait Place: DeviceCopy {
    fn origin() -> Self;
    fn precedes(self, other: Self) -> bool;
}

#[device]
impl<T: Summable> Term for T {
    #[inline(always)]
    fn zero() -> T {
        T::ZERO
    }

    #[inline(always)]
    fn plus(self, other: T) -> T {
        self + other
    }
}

macro_rules! ordered {
    ($ty:ident, $bottom:ident, $top:ident) => {
        #[device]
        impl Bounded for $ty {
            #[inline(always)]
            fn top() -> $ty {
                $ty::$top
            }

            #[inline(always)]
            fn bottom() -> $ty {
                $ty::$bottom
            }

            #[inline(always)]
            fn lesser(self, other: $ty) -> $ty {
                if other < self { other } else { self }
            }

            #[inline(always)]
            fn greater(self, other: $ty) -> $ty {
                if other > self { other } else { self }
            }
        }

        #[device]
        impl Number for $ty {
            #[inline(always)]
            fn below(self, other: $ty) -> bool {
                self < other
            }

            #[inline(always)]
            fn equals(self, other: $ty) -> bool {
                self == other
            }
        }
    };
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        ordered!($ty, MIN, MAX);

        #[device]
        impl Term for $ty {
            #[inline(always)]
            fn zero() -> $ty {
                0
            }

            #[inline(always)]
            fn plus(self, other: $ty) -> $ty {
                self.wrapping_add(other)
            }
        }

        #[device]
        impl Factor for $ty {
            #[inline(always)]
            fn one() -> $ty {
                1
            }

            #[inline(always)]
            fn times(self, other: $ty) -> $ty {
                self.wrapping_mul(other)
            }
        }

        #[device]
        impl Place for $ty {
            #[inline(always)]
            fn origin() -> $ty {
                0
            }

            #[inline(always)]
            fn precedes(self, other: $ty) -> bool {
                self < other
            }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ident)*) => {$(
        ordered!($ty, NEG_INFINITY, INFINITY);

        #[device]
        impl Term for $ty {
            #[inline(always)]
            fn zero() -> $ty {
                0.0
            }

            #[inline(always)]
            fn plus(self, other: $ty) -> $ty {
                self + other
            }
        }

        #[device]
        impl Factor for $ty {
            #[inline(always)]
            fn one() -> $ty {
                1.0
            }

            #[inline(always)]
            fn times(self, other: $ty) -> $ty {
                self * other
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
floats!(f32 f64);

#[device]
impl Truth for bool {
    #[inline(always)]
    fn yes() -> bool {
        true
    }

    #[inline(always)]
    fn no() -> bool {
        false
    }

    #[inline(always)]
    fn both(self, other: bool) -> bool {
        self & other
    }

    #[inline(always)]
    fn either(self, other: bool) -> bool {
        self | other
    }
}

macro_rules! elementwise {
    ($($operand:ident: $($constant:ident $operation:ident),*;)*) => {$(
        #[device]
        impl<T: $operand, const N: usize> $operand for [T; N] {$(
            #[inline(always)]
            fn $constant() -> [T; N] {
                [T::$constant(); N]
            }

            #[inline(always)]
            fn $operation(self, other: [T; N]) -> [T; N] {
                let mut result = self;
                let mut k = 0;
                while k < N {
                    result[k] = T::$operation(result[k], other[k]);
                    k += 1;
                }
                result
            }
        )*}
    )*};
}

elementwise! {
    Term: zero plus;
    Factor: one times;
    Bounded: top lesser, bottom greater;
    Truth: yes both, no either;
}

#[device]
impl<T: Place, const N: usize> Place for [T; N] {
    #[inline(always)]
    fn origin() -> [T; N] {
        [T::origin(); N]
    }

    #[inline(always)]
    fn precedes(self, other: [T; N]) -> bool {
        let mut axis = 0;
        while axis < N {
            if T::precedes(self[axis], other[axis]) {
                return true;
            }
            if T::precedes(other[axis], self[axis]) {
                return false;
            }
            axis += 1;
        }
        false
    }
}
