//! Combines a block of values on the host, in a form that vectorises.

/// Combines `count` values that commute. The order is the same for every instruction set, and so is the result.
#[inline(always)]
pub(crate) fn commuting<V: Copy>(
    identity: V,
    count: usize,
    value: impl Fn(usize) -> V,
    combine: impl Fn(V, V) -> V,
) -> V {
    if const { size_of::<V>() <= 16 } {
        in_lanes::<V, 16>(identity, count, value, combine)
    } else {
        (0..count).map(value).fold(identity, combine)
    }
}

/// Combines `count` values in `N` lanes, a power of two: lane `l` takes every `N`th value from the `l`th.
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "counted loops over the lanes are what LLVM turns into vectors"
)]
pub(crate) fn in_lanes<V: Copy, const N: usize>(
    identity: V,
    count: usize,
    value: impl Fn(usize) -> V,
    combine: impl Fn(V, V) -> V,
) -> V {
    let mut total = identity;
    if count >= N {
        let mut lanes = [identity; N];
        for group in 0..count / N {
            for lane in 0..N {
                lanes[lane] = combine(lanes[lane], value(group * N + lane));
            }
        }
        // If LLVM sees that the lanes end in the tree below, it keeps them in vectors of two.
        let mut lanes = std::hint::black_box(lanes);
        let mut width = N / 2;
        while width > 0 {
            for lane in 0..width {
                lanes[lane] = combine(lanes[lane], lanes[lane + width]);
            }
            width /= 2;
        }
        total = lanes[0];
    }
    for place in count / N * N..count {
        total = combine(total, value(place));
    }
    total
}
