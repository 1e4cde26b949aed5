//! Kernels that go wrong: divergent barriers and undefined behaviour.

use std::env;
use std::process::Command;
use std::sync::LazyLock;

use einkorn_backend_gpu::driver::{Driver, MemoryKind};
use einkorn_backend_sim::{Sanitizer, SimOptions};
use einkorn_core::Settings;

use crate::rig::{Rig, assert_fails, compile, shape};

static IMAGE: LazyLock<Vec<u8>> =
    LazyLock::new(|| compile(&SimOptions::new().sanitizer(Sanitizer::Report), include_str!("faults.h")));

#[test]
fn threads_that_cannot_meet_fail_the_launch() {
    let cases: [&[&str]; 10] = [
        &["divergent barrier", "waits at barrier on line 3", "thread 5 has returned"],
        &["divergent barrier", "barrier on line 4", "barrier on line 5"],
        &["shuffle of width 4 on line 6", "thread 3 has returned"],
        &["group_barrier of width 8", "thread 1 waits at barrier"],
        &["shuffle of width 4", "thread 1 waits at ballot of width 4"],
        &["group_barrier of width 4", "thread 1 waits at group_barrier of width 2"],
        &["group_barrier", "a power of two up to"],
        &["shuffle of width 3", "a power of two up to"],
        &["thread 0 waits at group_barrier", "thread 1 has returned"],
        &["outside the 16 bytes of shared memory"],
    ];
    for (warp, (how, phrases)) in
        [32, 64].into_iter().flat_map(|warp| (0..).zip(cases).map(move |c| (warp, c)))
    {
        let rig = Rig::new(&SimOptions::new().warp(warp));
        let result = rig.run(rig.load(&IMAGE, "diverge"), shape(1, 64, 16), &[how, rig.upload(&[0])]);
        assert_fails(result, &[&["kernel `diverge`, block [0, 0, 0]"], phrases].concat());
    }
}

#[test]
fn a_failed_launch_ruins_the_device_but_everything_can_be_released() {
    let rig = Rig::new(&SimOptions::new());
    let (driver, other) = (&rig.driver, rig.driver.create_stream().unwrap());
    let memory = driver.allocate(MemoryKind::PageLocked, 8).unwrap();
    unsafe {
        let (module, diverge) = driver.load(&IMAGE, "diverge").unwrap();
        let hold = driver.hold(rig.stream).unwrap();
        driver.launch(rig.stream, diverge, &shape(9, 64, 0), &[0, 0]).unwrap();
        driver.zero(rig.stream, memory, 8).unwrap();
        drop(hold);
        for stream in [rig.stream, other] {
            assert_fails(driver.wait_stream(stream), &["divergent"]);
            assert_fails(driver.is_idle(stream), &["divergent"]);
            driver.destroy_stream(stream).unwrap();
        }
        assert_fails(driver.allocate(MemoryKind::Device, 8), &["divergent"]);
        assert_ne!(memory.read(), 0);
        driver.free(MemoryKind::PageLocked, memory).unwrap();
        driver.unload(module).unwrap();
    }
    assert_eq!(driver.monitor().faults().len(), 1);
    assert_eq!(driver.monitor().counters().live, Default::default());
}

#[test]
fn each_kind_of_undefined_behaviour_is_reported_with_its_line() {
    let run = |how| {
        let rig = Rig::new(&SimOptions::new().sanitizer(Sanitizer::Report));
        rig.run(
            rig.load(&IMAGE, "misbehave"),
            shape(1, 1, 0),
            &[how, 1, rig.allocate(MemoryKind::Device, 16)],
        )
    };
    run(0).unwrap();
    let kinds = [
        "addition",
        "subtraction",
        "multiplication",
        "negation",
        "division",
        "shift",
        "index",
        "float did not fit",
        "invalid value",
        "misaligned",
        "without returning",
        "unreachable",
        "given zero",
        "pointer arithmetic",
    ];
    for (how, kind) in (1..).zip(kinds) {
        let line = if kind == "without returning" { 18 } else { 24 + how };
        assert_fails(run(how), &["`misbehave`", &format!("undefined behaviour at kernel.cpp:{line}:"), kind]);
    }
}

/// Runs itself as a child process, to see what a user would.
#[test]
fn the_settings_print_transfers_and_abort_on_undefined_behaviour() {
    if env::var_os("SIM_TEST_CHILD").is_some() {
        let settings = Settings::from_vars_and_args(env::vars_os(), ["child"]).unwrap();
        let rig = Rig::new(&SimOptions::from_settings(&settings));
        rig.download(rig.upload(&[0; 5]), 2);
        rig.run(rig.load(&IMAGE, "greet"), shape(1, 1, 0), &[42]).unwrap();
        _ = rig.run(rig.load(&IMAGE, "misbehave"), shape(1, 1, 0), &[1, 1, 0]);
        return;
    }
    // The folder takes the core dump, if there is one.
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["the_settings_print_transfers", "--nocapture"])
        .envs([("SIM_TEST_CHILD", "1"), ("EINKORN_SIM_SANITIZE", "on"), ("EINKORN_SIM_TRANSFERS", "on")])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stdout).contains("hello 42 0.5\n"));
    assert_eq!(
        String::from_utf8_lossy(&output.stderr).lines().take(3).collect::<Vec<_>>(),
        [
            "einkorn: simulated device 0: copy of 40 bytes from host to device memory",
            "einkorn: simulated device 0: copy of 16 bytes from device to host memory",
            "einkorn: simulator: kernel `misbehave`, block [0, 0, 0]: thread 0: undefined behaviour at \
             kernel.cpp:25: signed addition overflowed",
        ]
    );
}
