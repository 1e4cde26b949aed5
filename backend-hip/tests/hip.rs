//! The HIP backend against the real thing. `--ignored rocm` needs ROCm but no GPU, `--ignored published` needs
//! the crate registry, and `--ignored gpu` an AMD GPU.

#[path = "../../backend-gpu/tests/conformance/mod.rs"]
mod conformance;
mod published;

use einkorn_backend_gpu::driver::{Compiler, DriverError, Platform};
use einkorn_backend_hip::{HipPlatform, Hiprtc};
use einkorn_core::Settings;

#[test]
fn a_device_that_is_not_there_is_an_error_that_says_why() {
    let Err(DriverError::Unavailable(reason)) = HipPlatform::open(u32::MAX, &Settings::default()) else {
        panic!("wrong result")
    };
    let causes = ["install ROCm 6 or later", "HIP finds no device", "no HIP device 4294967295"];
    assert!(causes.iter().any(|cause| reason.contains(cause)), "{reason}");
}

#[test]
#[ignore = "needs ROCm"]
fn rocm_has_every_symbol_and_counts_its_devices_or_says_that_there_is_none() {
    Hiprtc::new("gfx90a").unwrap();
    match HipPlatform::device_count() {
        Ok(count) => assert!(count > 0),
        Err(error) => assert!(error.to_string().starts_with("HIP finds no device"), "{error}"),
    }
}

#[test]
#[ignore = "needs ROCm"]
fn rocm_compiles_the_dialect() {
    let mut identities = Vec::new();
    for (architecture, wavefront) in [("gfx90a:sramecc+:xnack-", 64), (" GFX942\n", 64), ("gfx1100", 32)] {
        let hiprtc = Hiprtc::new(architecture).unwrap();
        assert_eq!(hiprtc.wavefront(), wavefront);
        assert!(!identities.contains(&hiprtc.identity()));
        identities.push(hiprtc.identity());
        conformance::check_compiler(&hiprtc);
    }
}

#[test]
#[ignore = "needs ROCm"]
fn rocm_is_never_given_an_architecture_that_it_does_not_know() {
    for architecture in ["gfx9999", "gfx9", "sm_90", "", "gfx90a -ffast-math"] {
        let Err(DriverError::Unavailable(reason)) = Hiprtc::new(architecture) else { panic!("wrong result") };
        assert!(reason.contains(&format!("does not know the architecture {architecture:?}")), "{reason}");
        assert!(reason.contains("gfx942"), "{reason}");
    }
}

#[test]
#[ignore = "needs an AMD GPU"]
fn gpu_passes_the_driver_checks() {
    conformance::check_driver(&*HipPlatform::open(0, &Settings::default()).unwrap());
}
