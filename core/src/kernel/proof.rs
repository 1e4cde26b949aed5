//! Settles `index ± invariant` bounds checks once per launch.

use std::ops::Range;

use crate::backend::device::MAX_RANK;

/// The indices at which every access of the form `view[index ± invariant]` is in bounds.
#[derive(Clone, Debug)]
pub struct SafeBox {
    /// For each axis of the launch, a range of indices. Any may be empty or reversed.
    pub(crate) axes: [Range<i128>; MAX_RANK],
    /// Whether the last axis of every view that the kernel indexes has stride 1. The host's proven form
    /// assumes so; a device's does not.
    pub(crate) unit_stride: bool,
}
