//! The types that a loop's index can have.

use crate::DeviceCopy;
use crate::backend::device::MAX_RANK;

/// The index of a parallel loop: an [`Integer`], or an array of them for a box. It is sealed.
pub trait LoopIndex: DeviceCopy + sealed::Sealed {
    /// The number of axes.
    const RANK: usize;

    #[doc(hidden)]
    const SIGNED: bool;

    /// The index whose axes are the low bits of `bits(axis)`.
    #[doc(hidden)]
    fn from_axes(bits: impl Fn(usize) -> u64) -> Self;
}

/// A primitive integer of at most 64 bits.
pub trait Integer: LoopIndex + Ord {
    #[doc(hidden)]
    fn widen(self) -> i128;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl sealed::Sealed for $ty {}

        impl LoopIndex for $ty {
            const RANK: usize = 1;
            const SIGNED: bool = $ty::MIN != 0;

            #[inline(always)]
            fn from_axes(bits: impl Fn(usize) -> u64) -> Self {
                bits(0) as Self
            }
        }

        impl Integer for $ty {
            #[inline(always)]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl<T: Integer, const RANK: usize> sealed::Sealed for [T; RANK] {}

impl<T: Integer, const RANK: usize> LoopIndex for [T; RANK] {
    const RANK: usize = {
        assert!(RANK >= 1 && RANK <= MAX_RANK, "a box has from 1 to 8 axes");
        RANK
    };
    const SIGNED: bool = T::SIGNED;

    #[inline(always)]
    fn from_axes(bits: impl Fn(usize) -> u64) -> Self {
        std::array::from_fn(|axis| T::from_axes(|_| bits(axis)))
    }
}
