//! Scans on the host, in one pass over memory.
//!
//! Threads take pieces in order. Each runs the first kernel over its piece and keeps the running values in a buffer
//! that stays in cache. It then trades its total for the combination of all earlier pieces, through a [`Relay`], and runs
//! the second kernel from the buffer. A piece's size is fixed, so the order of combining is too.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::WORTH_A_PIECE;
use super::crew::Crew;
use super::loops::{self, Step};
use super::pieces::Pieces;
use super::relay::{Post, Relay};
use super::slots::{fitting, with_slots};
use super::walk::Walk;
use crate::backend::Threads;
use crate::kernel::{Proof, SafeBox};
use crate::policy::{Cutting, LoopIndex, Plan};
use crate::reduce::order::{self, Spine};
use crate::value::Stream;
use crate::{Kernel, Reduction, Result};

/// The size of a piece's values.
const PIECE_BYTES: usize = 128 << 10;

/// How far ahead of the first kernel its input is fetched.
const AHEAD_BYTES: usize = 4096;

/// A loop is cut into at least this many pieces if it can be, so that costly items use every thread.
const FEWEST_PIECES: u64 = 256;

/// The most pieces that share a relay. It is a power of two, so that each such round is a subtree.
const ROUND: usize = 1024;

/// Runs the first kernel. It stores each item's own value if `as_tree`, and otherwise the running value after it.
struct Yield<'a, R, V> {
    reduction: &'a R,
    values: *mut V,
    as_tree: bool,
    /// What this kernel will read a little later, and what the second will use, from the first item on.
    streams: [Stream; 2],
}

impl<I: Copy, K: Kernel<I>, V: Copy, R: Reduction<K::Output, I, Value = V>> Step<I, K> for Yield<'_, R, V> {
    type State = V;
    const GROUP: u64 = fitting(64, if size_of::<V>() < 4 { 4 } else { size_of::<V>() }) as u64;

    /// A core has more lines in flight if it fetches the output along with the input, and not after it. The input
    /// is fetched too, since a loop that takes one item at a time does not run far ahead of its loads.
    #[inline(always)]
    fn begin_group(&self, place: usize) {
        self.streams.iter().for_each(|stream| stream.skip(place as u64).prefetch(1));
    }

    #[inline(always)]
    unsafe fn item(&self, kernel: &K, proof: Proof, index: I, place: usize, so_far: V) -> V {
        // SAFETY: the caller's promise.
        let own = self.reduction.lift(unsafe { kernel.call(proof, index, ()) }, index);
        let value = if self.as_tree { own } else { self.reduction.combine(so_far, own) };
        // SAFETY: the caller's promise.
        unsafe { self.values.add(place).write(value) };
        value
    }
}

/// Runs the second kernel on the stored values, with `before` on their left if they do not hold it already.
struct Receive<F, V> {
    combine: F,
    values: *const V,
    before: Option<V>,
}

impl<I, V: Copy, K: Kernel<I, V, Output = ()>, F: Fn(V, V) -> V> Step<I, K> for Receive<F, V> {
    type State = ();

    #[inline(always)]
    unsafe fn item(&self, kernel: &K, proof: Proof, index: I, place: usize, (): ()) {
        // SAFETY: the caller's promise.
        unsafe {
            let stored = self.values.add(place).read();
            kernel.call(proof, index, self.before.map_or(stored, |before| (self.combine)(before, stored)));
        }
    }
}

/// Runs both kernels once for every item, and returns the total.
///
/// # Safety
///
/// As for [`for_each`](super::for_each) for each kernel, and the reducer is bound too.
pub(in crate::launch) unsafe fn scan<I, A, B, R>(
    threads: &dyn Threads,
    plan: &Plan<'_>,
    safe: &SafeBox,
    (first, second): (&A, &B),
    reduction: &R,
    as_tree: bool,
) -> Result<R::Value>
where
    I: LoopIndex,
    A: Kernel<I>,
    R: Reduction<A::Output, I>,
    B: Kernel<I, R::Value, Output = ()>,
{
    let weight = first.info().weight.saturating_add(second.info().weight);
    let (crew, walk) = (Crew::new(threads, plan, weight), Walk::new(plan, safe).with_band(1));
    let size = piece_size(plan.items, plan.cutting, weight, size_of::<R::Value>());
    let input = walk
        .follow(first.safe_box().stream)
        .map(|input| input.skip(fitting(AHEAD_BYTES, input.bytes) as u64));
    let streams = [input, walk.stream];
    let round = size * ROUND as u64;
    let combine = |a, b| reduction.combine(a, b);

    // `trade` gives what comes before the piece, for its total.
    let run_piece = |piece: u64,
                     numbers: Range<u64>,
                     slots: &mut [MaybeUninit<R::Value>],
                     trade: &dyn Fn(R::Value) -> Option<R::Value>| {
        let mut total = *slots[0].write(reduction.identity());
        let values = slots[1..].as_mut_ptr().cast();
        let streams =
            streams.map(|stream| stream.map_or(Stream::at(values), |stream| stream.skip(numbers.start)));
        let step = Yield { reduction, values, as_tree, streams };
        walk.patches(numbers.clone(), &mut |patch| {
            // SAFETY: the pieces hold every index once, and there is a slot for each item of this one.
            total = unsafe { loops::run(first, &step, patch, total) }
        });
        // SAFETY: every item has filled its slot.
        let values = unsafe { slots.assume_init_mut() };
        if as_tree {
            total = order::sweep_up(values, combine);
        }
        let Some(before) = trade(total) else { return };
        if as_tree {
            order::sweep_down(values, before, combine);
        }
        let step = Receive { combine, values: values.as_ptr(), before: (!as_tree).then_some(before) };
        crew.attempt(piece, second.info(), &mut || {
            // SAFETY: as for the first kernel.
            walk.patches(numbers.clone(), &mut |patch| unsafe { loops::run(second, &step, patch, ()) });
        });
    };
    let mut total = None;
    // Returns whether all its items succeeded.
    let mut run_round = |start: u64, rounds: &mut Spine<'_, R::Value>| {
        let pieces = Pieces::chained(round.min(plan.items - start), size);
        with_slots::<Post<R::Value>, { 64 * ROUND }, _>(pieces.count as usize, |posts| {
            let relay = Relay::new(posts, &crew);
            crew.share(&pieces, first.info(), &|piece, numbers| {
                let earlier = rounds.before_next(reduction.identity(), combine);
                // SAFETY: the crew runs a piece once, and it trades once.
                let trade = |total| unsafe { relay.pass(piece, total, earlier, combine) };
                let slots = (numbers.end - numbers.start) as usize + 1;
                with_slots::<R::Value, { PIECE_BYTES + 1024 }, _>(slots, |slots| {
                    run_piece(piece, start + numbers.start..start + numbers.end, slots, &trade)
                });
            });
            !crew.has_failed_before(u64::MAX)
                && crew.attempt(0, first.info(), &mut || {
                    rounds.push(relay.total(combine).expect("no round is empty"), combine);
                    total = rounds.total(combine);
                })
        })
    };
    with_slots::<R::Value, 2048, _>(Spine::<R::Value>::room(plan.items.div_ceil(round)), |nodes| {
        let mut rounds = Spine::new(nodes);
        (0..plan.items).step_by(round as usize).all(|start| run_round(start, &mut rounds));
    });
    crew.conclude(first.info(), || total.unwrap_or_else(|| reduction.identity()))
}

/// A power of two, so that a piece is a subtree in reproducible mode.
fn piece_size(items: u64, cutting: Cutting, weight: u32, value_bytes: usize) -> u64 {
    let usual = || (items / FEWEST_PIECES).max(WORTH_A_PIECE / u64::from(weight.max(1)));
    cutting.chunk.unwrap_or_else(usual).min(fitting(PIECE_BYTES, value_bytes) as u64).next_power_of_two()
}
