//! Labelled arrays, and borrows of them.

mod binder;
mod borrowed;
mod raw;

pub(crate) use binder::Access;
pub use binder::Binder;
pub use borrowed::{ViewMut, ViewRef};
pub(crate) use raw::RawView;
pub use raw::ViewIndex;
