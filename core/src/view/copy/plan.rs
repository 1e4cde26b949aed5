//! The fewest loops that visit two spans together.

use smallvec::SmallVec;

use crate::view::Span;

/// One loop, with its strides in bytes.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub(super) extent: usize,
    pub(super) to: usize,
    pub(super) from: usize,
}

impl Loop {
    pub(super) const ONCE: Self = Self { extent: 1, to: 0, from: 0 };
}

pub(super) struct Plan {
    pub(super) to: *mut u8,
    pub(super) from: *const u8,
    /// The bytes that each turn of the innermost loop copies.
    pub(super) element: usize,
    /// From the destination's largest stride to its smallest. None has extent 1.
    pub(super) loops: SmallVec<[Loop; 9]>,
}

// SAFETY: it is only a description.
unsafe impl Sync for Plan {}

impl Plan {
    /// The spans have equal extents and elements, and are not empty.
    pub(super) fn new(to: &Span, from: &Span) -> Self {
        let mut plan = Self { to: to.start, from: from.start, element: to.element, loops: SmallVec::new() };
        for axis in to.order() {
            plan.nest(Loop { extent: to.extents[axis], to: to.strides[axis], from: from.strides[axis] });
        }
        plan
    }

    /// Adds an innermost loop, or lengthens the present one if that visits the same addresses.
    fn nest(&mut self, inner: Loop) {
        match self.loops.last_mut() {
            _ if inner.extent == 1 => {}
            Some(outer) if outer.to == inner.to * inner.extent && outer.from == inner.from * inner.extent => {
                *outer = Loop { extent: outer.extent * inner.extent, ..inner };
            }
            _ => self.loops.push(inner),
        }
    }

    /// The same copy in elements of `bytes`, which divides their present size.
    pub(super) fn in_words(mut self, bytes: usize) -> Self {
        self.nest(Loop { extent: self.element / bytes, to: bytes, from: bytes });
        self.element = bytes;
        self
    }

    pub(super) fn bytes(&self) -> usize {
        self.element * self.loops.iter().map(|each| each.extent).product::<usize>()
    }

    /// Whether one copy of adjacent bytes does it all.
    pub(super) fn is_contiguous(&self) -> bool {
        self.loops.iter().all(|each| each.to == self.element && each.from == self.element)
    }
}

/// The offsets in the destination and the source at turn `number` of nested `loops`.
pub(super) fn offsets(loops: &[Loop], mut number: usize) -> (usize, usize) {
    loops.iter().rev().fold((0, 0), |(to, from), each| {
        let index = number % each.extent;
        number /= each.extent;
        (to + index * each.to, from + index * each.from)
    })
}

pub(super) fn turns(loops: &[Loop]) -> usize {
    loops.iter().map(|each| each.extent).product()
}
