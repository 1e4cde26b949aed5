//! Writes that are meant to collide.
//!
//! | To | Use |
//! |---|---|
//! | Change an element and learn its old value | [`Atomic`], from [`View::atomic`](crate::View::atomic) |
//! | Publish other writes | [`Atomic::ordered`], or [`fence`] |

pub(crate) mod companions;
mod element;
mod handle;
mod host;
mod order;
mod refusals;

pub use element::{AtomicBits, AtomicNumber, AtomicValue};
pub use handle::Atomic;
pub use order::{AcqRel, Acquire, MemoryOrder, Relaxed, Release, fence};
