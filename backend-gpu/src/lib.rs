//! What einkorn's GPU backends share: code generation, launches and memory, above a small [`driver::Driver`].

pub mod cache;
pub mod driver;
pub mod vendor;
