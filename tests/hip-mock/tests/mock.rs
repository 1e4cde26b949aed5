//! The HIP backend against the mock. A process has one ROCm, so each test runs in a process of its own.

#![cfg(all(target_os = "linux", not(einkorn_link_hip)))]
#![allow(clippy::undocumented_unsafe_blocks, reason = "the mock checks every handle and address")]

#[path = "../../../backend-gpu/tests/conformance/mod.rs"]
mod conformance;

use std::path::Path;
use std::process::{Command, Output};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::{env, fs, thread};

use conformance::{Bench, KINDS, line};
use einkorn_backend_gpu::driver::{
    CompileOptions, Driver, DriverError, DriverResult, MemoryKind, Node, Platform, Shape,
};
use einkorn_backend_hip::HipPlatform;
use einkorn_core::Settings;
use einkorn_hip_mock::{Control, install};

const CHILD: &str = "EINKORN_TEST_MOCK_CHILD";

/// Runs the calling test again in a new process. There it runs `test`, and returns `None`.
fn rerun(rocm: impl FnOnce(&Path), variables: &[(&str, &str)], test: impl FnOnce()) -> Option<Output> {
    if env::var_os(CHILD).is_some() {
        test();
        return None;
    }
    let folder = install().unwrap();
    rocm(&folder.path().join("lib"));
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("HIP_MOCK_")) {
        command.env_remove(name);
    }
    command.env(CHILD, "1").env("ROCM_PATH", folder.path()).envs(variables.iter().copied());
    Some(command.output().unwrap())
}

fn passes(output: Option<Output>) {
    let Some(Output { status, stdout, stderr }) = output else { return };
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(status.success() && stdout.contains(" 1 passed"), "{stdout}{stderr}");
}

/// Runs `test` with the mock, which must have nothing left over at the end.
fn with_mock(variables: &[(&str, &str)], test: impl FnOnce(&Control)) {
    passes(rerun(
        |_| {},
        variables,
        || {
            let control = Control::find().unwrap();
            test(&control);
            assert_eq!(control.live(), 0);
        },
    ));
}

fn open(device: u32) -> DriverResult<Arc<dyn Driver>> {
    HipPlatform::open(device, &Settings::new())
}

fn is_unavailable(device: u32, cause: &str) {
    let Err(DriverError::Unavailable(reason)) = open(device) else { panic!("wrong result") };
    assert!(reason.contains(cause), "{reason}");
}

#[test]
fn the_second_device_passes_the_driver_checks_with_64_lanes() {
    with_mock(&[("HIP_MOCK_CHECK_AT_EXIT", "1")], |_| {
        let driver = open(1).unwrap();
        let properties = driver.properties();
        assert_eq!((&*properties.name, &*properties.architecture), ("Simulated GPU", "gfx90a"));
        assert_eq!(properties.warp, 64);
        conformance::check_driver(&*driver);
    });
}

#[test]
fn a_device_passes_the_driver_checks_with_32_lanes() {
    with_mock(&[("HIP_MOCK_ARCHITECTURE", "gfx1100"), ("HIP_MOCK_CHECK_AT_EXIT", "1")], |_| {
        let driver = open(0).unwrap();
        assert_eq!(driver.properties().warp, 32);
        conformance::check_driver(&*driver);
    });
}

#[test]
fn two_devices_take_turns_on_one_thread() {
    with_mock(&[("HIP_MOCK_CHECK_AT_EXIT", "1")], |_| {
        let drivers = [0, 1].map(|device| open(device).unwrap());
        let (mut first, mut second) = (Bench::new(&*drivers[0]), Bench::new(&*drivers[1]));
        let (a, b) = (first.upload(MemoryKind::Device, &[1]), second.upload(MemoryKind::Device, &[2]));
        assert_eq!([first.download(a, 1), second.download(b, 1)], [[1], [2]]);
        is_unavailable(2, "there is no HIP device 2: the runtime finds 2");
    });
}

#[test]
fn an_old_rocm_is_named() {
    with_mock(&[("HIP_MOCK_VERSION", "50731921")], |_| {
        is_unavailable(0, "ROCm 5.7 is too old; install ROCm 6")
    });
}

#[test]
fn no_device_is_named_with_the_variable_that_hides_them() {
    with_mock(&[("HIP_MOCK_DEVICES", "0"), ("ROCR_VISIBLE_DEVICES", "9")], |_| {
        is_unavailable(0, "HIP finds no device, with ROCR_VISIBLE_DEVICES=\"9\"");
    });
}

#[test]
fn an_unknown_architecture_is_named_and_never_reaches_hiprtc() {
    with_mock(&[("HIP_MOCK_ARCHITECTURE", "gfx950"), ("HIP_MOCK_CHECK_AT_EXIT", "1")], |_| {
        is_unavailable(0, "does not know the architecture \"gfx950\", only gfx90a, gfx942, gfx1100");
    });
}

#[test]
fn a_failed_start_is_named() {
    with_mock(&[("HIP_MOCK_FAIL", "hipInit:0:101")], |_| {
        is_unavailable(0, "HIP did not start: hipInit failed: hipErrorInvalidDevice");
    });
}

#[test]
fn a_missing_hiprtc_is_named() {
    let remove = |lib: &Path| fs::remove_file(lib.join("libhiprtc.so")).unwrap();
    passes(rerun(remove, &[], || is_unavailable(0, "libhiprtc was not found in /")));
}

#[test]
fn a_damaged_library_is_named() {
    let damage = |lib: &Path| fs::write(lib.join("libamdhip64.so"), "not a library").unwrap();
    passes(rerun(damage, &[], || is_unavailable(0, "libamdhip64.so cannot be loaded")));
}

#[test]
fn a_leak_fails_the_process() {
    let leak = || assert!(open(0).unwrap().create_event(false).is_ok());
    let Some(output) = rerun(|_| {}, &[("HIP_MOCK_CHECK_AT_EXIT", "1")], leak) else { return };
    assert!(!output.status.success() && conformance::contains(&output.stderr, "1 handles leaked: [Event]"));
}

#[test]
fn hips_limits_are_enforced() {
    with_mock(&[], |mock| {
        let driver = open(0).unwrap();
        let mut bench = Bench::new(&*driver);
        let (axpy, shared_bytes) = (bench.load("axpy"), driver.properties().shared_per_block as u32 + 1);
        let refused = [
            (line(1 << 24, 256), "hipErrorInvalidConfiguration"),
            (Shape { grid: [1 << 12, 1 << 12, 1], ..line(1, 256) }, "hipErrorInvalidConfiguration"),
            (line(0, 256), "hipErrorInvalidConfiguration"),
            (line(1, 257), "hipErrorLaunchFailure"),
            (Shape { shared_bytes, ..line(1, 1) }, "hipErrorInvalidValue"),
        ];
        for (shape, name) in refused {
            let error = unsafe { driver.launch(bench.stream, axpy, &shape, &[0; 4]) }.unwrap_err();
            assert!(
                error.to_string().starts_with(&format!("hipModuleLaunchKernel failed: {name}")),
                "{error}"
            );
        }
        assert_eq!(mock.refusals(), refused.len());
        assert!(unsafe { driver.allow_shared(axpy, shared_bytes) }.is_err());
    });
}

#[test]
fn work_that_is_still_running_is_not_an_error() {
    with_mock(&[("HIP_MOCK_CHECK_AT_EXIT", "1")], |_| {
        let driver = open(0).unwrap();
        let mut bench = Bench::new(&*driver);
        let (relay, flags) = (bench.load("relay"), bench.upload(MemoryKind::PageLocked, &[0; 8]));
        let event = driver.create_event(false).unwrap();
        unsafe {
            driver.launch(bench.stream, relay, &line(1, 1), &[flags]).unwrap();
            driver.record(bench.stream, event).unwrap();
            assert!(!driver.is_idle(bench.stream).unwrap() && !driver.is_reached(event).unwrap());
            AtomicU64::from_ptr(flags as *mut u64).store(1, SeqCst);
            driver.wait_event(event).unwrap();
            driver.destroy_event(event).unwrap();
        }
    });
}

/// Fails each HIP call that `operation` makes, in turn, and then lets it succeed. No failure may leak.
fn fail_each_call<T>(mock: &Control, mut operation: impl FnMut() -> DriverResult<T>) -> T {
    let live = mock.live();
    for skip in 0.. {
        // No release has this status, so it would not fit an enum.
        mock.fail("*", skip, 54_321);
        let result = operation();
        if mock.cancel_failure() {
            assert!(skip > 0);
            return result.unwrap();
        }
        let error = result.err().expect("a failed call went unreported");
        assert!(error.to_string().contains("54321"), "{error}");
        assert_eq!(mock.live(), live, "{error}");
    }
    unreachable!()
}

#[test]
fn a_failure_of_any_call_is_reported_and_leaks_nothing() {
    with_mock(&[("HIP_MOCK_CHECK_AT_EXIT", "1")], |mock| {
        open(1).unwrap();
        let driver = fail_each_call(mock, || open(1));
        let driver: &dyn Driver = &*driver;
        let compile = |source: &str| driver.compiler().compile(source, CompileOptions::default());
        let source = conformance::source(driver.compiler(), "axpy");
        for function in ["hiprtcCreateProgram", "hiprtcCompileProgram", "hiprtcGetCodeSize", "hiprtcGetCode"]
        {
            mock.fail(function, 0, 11);
            assert!(matches!(compile(""), Err(DriverError::Call { call, .. }) if call == function));
        }
        assert!(
            matches!(compile("no_such_name"), Err(DriverError::Compile(log)) if log.contains("no_such_name"))
        );
        let image = compile(&source).unwrap();
        mock.fail("hipMalloc", 0, 2);
        assert!(matches!(driver.allocate(MemoryKind::Device, 8), Err(DriverError::OutOfMemory)));

        unsafe {
            let stream = fail_each_call(mock, || driver.create_stream());
            let event = fail_each_call(mock, || driver.create_event(true));
            let (module, axpy) = fail_each_call(mock, || driver.load(&image, "axpy"));
            fail_each_call(mock, || driver.best_block(axpy, 0, 256));
            fail_each_call(mock, || driver.blocks_per_unit(axpy, 64, 0));
            fail_each_call(mock, || driver.launch(stream, axpy, &line(1, 64), &[0; 4]));
            let node = Node { function: axpy, shape: line(1, 64), parameters: &[0; 4] };
            let graph = fail_each_call(mock, || driver.create_graph(&[node; 2]));
            fail_each_call(mock, || driver.update_graph(graph, 1, &node));
            fail_each_call(mock, || driver.launch_graph(stream, graph));
            fail_each_call(mock, || driver.record(stream, event));
            fail_each_call(mock, || driver.queue_wait(stream, event));
            fail_each_call(mock, || driver.wait_event(event));
            fail_each_call(mock, || driver.is_reached(event));
            fail_each_call(mock, || driver.elapsed(event, event));
            for kind in KINDS {
                let address = fail_each_call(mock, || driver.allocate(kind, 8));
                fail_each_call(mock, || driver.zero(stream, address, 8));
                fail_each_call(mock, || driver.copy(stream, address, NonNull::from(&7_u64).cast(), 8));
                fail_each_call(mock, || driver.wait_stream(stream));
                fail_each_call(mock, || driver.free(kind, address));
            }
            fail_each_call(mock, || driver.is_idle(stream));
            driver.destroy_graph(graph).unwrap();
            fail_each_call(mock, || driver.unload(module));
            fail_each_call(mock, || driver.destroy_event(event));
            fail_each_call(mock, || driver.destroy_stream(stream));
        }
    });
}
