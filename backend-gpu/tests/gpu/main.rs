//! The layer above the driver, on the simulator, with programs written directly in the IR.

mod failures;
mod instances;
mod ir;
mod memory;
mod patterns;
mod printer;
mod replay;
mod rig;
