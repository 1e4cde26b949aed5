//! The bytes behind views: who owns them, where they are current, and what is pending on them.
//!
//! Every view comes down to a [`RawView`]: an address, extents, strides and an [`Owner`]. The owner has the label and
//! says what kind of memory stands behind the address. A [`Binder`] readies them for a launch.

mod binder;
mod block;
pub(crate) mod copy;
pub(crate) mod managed;
mod order;
mod owner;
mod raw;
pub(crate) mod scattered;
pub(crate) mod shape;
mod span;

pub use binder::Binder;
pub(crate) use block::{Block, check_runtime};
pub use managed::Transfers;
pub(crate) use order::Access;
pub(crate) use owner::{Owner, Storage};
pub(crate) use raw::RawView;
pub use raw::ViewIndex;
use scattered::Scattered;
pub use shape::Shape;
pub(crate) use span::Span;
