//! Arrays that have a copy in each memory that they have visited.

mod ranges;
mod sides;
mod writers;

pub(crate) use sides::{Destination, Intent, NOWHERE, Sides};
pub(crate) use writers::Writing;

/// How much a [`ManagedView`](crate::ManagedView) has moved between its copies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// The number of transfers.
    pub count: u64,
    /// Their total size.
    pub bytes: u64,
}
