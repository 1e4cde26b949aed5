//! A stand-in for ROCm. One shared library exports the calls of `libamdhip64`, `libhiprtc` and `libamd_comgr`
//! that einkorn makes, and runs them on the simulated GPU. Kernels keep the HIP dialect: `builtins.h` supplies
//! what it rests on.
//!
//! It is stricter than HIP, for every handle must belong to the calling thread's current device. It explains
//! each call that it refuses on stderr. `docs/hip.md` lists the variables that configure it.

#![cfg(target_os = "linux")]

#[path = "../../../backend-hip/src/abi.rs"]
mod abi;
mod compiler;
mod harness;
mod launch;
mod runtime;
mod state;

pub use harness::{Control, install};

/// Checks the exports against the signatures that the backend calls them with.
mod signatures {
    use crate::abi::*;

    mod exports {
        pub(super) use crate::compiler::*;
        pub(super) use crate::launch::*;
        pub(super) use crate::runtime::*;
    }

    macro_rules! check {
        ($(fn $name:ident($($argument:ty),*) -> $result:ty;)*) => {
            $(const _: unsafe extern "C" fn($($argument),*) -> $result = exports::$name;)*
        };
    }
    runtime_functions!(check!());
    compiler_functions!(check!());
    comgr_functions!(check!());
}
