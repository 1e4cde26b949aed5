//! Every driver call of a program fails in turn.

use std::any::Any;

use einkorn::prelude::*;
use einkorn::{DefaultSpace, Error, PageLockedMemory, Result, Runtime, Sim};
use einkorn_backend_gpu::driver::DriverError;
use einkorn_backend_sim::{Live, Monitor, SimDriver};
use einkorn_tests::{Backend, Fixture, cases};

cases![each_call_fails_in_turn.only(|backend| backend == Backend::Sim32)];

const N: usize = 40;

/// Uses each thing that holds a driver's resources. It panics if it is given a wrong result.
fn program(runtime: &Runtime, space: &DefaultSpace) -> Result<()> {
    let other = space.new_instance()?;
    let mut x = View::from_slice(space, "x", &[1_u64; N])?;
    let mut y = View::<u64, 1>::zeros(&other, "y", [N])?;
    let total =
        other.parallel_scan("scan", 0..N, Sum, kernel!(|i| x[i]), kernel!(|i, before: u64| y[i] = before))?;
    assert_eq!(total, 40);

    let mut line = Scratch::<u64, 1>::per_team([N]).level(1);
    let reverse = kernel!(|team: Team, m| {
        team.for_each(0..N, |i| line[i] = y[i]);
        x[m] = line[N - 1 - m];
    });
    space.parallel_for("teams", Teams::new(2), reverse)?;

    let mut managed = ManagedView::from_slice(space, "managed", &[[1_u64; 3]])?;
    let locked = managed.atomic();
    let add = kernel!(|i| {
        locked.update(0, |[a, b, c]| [a + x[i], b, c]);
        x[i]
    });
    assert_eq!(space.parallel_reduce("locks", 0..3, Sum, add)?, 78);
    runtime.host_space().parallel_for("host", 0..1, kernel!(|i| managed[i][1] += 1))?;
    assert_eq!(managed.to_vec()?, [[79, 2, 1]]);

    let mut near = View::<u64, 1, _>::zeros(&PageLockedMemory::of(space)?, "near", [N / 2])?;
    einkorn::deep_copy_on(&other, &mut near, y.subview((0..N).step_by(2))?)?;
    space.wait_for(&other.event()?)?;
    assert_eq!(near.as_slice()?[7], 14);
    Ok(())
}

/// Runs the program on a new device, with a plan for that. Returns how it went, and the device's monitor.
fn attempt(fixture: &Fixture, plan: impl FnOnce(&Monitor)) -> Result<(Result<()>, Monitor)> {
    let Fixture { runtime, space, .. } = fixture.with(|settings| settings.disable_warnings(true))?;
    let sim = Sim::from_space(&space).expect("the case runs on the simulator");
    let monitor = (&**sim.driver() as &dyn Any).downcast_ref::<SimDriver>().unwrap().monitor().clone();
    plan(&monitor);
    let outcome = program(&runtime, &space);
    if outcome.is_err() {
        program(&runtime, &space).expect("the space works after an error");
    }
    Ok((outcome.and(runtime.finalize()), monitor))
}

fn each_call_fails_in_turn(fixture: &Fixture) -> Result<()> {
    let _alone = crate::alone();
    // This fills the cache, so that later attempts make the same calls.
    attempt(fixture, |_| ())?.0?;
    let refusal = DriverError::Call { call: "a call", message: "planned".to_owned() };
    for error in [refusal, DriverError::OutOfMemory] {
        let mut reported = 0;
        for call in 1.. {
            let (outcome, monitor) = attempt(fixture, |monitor| monitor.fail_call(call, error.clone()))?;
            assert_eq!(monitor.counters().live, Live::default(), "a leak after call {call}: {outcome:?}");
            assert!(monitor.faults().is_empty(), "a misuse after call {call}: {:?}", monitor.faults());
            if monitor.cancel_failure() {
                // The rest were releases, which nothing can report, or were made good by emptying the pool.
                assert!(reported > call / 3, "{reported} of {call} failures were reported");
                outcome?;
                break;
            }
            if let Err(found) = outcome {
                let named = matches!(found, Error::OutOfMemory { .. })
                    || found.to_string().contains(&error.to_string());
                assert!(named, "call {call}: {found}");
                reported += 1;
            }
        }
    }
    Ok(())
}
