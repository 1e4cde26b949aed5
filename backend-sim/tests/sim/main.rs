//! The simulator, driven with kernels written directly in its dialect.

#![allow(clippy::undocumented_unsafe_blocks, reason = "the simulator checks the handles and addresses here")]

#[path = "../../../backend-gpu/tests/conformance/mod.rs"]
mod conformance;
mod faults;
mod memory;
mod races;
mod rig;
mod streams;
mod threads;

use einkorn_backend_gpu::driver::{CompileOptions, Driver, DriverError, Platform};
use einkorn_backend_sim::{Live, Sanitizer, SimDriver, SimOptions, SimPlatform};
use einkorn_core::Settings;

use self::rig::assert_fails;

#[test]
fn passes_the_checks_of_every_driver() {
    for options in [SimOptions::new(), SimOptions::new().warp(64).sanitizer(Sanitizer::Report).optimize(true)]
    {
        let driver = SimDriver::open(0, &options).unwrap();
        conformance::check_driver(&driver);
        assert_eq!(driver.monitor().counters().live, Live::default());
        assert!(driver.monitor().faults().is_empty());
    }
}

#[test]
fn settings_choose_the_device() {
    let driver = SimPlatform::open(1, &Settings::new().sim_warp(64).sim_memory_mib(3)).unwrap();
    assert_eq!((driver.properties().warp, driver.properties().memory_bytes), (64, 3 << 20));
    assert_fails(SimPlatform::open(2, &Settings::new()), &["no device 2", "has 2"]);
    assert!(SimDriver::open(2, &SimOptions::new().devices(3)).is_ok());
    assert_fails(SimDriver::open(0, &SimOptions::new().warp(48)), &["32 or 64", "48"]);
}

#[test]
fn a_missing_compiler_is_an_error_that_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    let absent = folder.path().join("absent-c++").display().to_string();
    let result = SimDriver::open(0, &SimOptions::new().compiler(&absent));
    assert!(matches!(result, Err(DriverError::Unavailable(_))));
    assert_fails(result, &[&absent, "Install GCC or Clang", "CXX"]);
}

#[test]
fn the_compiler_may_have_arguments_and_reports_its_log() {
    let driver = SimDriver::open(0, &SimOptions::new().compiler("  c++  -DGIVEN=1\n")).unwrap();
    let compile = |source| driver.compiler().compile(source, CompileOptions::default());
    assert!(compile("static_assert(GIVEN == 1);").is_ok());
    assert!(matches!(compile("int x = ;"), Err(DriverError::Compile(_))));
    assert_fails(compile("\nint x = no_such_name;"), &["kernel.cpp:2", "no_such_name"]);
    assert_fails(compile("#include <stdint.h>"), &["stdint.h"]);
}

#[test]
fn the_compilers_identity_has_its_flags_but_not_the_warp() {
    let identity = |options| SimDriver::open(0, &options).unwrap().compiler().identity();
    let plain = identity(SimOptions::new());
    assert_eq!(plain, identity(SimOptions::new().warp(64)));
    assert_ne!(plain, identity(SimOptions::new().optimize(true)));
    assert_ne!(plain, identity(SimOptions::new().sanitizer(Sanitizer::Report)));
}
