//! Labelled arrays, and borrows of them.

mod binder;
mod borrowed;
mod copy;
mod owned;
mod raw;

pub(crate) use binder::Access;
pub use binder::Binder;
pub use borrowed::{AsView, AsViewMut, ViewMut, ViewRef};
pub use copy::deep_copy;
pub use owned::View;
pub(crate) use raw::RawView;
pub use raw::ViewIndex;
