//! Labelled arrays, and borrows of them.
//!
//! [`View`], [`ViewRef`] and [`ViewMut`] each wrap a [`RawView`](crate::storage::RawView), and add what may be done.

mod borrowed;
pub(crate) mod copy;
mod elements;
pub(crate) mod format;
mod handle;
mod host;
#[cfg(feature = "ndarray")]
mod ndarray;
mod owned;
mod parts;
pub(crate) mod select;
mod unfilled;

pub(crate) use borrowed::InMemory;
pub use borrowed::{AsView, AsViewMut, ViewMut, ViewRef};
pub use copy::deep_copy;
pub(crate) use handle::shape_and_copy;
pub use owned::View;
pub use select::{Selection, Selector};
