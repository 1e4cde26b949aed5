//! Traits for code that is generic over a number type, and the maths that the standard library lacks.

mod complex;
mod number;
mod real;

pub use complex::ComplexMethods;
pub use number::Number;
pub use real::{Real, erf, erfc, gamma, ln_gamma};
