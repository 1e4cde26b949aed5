//! A pass for the host, where each thread walks through one long stretch of the keys.

use super::Pass;
use super::key::{RADIX, SortKey};
use crate::algorithm::exclusive_scan;
use crate::{DeviceCopy, ExecutionSpace, Result, Sum, Tuned, View, kernel};

/// The fewest keys that are worth one more thread.
const WORTH_A_THREAD: usize = 8192;

pub(super) fn run<K: SortKey, V: DeviceCopy, const PAIRS: bool>(
    space: &impl ExecutionSpace,
    Pass { digit, keys, values, mut to_keys, mut to_values }: Pass<'_, K, V, PAIRS>,
) -> Result<()> {
    let len = keys.len();
    let stretches = (len / WORTH_A_THREAD).clamp(1, space.concurrency());
    let size = len.div_ceil(stretches);
    let policy = || Tuned::new(0..stretches).chunk_size(1);

    let mut starts = View::<usize, 2, _>::unfilled(space, "einkorn::sort counts", [RADIX, stretches])?;
    let count = kernel!(|stretch| {
        let mut counts = [0; RADIX];
        for i in stretch * size..(stretch * size + size).min(keys.len()) {
            counts[digit.of(keys[i])] += 1;
        }
        for value in 0..RADIX {
            starts[[value, stretch]] = counts[value];
        }
    });
    space.parallel_for("einkorn::sort count", policy(), count)?;
    exclusive_scan(space, starts.reshape_mut([RADIX * stretches])?, Sum)?;

    // SAFETY: the scan has given each stretch, for each digit, as many places of its own as it has such keys.
    let (to_keys, to_values) = unsafe { (to_keys.shared_unchecked(), to_values.shared_unchecked()) };
    let scatter = kernel!(|stretch| {
        let mut places = [0; RADIX];
        for value in 0..RADIX {
            places[value] = starts[[value, stretch]];
        }
        for i in stretch * size..(stretch * size + size).min(keys.len()) {
            let key = keys[i];
            let place = places[digit.of(key)];
            places[digit.of(key)] = place + 1;
            // SAFETY: a key's place is the number of other keys that go before it.
            unsafe { to_keys.store_unchecked(place, key) };
            // A core follows only a few streams by itself, and each digit is one.
            to_keys.fetch_after(place);
            if PAIRS {
                to_values.fetch_after(place);
                to_values[place] = values[i];
            }
        }
    });
    space.parallel_for("einkorn::sort move", policy(), scatter)
}
