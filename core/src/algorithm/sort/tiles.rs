//! A pass for GPUs, where a team sorts a tile of keys in scratch, so that it writes them out in runs.
//!
//! The tile is sorted by each half of the digit in turn. A thread takes a few adjacent keys and counts their sixteen
//! half digits in one register. A scan of the counts, by half digit and then by thread, says where its keys go.

use super::Pass;
use super::key::{DIGIT_BITS, Digit, RADIX, SortKey};
use crate::algorithm::exclusive_scan;
use crate::{
    DeviceCopy, ExecutionSpace, Result, Scratch, Shared, Sum, Team, Teams, View, ViewRef, device, kernel,
};

/// A thread's keys. A count of them fits four bits, and being odd it spreads a warp over the banks of scratch.
const KEYS: usize = 15;
/// The rows of a tile's counters. A counter holds two counts of 16 bits: of half digit `row`, and of `row + ROWS`.
const ROWS: usize = 8;
const BANKS: usize = 32;
/// The tiles that one team counts, whose counts of a digit lie side by side and so are written together.
const COUNTED_TILES: usize = 4;

/// Where a thread's counter lies. The gaps keep a warp's threads in different banks when each sums part of a row.
#[device]
fn counter_at<const THREADS: usize>(row: usize, thread: usize) -> usize {
    row * (THREADS + BANKS) + thread + thread / BANKS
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

/// The keys at `first` and every `THREADS` places after it, with `filler` for any that lie past the end.
#[device]
fn fetch<K: SortKey, const THREADS: usize>(keys: ViewRef<'_, K, 1>, first: usize, filler: K) -> [K; KEYS] {
    let (mut fetched, left) = ([filler; KEYS], keys.len().saturating_sub(first).min(THREADS * KEYS) as u32);
    for k in 0..KEYS {
        if ((k * THREADS) as u32) < left {
            // SAFETY: there are `left` keys from `first` on. With checks, each load would wait for the one before.
            fetched[k] = unsafe { *keys.get_unchecked(first + k * THREADS) };
        }
    }
    fetched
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

/// Where each tile's keys with each digit go, digit by digit. The last tile is made up with the `filler`.
fn starts<S: ExecutionSpace, K: SortKey, const THREADS: usize>(
    space: &S,
    keys: ViewRef<'_, K, 1>,
    digit: Digit,
    filler: K,
) -> Result<View<usize, 1, S::Memory>> {
    let bands = keys.len().div_ceil(COUNTED_TILES * THREADS * KEYS);
    // With one more element at the end, each count is the difference of two neighbours after the scan.
    let cells = RADIX * bands * COUNTED_TILES;
    let mut starts = View::unfilled(space, "einkorn::sort counts", [cells + 1])?;
    let mut counts = starts.subview_mut::<1>(..cells)?.into_reshaped([RADIX, bands, COUNTED_TILES])?;
    let mut bins = Scratch::<u32, 1>::per_team([COUNTED_TILES * RADIX]);
    let bins = bins.atomic();
    let count = kernel!(|team: Team, band| {
        assert!(bins.len() == COUNTED_TILES * RADIX);
        team.for_each(0..COUNTED_TILES * RADIX, |bin| bins.store(bin, 0));
        team.for_each([0..COUNTED_TILES, 0..THREADS], |[tile, thread]| {
            let first = (band * COUNTED_TILES + tile) * (THREADS * KEYS);
            for key in fetch::<K, THREADS>(keys, first + thread, filler) {
                bins.fetch_add(tile % COUNTED_TILES * RADIX + digit.of(key), 1);
            }
        });
        team.for_each([0..RADIX, 0..COUNTED_TILES], |[value, tile]| {
            counts[[value, band, tile]] = bins.load(tile * RADIX + value) as usize;
        });
    });
    space.parallel_for("einkorn::sort count", Teams::new(bands).team_size(THREADS as u32), count)?;
    exclusive_scan(space, &mut starts, Sum)?;
    Ok(starts)
}

/// Sorts a tile by one half of the digit. The keys go from side `SIDE` of `staged` to the other, and if there are
/// `PAIRS`, so do their first places in the tile, in `origins`.
///
/// # Safety
///
/// A side has `THREADS * KEYS` elements, and `counters` has `ROWS * (THREADS + BANKS)`. Bounds checks would be a third
/// of the instructions.
#[device]
unsafe fn sort_by_half<K: SortKey, const PAIRS: bool, const THREADS: usize, const SIDE: usize>(
    team: Team,
    digit: Digit,
    staged: Shared<'_, K, 1>,
    origins: Shared<'_, u16, 1>,
    counters: Shared<'_, u32, 1>,
) {
    let (from, to) = (SIDE * THREADS * KEYS, (1 - SIDE) * THREADS * KEYS);
    let half = Digit { shift: digit.shift + SIDE as u32 * (DIGIT_BITS / 2), ..digit };
    // SAFETY: `counter_at` is given a row below `ROWS` and a thread below `THREADS`, and a part's counters lie between
    // two gaps. A key's place is the number of the tile's other keys that go before it.
    unsafe {
        team.for_each(0..THREADS, |thread| {
            let mut tally = Tally(0);
            for k in 0..KEYS {
                tally.add(half.of(staged.load_unchecked(from + thread * KEYS + k)) % 16);
            }
            for row in 0..ROWS {
                let counts = tally.count(row) | tally.count(row + ROWS) << 16;
                counters.store_unchecked(counter_at::<THREADS>(row, thread), counts);
            }
        });
        let totals: u32 = team.scan(
            0..THREADS,
            Sum,
            |part| {
                let start = counter_at::<THREADS>(part * ROWS / THREADS, part * ROWS % THREADS);
                let mut sum = 0;
                for k in 0..ROWS {
                    sum += counters.load_unchecked(start + k);
                }
                sum
            },
            |part, mut before| {
                let start = counter_at::<THREADS>(part * ROWS / THREADS, part * ROWS % THREADS);
                for k in 0..ROWS {
                    let counter = counters.load_unchecked(start + k);
                    counters.store_unchecked(start + k, before);
                    before += counter;
                }
            },
        );
        team.for_each(0..THREADS, |thread| {
            // Accesses to a shared view stay in order, so each kind has a loop of its own, in which they overlap.
            let first = thread * KEYS;
            let (mut own, mut places) = ([staged.load_unchecked(from + first); KEYS], [0; KEYS]);
            for k in 1..KEYS {
                own[k] = staged.load_unchecked(from + first + k);
            }
            let mut tally = Tally(0);
            for k in 0..KEYS {
                let value = half.of(own[k]) % 16;
                // The upper counts come after all of the lower ones.
                let counter =
                    counters.load_unchecked(counter_at::<THREADS>(value % ROWS, thread)) + (totals << 16);
                let start = if value < ROWS { counter & 0xFFFF } else { counter >> 16 };
                places[k] = to + (start + tally.count(value)) as usize;
                tally.add(value);
            }
            for k in 0..KEYS {
                staged.store_unchecked(places[k], own[k]);
                if PAIRS {
                    let origin =
                        if SIDE == 0 { (first + k) as u16 } else { origins.load_unchecked(from + first + k) };
                    origins.store_unchecked(places[k], origin);
                }
            }
        });
    }
}

fn with<K: SortKey, V: DeviceCopy, const PAIRS: bool, const THREADS: usize>(
    space: &impl ExecutionSpace,
    Pass { digit, keys, values, mut to_keys, mut to_values }: Pass<'_, K, V, PAIRS>,
) -> Result<()> {
    // The fillers follow every key, in their tile and in the whole, so they take no key's place.
    let filler = digit.highest::<K>();
    let starts = starts::<_, K, THREADS>(space, keys, digit, filler)?;
    let starts_of_a_digit = starts.len() / RADIX;

    let mut staged = Scratch::<K, 1>::per_team([2 * THREADS * KEYS]);
    let mut origins = Scratch::<u16, 1>::per_team([2 * THREADS * KEYS * usize::from(PAIRS)]);
    let mut counters = Scratch::<u32, 1>::per_team([ROWS * (THREADS + BANKS)]);
    let mut shifts = Scratch::<usize, 1>::per_team([RADIX]);
    let (staged, origins, counters, shifts) =
        (staged.shared(), origins.shared(), counters.shared(), shifts.shared());
    // SAFETY: the scan has given each tile, for each digit, as many places of its own as it has such keys.
    let (to_keys, to_values) = unsafe { (to_keys.shared_unchecked(), to_values.shared_unchecked()) };
    let scatter = kernel!(|team: Team, tile| {
        // From here on the compiler knows these extents, and drops their bounds checks.
        assert!(staged.len() == 2 * THREADS * KEYS && shifts.len() == RADIX && counters.len() >= RADIX);
        let first = tile * (THREADS * KEYS);
        team.for_each(0..THREADS, |thread| {
            let own = fetch::<K, THREADS>(keys, first + thread, filler);
            // These loads are in flight along with those of the keys.
            for part in 0..RADIX / THREADS {
                let value = part * THREADS + thread;
                let at = value * starts_of_a_digit + tile;
                let (start, end) = (starts[at], starts[at + 1]);
                (shifts[value], counters[value]) = (start, (end - start) as u32);
            }
            for k in 0..KEYS {
                staged[k * THREADS + thread] = own[k];
            }
        });
        team.scan(0..RADIX, Sum, |value| counters[value], |value, before| shifts[value] -= before as usize);
        // SAFETY: the scratch has those extents.
        unsafe {
            sort_by_half::<K, PAIRS, THREADS, 0>(team, digit, staged, origins, counters);
            sort_by_half::<K, PAIRS, THREADS, 1>(team, digit, staged, origins, counters);
        }
        let present = (keys.len() - first).min(THREADS * KEYS) as u32;
        team.for_each(0..THREADS, |thread| {
            let (mut own, mut places) = ([filler; KEYS], [0; KEYS]);
            for k in 0..KEYS {
                own[k] = staged[k * THREADS + thread];
                places[k] = shifts[digit.of(own[k])] + k * THREADS + thread;
            }
            for k in 0..KEYS {
                let i = k * THREADS + thread;
                if (i as u32) < present {
                    // SAFETY: a key's place is the number of other keys that go before it.
                    unsafe { to_keys.store_unchecked(places[k], own[k]) };
                    if PAIRS {
                        to_values[places[k]] = values[first + origins[i] as usize];
                    }
                }
            }
        });
    });
    let tiles = Teams::new(keys.len().div_ceil(THREADS * KEYS)).team_size(THREADS as u32);
    space.parallel_for("einkorn::sort move", tiles, scatter)
}
