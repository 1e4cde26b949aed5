//! The reducers whose result has the type of their items.

use super::Reduction;
use super::operands::{Bounded, Factor, Term, Truth};
use super::sealed::Sealed;
use crate::{DeviceCopy, device};

macro_rules! reducers {
    ($($(#[$doc:meta])* $name:ident: $operand:ident, $identity:ident, $combine:ident, |$item:ident| $lift:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, DeviceCopy)]
        #[repr(C)]
        pub struct $name;

        impl<T: $operand> Sealed<T> for $name {}

        #[device]
        impl<T: $operand, I> Reduction<T, I> for $name {
            type Value = T;
            type Output = T;
            const COMMUTES: bool = true;

            #[inline(always)]
            fn identity(&self) -> T {
                T::$identity()
            }

            #[inline(always)]
            fn lift(&self, $item: T, _index: I) -> T {
                $lift
            }

            #[inline(always)]
            fn combine(&self, a: T, b: T) -> T {
                T::$combine(a, b)
            }

            #[inline]
            #[host]
            fn finish(&self, value: T) -> T {
                value
            }
        }
    )*};
}

// `Min` and `Max` lift NaN to their identity, so `combine` never meets one.
reducers! {
    /// Adds numbers, [`Summable`](super::Summable) types, or arrays of them element by element. Integers wrap.
    Sum: Term, zero, plus, |item| item;
    /// Multiplies numbers, or arrays of them element by element. Integers wrap.
    Prod: Factor, one, times, |item| item;
    /// The least number, element by element for arrays. It ignores NaN, and starts from infinity or `MAX`.
    Min: Bounded, top, lesser, |item| T::lesser(T::top(), item);
    /// The greatest number, element by element for arrays. It ignores NaN, and starts from minus infinity or `MIN`.
    Max: Bounded, bottom, greater, |item| T::greater(T::bottom(), item);
    /// Whether every item is true, element by element for arrays. Every item runs.
    All: Truth, yes, both, |item| item;
    /// Whether some item is true, element by element for arrays. Every item runs.
    Any: Truth, no, either, |item| item;
}
