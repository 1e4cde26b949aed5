//! Copies in the order of an instance.

use super::ExecutionSpace;
use crate::storage::copy::Manner;
use crate::view::copy::views;
use crate::{AsView, AsViewMut, DeviceCopy, Result};

/// As [`deep_copy`](crate::deep_copy), but queued on `space` like a launch, if that is a device which reaches both views.
///
/// Later uses of either view wait for it as they need to. A copy to or from ordinary host memory has finished when
/// it returns, so overlapping a transfer with other work takes [`PageLockedMemory`](crate::PageLockedMemory).
pub fn deep_copy_on<T: DeviceCopy, const RANK: usize>(
    space: &impl ExecutionSpace,
    mut destination: impl AsViewMut<T, RANK>,
    source: impl AsView<T, RANK>,
) -> Result<()> {
    let manner = Manner::Ordered(Some(space.instance()));
    // SAFETY: as in `deep_copy`.
    unsafe { views(destination.as_view_mut().raw, source.as_view().raw, manner) }
}
