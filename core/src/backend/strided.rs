//! Copies that take loops, and the kernels with which a device does them.

use smallvec::SmallVec;

use super::Instance;
use crate::Result;

/// Most copies need no more loops than this, and get a kernel that has no more.
pub(crate) const FEW_LOOPS: usize = 3;

/// The kernels for strided copies and fills. They are launches, and a launch may have to copy a managed view, so copies
/// reach them through the device.
pub struct Strided {
    pub(crate) copy: unsafe fn(&Instance, Plan) -> Result<()>,
    pub(crate) fill: unsafe fn(&Instance, &Plan, u64) -> Result<()>,
}

/// One loop, with its strides in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub(crate) extent: usize,
    pub(crate) to: usize,
    pub(crate) from: usize,
}

impl Loop {
    pub(crate) const ONCE: Self = Self { extent: 1, to: 0, from: 0 };
}

/// The fewest loops that visit a destination and a source together.
pub(crate) struct Plan {
    pub(crate) to: *mut u8,
    pub(crate) from: *const u8,
    /// The bytes that each turn of the innermost loop copies.
    pub(crate) element: usize,
    /// From the destination's largest stride to its smallest. None has extent 1.
    pub(crate) loops: SmallVec<[Loop; 9]>,
}

// SAFETY: it is only a description.
unsafe impl Sync for Plan {}

impl Plan {
    /// Adds an innermost loop, or lengthens the present one if that visits the same addresses.
    pub(crate) fn nest(&mut self, inner: Loop) {
        match self.loops.last_mut() {
            _ if inner.extent == 1 => {}
            Some(outer) if outer.to == inner.to * inner.extent && outer.from == inner.from * inner.extent => {
                *outer = Loop { extent: outer.extent * inner.extent, ..inner };
            }
            _ => self.loops.push(inner),
        }
    }

    /// The same copy in elements of `bytes`, which divides their present size.
    pub(crate) fn in_words(mut self, bytes: usize) -> Self {
        self.nest(Loop { extent: self.element / bytes, to: bytes, from: bytes });
        self.element = bytes;
        self
    }

    /// The size of the widest word that tiles every element. No scalar is wider, so none is copied in halves.
    pub(crate) fn word(&self) -> usize {
        let sizes = self.loops.iter().flat_map(|each| [each.to, each.from]);
        1 << sizes
            .fold(8 | self.element | self.to.addr() | self.from.addr(), |all, size| all | size)
            .trailing_zeros()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.element * self.loops.iter().map(|each| each.extent).product::<usize>()
    }

    /// Whether one copy of adjacent bytes does it all.
    pub(crate) fn is_contiguous(&self) -> bool {
        self.loops.iter().all(|each| each.to == self.element && each.from == self.element)
    }
}

/// The offsets in the destination and the source at turn `number` of nested `loops`.
pub(crate) fn offsets(loops: &[Loop], mut number: usize) -> (usize, usize) {
    loops.iter().rev().fold((0, 0), |(to, from), each| {
        let index = number % each.extent;
        number /= each.extent;
        (to + index * each.to, from + index * each.from)
    })
}

pub(crate) fn turns(loops: &[Loop]) -> usize {
    loops.iter().map(|each| each.extent).product()
}
