//! How the pieces of a scan learn what comes before them.
//!
//! Each piece posts the largest subtree of [`order`](crate::reduce::order) that ends with it, as in a Fenwick tree, and
//! reads a few that earlier pieces posted. Passing one running value along would be simpler, but would limit any number
//! of threads to one piece for each trip between two caches.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::crew::Crew;

/// One piece's subtree, on a cache line of its own.
#[repr(align(64))]
pub(super) struct Post<V> {
    is_ready: AtomicBool,
    value: UnsafeCell<MaybeUninit<V>>,
}

// SAFETY: one thread writes the value before it is ready, and the others only read it afterwards.
unsafe impl<V: Send + Sync> Sync for Post<V> {}

/// The posts of pieces that have one size, the last aside, and that begin in order.
pub(super) struct Relay<'a, V> {
    posts: &'a [Post<V>],
    crew: &'a Crew<'a>,
}

impl<'a, V: Copy> Relay<'a, V> {
    /// There is a slot for each piece.
    pub(super) fn new(slots: &'a mut [MaybeUninit<Post<V>>], crew: &'a Crew<'a>) -> Self {
        for slot in &mut *slots {
            slot.write(Post { is_ready: AtomicBool::new(false), value: MaybeUninit::uninit().into() });
        }
        // SAFETY: each has just been filled.
        Self { posts: unsafe { slots.assume_init_ref() }, crew }
    }

    /// Takes a piece's total, and returns `first` combined with all earlier pieces, unless one of them has failed.
    ///
    /// # Safety
    ///
    /// It is called once for a piece.
    pub(super) unsafe fn pass(
        &self,
        piece: u64,
        total: V,
        first: V,
        combine: impl Fn(V, V) -> V,
    ) -> Option<V> {
        let node = (0..piece.trailing_ones())
            .try_fold(total, |right, level| Some(combine(self.wait(piece - (1 << level), piece)?, right)))?;
        let post = &self.posts[piece as usize];
        // SAFETY: only this call writes it, and nothing reads it until it is ready.
        unsafe { (*post.value.get()).write(node) };
        post.is_ready.store(true, Release);
        covering(piece).try_fold(first, |left, last| Some(combine(left, self.wait(last, piece)?)))
    }

    /// The tree over all the pieces, once they have been passed.
    pub(super) fn total(&self, combine: impl Fn(V, V) -> V) -> Option<V> {
        let nodes = covering(self.posts.len() as u64).rev().map(|last| self.wait(last, u64::MAX));
        nodes.reduce(|right, left| Some(combine(left?, right?)))?
    }

    /// The post of `piece`, unless a piece before `waiter` has failed. Those have all begun, so the wait ends.
    fn wait(&self, piece: u64, waiter: u64) -> Option<V> {
        let (post, mut spins) = (&self.posts[piece as usize], 0);
        while !post.is_ready.load(Acquire) {
            if self.crew.has_failed_before(waiter) {
                return None;
            }
            if spins < 256 {
                spins += 1;
                std::hint::spin_loop();
            } else {
                std::thread::yield_now();
            }
        }
        // SAFETY: it is ready, and never changes again.
        Some(unsafe { (*post.value.get()).assume_init() })
    }
}

/// The pieces whose posts together hold the first `count` pieces, in order.
fn covering(count: u64) -> impl DoubleEndedIterator<Item = u64> {
    let levels = (0..u64::BITS - count.leading_zeros()).rev();
    levels.filter(move |level| count >> level & 1 == 1).map(move |level| (count >> level << level) - 1)
}
