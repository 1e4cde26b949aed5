//! Writes that are meant to collide.
//!
//! | To | Use |
//! |---|---|
//! | Change an element and learn its old value | [`Atomic`], from [`View::atomic`](crate::View::atomic) |
//! | Only add, as in a histogram or a force loop | [`Scatter`], from [`View::scatter`](crate::View::scatter) |
//! | Publish other writes | [`Atomic::ordered`], or [`fence`] |
//! | Give each running item a slot of its own | [`UniqueTokens`] |

pub(crate) mod companions;
mod element;
mod handle;
mod host;
mod order;
mod refusals;
mod scatter;
mod tokens;

pub use element::{AtomicBits, AtomicNumber, AtomicValue};
pub use handle::Atomic;
pub use order::{AcqRel, Acquire, MemoryOrder, Relaxed, Release, fence};
pub use scatter::Scatter;
pub use tokens::{Tokens, UniqueTokens};
