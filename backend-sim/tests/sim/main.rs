//! The simulator, driven with kernels written directly in its dialect.

#![allow(clippy::undocumented_unsafe_blocks, reason = "the simulator checks the handles and addresses here")]

#[path = "../../../backend-gpu/tests/conformance/mod.rs"]
mod conformance;

use einkorn_backend_sim::{Live, Sanitizer, SimDriver, SimOptions};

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
