//! Turns item numbers into patches of indices.

use std::num::NonZero;
use std::ops::Range;

use super::simd::Level;
use crate::backend::device::{Axis, MAX_RANK};
use crate::backend::scratch::HostScratch;
use crate::kernel::{Form, SafeBox};
use crate::policy::{LoopIndex, Plan};
use crate::value::Stream;

/// Short rows whose ends are outside the safe box go in bands of up to this many items: first the left ends, then the
/// middles, then the right ends. A band stays in cache, and costs three calls where its rows would cost three each.
const BAND: u64 = 1024;

/// The items of a launch, numbered in loop order. A row is one run of the innermost loop.
#[derive(Clone)]
pub(super) struct Walk<'a> {
    rank: usize,
    axes: [Axis; MAX_RANK],
    order: [u8; MAX_RANK],
    /// The proven form whose rows run along the same axis as these, in steps of 1, if the views suit it.
    pub(super) form: Form,
    /// For each axis, the positions at which that form may run. Without one, there are none.
    proven: [Range<u64>; MAX_RANK],
    /// What the next item of a row adds to each axis.
    pub(super) across: [u64; MAX_RANK],
    /// What the next row adds to each axis.
    pub(super) down: [u64; MAX_RANK],
    /// The indices of a list, whose one axis counts places in it.
    pub(super) list: Option<&'a [u64]>,
    /// A view that has an element for each item, from the first item on.
    pub(super) stream: Option<Stream>,
    /// The most items that may be visited out of order.
    band: u64,
    pub(super) level: Level,
    pub(super) scratch: &'a HostScratch,
}

/// The same columns of one or more consecutive rows.
pub(super) struct Patch<'a> {
    pub(super) walk: &'a Walk<'a>,
    /// The first item's index.
    pub(super) first: [u64; MAX_RANK],
    /// The first item's number, counted from the first that [`Walk::patches`] was asked for.
    pub(super) place: usize,
    pub(super) rows: u64,
    pub(super) columns: u64,
    /// The length of a whole row, which is what the next row adds to an item's place.
    pub(super) width: u64,
    /// Whether the walk's proven form may run.
    pub(super) proven: bool,
}

impl<'a> Walk<'a> {
    pub(super) fn new(plan: &'a Plan<'_>, safe: &SafeBox) -> Self {
        let domain = &plan.domain;
        let last = domain.rank - 1;
        let step_of = |depth: Option<usize>| {
            let mut steps = [0; MAX_RANK];
            if let Some(axis) = depth.map(|depth| usize::from(domain.order[depth])) {
                steps[axis] = domain.axes[axis].step;
            }
            steps
        };
        let (across, down) = (step_of(Some(last)), step_of(last.checked_sub(1)));
        let form = match domain.list {
            None if safe.unit_last && across[last] == 1 => Form::RowMajor,
            None if safe.unit_first && across[0] == 1 && last > 0 => Form::ColumnMajor,
            _ => Form::Checked,
        };
        let mut walk = Self {
            rank: domain.rank,
            axes: domain.axes,
            order: domain.order,
            form,
            proven: if form == Form::Checked { Default::default() } else { plan.positions_in(&safe.axes) },
            across,
            down,
            stream: None,
            band: BAND,
            scratch: plan.scratch,
            level: Level::up_to(plan.simd, plan.items),
            // SAFETY: the policy, which outlives its plan, holds one entry an item and has bound them to the host.
            list: domain
                .list
                .map(|list| unsafe { std::slice::from_raw_parts(list.as_ptr(), plan.items as usize) }),
        };
        walk.stream = walk.follow(safe.stream);
        walk
    }

    /// A kernel's stream from the first item on, if the items go through it in order.
    #[inline]
    pub(super) fn follow(&self, stream: Option<Stream>) -> Option<Stream> {
        stream
            .filter(|_| self.rank == 1 && self.form == Form::RowMajor)
            .map(|stream| stream.skip(self.axes[0].start))
    }

    /// Makes bands of at most this many items. With 1, items are visited strictly by number.
    pub(super) fn with_band(self, band: u64) -> Self {
        Self { band, ..self }
    }

    /// The axes from the innermost loop outwards.
    #[inline(always)]
    fn outwards(&self, rank: usize) -> impl Iterator<Item = usize> {
        self.order[..rank].iter().rev().map(|&axis| usize::from(axis) % MAX_RANK)
    }

    /// It cannot panic, so that it compiles to nothing where the result is not used.
    #[inline(always)]
    fn position(&self, rank: usize, mut number: u64) -> [u64; MAX_RANK] {
        let mut position = [0; MAX_RANK];
        for axis in self.outwards(rank).take(rank - 1) {
            let count = NonZero::new(self.axes[axis].count).unwrap_or(NonZero::<u64>::MIN);
            (position[axis], number) = (number % count, number / count);
        }
        position[if rank == 1 { 0 } else { usize::from(self.order[0]) % MAX_RANK }] = number;
        position
    }

    #[inline(always)]
    fn bits(&self, axis: usize, position: u64) -> u64 {
        self.axes[axis].start.wrapping_add(position.wrapping_mul(self.axes[axis].step))
    }

    /// The index of an item.
    #[inline(always)]
    pub(super) fn index<I: LoopIndex>(&self, number: u64) -> I {
        let position = self.position(I::RANK, number);
        I::from_axes(|axis| {
            let bits = self.bits(axis, position[axis]);
            self.list.and_then(|list| list.get(bits as usize).copied()).unwrap_or(bits)
        })
    }

    /// Visits the items with these numbers.
    #[inline]
    pub(super) fn patches(&self, numbers: Range<u64>, visit: &mut dyn FnMut(&Patch<'_>)) {
        // A reduction comes here for every block, and most are over a range that is proven throughout.
        if self.rank == 1 && self.proven[0].start <= numbers.start && numbers.end <= self.proven[0].end {
            let (mut first, columns) = ([0; MAX_RANK], numbers.end - numbers.start);
            first[0] = self.bits(0, numbers.start);
            visit(&Patch { walk: self, first, place: 0, rows: 1, columns, width: columns, proven: true });
        } else {
            self.row_by_row(numbers, visit);
        }
    }

    fn row_by_row(&self, numbers: Range<u64>, visit: &mut dyn FnMut(&Patch<'_>)) {
        let inner = usize::from(self.order[self.rank - 1]);
        let (width, inside) = (self.axes[inner].count, &self.proven[inner]);
        let mut position = self.position(self.rank, numbers.start);
        let mut patch =
            Patch { walk: self, first: [0; MAX_RANK], place: 0, rows: 1, columns: 0, width, proven: false };
        let mut number = numbers.start;
        while number < numbers.end {
            let mut rows_are_inside = !inside.is_empty();
            for (axis, position) in position[..self.rank].iter().enumerate() {
                patch.first[axis] = self.bits(axis, *position);
                rows_are_inside &= axis == inner || self.proven[axis].contains(position);
            }
            let left = numbers.end - number;
            let columns = position[inner]..position[inner] + left.min(width - position[inner]);
            patch.rows = 1;
            if self.rank > 1 && columns == (0..width) {
                let outer = usize::from(self.order[self.rank - 2]);
                let alike =
                    next_edge(&self.proven[outer], position[outer], self.axes[outer].count) - position[outer];
                patch.rows = alike.min(left / width);
                if rows_are_inside && *inside != columns {
                    patch.rows = patch.rows.min(self.band / width).max(1);
                }
                position[outer] += patch.rows - 1;
            }
            let mut column = columns.start;
            while column < columns.end {
                let end = if rows_are_inside {
                    next_edge(inside, column, width).min(columns.end)
                } else {
                    columns.end
                };
                patch.first[inner] = self.bits(inner, column);
                patch.place = (number - numbers.start + (column - columns.start)) as usize;
                patch.proven = rows_are_inside && inside.contains(&column);
                patch.columns = end - column;
                visit(&patch);
                column = end;
            }
            let mut advance = columns.end - columns.start;
            number += patch.rows * advance;
            for axis in self.outwards(self.rank) {
                position[axis] += advance;
                if position[axis] < self.axes[axis].count {
                    break;
                }
                (position[axis], advance) = (0, 1);
            }
        }
    }

    /// How many tiles of this size cover the items.
    pub(super) fn tiles(&self, size: &[u32; MAX_RANK]) -> u64 {
        (0..self.rank).map(|axis| self.axes[axis].count.div_ceil(size[axis].into())).product()
    }

    /// One of those tiles, and how many items it has.
    pub(super) fn tile(&self, size: &[u32; MAX_RANK], mut number: u64) -> (Self, u64) {
        let (mut tile, mut items) = (self.clone(), 1);
        for axis in self.outwards(self.rank) {
            let (size, whole) = (u64::from(size[axis]), self.axes[axis]);
            let tiles = whole.count.div_ceil(size);
            let corner = number % tiles * size;
            let count = size.min(whole.count - corner);
            let within = |position: u64| position.saturating_sub(corner).min(count);
            tile.axes[axis] = Axis { start: self.bits(axis, corner), count, ..whole };
            tile.proven[axis] = within(self.proven[axis].start)..within(self.proven[axis].end);
            number /= tiles;
            items *= count;
        }
        (tile, items)
    }
}

/// The first position after `position` at which `inside` begins or ends, or else `count`.
fn next_edge(inside: &Range<u64>, position: u64, count: u64) -> u64 {
    [inside.start, inside.end].into_iter().find(|&edge| edge > position).unwrap_or(count)
}
