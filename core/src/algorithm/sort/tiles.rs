//! A pass for GPUs, where a team sorts a tile of keys in scratch, so that it writes them out in runs.
//!
//! The tile is sorted by each half of the digit in turn. A thread takes a few adjacent keys and counts their sixteen
//! half digits in one register. A scan of the counts, by half digit and then by thread, says where its keys go.

use super::Pass;
use super::key::{DIGIT_BITS, Digit, RADIX, SortKey};
use crate::algorithm::exclusive_scan;
use crate::{DeviceCopy, ExecutionSpace, Result, Scratch, Sum, Team, Teams, View, device, kernel};

/// A thread's keys. A count of them fits four bits, and being odd it spreads a warp over the banks of scratch.
const KEYS: usize = 15;
/// The rows of a tile's counters. A counter holds two counts of 16 bits: of half digit `row`, and of `row + ROWS`.
const ROWS: usize = 8;
const BANKS: usize = 32;

/// Where a thread's counter lies. The gaps keep a warp's threads in different banks when each sums part of a row.
#[device]
fn counter_at<const THREADS: usize>(row: usize, thread: usize) -> usize {
    row * (THREADS + BANKS) + thread + thread / BANKS
}

/// The lower or the upper half of a key's digit. The gap at the end of a short tile has the highest, so it stays there.
#[device]
fn half_of<K: SortKey>(digit: Digit, side: usize, key: K, present: bool) -> usize {
    let half = Digit { least: digit.least, shift: digit.shift + side as u32 * (DIGIT_BITS / 2) };
    if present { half.of(key) % 16 } else { 15 }
}

/// How many keys with each half digit a thread has met, in four bits each.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Tally(u64);

#[device]
impl Tally {
    fn count(self, half: usize) -> u32 {
        (self.0 >> (4 * half)) as u32 & 15
    }

    fn add(&mut self, half: usize) {
        self.0 += 1 << (4 * half);
    }
}

pub(super) fn run<K: SortKey, V: DeviceCopy, const PAIRS: bool>(
    space: &impl ExecutionSpace,
    pass: Pass<'_, K, V, PAIRS>,
) -> Result<()> {
    // Either way a team's scratch fits the 64 KiB of an AMD GPU.
    if size_of::<K>() <= 4 {
        with::<K, V, PAIRS, 256>(space, pass)
    } else {
        with::<K, V, PAIRS, 128>(space, pass)
    }
}

fn with<K: SortKey, V: DeviceCopy, const PAIRS: bool, const THREADS: usize>(
    space: &impl ExecutionSpace,
    Pass { digit, keys, values, mut to_keys, mut to_values }: Pass<'_, K, V, PAIRS>,
) -> Result<()> {
    let (len, size) = (keys.len(), THREADS * KEYS);
    let tiles = len.div_ceil(size);
    let teams = || Teams::new(tiles).team_size(THREADS as u32);

    // With one more element at the end, each count is the difference of two neighbours after the scan.
    let mut starts = View::<usize, 1, _>::unfilled(space, "einkorn::sort counts", [RADIX * tiles + 1])?;
    let mut counts = starts.subview_mut::<1>(..RADIX * tiles)?.into_reshaped([RADIX, tiles])?;
    let mut bins = Scratch::<u32, 1>::per_team([RADIX]);
    let bins = bins.atomic();
    let count = kernel!(|team: Team, tile| {
        assert!(bins.len() == RADIX);
        let first = tile * (THREADS * KEYS);
        team.for_each(0..RADIX, |value| bins.store(value, 0));
        team.for_each(first..len.min(first + THREADS * KEYS), |i| {
            bins.fetch_add(digit.of(keys[i]), 1);
        });
        team.for_each(0..RADIX, |value| counts[[value, tile]] = bins.load(value) as usize);
    });
    space.parallel_for("einkorn::sort count", teams(), count)?;
    exclusive_scan(space, &mut starts, Sum)?;

    // Keys, and their first places in the tile, go from side 0 to side 1 and back.
    let mut staged = Scratch::<K, 1>::per_team([2 * size]);
    let mut origins = Scratch::<u16, 1>::per_team([if PAIRS { 2 * size } else { 0 }]);
    let mut counters = Scratch::<u32, 1>::per_team([ROWS * (THREADS + BANKS)]);
    let mut shifts = Scratch::<usize, 1>::per_team([RADIX]);
    let (staged, origins, counters) = (staged.shared(), origins.shared(), counters.shared());
    // SAFETY: the scan has given each tile, for each digit, as many places of its own as it has such keys.
    let (to_keys, to_values) = unsafe { (to_keys.shared_unchecked(), to_values.shared_unchecked()) };
    let scatter = kernel!(|team: Team, tile| {
        // From here on the compiler knows the extents, and so drops most bounds checks.
        let size = THREADS * KEYS;
        assert!(staged.len() == 2 * size);
        assert!(origins.len() == 2 * size * PAIRS as usize);
        assert!(counters.len() == ROWS * (THREADS + BANKS));
        assert!(shifts.len() == RADIX);
        let first = tile * size;
        let present = (len - first).min(size);
        team.for_each(0..present, |i| staged[i] = keys[first + i]);
        team.scan(
            0..RADIX,
            Sum,
            |value| (starts[value * tiles + tile + 1] - starts[value * tiles + tile]) as u32,
            |value, before| shifts[value] = starts[value * tiles + tile] - before as usize,
        );

        for side in 0..2 {
            let (from, to) = if side == 0 { (0, size) } else { (size, 0) };
            team.for_each(0..THREADS, |thread| {
                let mut tally = Tally(0);
                for k in 0..KEYS {
                    let i = thread * KEYS + k;
                    tally.add(half_of(digit, side, staged[from + i], i < present));
                }
                for row in 0..ROWS {
                    counters[counter_at::<THREADS>(row, thread)] =
                        tally.count(row) | tally.count(row + ROWS) << 16;
                }
            });
            let totals: u32 = team.scan(
                0..THREADS,
                Sum,
                |part| {
                    let start = counter_at::<THREADS>(part * ROWS / THREADS % ROWS, part * ROWS % THREADS);
                    let mut sum = 0;
                    for k in 0..ROWS {
                        sum += counters[start + k];
                    }
                    sum
                },
                |part, mut before| {
                    let start = counter_at::<THREADS>(part * ROWS / THREADS % ROWS, part * ROWS % THREADS);
                    for k in 0..ROWS {
                        let counter = counters[start + k];
                        counters[start + k] = before;
                        before += counter;
                    }
                },
            );
            team.for_each(0..THREADS, |thread| {
                let mut tally = Tally(0);
                for k in 0..KEYS {
                    let i = thread * KEYS + k;
                    let key = staged[from + i];
                    let half = half_of(digit, side, key, i < present);
                    // The upper counts come after all of the lower ones.
                    let counter = counters[counter_at::<THREADS>(half % ROWS, thread)] + (totals << 16);
                    let start = if half < ROWS { counter & 0xFFFF } else { counter >> 16 };
                    let place = (start + tally.count(half)) as usize;
                    tally.add(half);
                    staged[to + place] = key;
                    if PAIRS {
                        origins[to + place] = if side == 0 { i as u16 } else { origins[from + i] };
                    }
                }
            });
        }

        team.for_each(0..present, |i| {
            let key = staged[i];
            let place = shifts[digit.of(key)] + i;
            to_keys[place] = key;
            if PAIRS {
                to_values[place] = values[first + origins[i] as usize];
            }
        });
    });
    space.parallel_for("einkorn::sort move", teams(), scatter)
}
