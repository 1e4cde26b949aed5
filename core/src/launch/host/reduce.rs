//! Reductions on the host.
//!
//! A piece goes block by block. The kernel's items fill a buffer that stays in the first-level cache, which is a loop
//! without dependences, and the reducer then folds the buffer in lanes. So both loops vectorise, whatever the length
//! of a row, and the order of combining depends neither on the instruction set nor on the kernel's safe box.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::crew::{Crew, Pieces};
use super::loops::{self, Step};
use super::simd::multiversion;
use super::slots::{Shared, fitting, with_slots};
use super::walk::Walk;
use crate::backend::Threads;
use crate::kernel::{KernelInfo, SafeBox};
use crate::policy::sealed::Extra;
use crate::policy::{LoopIndex, Plan};
use crate::reduce::order::{self, Spine};
use crate::{Kernel, Reduction, Result};

/// The size of a block of items.
const BLOCK_BYTES: usize = 4096;

/// The most pieces. Each keeps a value until the end, so that their order never depends on timing.
const MOST_PIECES: usize = 1024;

/// Stores what an item yields.
struct Store<T, E>(*mut T, PhantomData<fn(E)>);

impl<I, E: Extra, K: Kernel<I, E>> Step<I, K> for Store<K::Output, E> {
    type State = ();

    #[inline(always)]
    unsafe fn item(&self, kernel: &K, proven: bool, index: I, place: usize, (): ()) {
        // SAFETY: the caller's promise.
        unsafe { self.0.add(place).write(kernel.call(proven, index, E::on_host())) }
    }
}

/// Runs every item, and combines what they yield.
///
/// # Safety
///
/// As for [`for_each`](super::for_each), and the reducer is bound too.
pub(in crate::launch) unsafe fn reduce<I, E, K, R>(
    threads: &dyn Threads,
    plan: &Plan<'_>,
    safe: &SafeBox,
    kernel: &K,
    reduction: &R,
    reproducible: bool,
) -> Result<R::Value>
where
    I: LoopIndex,
    E: Extra,
    K: Kernel<I, E, Output: Copy>,
    R: Reduction<K::Output, I>,
{
    let walk = Walk::new(plan, safe);
    let fill = |numbers, items: *mut K::Output| {
        let store = Store(items, PhantomData);
        // SAFETY: `Job` asks for each item once, and gives room for those that it asks for.
        walk.patches(numbers, &mut |patch| unsafe { loops::run(kernel, &store, patch, ()) });
    };
    let job = Job { reduction, walk: &walk, ascending: plan.is_ascending(), fill: &fill, index: PhantomData };
    job.run(threads, plan, kernel.info(), reproducible && !R::EXACT)
}

/// A reduction with its kernel's type forgotten, so that kernels share the code below.
struct Job<'a, T, I, R> {
    reduction: &'a R,
    walk: &'a Walk<'a>,
    ascending: bool,
    /// Runs the items with these numbers, and stores what they yield.
    fill: &'a (dyn Fn(Range<u64>, *mut T) + Sync),
    index: PhantomData<fn(I)>,
}

impl<T: Copy, I: LoopIndex, R: Reduction<T, I>> Job<'_, T, I, R> {
    fn run(
        &self,
        threads: &dyn Threads,
        plan: &Plan<'_>,
        info: &KernelInfo,
        as_tree: bool,
    ) -> Result<R::Value> {
        let crew = Crew::new(threads, plan, info.weight);
        if plan.items == 0 {
            return crew.conclude(info, || self.reduction.identity());
        }
        let cut = if as_tree { Pieces::subtrees } else { Pieces::new };
        let pieces = cut(&crew, plan.items, MOST_PIECES as u64);
        let count = pieces.count as usize;
        with_slots::<R::Value, { 16 * MOST_PIECES }, _>(if as_tree { 2 * count } else { count }, |values| {
            let shared = Shared::new(values.as_mut_ptr());
            crew.share(&pieces, info, &|piece, numbers| {
                let value = if as_tree { self.tree(numbers) } else { self.fold(numbers) };
                // SAFETY: each piece has a slot of its own.
                unsafe { shared.get().add(piece as usize).write(MaybeUninit::new(value)) }
            });
            let combine = |a, b| self.reduction.combine(a, b);
            // SAFETY: no piece has failed, so each has filled its slot.
            crew.conclude(info, || unsafe {
                if as_tree {
                    order::tree(values, count, combine)
                } else {
                    values[1..].assume_init_ref().iter().copied().fold(values[0].assume_init(), combine)
                }
            })
        })
    }

    /// Runs the items with these numbers in blocks of `size`, and shows `visit` each block and its first number.
    #[inline]
    fn blocks(&self, numbers: Range<u64>, size: usize, mut visit: impl FnMut(&[T], u64)) {
        with_slots::<T, BLOCK_BYTES, _>(size, |items| {
            for first in numbers.clone().step_by(size) {
                let count = (numbers.end - first).min(size as u64);
                (self.fill)(first..first + count, items.as_mut_ptr().cast());
                // SAFETY: `fill` has returned, and so has stored that many.
                visit(unsafe { items[..count as usize].assume_init_ref() }, first);
            }
        });
    }

    fn fold(&self, numbers: Range<u64>) -> R::Value {
        let mut value = self.reduction.identity();
        self.blocks(numbers, const { fitting(BLOCK_BYTES, size_of::<T>()) }, |items, first| {
            // SAFETY: it asks for nothing.
            unsafe { fold_block(self, items, first, &mut value) }
        });
        value
    }

    /// The value of a subtree in reproducible mode.
    fn tree(&self, numbers: Range<u64>) -> R::Value {
        let size = fitting(BLOCK_BYTES, size_of::<T>().max(size_of::<R::Value>()));
        let depth = Spine::<R::Value>::room((numbers.end - numbers.start).div_ceil(size as u64));
        let combine = |a, b| self.reduction.combine(a, b);
        with_slots::<R::Value, { 3 * BLOCK_BYTES }, _>(2 * size + depth, |slots| {
            let (levels, nodes) = slots.split_at_mut(2 * size);
            let mut spine = Spine::new(nodes);
            self.blocks(numbers, size, |items, first| {
                // SAFETY: it asks for nothing.
                spine.push(unsafe { tree_of_block(self, items, first, levels) }, combine);
            });
            spine.total(combine).expect("no piece is empty")
        })
    }
}

multiversion! {
    unsafe fn fold_block[T: Copy, I: LoopIndex, R: Reduction<T, I>](
        job: &Job<'_, T, I, R>,
        items: &[T],
        first: u64,
        value: &mut R::Value,
    ) -> () {
        // SAFETY: `fold`, which is sealed, asks only for places below the count.
        let item = |place| unsafe { *items.get_unchecked(place) };
        let index = |place| job.walk.index(first.wrapping_add(place as u64));
        *value = job.reduction.fold(*value, items.len(), job.ascending, item, index);
    }
}

multiversion! {
    unsafe fn tree_of_block[T: Copy, I: LoopIndex, R: Reduction<T, I>](
        job: &Job<'_, T, I, R>,
        items: &[T],
        first: u64,
        levels: &mut [MaybeUninit<R::Value>],
    ) -> R::Value {
        for (place, (leaf, &item)) in levels[..items.len()].iter_mut().zip(items).enumerate() {
            leaf.write(job.reduction.lift(item, job.walk.index(first.wrapping_add(place as u64))));
        }
        // SAFETY: the loop above has filled the leaves.
        unsafe { order::tree(levels, items.len(), |a, b| job.reduction.combine(a, b)) }
    }
}
