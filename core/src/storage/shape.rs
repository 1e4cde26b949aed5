//! Extents, and how they are laid out in memory.

use std::cmp::Reverse;

use crate::backend::device::MAX_RANK;
use crate::{Error, Result};

/// The extents of a view and their layout. Wherever one is taken, plain extents such as `[n, m]` mean row-major.
///
/// A layout changes speed and never meaning: indices, copies and `to_vec` give the same results under all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape<const RANK: usize> {
    extents: [usize; RANK],
    layout: Layout<RANK>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Layout<const RANK: usize> {
    /// No gaps, with these axes from the largest stride to the smallest.
    Packed([usize; RANK]),
    FollowSpace,
    Strided([usize; RANK]),
}

/// A shape that has been checked: no two indices meet, and no size overflows.
#[derive(Clone, Copy)]
pub(crate) struct Geometry<const RANK: usize> {
    pub(crate) extents: [usize; RANK],
    pub(crate) strides: [usize; RANK],
    /// The elements from the first to the last, gaps included.
    pub(crate) room: usize,
}

impl<const RANK: usize> Shape<RANK> {
    /// The last axis has stride 1, as in C. Kokkos calls it `LayoutRight`.
    pub fn row_major(extents: [usize; RANK]) -> Self {
        Self { extents, layout: Layout::Packed(std::array::from_fn(|axis| axis)) }
    }

    /// The first axis has stride 1, as in Fortran. Kokkos calls it `LayoutLeft`.
    pub fn column_major(extents: [usize; RANK]) -> Self {
        Self { extents, layout: Layout::Packed(std::array::from_fn(|axis| RANK - 1 - axis)) }
    }

    /// Row-major in the memory of host threads and column-major in a GPU's, as Kokkos does by default. It suits
    /// kernels that run in parallel over the first axis and loop over the others.
    pub fn follow_space(extents: [usize; RANK]) -> Self {
        Self { extents, layout: Layout::FollowSpace }
    }

    /// Any strides, in elements. Each must step over all that the smaller ones reach, or using the shape fails.
    pub fn strided(extents: [usize; RANK], strides: [usize; RANK]) -> Self {
        Self { extents, layout: Layout::Strided(strides) }
    }

    /// The number of indices along each axis.
    pub fn extents(&self) -> [usize; RANK] {
        self.extents
    }

    /// No gaps, and the axes in the order that `strides` has them.
    pub(crate) fn packed_like(extents: [usize; RANK], strides: [usize; RANK]) -> Self {
        let mut order = std::array::from_fn(|axis| axis);
        order.sort_by_key(|&axis| Reverse(strides[axis]));
        Self { extents, layout: Layout::Packed(order) }
    }

    /// The shape that a view keeps when its extents change: the same order of axes, and no gaps.
    pub(crate) fn with_extents(self, extents: [usize; RANK]) -> Self {
        match self.layout {
            Layout::Strided(strides) => Self::packed_like(extents, strides),
            layout => Self { extents, layout },
        }
    }

    /// Decides a layout that follows the space.
    pub(crate) fn settled(self, on_device: bool) -> Self {
        match self.layout {
            Layout::FollowSpace if on_device => Self::column_major(self.extents),
            Layout::FollowSpace => Self::row_major(self.extents),
            _ => self,
        }
    }

    /// Checks the shape for elements of `element_bytes` each.
    pub(crate) fn geometry(self, label: &str, element_bytes: usize) -> Result<Geometry<RANK>> {
        const { assert!(RANK <= MAX_RANK, "a view has at most 8 axes") };
        let extents = self.extents;
        let overflow =
            || Error::ExtentOverflow { label: label.to_owned(), extents: extents.to_vec(), element_bytes };
        let (order, given) = match self.layout {
            Layout::Packed(order) => (order, None),
            Layout::FollowSpace => return self.settled(false).geometry(label, element_bytes),
            Layout::Strided(strides) => {
                let mut order = std::array::from_fn(|axis| axis);
                order.sort_by_key(|&axis| Reverse(strides[axis]));
                (order, Some(strides))
            }
        };
        // An empty axis counts as 1 here, so that no product of the other extents can overflow later.
        let (mut strides, mut room) = ([0; RANK], 1_usize);
        for axis in order.into_iter().rev() {
            strides[axis] = given.map_or(room, |given| given[axis]);
            let steps = extents[axis].saturating_sub(1);
            if steps > 0 && strides[axis] < room {
                let reason = format!(
                    "strides {:?} make elements of extents {extents:?} overlap",
                    given.unwrap_or(strides)
                );
                return Err(Error::view("lay out", label, reason));
            }
            room = steps
                .checked_mul(strides[axis])
                .and_then(|far| far.checked_add(room))
                .ok_or_else(overflow)?;
        }
        if room.checked_mul(element_bytes.max(1)).is_none_or(|bytes| bytes > isize::MAX as usize) {
            return Err(overflow());
        }
        Ok(Geometry { extents, strides, room: if extents.contains(&0) { 0 } else { room } })
    }
}

impl<const RANK: usize> From<[usize; RANK]> for Shape<RANK> {
    fn from(extents: [usize; RANK]) -> Self {
        Self::row_major(extents)
    }
}

impl<const RANK: usize> Geometry<RANK> {
    /// The room as an allocation of `T`, for which the shape was checked.
    pub(crate) fn layout<T>(&self) -> std::alloc::Layout {
        std::alloc::Layout::array::<T>(self.room).expect("`Shape::geometry` has checked the size")
    }
}
