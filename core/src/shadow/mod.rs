//! What a body's shadow calls.
//!
//! A shadow is dead code with the same types as the body. Each slot is created in live code, with type
//! parameters left open, and used once in the shadow, where rustc infers them. So the live code, which fills
//! [`Slots`], learns the types without any of the shadow running. Nothing here that takes a slot is ever called.

mod call;
mod methods;
mod operator;
mod slots;

pub use call::{Call, Callee, Describe, Receiver, called, receiver};
pub(crate) use call::{Code, callee_of, conjure};
pub use methods::{
    ArrayMethods, IntegerMethods, RowMethods, SharedMethods, ViewMethods, iterable, printable,
};
pub use operator::{Operator, Overload, Primitive, left, only, op, right, updated};
pub(crate) use slots::Slot;
pub use slots::{Slots, constant, see};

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
