//! The order in which reproducible mode combines values. Every backend follows it.
//!
//! Number the `n` items from 0, in row-major order of their positions, and write `a ⊕ b` for `combine(a, b)`. The
//! order is the balanced binary tree over neighbours:
//!
//! ```text
//! node(k, 1)  = lift(item k)
//! node(k, 2w) = node(k, w) ⊕ node(k + w, w)    if k + w < n     (w is a power of two, and 2w divides k)
//!             = node(k, w)                     otherwise: a missing half is skipped, not padded
//! ```
//!
//! * A **reduction**, and a scan's total, is `node(0, w)` for any `w >= n`. With no items it is the identity.
//! * A **scan** gives item 0 the identity, and item `k` the value `before(k - w) ⊕ node(k - w, w)`, where `w` is
//!   the lowest set bit of `k`. So `before(7) = ((identity ⊕ node(0, 4)) ⊕ node(4, 2)) ⊕ node(6, 1)`. This is
//!   Blelloch's down-sweep: a left child inherits its parent's prefix, and a right child adds the left one to it.
//!
//! Earlier items are always on the left, so the reducer need not commute. Every aligned span of a power of two of
//! items is a subtree, and the spans' values form the same tree again. A backend may therefore choose any powers of
//! two for the items of a thread, the lanes of a warp (shuffle down by 1, 2, 4, ...), a tile and a block's share.
//! Whoever takes several spans in turn keeps a [`Spine`].

use std::mem::MaybeUninit;

/// The complete subtrees over the equal spans seen so far, largest first: one for each set bit of their count.
pub(crate) struct Spine<'a, V> {
    nodes: &'a mut [MaybeUninit<V>],
    spans: u64,
}

impl<'a, V: Copy> Spine<'a, V> {
    /// How many nodes a spine holds at most while it takes `spans` spans.
    pub(crate) fn room(spans: u64) -> usize {
        (u64::BITS - spans.leading_zeros()) as usize
    }

    pub(crate) fn new(nodes: &'a mut [MaybeUninit<V>]) -> Self {
        Self { nodes, spans: 0 }
    }

    fn nodes(&self) -> &[V] {
        // SAFETY: `push` keeps one node for each set bit of the count.
        unsafe { self.nodes[..self.spans.count_ones() as usize].assume_init_ref() }
    }

    /// Takes the next span's value. Only the last span may be shorter than the others.
    pub(crate) fn push(&mut self, value: V, combine: impl Fn(V, V) -> V) {
        let kept = self.nodes().len() - self.spans.trailing_ones() as usize;
        let merged = self.nodes()[kept..].iter().rfold(value, |right, &left| combine(left, right));
        self.nodes[kept].write(merged);
        self.spans += 1;
    }

    /// What a scan gives the first item of the next span.
    pub(crate) fn before_next(&self, identity: V, combine: impl Fn(V, V) -> V) -> V {
        self.nodes().iter().copied().fold(identity, combine)
    }

    /// The tree over all the spans, if there are any.
    pub(crate) fn total(&self, combine: impl Fn(V, V) -> V) -> Option<V> {
        self.nodes().iter().copied().rev().reduce(|right, left| combine(left, right))
    }
}

/// The tree over the first `count` of `values`, at least one. The levels above them are built in the rest of
/// `values`, which has room for `count` more.
///
/// # Safety
///
/// The first `count` values are initialised.
#[inline(always)]
pub(crate) unsafe fn tree<V: Copy>(
    mut values: &mut [MaybeUninit<V>],
    mut count: usize,
    combine: impl Fn(V, V) -> V,
) -> V {
    // Three levels at a time, in registers, while no node is left over.
    while count.is_multiple_of(8) {
        let (level, above) = values.split_at_mut(count);
        count /= 8;
        // SAFETY: the caller filled the first level, and this loop each later one.
        let (eights, _) = unsafe { level.assume_init_ref() }.as_chunks();
        for (parent, &[a, b, c, d, e, f, g, h]) in above[..count].iter_mut().zip(eights) {
            parent
                .write(combine(combine(combine(a, b), combine(c, d)), combine(combine(e, f), combine(g, h))));
        }
        values = above;
    }
    // The tree of a count with several set bits joins its complete subtrees from the right, and an odd node out
    // at any level is the next of those.
    let mut right = None;
    loop {
        let (level, above) = values.split_at_mut(count);
        // SAFETY: as above.
        let pairs = unsafe { level.assume_init_ref() }.chunks_exact(2);
        if let [left] = *pairs.remainder() {
            let joined = right.map_or(left, |right| combine(left, right));
            if count == 1 {
                return joined;
            }
            right = Some(joined);
        }
        count /= 2;
        for (parent, pair) in above[..count].iter_mut().zip(pairs) {
            parent.write(combine(pair[0], pair[1]));
        }
        values = above;
    }
}

/// Given a span's values in `span[1..]`, leaves in `span[k]` the largest node that ends just before item `k`, and
/// returns the tree over the span.
pub(crate) fn sweep_up<V: Copy>(span: &mut [V], combine: impl Fn(V, V) -> V) -> V {
    let count = span.len() - 1;
    let mut width = 1;
    while 2 * width <= count {
        for parent in span[1..].chunks_exact_mut(2 * width) {
            parent[2 * width - 1] = combine(parent[width - 1], parent[2 * width - 1]);
        }
        width *= 2;
    }
    let (mut total, mut end) = (span[count], count & (count - 1));
    while end > 0 {
        total = combine(span[end], total);
        end &= end - 1;
    }
    total
}

/// After [`sweep_up`], leaves in `span[k]` what a scan gives item `k`.
pub(crate) fn sweep_down<V: Copy>(span: &mut [V], before_first: V, combine: impl Fn(V, V) -> V) {
    span[0] = before_first;
    for item in 1..span.len() - 1 {
        span[item] = combine(span[item & (item - 1)], span[item]);
    }
}
