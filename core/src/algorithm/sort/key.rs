//! Keys, as the digits that a radix sort goes by.

use crate::{AnyBits, DeviceCopy, device};

/// The bits of one digit.
pub(super) const DIGIT_BITS: u32 = 8;
/// How many values a digit has.
pub(super) const RADIX: usize = 1 << DIGIT_BITS;

/// What can be sorted: the integers of up to 64 bits, `f32` and `f64`. It is sealed.
///
/// Floats are ordered as by [`f64::total_cmp`]: `-0.0` comes before `0.0`, and a NaN goes to the end that its sign says.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a sort key",
    note = "compute an integer or a float for each element, and use `sort_by_key`"
)]
#[device]
pub trait SortKey: AnyBits + Sealed {
    /// An unsigned number in the same order as the key.
    #[doc(hidden)]
    fn ordinal(self) -> u64;

    /// The key that has this ordinal.
    #[doc(hidden)]
    fn from_ordinal(ordinal: u64) -> Self;

    /// `(self.ordinal() - least) >> shift`, in the key's own width, cut to 32 bits.
    #[doc(hidden)]
    fn bits_from(self, least: u64, shift: u32) -> u32;
}

pub trait Sealed {}

macro_rules! keys {
    ($($($key:ident)* => $unsigned:ident: |$value:ident| $ordinal:expr, |$bits:ident| $back:expr;)*) => {$($(
        impl Sealed for $key {}

        #[device]
        impl SortKey for $key {
            #[inline(always)]
            fn ordinal(self) -> u64 {
                let $value = self;
                let ordinal: $unsigned = $ordinal;
                ordinal as u64
            }

            fn from_ordinal(ordinal: u64) -> Self {
                let $bits = ordinal as $unsigned;
                $back as $key
            }

            #[inline(always)]
            fn bits_from(self, least: u64, shift: u32) -> u32 {
                ((self.ordinal() as $unsigned).wrapping_sub(least as $unsigned) >> shift) as u32
            }
        }
    )*)*};
}

// Flipping the sign bit puts negative numbers first. A negative float's other bits are flipped too.
keys! {
    u8 u16 u32 => u32: |key| key as u32, |bits| bits;
    i8 i16 i32 => u32: |key| key as u32 ^ 1 << 31, |bits| bits ^ 1 << 31;
    u64 usize => u64: |key| key as u64, |bits| bits;
    i64 isize => u64: |key| key as u64 ^ 1 << 63, |bits| bits ^ 1 << 63;
    f32 => u32: |key| key.to_bits() ^ ((key.to_bits() as i32 >> 31) as u32 | 1 << 31),
        |bits| f32::from_bits(bits ^ ((!bits as i32 >> 31) as u32 | 1 << 31));
    f64 => u64: |key| key.to_bits() ^ ((key.to_bits() as i64 >> 63) as u64 | 1 << 63),
        |bits| f64::from_bits(bits ^ ((!bits as i64 >> 63) as u64 | 1 << 63));
}

/// The digit that one pass sorts by. Keys count from the least of them, so a narrow range takes few passes.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub(super) struct Digit {
    /// The least and the greatest ordinal of the keys.
    pub(super) least: u64,
    pub(super) most: u64,
    pub(super) shift: u32,
}

#[device]
impl Digit {
    #[inline(always)]
    pub(super) fn of<K: SortKey>(self, key: K) -> usize {
        key.bits_from(self.least, self.shift) as usize % RADIX
    }
}

impl Digit {
    /// A key whose digit no other exceeds.
    pub(super) fn highest<K: SortKey>(self) -> K {
        K::from_ordinal(self.least + ((RADIX as u64 - 1) << self.shift).min(self.most - self.least))
    }
}
