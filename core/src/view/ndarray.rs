//! Conversions to and from `ndarray`'s views, without copies.

use std::ptr::NonNull;

use ndarray::{ArrayView, ArrayViewMut, Dimension, ShapeBuilder, StrideShape};

use super::{ViewMut, ViewRef};
use crate::storage::{Access, RawView};
use crate::{Error, HostAccessible, HostMemory, Result};

fn check_rank(label: &str, from: usize, to: usize) -> Result<()> {
    if from == to {
        Ok(())
    } else {
        Err(Error::view("convert", label, format!("it has rank {from}, not {to}")))
    }
}

impl<T, const RANK: usize> RawView<'_, T, RANK> {
    fn from_array(pointer: *mut T, extents: &[usize], strides: &[isize]) -> Result<Self> {
        const { assert!(RANK <= crate::backend::device::MAX_RANK, "a view has at most 8 axes") };
        check_rank("borrowed", extents.len(), RANK)?;
        if (0..RANK).any(|axis| strides[axis] < 0 && extents[axis] > 1) {
            return Err(Error::view("convert", "borrowed", format!("strides {strides:?} run backwards")));
        }
        let pointer = NonNull::new(pointer).expect("an array has an address");
        let strides = std::array::from_fn(|axis| strides[axis].unsigned_abs());
        Ok(Self::borrowed(pointer, std::array::from_fn(|axis| extents[axis]), strides))
    }

    fn to_array<D: Dimension>(self, access: Access) -> Result<(StrideShape<D>, *mut T)> {
        check_rank(self.label(), RANK, D::NDIM.unwrap_or(RANK))?;
        let (mut extents, mut strides) = (D::zeros(RANK), D::zeros(RANK));
        let pointer = self.lend_to_host(access)?.pointer;
        for axis in 0..RANK {
            extents[axis] = self.extents[axis];
            strides[axis] = if self.extents[axis] > 1 { self.strides[axis] } else { 0 };
        }
        // `ndarray` moves the pointer along the strides even of an empty array, and gives such an array zeros.
        Ok((if self.len() == 0 { extents.into() } else { extents.strides(strides) }, pointer))
    }
}

/// Fails if the ranks differ or an axis is reversed.
impl<'a, T, D: Dimension, const RANK: usize> TryFrom<ArrayView<'a, T, D>>
    for ViewRef<'a, T, RANK, HostMemory>
{
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, D>) -> Result<Self> {
        let raw = RawView::from_array(array.as_ptr().cast_mut(), array.shape(), array.strides())?;
        // SAFETY: the elements are those of an array view, which shares them for `'a`.
        Ok(unsafe { Self::from_raw(raw) })
    }
}

/// Fails if the ranks differ or an axis is reversed.
impl<'a, T, D: Dimension, const RANK: usize> TryFrom<ArrayViewMut<'a, T, D>>
    for ViewMut<'a, T, RANK, HostMemory>
{
    type Error = Error;

    fn try_from(mut array: ArrayViewMut<'a, T, D>) -> Result<Self> {
        let raw = RawView::from_array(array.as_mut_ptr(), array.shape(), array.strides())?;
        // SAFETY: the elements are those of a mutable array view, which are distinct and its own for `'a`.
        Ok(unsafe { Self::from_raw(raw) })
    }
}

/// Waits for the launches that write the view. Fails if the ranks differ.
impl<'a, T, D: Dimension, const RANK: usize, M: HostAccessible> TryFrom<ViewRef<'a, T, RANK, M>>
    for ArrayView<'a, T, D>
{
    type Error = Error;

    fn try_from(view: ViewRef<'a, T, RANK, M>) -> Result<Self> {
        let (shape, pointer) = view.raw.to_array(Access::Read)?;
        // SAFETY: the elements are the view's, on the host, and nothing writes them during `'a`.
        Ok(unsafe { Self::from_shape_ptr(shape, pointer) })
    }
}

/// Waits for the launches that use the view. Fails if the ranks differ.
impl<'a, T, D: Dimension, const RANK: usize, M: HostAccessible> TryFrom<ViewMut<'a, T, RANK, M>>
    for ArrayViewMut<'a, T, D>
{
    type Error = Error;

    fn try_from(view: ViewMut<'a, T, RANK, M>) -> Result<Self> {
        let (shape, pointer) = view.raw.to_array(Access::Write)?;
        // SAFETY: the elements are the view's, distinct and on the host, and nothing else uses them during `'a`.
        Ok(unsafe { Self::from_shape_ptr(shape, pointer) })
    }
}
