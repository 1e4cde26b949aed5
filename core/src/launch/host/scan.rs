//! Scans on the host, in one pass over memory.
//!
//! Threads take pieces in order. Each runs the first kernel over its piece and keeps the running values in a buffer
//! that stays in cache. It then waits for its turn to read and extend the combination of all earlier pieces, and runs
//! the second kernel from the buffer. A piece's size is fixed, so the order of combining is too.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::crew::{Crew, Pieces};
use super::loops::{self, Step};
use super::slots::{Shared, fitting, with_slots};
use super::walk::Walk;
use crate::backend::Threads;
use crate::kernel::{Proof, SafeBox};
use crate::policy::{Cutting, LoopIndex, Plan};
use crate::reduce::order::{self, Spine};
use crate::{Kernel, Reduction, Result};

/// The size of a piece's values.
const PIECE_BYTES: usize = 64 << 10;

/// A loop is cut into at least this many pieces if it can be, so that costly items use every thread.
const FEWEST_PIECES: u64 = 256;

/// The fewest operations that are worth a turn of their own.
const WORTH_A_PIECE: u64 = 16_384;

/// Runs the first kernel. It stores each item's own value if `as_tree`, and otherwise the running value after it.
struct Yield<'a, R, V> {
    reduction: &'a R,
    values: *mut V,
    as_tree: bool,
}

impl<I: Copy, K: Kernel<I>, V: Copy, R: Reduction<K::Output, I, Value = V>> Step<I, K> for Yield<'_, R, V> {
    type State = V;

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
    let pieces = Pieces::chained(plan.items, size);
    let combine = |a, b| reduction.combine(a, b);

    with_slots::<R::Value, 2048, _>(Spine::<R::Value>::room(pieces.count), |nodes| {
        let earlier = if as_tree { Earlier::Tree(Spine::new(nodes)) } else { Earlier::Folded(None) };
        let mut baton = Baton { turn: AtomicU64::new(0), earlier };
        let (turn, shared) = (&baton.turn, Shared::new(&raw mut baton.earlier));
        let run_piece = |piece: u64, numbers: Range<u64>, slots: &mut [MaybeUninit<R::Value>]| {
            let mut total = *slots[0].write(reduction.identity());
            let step = Yield { reduction, values: slots[1..].as_mut_ptr().cast(), as_tree };
            walk.patches(numbers.clone(), &mut |patch| {
                // SAFETY: the pieces hold every index once, and there is a slot for each item of this one.
                total = unsafe { loops::run(first, &step, patch, total) }
            });
            // SAFETY: every item has filled its slot.
            let values = unsafe { slots.assume_init_mut() };
            if as_tree {
                total = order::sweep_up(values, combine);
            }
            if !wait_for(turn, piece, &crew) {
                return;
            }
            // SAFETY: only the piece whose turn it is uses `earlier`.
            let before = unsafe { (*shared.get()).extend(total, values[0], combine) };
            turn.store(piece + 1, Release);
            if as_tree {
                order::sweep_down(values, before, combine);
            }
            let step = Receive { combine, values: values.as_ptr(), before: (!as_tree).then_some(before) };
            crew.attempt(piece, second.info(), &mut || {
                // SAFETY: as for the first kernel.
                walk.patches(numbers.clone(), &mut |patch| unsafe { loops::run(second, &step, patch, ()) });
            });
        };
        crew.share(&pieces, first.info(), &|piece, numbers| {
            let slots = (numbers.end - numbers.start) as usize + 1;
            with_slots::<R::Value, { PIECE_BYTES + 1024 }, _>(slots, |slots| {
                run_piece(piece, numbers, slots)
            });
        });
        crew.conclude(first.info(), || baton.earlier.total(combine).unwrap_or_else(|| reduction.identity()))
    })
}

/// A power of two, so that a piece is a subtree in reproducible mode.
fn piece_size(items: u64, cutting: Cutting, weight: u32, value_bytes: usize) -> u64 {
    let usual = || (items / FEWEST_PIECES).max(WORTH_A_PIECE / u64::from(weight.max(1)));
    cutting.chunk.unwrap_or_else(usual).min(fitting(PIECE_BYTES, value_bytes) as u64).next_power_of_two()
}

/// What passes from piece to piece. A small value shares a cache line with the turn, and with nothing else.
#[repr(C, align(128))]
struct Baton<'a, V> {
    turn: AtomicU64,
    earlier: Earlier<'a, V>,
}

/// The pieces that have had their turn.
enum Earlier<'a, V> {
    Folded(Option<V>),
    Tree(Spine<'a, V>),
}

impl<V: Copy> Earlier<'_, V> {
    /// Takes the next piece's total, and returns what comes before that piece.
    fn extend(&mut self, total: V, identity: V, combine: impl Fn(V, V) -> V) -> V {
        match self {
            Self::Folded(so_far) => {
                let before = so_far.unwrap_or(identity);
                *so_far = Some(combine(before, total));
                before
            }
            Self::Tree(spine) => {
                let before = spine.before_next(identity, &combine);
                spine.push(total, combine);
                before
            }
        }
    }

    fn total(&self, combine: impl Fn(V, V) -> V) -> Option<V> {
        match self {
            Self::Folded(so_far) => *so_far,
            Self::Tree(spine) => spine.total(combine),
        }
    }
}

/// Waits for the turn of `piece`, and returns false if an earlier piece has failed. Those have all begun, on other
/// threads, so the wait ends.
fn wait_for(turn: &AtomicU64, piece: u64, crew: &Crew<'_>) -> bool {
    let mut spins = 0;
    while turn.load(Acquire) != piece {
        if crew.has_failed_before(piece) {
            return false;
        }
        if spins < 256 {
            spins += 1;
            std::hint::spin_loop();
        } else {
            std::thread::yield_now();
        }
    }
    true
}
