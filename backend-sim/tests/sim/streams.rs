//! Streams run apart from the host and from each other, and events order them.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use einkorn_backend_gpu::driver::{Driver, MemoryKind};
use einkorn_backend_sim::SimOptions;

use crate::rig::{Rig, assert_fails, compile, pointer, shape};

/// `count` takes a counter through the values from `first` to `last`, in steps of two, after each one before.
static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let source = "
        EK_KERNEL(1) void count(u64* counter, u64 first, u64 last) {
            for (u64 next = first; next <= last; next += 2) {
                while (load_relaxed(counter) != next - 1) pause();
                store_relaxed(counter, next);
            }
        }
        EK_EXPORT(count)";
    compile(&SimOptions::new(), source)
});

#[test]
fn two_streams_run_one_kernel_at_once() {
    let rig = Rig::new(&SimOptions::new());
    let (count, counter) = (rig.load(&IMAGE, "count"), rig.upload(&[0]));
    let other = rig.driver.create_stream().unwrap();
    unsafe { rig.driver.launch(other, count, &shape(1, 1, 0), &[counter, 1, 20]) }.unwrap();
    rig.run(count, shape(1, 1, 0), &[counter, 2, 20]).unwrap();
    assert_eq!(rig.download(counter, 1), [20]);
}

#[test]
fn a_kernel_runs_beside_the_host_and_closing_the_device_stops_it() {
    let rig = Rig::new(&SimOptions::new());
    let address = rig.allocate(MemoryKind::PageLocked, 8);
    let counter = unsafe { AtomicU64::from_ptr(address as *mut u64) };
    counter.store(0, SeqCst);
    unsafe { rig.driver.launch(rig.stream, rig.load(&IMAGE, "count"), &shape(1, 1, 0), &[address, 2, 9]) }
        .unwrap();
    counter.store(1, SeqCst);
    while counter.load(SeqCst) != 2 {
        std::thread::yield_now();
    }
    assert!(!unsafe { rig.driver.is_idle(rig.stream) }.unwrap());
}

#[test]
fn a_wait_is_for_where_the_event_was_when_it_was_queued() {
    let rig = Rig::new(&SimOptions::new());
    let (driver, first) = (&rig.driver, rig.stream);
    let [second, third] = [(); 2].map(|()| driver.create_stream().unwrap());
    let [a, b, c] = [1, 2, 3].map(|value| rig.upload(&[value]));
    let event = driver.create_event(false).unwrap();
    unsafe {
        assert!(driver.is_reached(event).unwrap());
        let hold = driver.hold(first).unwrap();
        driver.copy(first, pointer(b), pointer(a), 8).unwrap();
        driver.record(first, event).unwrap();
        driver.queue_wait(second, event).unwrap();
        driver.copy(second, pointer(c), pointer(b), 8).unwrap();
        assert!(!driver.is_reached(event).unwrap());

        driver.record(third, event).unwrap();
        driver.wait_event(event).unwrap();
        driver.destroy_event(event).unwrap();
        assert!(!driver.is_idle(second).unwrap());
        drop(hold);
        driver.wait_stream(second).unwrap();
        assert_fails(driver.record(first, event), &["event has been destroyed"]);
    }
    assert_eq!(rig.download(c, 1), [1]);
}

#[test]
fn only_timed_events_that_have_been_reached_have_a_time() {
    let rig = Rig::new(&SimOptions::new());
    let driver = &rig.driver;
    let [start, end, untimed] = [true, true, false].map(|timed| driver.create_event(timed).unwrap());
    unsafe {
        let hold = driver.hold(rig.stream).unwrap();
        [start, end, untimed].into_iter().for_each(|event| driver.record(rig.stream, event).unwrap());
        assert_fails(driver.elapsed(start, end), &["not been reached"]);
        drop(hold);
        driver.wait_event(untimed).unwrap();
        assert!(driver.is_idle(rig.stream).unwrap() && driver.elapsed(start, end).is_ok());
        assert_fails(driver.elapsed(start, untimed), &["not timed"]);
    }
}
