//! Memory, its misuse, and the monitor.

use std::sync::{LazyLock, mpsc};

use einkorn_backend_gpu::driver::MemoryKind::{Device, PageLocked, Unified};
use einkorn_backend_gpu::driver::{CompileOptions, Driver, DriverError, DriverResult};
use einkorn_backend_sim::{Monitor, POISON, SimDriver, SimOptions};

use crate::rig::{Rig, assert_fails, compile, pointer, shape};

static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    compile(
        &SimOptions::new(),
        "EK_KERNEL(1) void poke(u8* bytes, i64 at) { bytes[at] = 1; } EK_EXPORT(poke)",
    )
});

#[test]
fn memory_is_finite_and_starts_as_poison() {
    let rig = Rig::new(&SimOptions::new().memory_bytes(1000));
    for kind in [Device, PageLocked, Unified] {
        let most = rig.allocate(kind, 992);
        assert_eq!(rig.download(most, 124), [u64::from_ne_bytes([POISON; 8]); 124]);
        for bytes in [9, usize::MAX] {
            assert!(matches!(rig.driver.allocate(kind, bytes), Err(DriverError::OutOfMemory)));
        }
        rig.allocate(kind, 8);
        unsafe { rig.driver.free(kind, pointer(most)) }.unwrap();
        rig.allocate(kind, 992);
    }
    assert!(rig.driver.monitor().faults().is_empty());
}

#[test]
fn freed_memory_cannot_be_copied_zeroed_launched_on_or_freed() {
    let rig = Rig::new(&SimOptions::new());
    let (poke, freed, live) = (rig.load(&IMAGE, "poke"), rig.upload(&[0; 4]), rig.upload(&[0; 4]));
    unsafe { rig.driver.free(Device, pointer(freed)) }.unwrap();
    let phrases = &["the 32 bytes of device memory", "have been freed"];
    assert_fails(rig.copy(live, freed, 8), phrases);
    assert_fails(rig.copy(freed + 8, live, 8), phrases);
    assert_fails(unsafe { rig.driver.zero(rig.stream, pointer(freed), 8) }, phrases);
    assert_fails(rig.run(poke, shape(1, 1, 0), &[freed + 16, 0]), phrases);
    assert_fails(unsafe { rig.driver.free(Device, pointer(freed)) }, phrases);
    assert_eq!(rig.driver.monitor().faults().len(), 5);
    rig.run(poke, shape(1, 1, 0), &[live + 32, -32_i64 as u64]).unwrap();
    assert_eq!(rig.download(live, 1), [u64::from_ne_bytes([1, 0, 0, 0, 0, 0, 0, 0])]);
}

#[test]
fn ranges_and_frees_must_match_an_allocation() {
    let rig = Rig::new(&SimOptions::new());
    let (small, large, mut host) = (rig.upload(&[0; 2]), rig.upload(&[0; 4]), [0_u64; 4]);
    assert_fails(rig.copy(small, large, 17), &["17 bytes at", "the 16 bytes of device memory"]);
    assert_fails(rig.copy(large, small - 1, 8), &["do not lie within"]);
    assert_fails(rig.copy(large, large + 8, 16), &["overlap"]);
    assert_fails(rig.driver.allocate(Device, 0), &["zero"]);
    unsafe {
        let host = pointer(host.as_mut_ptr() as u64);
        assert_fails(rig.driver.zero(rig.stream, host, 8), &["not in a device's memory"]);
        assert_fails(rig.driver.free(Device, host), &["not the start"]);
        assert_fails(rig.driver.free(Device, pointer(large + 8)), &["not the start"]);
        assert_fails(rig.driver.free(Unified, pointer(large)), &["freed as unified"]);
    }
    for (address, at) in [(small, 16), (large, -1_i64 as u64)] {
        rig.run(rig.load(&IMAGE, "poke"), shape(1, 1, 0), &[address, at]).unwrap();
        assert_fails(unsafe { rig.driver.free(Device, pointer(address)) }, &["wrote just outside"]);
    }
}

#[test]
fn a_kernel_reaches_another_devices_memory_only_if_the_host_does() {
    let (rig, other) = (Rig::new(&SimOptions::new()), SimDriver::open(1, &SimOptions::new()).unwrap());
    let [device, pinned, unified] =
        [Device, PageLocked, Unified].map(|kind| other.allocate(kind, 8).unwrap());
    let poke = rig.load(&IMAGE, "poke");
    let run = |address: std::ptr::NonNull<u8>| rig.run(poke, shape(1, 1, 0), &[address.as_ptr() as u64, 0]);
    assert_fails(run(device), &["parameter word 0", "on device 1 and not 0"]);
    run(pinned).and(run(unified)).unwrap();
    rig.copy(device.as_ptr() as u64, rig.upload(&[7]), 8).unwrap();
    assert_eq!(rig.download(device.as_ptr() as u64, 1), [7]);
    assert_fails(unsafe { rig.driver.free(Device, device) }, &["of this device"]);
    assert_fails(unsafe { other.wait_stream(rig.stream) }, &["stream", "another device"]);
}

#[test]
fn releasing_what_queued_work_uses_is_reported() {
    let rig = Rig::new(&SimOptions::new());
    let [launched, copied, zeroed] = [(); 3].map(|()| rig.upload(&[0]));
    unsafe {
        let (module, poke) = rig.driver.load(&IMAGE, "poke").unwrap();
        let hold = rig.driver.hold(rig.stream).unwrap();
        rig.driver.launch(rig.stream, poke, &shape(1, 1, 0), &[launched, 0]).unwrap();
        rig.driver.copy(rig.stream, pointer(launched), pointer(copied), 8).unwrap();
        rig.driver.zero(rig.stream, pointer(zeroed), 8).unwrap();
        for address in [launched, copied, zeroed] {
            assert_fails(rig.driver.free(Device, pointer(address)), &["queued work still uses"]);
        }
        assert_fails(rig.driver.unload(module), &["still uses kernel `poke`"]);
        drop(hold);
        assert_fails(rig.run(poke, shape(1, 1, 0), &[0, 0]), &["module has been destroyed"]);
        rig.driver.wait_stream(rig.stream).unwrap();
    }
}

#[test]
fn the_monitor_sees_every_transfer_and_outlives_the_device() {
    let (monitor, (sender, seen)) = (Monitor::new(), mpsc::channel());
    monitor.on_transfer(move |transfer| sender.send((transfer.from, transfer.to, transfer.bytes)).unwrap());
    let rig = Rig::new(&SimOptions::new().monitor(&monitor));
    let (a, b, pinned) = (rig.upload(&[1, 2, 3]), rig.allocate(Device, 24), rig.allocate(PageLocked, 24));
    rig.copy(b, a, 24).and(rig.copy(pinned, b, 16)).unwrap();
    assert_eq!(rig.download(pinned, 1), [1]);
    rig.run(rig.load(&IMAGE, "poke"), shape(1, 1, 0), &[a, 0]).unwrap();
    rig.driver.create_event(false).unwrap();
    drop(rig);

    let (device, pinned) = (Some(Device), Some(PageLocked));
    let expected = [(None, device, 24), (device, device, 24), (device, pinned, 16), (pinned, None, 8)];
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), expected);
    let counters = monitor.counters();
    let traffic = [counters.to_device, counters.within_device, counters.to_host, counters.within_host];
    assert_eq!(traffic.map(|traffic| (traffic.copies, traffic.bytes)), [(1, 24), (1, 24), (1, 16), (1, 8)]);
    assert_eq!((counters.launches, counters.allocations, counters.waits), (1, 3, 5));
    let live = counters.live;
    assert_eq!([live.allocations, live.bytes, live.streams, live.events, live.modules], [3, 72, 1, 1, 1]);
}

#[test]
fn any_one_call_can_be_made_to_fail() {
    let driver = SimDriver::open(0, &SimOptions::new()).unwrap();
    let monitor = driver.monitor();
    // Each step that succeeds is undone, whatever happens later.
    let program = || -> DriverResult<()> {
        let stream = driver.create_stream()?;
        let result = driver.allocate(Device, 8).and_then(|memory| unsafe {
            driver.zero(stream, memory, 8).and(driver.wait_stream(stream)).and(driver.free(Device, memory))
        });
        result.and(unsafe { driver.destroy_stream(stream) })
    };
    for n in 1..=6 {
        monitor.fail_call(n, DriverError::Unavailable(format!("call {n}")));
        assert_fails(program(), &[&format!("call {n}")]);
        assert!(!monitor.cancel_failure());
        assert_eq!(monitor.counters().live, Default::default());
    }
    monitor.fail_call(7, DriverError::OutOfMemory);
    program().unwrap();
    assert!(matches!(
        driver.compiler().compile("", CompileOptions::default()),
        Err(DriverError::OutOfMemory)
    ));
    monitor.fail_call(1, DriverError::OutOfMemory);
    assert!(monitor.cancel_failure());
    program().unwrap();
    assert!(monitor.faults().is_empty());
}
