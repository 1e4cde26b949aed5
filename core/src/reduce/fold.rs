//! Combines a block of values on the host, in a form that vectorises.

/// How many running values a commutative reduction keeps. It is the same for every instruction set, so the
/// result is too.
pub(crate) const LANES: usize = 16;

/// The size of the largest value that is worth keeping in lanes.
pub(crate) const LARGEST_LANE: usize = 16;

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
