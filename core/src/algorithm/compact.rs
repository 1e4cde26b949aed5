//! Copies the elements that a predicate keeps, in one scan.
//!
//! A scan's second kernel learns of earlier items only. So the running value says whether the last of them was
//! kept, and each item copies the element before its own. That way the predicate runs once, and needs no flags.

use crate::reduce::sealed::Sealed;
use crate::{
    AsView, AsViewMut, DeviceCopy, Error, ExecutionSpace, Kernel, Reduction, Result, deep_copy_on, device,
    kernel,
};

/// Copies each `source[i]` for which `keep` yields true to the front of `destination`, in order, and returns how many
/// there are. The rest of `destination` is unchanged.
///
/// `keep` runs once for each index of `source`, and may read any view. If `destination` is too short it is filled, and
/// the error says how long it must be.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Result, View, algorithm::copy_if, kernel};
///
/// fn positive<S: ExecutionSpace>(space: &S, x: &View<f64, 1, S::Memory>) -> Result<Vec<f64>> {
///     let mut kept = View::unfilled(space, "kept", [x.len()])?;
///     let count = copy_if(space, &mut kept, x, kernel!(|i| x[i] > 0.0))?;
///     kept.subview(..count)?.to_vec()
/// }
/// ```
pub fn copy_if<T: DeviceCopy>(
    space: &impl ExecutionSpace,
    mut destination: impl AsViewMut<T, 1>,
    source: impl AsView<T, 1>,
    keep: impl Kernel<usize, Output = bool>,
) -> Result<usize> {
    let (mut destination, source) = (destination.as_view_mut().erase(), source.as_view().erase());
    let (len, room) = (source.len(), destination.len());
    // SAFETY: an item writes only if the one before it was kept, and no two kept items have the same count.
    let out = unsafe { destination.shared_unchecked() };
    let place = kernel!(|i, before: usize| {
        let count = before / ONE;
        if before & LAST_KEPT != 0 && count <= room {
            out[count - 1] = source[i - 1];
        }
    });
    let total = space.parallel_scan("einkorn::copy_if", 0..len, Kept, keep, place)?;
    let count = total / ONE;
    if count > room {
        let reason = format!("{count} elements of `{}` are kept, but it has room for {room}", source.label());
        return Err(Error::view("copy into", destination.label(), reason));
    }
    if total & LAST_KEPT != 0 {
        deep_copy_on(space, destination.subview_mut::<1>(count - 1..count)?, source.subview(len - 1..len)?)?;
    }
    Ok(count)
}

const LAST_KEPT: usize = 1;
const LAST_DROPPED: usize = 2;
const LAST: usize = LAST_KEPT | LAST_DROPPED;
/// The count lies above the two flags.
const ONE: usize = LAST + 1;

/// Counts the kept items, and remembers what became of the last item.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Kept;

impl Sealed<bool> for Kept {}

#[device]
impl Reduction<bool, usize> for Kept {
    type Value = usize;
    type Output = usize;
    const COMMUTES: bool = false;

    fn identity(&self) -> usize {
        0
    }

    fn lift(&self, kept: bool, _index: usize) -> usize {
        if kept { ONE | LAST_KEPT } else { LAST_DROPPED }
    }

    fn combine(&self, a: usize, b: usize) -> usize {
        if b == 0 { a } else { (a & !LAST) + b }
    }

    #[host]
    fn finish(&self, value: usize) -> usize {
        value
    }
}
