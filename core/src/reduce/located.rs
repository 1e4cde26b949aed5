//! The reducers that say where their extreme is.

use super::operands::{Number, Place};
use super::sealed::Sealed;
use super::{Reduction, fold};
use crate::{DeviceCopy, device};

/// An extreme and its index, as a scan's second kernel and a view of results see [`MinLoc`] and [`MaxLoc`].
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Located<T, I> {
    /// The extreme, if there is one.
    pub value: T,
    /// Whether there was any item other than NaN.
    pub found: bool,
    /// The lowest index that has the extreme, if there is one.
    pub index: I,
}

/// Comparisons are exact, so these reducers may keep enough lanes to hide their latency.
const LANES: usize = 32;

macro_rules! reducers {
    ($($(#[$doc:meta])* $name:ident: $identity:ident, $extreme:ident, |$a:ident, $b:ident| $a_wins:expr, $b_wins:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// Ties go to the lowest index, NaN is ignored, and with no other item the result is `None`.
        #[derive(Clone, Copy, Debug, Default, DeviceCopy)]
        #[repr(C)]
        pub struct $name;

        impl<T: Number> Sealed<T> for $name {}

        #[device]
        impl<T: Number, I: Place> Reduction<T, I> for $name {
            type Value = Located<T, I>;
            type Output = Option<(T, I)>;
            const COMMUTES: bool = true;
            const EXACT: bool = true;
            const OWN_FOLD: bool = true;

            #[inline(always)]
            fn identity(&self) -> Located<T, I> {
                Located { value: T::$identity(), found: false, index: I::origin() }
            }

            #[inline(always)]
            fn lift(&self, item: T, index: I) -> Located<T, I> {
                Located { value: item, found: T::equals(item, item), index }
            }

            #[inline(always)]
            fn combine(&self, $a: Located<T, I>, $b: Located<T, I>) -> Located<T, I> {
                // A value that is not `found` is the identity or NaN, and so never wins outright. In a long
                // reduction the earlier value nearly always does.
                if $a_wins {
                    return $a;
                }
                let wins = $b_wins;
                let ties = T::equals($a.value, $b.value) & I::precedes($b.index, $a.index);
                if wins | ($b.found & (ties | !$a.found)) { $b } else { $a }
            }

            #[inline]
            #[host]
            fn finish(&self, value: Located<T, I>) -> Option<(T, I)> {
                value.found.then_some((value.value, value.index))
            }

            /// Finds the block's extreme without its index, and looks for the index only if it may be wanted.
            #[inline(always)]
            #[host]
            fn fold(
                &self,
                so_far: Located<T, I>,
                count: usize,
                ascending: bool,
                item: impl Fn(usize) -> T,
                index: impl Fn(usize) -> I,
            ) -> Located<T, I> {
                let extreme = fold::in_lanes::<T, LANES>(T::$identity(), count, &item, T::$extreme);
                let ($a, $b) = (so_far, Located { value: extreme, ..so_far });
                let mut best = so_far;
                if $b_wins || !so_far.found || (!ascending && extreme.equals(so_far.value)) {
                    for place in (0..count).filter(|&place| item(place).equals(extreme)) {
                        best = self.combine(best, self.lift(item(place), index(place)));
                        if ascending {
                            break;
                        }
                    }
                }
                best
            }
        }
    )*};
}

reducers! {
    /// The least number and its index.
    MinLoc: top, lesser, |a, b| T::below(a.value, b.value), T::below(b.value, a.value);
    /// The greatest number and its index.
    MaxLoc: bottom, greater, |a, b| T::below(b.value, a.value), T::below(a.value, b.value);
}
