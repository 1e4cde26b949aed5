//! What a body's shadow calls.
//!
//! A shadow is dead code with the same types as the body. Each slot is created in live code, with type
//! parameters left open, and used once in the shadow, where rustc infers them. So the live code, which fills
//! [`Slots`], learns the types without any of the shadow running. Nothing here that takes a slot is ever called.

mod call;
mod methods;
mod numbers;
mod operator;
mod slots;
mod standard;
pub mod unmarked;

pub use call::{Call, Callee, Describe, Receiver, called, receiver};
pub(crate) use call::{Code, callee_of, conjure};
pub use methods::{ArrayMethods, RowMethods, SharedMethods, ViewMethods, iterable, printable};
pub(crate) use numbers::{Conversion, Floats};
pub use numbers::{
    DefaultMethods, DeviceFrom, FloatMethods, IntegerMethods, IntoMethods, OrderMethods, RealMethods,
    SignedMethods, UnsignedMethods,
};
pub use operator::{Operator, Overload, Primitive, op, sides};
pub(crate) use slots::{Seen, Slot, device_bytes};
pub use slots::{Slots, constant};
pub use standard::{OptionMethods, Standard, same};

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
