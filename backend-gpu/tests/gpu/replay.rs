//! What a replay asks of the driver.

use einkorn_backend_gpu::driver::DriverError;
use einkorn_backend_sim::{Live, Sim};
use einkorn_core::Backend;
use einkorn_core::ir::Type;
use einkorn_core::{Error, ExecutionSpace, Result, Settings};

use crate::ir;
use crate::rig::{Buffer, Job, Rig, hold};

fn replay(space: &Sim, jobs: &[&Job]) -> Result<()> {
    space.replay("jobs", || jobs.iter().try_for_each(|job| job.launch(space)))
}

/// The graphs built, the nodes updated, the graphs queued and all driver calls during `work`.
fn cost(rig: &Rig, work: impl FnOnce()) -> [u64; 4] {
    let before = rig.monitor.counters();
    work();
    let after = rig.monitor.counters();
    [
        after.graphs - before.graphs,
        after.graph_updates - before.graph_updates,
        after.graph_launches - before.graph_launches,
        after.calls - before.calls,
    ]
}

#[test]
fn an_unchanged_replay_is_one_call_even_with_reductions_and_swaps() {
    let rig = &Rig::plain();
    let (space, visit) = (&rig.space, ir::visit(1));
    let buffers = [9000, 9000].map(|n| Buffer::zeros(space, &[n]));
    let [a, b] = buffers.each_ref().map(|buffer| Job::new(visit, &[9000], &[buffer]));
    let sum = Job::new(ir::read(Type::USIZE, 1).summed().build(), &[9000], &[&buffers[0]]);
    let both = || [[&a, &sum, &b], [&b, &sum, &a]].iter().for_each(|jobs| replay(space, jobs).unwrap());
    assert_eq!(cost(rig, || (0..2).for_each(|_| both()))[..3], [2, 0, 3]);
    assert_eq!(cost(rig, || (0..5).for_each(|_| both())), [0, 0, 10, 10]);
    assert_eq!(buffers[1].read().unwrap(), [14; 9000]);
}

#[test]
fn only_the_nodes_that_changed_are_updated_and_queued_graphs_keep_their_arguments() {
    let rig = &Rig::plain();
    let (space, visit) = (&rig.space, ir::visit(1));
    let (steady, growing) = (Buffer::zeros(space, &[100]), Buffer::zeros(space, &[100]));
    let fixed = Job::new(visit, &[100], &[&steady]);
    let step = |n| replay(space, &[&fixed, &Job::new(visit, &[n], &[&growing]), &fixed]).unwrap();
    let held = hold(space);
    (1..=2).for_each(step);
    assert_eq!(cost(rig, || (3..=100).for_each(step)), [0, 98, 98, 196]);
    drop(held);
    assert!(growing.read().unwrap().into_iter().eq((1..=100).rev()));
}

#[test]
fn graphs_are_bounded_and_released() {
    let Rig { space, monitor } = Rig::plain();
    let counts = Buffer::zeros(&space, &[1]);
    let count = Job::new(ir::visit(1), &[1], &[&counts]);
    for length in (2..60).flat_map(|length| [length; 2]) {
        replay(&space, &vec![&count; length]).unwrap();
    }
    assert_eq!((monitor.counters().graphs, monitor.counters().live.graphs), (58, 32));
    assert_eq!(counts.read().unwrap(), [2 * (2..60).sum::<u64>()]);
    drop(counts);
    space.finalize().unwrap();
    assert_eq!((monitor.counters().live, monitor.faults().len()), (Live::default(), 0));
}

#[test]
fn a_failed_node_is_named_and_does_not_run_again_in_the_graphs_queued_after_it() {
    let Rig { space, .. } = &Rig::plain();
    let visit = ir::visit(1);
    for position in 0..2 {
        let (spoiled, counts) = (Buffer::zeros(space, &[1]), Buffer::zeros(space, &[1]));
        let count = Job::new(visit, &[1], &[&counts]);
        // The log is trimmed on the way.
        (0..2500).for_each(|_| replay(space, &[&count; 2]).unwrap());
        space.event().unwrap().wait().unwrap();
        let held = hold(space);
        for label in ["first", "second", "third"] {
            let overrun = Job { label, ..Job::new(visit, &[2], &[&spoiled]) };
            let mut jobs = [&count; 2];
            jobs[position] = &overrun;
            replay(space, &jobs).unwrap();
            if label == "second" {
                count.launch(space).unwrap();
            }
        }
        drop(held);
        assert!(matches!(space.fence("end"), Err(Error::Kernel(failure)) if failure.kernel == "first"));
        assert_eq!([spoiled.read().unwrap(), counts.read().unwrap()], [[1], [5000 + position as u64]]);
    }
}

#[test]
fn the_stream_an_event_and_the_pool_wait_for_held_launches() {
    let Rig { space, monitor } = &Rig::plain();
    let visit = ir::visit(1);
    let uses: [&dyn Fn(Buffer) -> Result<()>; 3] = [
        &|_kept| space.stream().map(|_| assert_eq!(monitor.counters().launches, 2)),
        &|_kept| space.event().map(|_| assert_eq!(monitor.counters().launches, 4)),
        &|dropped| {
            drop(dropped);
            space.release_pool()
        },
    ];
    for (done, use_it) in (0..).zip(uses) {
        let counts = Buffer::zeros(space, &[1]);
        let count = Job::new(visit, &[1], &[&counts]);
        let body = || {
            replay(space, &[&count; 2])?;
            assert_eq!(monitor.counters().launches, 2 * done);
            use_it(counts)
        };
        space.replay("outer", body).unwrap();
    }
    space.fence("end").unwrap();
    assert_eq!((monitor.counters().launches, monitor.faults().len()), (6, 0));
}

#[test]
fn a_refused_graph_costs_only_time_and_a_refused_launch_is_reported() {
    let visit = ir::visit(1);
    let (mut survived, mut reported) = (0, 0);
    for call in 1.. {
        let Rig { space, monitor } = Rig::new(Settings::new().disable_warnings(true), |options| options);
        let counts = Buffer::zeros(&space, &[3]);
        let step = |n| replay(&space, &[&Job::new(visit, &[n], &[&counts]); 2]).unwrap();
        Job::new(visit, &[3], &[&counts]).launch(&space).unwrap();
        monitor.fail_call(call, DriverError::OutOfMemory);
        (1..=3).for_each(step);
        if monitor.cancel_failure() {
            break;
        }
        match counts.read() {
            Ok(counts) => survived += usize::from(counts == [7, 5, 3]),
            Err(error) => reported += usize::from(error.to_string().ends_with("out of memory")),
        }
        let before = counts.read().unwrap()[0];
        step(1);
        assert_eq!(counts.read().unwrap()[0], before + 2);
        drop(counts);
        space.finalize().unwrap();
        assert_eq!((monitor.counters().live, monitor.faults().len()), (Live::default(), 0));
    }
    // One build and two updates; two single launches and two of a graph.
    assert_eq!((survived, reported), (3, 4));
}
