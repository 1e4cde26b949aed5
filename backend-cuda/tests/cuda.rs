//! NVRTC and the CUDA driver. `--ignored nvrtc` needs only NVRTC, and `--ignored gpu` a GPU too.

#[path = "../../backend-gpu/tests/conformance/mod.rs"]
mod conformance;

use einkorn_backend_cuda::{CudaPlatform, Nvrtc};
use einkorn_backend_gpu::driver::{CompileOptions, Compiler, DriverError, Platform};
use einkorn_core::Settings;

#[test]
fn a_device_that_is_not_there_is_an_error_that_says_why() {
    let Err(DriverError::Unavailable(reason)) = CudaPlatform::open(u32::MAX, &Settings::new()) else {
        panic!("wrong result")
    };
    let cause = if CudaPlatform::device_count().is_ok() { "no CUDA device 4294967295" } else { "NVIDIA" };
    assert!(reason.contains(cause), "{reason}");
}

#[test]
fn a_compiler_that_cannot_be_had_is_an_error_that_says_why() {
    let cause = if Nvrtc::new("sm_90").is_ok() { "only for sm_7" } else { "install the CUDA toolkit" };
    for architecture in ["sm_999", "sm_60", "gfx90a", "", "sm_90 --use_fast_math"] {
        let Err(DriverError::Unavailable(reason)) = Nvrtc::new(architecture) else { panic!("wrong result") };
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_dialect() {
    let compilers = ["sm_75", " SM_90\n"].map(|architecture| Nvrtc::new(architecture).unwrap());
    assert_ne!(compilers[0].identity(), compilers[1].identity());
    for nvrtc in &compilers {
        conformance::check_compiler(nvrtc);
        let image = nvrtc.compile(&conformance::source(nvrtc, "axpy"), CompileOptions::default()).unwrap();
        assert!(conformance::contains(&image, ".debug_line"));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_passes_the_driver_checks_and_can_be_opened_again() {
    for _ in 0..2 {
        conformance::check_driver(&*CudaPlatform::open(0, &Settings::new()).unwrap());
    }
}
