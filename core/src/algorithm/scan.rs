//! Scans that replace a view's elements.

use crate::{AsViewMut, DeviceCopy, ExecutionSpace, Reduction, Result, kernel};

/// Replaces each element by the combination of those before it, and returns the combination of all.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Result, Sum, View, algorithm::exclusive_scan};
///
/// fn offsets(space: &impl ExecutionSpace) -> Result<()> {
///     let mut counts = View::from_slice(space, "counts", &[3_u32, 0, 2])?;
///     assert_eq!(exclusive_scan(space, &mut counts, Sum)?, 5);
///     assert_eq!(counts.to_vec()?, [0, 3, 3]);
///     Ok(())
/// }
/// ```
pub fn exclusive_scan<T, R>(
    space: &impl ExecutionSpace,
    mut view: impl AsViewMut<T, 1>,
    reducer: R,
) -> Result<R::Output>
where
    T: DeviceCopy,
    R: Reduction<T, usize, Value = T>,
{
    let mut view = view.as_view_mut().erase();
    // SAFETY: in both kernels an item uses only its own element, and its second kernel runs after its first.
    let x = unsafe { view.shared_unchecked() };
    let receiver = kernel!(|i, before: T| x[i] = before);
    space.parallel_scan("einkorn::exclusive_scan", 0..x.len(), reducer, kernel!(|i| x[i]), receiver)
}

/// Replaces each element by the combination of those before it and itself, and returns the combination of all.
pub fn inclusive_scan<T, R>(
    space: &impl ExecutionSpace,
    mut view: impl AsViewMut<T, 1>,
    reducer: R,
) -> Result<R::Output>
where
    T: DeviceCopy,
    R: Reduction<T, usize, Value = T> + Clone,
{
    let mut view = view.as_view_mut().erase();
    // SAFETY: as in `exclusive_scan`.
    let x = unsafe { view.shared_unchecked() };
    let receiver = kernel!(|i, before: T| x[i] = reducer.combine(before, reducer.lift(x[i], i)));
    space.parallel_scan("einkorn::inclusive_scan", 0..x.len(), reducer.clone(), kernel!(|i| x[i]), receiver)
}
