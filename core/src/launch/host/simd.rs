//! Compiles a loop for several instruction sets, and picks one at run time.
//!
//! Rust never fuses or reorders float operations, so every version gives the same bits.

use std::sync::LazyLock;

use crate::settings::Simd;

/// Defines an `unsafe fn` whose body is compiled for the baseline, AVX2 and AVX-512. It takes a [`Level`] before the
/// parameters that are written.
///
/// Each version is a function that is never inlined. Its reference parameters then tell LLVM that nothing writes
/// behind them, so what they point at stays in registers.
macro_rules! multiversion {
    (
        $(#[$attribute:meta])*
        unsafe fn $name:ident[$($generics:tt)*]($($parameter:ident: $ty:ty),* $(,)?) -> $output:ty $body:block
    ) => {
        $(#[$attribute])*
        #[inline]
        unsafe fn $name<$($generics)*>(level: $crate::launch::host::simd::Level, $($parameter: $ty),*) -> $output {
            #[inline(never)]
            unsafe fn baseline<$($generics)*>($($parameter: $ty),*) -> $output $body

            #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
            #[inline(never)]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
            unsafe fn avx2<$($generics)*>($($parameter: $ty),*) -> $output $body

            #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
            #[inline(never)]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
            unsafe fn avx512<$($generics)*>($($parameter: $ty),*) -> $output $body

            // SAFETY: the caller's promise, and the processor has the level's features.
            unsafe {
                match level.get() {
                    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
                    $crate::settings::Simd::Avx512 => avx512($($parameter),*),
                    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
                    $crate::settings::Simd::Avx2 => avx2($($parameter),*),
                    _ => baseline($($parameter),*),
                }
            }
        }
    };
}
pub(super) use multiversion;

/// Compiles a function once, for the instruction set that nearly every processor has: on x86-64, AVX2. It may be called
/// where [`Level::has_common`].
macro_rules! common_version {
    ($function:item) => {
        #[inline(never)]
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]
        $function
    };
}
pub(super) use common_version;

/// A loop this long waits on memory, which a Xeon serves sooner to AVX2 than to AVX-512.
const STREAMING_ITEMS: u64 = 1 << 23;

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub(super) struct Level(Simd);

impl Level {
    /// The widest that is no wider than `most`, or with no limit, the fastest for a loop of `items`.
    pub(super) fn up_to(most: Option<Simd>, items: u64) -> Self {
        static FOUND: LazyLock<(Simd, Option<Simd>)> = LazyLock::new(|| (widest(), useful()));
        let (widest, useful) = *FOUND;
        Self(match (widest, most.or(useful).or((items >= STREAMING_ITEMS).then_some(Simd::Avx2))) {
            (_, Some(Simd::Baseline)) => Simd::Baseline,
            (Simd::Avx512, Some(Simd::Avx2)) => Simd::Avx2,
            (widest, _) => widest,
        })
    }

    /// Whether it includes the instruction set of [`common_version`].
    #[cfg(not(debug_assertions))]
    #[inline]
    pub(super) fn has_common(self) -> bool {
        !cfg!(target_arch = "x86_64") || !matches!(self.0, Simd::Baseline)
    }

    #[inline]
    pub(super) fn get(self) -> Simd {
        self.0
    }
}

fn widest() -> Simd {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt") {
            return if has!("avx512f" "avx512bw" "avx512dq" "avx512vl") { Simd::Avx512 } else { Simd::Avx2 };
        }
    }
    Simd::Baseline
}

/// The widest vectors that pay, on a processor that has wider ones. Zen 4 runs AVX-512 on 256-bit units, and streams
/// from memory more slowly with it.
fn useful() -> Option<Simd> {
    #[cfg(target_arch = "x86_64")]
    if widest() == Simd::Avx512 {
        let signature = std::arch::x86_64::__cpuid(1).eax;
        let family = (signature >> 8 & 0xF) + (signature >> 20 & 0xFF);
        return (family == 0x19).then_some(Simd::Avx2);
    }
    None
}
