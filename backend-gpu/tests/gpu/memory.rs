//! The pool, the kinds of memory, and what is left after the end.

use std::alloc::Layout;

use einkorn_backend_gpu::StreamOwnership;
use einkorn_backend_gpu::driver::DriverError;
use einkorn_backend_sim::{Live, Sim};
use einkorn_core::Backend;
use einkorn_core::backend::{Accessibility, Allocation};
use einkorn_core::ir::Type;
use einkorn_core::settings::MemoryStrategy;
use einkorn_core::{DefaultSpace, Error, ExecutionSpace, MemorySpace, Result, Settings};

use crate::ir;
use crate::rig::{Buffer, Job, Rig, hold};

fn bytes(memory: &impl MemorySpace, bytes: usize) -> Result<Allocation> {
    memory.allocate("bytes", Layout::array::<u8>(bytes).unwrap())
}

#[test]
fn a_block_is_reused_only_where_pending_work_cannot_see_it() {
    let Rig { space, .. } = &Rig::plain();
    let (other, locked) = (space.new_instance().unwrap(), space.page_locked_memory());
    let held = hold(space);
    let first = bytes(space.memory(), 1 << 20).unwrap().address();
    assert_eq!(bytes(space.memory(), 1 << 20).unwrap().address(), first);
    let elsewhere = bytes(other.memory(), 1 << 20).unwrap();
    assert_ne!(elsewhere.address(), first);
    let on_host = bytes(&locked, 1 << 20).unwrap().address();
    assert_ne!(bytes(&locked, 1 << 20).unwrap().address(), on_host);
    drop(held);
    space.fence("idle").unwrap();
    assert_eq!(bytes(other.memory(), 1 << 20).unwrap().address(), first);
    assert_eq!(bytes(&locked, 1 << 20).unwrap().address(), on_host);
}

#[test]
fn a_million_mixed_cycles_stay_flat() {
    let Rig { space, monitor } = &Rig::plain();
    // At most three blocks are live at once below, so three of each size are all that the pool may ever need.
    for size in (256..=1 << 16).step_by(256) {
        drop([(); 3].map(|()| bytes(space.memory(), size).unwrap()));
    }
    let full = monitor.counters();
    assert!(full.live.bytes < 4 << 20, "{full:?}");
    let (mut random, mut live) = (fastrand::Rng::with_seed(3), [const { None }; 2]);
    for _ in 0..1_000_000 {
        let size = 1 + random.usize(..1 << 16) / (1 << random.u32(..8));
        live[random.usize(..2)] = Some(bytes(space.memory(), size).unwrap());
    }
    let after = monitor.counters();
    assert_eq!((after.allocations, after.live.bytes), (full.allocations, full.live.bytes));
}

#[test]
fn the_pool_gives_memory_back_before_it_reports_none() {
    let Rig { space, .. } = &Rig::new(Settings::new(), |options| options.memory_bytes(16 << 20));
    drop(bytes(space.memory(), 3 << 20).unwrap());
    assert_eq!(space.pooled_bytes(), 3 << 20);
    let most = bytes(space.memory(), 14 << 20).unwrap();
    assert_eq!(
        bytes(space.memory(), 3 << 20).unwrap_err().to_string(),
        "out of Sim memory: `bytes` needs 3145728 bytes"
    );
    drop(most);
    assert_eq!(Buffer::new(space, &[1], &[5]).read().unwrap(), [5]);
    space.release_pool().unwrap();
    assert_eq!(space.pooled_bytes(), 0);
}

#[test]
fn without_the_pool_a_drop_frees() {
    let Rig { space, monitor } = &Rig::new(Settings::new().gpu_pool(false), |options| options);
    let before = monitor.counters().live;
    let buffer = Buffer::zeros(space, &[100]);
    Job::new(ir::visit(1), &[100], &[&buffer]).launch(space).unwrap();
    drop(buffer);
    assert_eq!(monitor.counters().live.bytes, before.bytes);
    space.fence("end").unwrap();
}

#[test]
fn the_strategy_chooses_where_arrays_live() {
    let sum = ir::read(Type::USIZE, 1).summed().build();
    for (strategy, name, kind) in [
        (MemoryStrategy::ArrayOnDevice, "Sim", Accessibility::Device),
        (MemoryStrategy::UnifiedMemory, "SimManaged", Accessibility::Unified),
    ] {
        let Rig { space, .. } = &Rig::new(Settings::new().gpu_mem_strategy(strategy), |options| options);
        assert_eq!((space.memory().name(), space.memory().accessibility()), (name, kind));
        assert_eq!(Job::new(sum, &[3], &[&Buffer::new(space, &[3], &[1, 2, 3])]).value(space).unwrap(), [6]);
    }
}

#[test]
fn devices_reach_only_their_own_memory() {
    let Rig { space, .. } = &Rig::plain();
    let second = space.on_device(1).unwrap();
    let found = Sim::from_space(&DefaultSpace::from_space(&second)).unwrap();
    assert_eq!((found.device(), found.instance_id()), (1, 2));
    let reaches = |from: &Sim| from.instance().executor().reaches(second.memory().handle().allocator());
    assert!(reaches(&second.new_instance().unwrap()) && !reaches(space));
    assert!(matches!(space.on_device(2), Err(Error::Unavailable { .. })));
}

#[test]
fn a_wrapped_stream_is_destroyed_only_if_it_is_owned() {
    let Rig { space, monitor } = &Rig::plain();
    let stream = space.driver().create_stream().unwrap().0;
    for (ownership, left) in [(StreamOwnership::Borrowed, 2), (StreamOwnership::Owned, 1)] {
        // SAFETY: the stream is this device's, and only the last instance destroys it.
        let wrapped = unsafe { space.wrap_stream(stream, ownership) }.unwrap();
        assert_eq!(wrapped.stream().unwrap(), stream);
        assert_eq!(Buffer::new(&wrapped, &[1], &[5]).read().unwrap(), [5]);
        drop(wrapped);
        assert_eq!(monitor.counters().live.streams, left);
    }
}

#[test]
fn finalizing_leaves_only_what_views_own() {
    let Rig { space, monitor } = Rig::plain();
    let other = space.new_instance().unwrap();
    let survivor = Buffer::zeros(&other, &[9000]);
    let sum = Job::new(ir::read(Type::USIZE, 1).summed().build(), &[9000], &[&survivor]);
    sum.value(&other).unwrap();
    drop(bytes(&space.unified_memory(), 100).unwrap());
    space.instance().context().finalize().and_then(|()| space.finalize()).unwrap();
    let Live { allocations, streams, events, modules, .. } = monitor.counters().live;
    assert_eq!([allocations, streams, events, modules], [1, 0, 0, 0]);
    assert!(matches!(sum.launch(&other), Err(Error::Finalized { .. })));
    assert!(matches!(space.new_instance(), Err(Error::Finalized { .. })));
    drop((space, other));
    std::thread::spawn(|| drop(survivor)).join().unwrap();
    assert_eq!(monitor.counters().live, Live::default());
    assert!(monitor.faults().is_empty());
}

#[test]
fn a_failed_driver_call_is_an_error_and_never_a_wrong_value() {
    let Rig { space, monitor } = &Rig::plain();
    let ones = Buffer::new(space, &[5000], &[1; 5000]);
    let prefixes = Buffer::zeros(space, &[5000]);
    let scan = Job::new(ir::prefixes(Type::USIZE, 1).summed().build(), &[5000], &[&ones, &prefixes]);
    assert_eq!(scan.value(space).unwrap(), [5000]);
    for call in 1..5 {
        monitor.fail_call(call, DriverError::Call { call: "a call", message: "planned".to_owned() });
        match scan.value(space) {
            Ok(total) => assert_eq!(total, [5000]),
            Err(error) => assert!(error.to_string().ends_with("a call failed: planned"), "{error}"),
        }
        monitor.cancel_failure();
        assert_eq!(scan.value(space).unwrap(), [5000]);
    }
}
