//! Labelled arrays, and borrows of them.
//!
//! Every view comes down to a [`RawView`]: an address, extents, strides and an [`Owner`]. The owner has the label and
//! says what kind of memory stands behind the address. [`View`], [`ViewRef`] and [`ViewMut`] add what may be done.

mod binder;
mod block;
mod borrowed;
pub(crate) mod copy;
mod elements;
pub(crate) mod format;
mod host;
mod loan;
#[cfg(feature = "ndarray")]
mod ndarray;
pub(crate) mod order;
mod owned;
mod owner;
mod parts;
mod raw;
pub(crate) mod select;
mod shape;
mod span;
mod unfilled;

pub use binder::Binder;
pub(crate) use block::{Block, check_runtime};
pub(crate) use borrowed::InMemory;
pub use borrowed::{AsView, AsViewMut, ViewMut, ViewRef};
pub use copy::{deep_copy, deep_copy_on};
pub use loan::Loan;
pub(crate) use order::Access;
pub use owned::View;
pub(crate) use owner::{Owner, Storage};
pub(crate) use raw::RawView;
pub use raw::ViewIndex;
pub use select::{Selection, Selector};
pub use shape::Shape;
pub(crate) use span::Span;
