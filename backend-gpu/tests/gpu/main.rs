//! The layer above the driver, on the simulator, with programs written directly in the IR.

mod ir;
mod patterns;
mod rig;
