//! Strided copies by host threads.

use std::mem::MaybeUninit;

use crate::backend::Threads;
use crate::backend::strided::{Loop, Plan, offsets, turns};

/// Fewer bytes than this for each thread are copied sooner by the caller alone.
const GRAIN: usize = 32 << 10;
/// The side of a transpose's tile, in elements: the lines that it touches stay in the first-level cache.
const TILE: usize = 32;

/// Cuts a copy into tiles of its two innermost loops, and shares them among `threads`.
///
/// # Safety
///
/// The host may write the plan's destination and read its source, and they do not overlap.
pub(super) unsafe fn copy(mut plan: Plan, threads: Option<&dyn Threads>) {
    let bytes = plan.bytes();
    let columns = plan.loops.pop().unwrap_or(Loop::ONCE);
    // In a transpose, the tile's other side is the loop along which the source is closest.
    let closer = (0..plan.loops.len()).filter(|&at| plan.loops[at].from < columns.from);
    let closest = closer.min_by_key(|&at| plan.loops[at].from);
    let rows = closest.map(|at| plan.loops.remove(at)).or_else(|| plan.loops.pop()).unwrap_or(Loop::ONCE);
    let area = (GRAIN / plan.element).max(1);
    let width = columns.extent.min(if closest.is_some() { TILE.max(area / 8 / rows.extent) } else { area });
    let height = if closest.is_some() { TILE } else { area / width };
    let tiles = |side: Loop, size: usize| Loop {
        extent: side.extent.div_ceil(size),
        to: side.to.wrapping_mul(size),
        from: side.from.wrapping_mul(size),
    };
    let (down, across) = (tiles(rows, height), tiles(columns, width));
    plan.loops.extend([down, across]);

    let copy_tile = match plan.element {
        _ if columns.to == plan.element && columns.from == plan.element => tile_by_rows,
        1 => tile::<1>,
        2 => tile::<2>,
        4 => tile::<4>,
        8 => tile::<8>,
        16 => tile::<16>,
        _ => tile_by_elements,
    };
    let (plan, count) = (&plan, turns(&plan.loops));
    let parts = threads.map_or(1, |threads| (bytes / GRAIN).clamp(1, threads.count()));
    let each = count.div_ceil(parts);
    let work = |part: usize| {
        for number in part * each..count.min((part + 1) * each) {
            let (to, from) = offsets(&plan.loops, number);
            let (row, column) =
                (number / across.extent % down.extent * height, number % across.extent * width);
            let rows = Loop { extent: height.min(rows.extent - row), ..rows };
            let columns = Loop { extent: width.min(columns.extent - column), ..columns };
            // SAFETY: the tile lies in the plan's spans, and no other part has its number.
            unsafe { copy_tile(plan.to.add(to), plan.from.add(from), rows, columns, plan.element) }
        }
    };
    match threads {
        Some(threads) if parts > 1 => threads.run(parts, &work),
        _ => work(0),
    }
}

unsafe fn tile<const BYTES: usize>(to: *mut u8, from: *const u8, rows: Loop, columns: Loop, _: usize) {
    for row in 0..rows.extent {
        // SAFETY: the caller gives a tile that it may copy. Elements are moved as bytes, padding and all.
        unsafe {
            let to = to.add(row * rows.to).cast::<MaybeUninit<[u8; BYTES]>>();
            let from = from.add(row * rows.from).cast::<MaybeUninit<[u8; BYTES]>>();
            if columns.from == 0 && columns.to == BYTES {
                std::slice::from_raw_parts_mut(to, columns.extent).fill(from.read());
            } else {
                for column in 0..columns.extent {
                    to.byte_add(column * columns.to).write(from.byte_add(column * columns.from).read());
                }
            }
        }
    }
}

unsafe fn tile_by_rows(to: *mut u8, from: *const u8, rows: Loop, columns: Loop, element: usize) {
    // SAFETY: the caller gives a tile that it may copy, whose rows have no gaps on either side.
    unsafe { tile_by_elements(to, from, Loop::ONCE, rows, columns.extent * element) }
}

unsafe fn tile_by_elements(to: *mut u8, from: *const u8, rows: Loop, columns: Loop, element: usize) {
    for row in 0..rows.extent {
        for column in 0..columns.extent {
            // SAFETY: the caller gives a tile that it may copy.
            unsafe {
                let from = from.add(row * rows.from + column * columns.from);
                to.add(row * rows.to + column * columns.to).copy_from_nonoverlapping(from, element);
            }
        }
    }
}
