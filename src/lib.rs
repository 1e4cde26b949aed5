//! Write a kernel once and run it on CPU cores and GPUs.

pub use einkorn_core::{Error, Result};
