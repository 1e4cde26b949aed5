//! Compiles a loop for several instruction sets, and picks one at run time.
//!
//! Rust never fuses or reorders float operations, so every version gives the same bits.

/// Defines an `unsafe fn` whose body is compiled for the baseline, AVX2 and AVX-512.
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
        unsafe fn $name<$($generics)*>($($parameter: $ty),*) -> $output {
            #[inline(never)]
            unsafe fn baseline<$($generics)*>($($parameter: $ty),*) -> $output $body

            #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
            {
                use $crate::launch::host::simd::{LEVEL, Level};

                #[inline(never)]
                #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
                unsafe fn avx2<$($generics)*>($($parameter: $ty),*) -> $output $body

                #[inline(never)]
                #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
                unsafe fn avx512<$($generics)*>($($parameter: $ty),*) -> $output $body

                match *LEVEL {
                    // SAFETY: the caller's promise, and the processor has these features.
                    Level::Avx512 => return unsafe { avx512($($parameter),*) },
                    // SAFETY: likewise.
                    Level::Avx2 => return unsafe { avx2($($parameter),*) },
                    Level::Baseline => {}
                }
            }
            // SAFETY: the caller's promise.
            unsafe { baseline($($parameter),*) }
        }
    };
}
pub(super) use multiversion;

#[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
#[derive(Clone, Copy)]
pub(super) enum Level {
    Baseline,
    Avx2,
    Avx512,
}

/// The best version that this processor runs.
#[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
pub(super) static LEVEL: std::sync::LazyLock<Level> = std::sync::LazyLock::new(|| {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    match (
        has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt"),
        has!("avx512f" "avx512bw" "avx512dq" "avx512vl"),
    ) {
        (true, true) => Level::Avx512,
        (true, false) => Level::Avx2,
        (false, _) => Level::Baseline,
    }
});
