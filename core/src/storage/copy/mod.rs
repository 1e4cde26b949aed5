//! Copies and fills of bytes, between any two memories and layouts.

mod device;
mod host;
mod route;

pub(crate) use route::{Manner, Operand, fill, transfer};
