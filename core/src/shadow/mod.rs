//! What a body's shadow calls.
//!
//! A shadow is dead code with the same types as the body. Each slot is created in live code, with type
//! parameters left open, and used once in the shadow, where rustc infers them. So the live code, which fills
//! [`Slots`](crate::lower::Slots), learns the types without any of the shadow running. Nothing here that takes a slot is ever called.

mod call;
mod numbers;
mod operator;
mod slots;
pub mod unmarked;

pub use call::{Call, Describe, Receiver, called, receiver};
pub(crate) use call::{callee_of, companions, conjure, family};
pub use numbers::DeviceFrom;
pub(crate) use numbers::{Conversion, Floats};
pub use operator::{Operator, Primitive, op, sides};
pub(crate) use slots::Seen;
pub use slots::constant;

use std::marker::PhantomData;

/// Starts dead code.
pub fn never() -> ! {
    unreachable!("a shadow never runs")
}

/// A value of whatever type is wanted.
pub fn any<T>() -> T {
    never()
}

pub fn type_of<T>(_value: &T) -> PhantomData<T> {
    PhantomData
}

pub fn value_of<T>(_type: PhantomData<T>) -> T {
    never()
}
