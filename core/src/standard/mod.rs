//! The companions of what cannot carry `#[device]`: the standard library's functions, and the methods of views.

mod functions;
mod numbers;
mod views;

pub use functions::{OptionMethods, Standard, same};
pub use numbers::{
    DefaultMethods, FloatMethods, IntegerMethods, IntoMethods, OrderMethods, RealMethods, SignedMethods,
    UnsignedMethods,
};
pub use views::{ArrayMethods, ReadMethods, RowMethods, SharedMethods, ViewMethods, iterable, printable};
