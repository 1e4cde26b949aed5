//! A replay changes nothing but the cost. Each case runs its closure often enough to reach a graph on a device.

use std::mem::swap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use einkorn::prelude::*;
use einkorn::{Cause, DefaultSpace, Error, Result};
use einkorn_backend_sim::SimDriver;
use einkorn_tests::{Backend, Fixture, cases};

cases![
    a_time_loop_changes_its_step_its_views_and_its_size,
    scalars_stay_on_the_device,
    the_closure_may_read_copy_allocate_and_drop,
    another_instance_sees_the_launches_so_far.only(Backend::is_device),
    another_instance_does_not_cut_a_replay_up.only(Backend::is_sim),
    an_error_or_a_panic_loses_no_launch,
    threads_replay_on_one_instance,
    a_failure_names_the_replay_that_met_it,
    the_arena_may_grow_and_go,
    large_scratch_may_shrink,
    the_runtime_may_be_finalized_inside,
];

type Words = View<u64, 1>;

const N: usize = 3000;

fn zeros(space: &DefaultSpace, label: &str) -> Result<Words> {
    View::zeros(space, label, [N])
}

/// `to = 3 from + term`, on the first `n` elements.
fn step(space: &DefaultSpace, label: &str, to: &mut Words, from: &Words, term: u64, n: usize) -> Result<()> {
    space.parallel_for(label, 0..n, kernel!(|i| to[i] = from[i].wrapping_mul(3).wrapping_add(term)))
}

/// Two steps, from `x` to `y` and back.
fn round(space: &DefaultSpace, [x, y]: &mut [Words; 2], term: u64) -> Result<()> {
    step(space, "there", y, x, term, N)?;
    step(space, "back", x, y, term, N)
}

/// An element after rounds with these terms.
fn after(terms: impl IntoIterator<Item = u64>) -> u64 {
    terms.into_iter().fold(0, |x: u64, term| x.wrapping_mul(9).wrapping_add(4 * term))
}

fn pair(space: &DefaultSpace) -> Result<[Words; 2]> {
    Ok([zeros(space, "x")?, zeros(space, "y")?])
}

fn a_time_loop_changes_its_step_its_views_and_its_size(Fixture { space, .. }: &Fixture) -> Result<()> {
    let ([mut x, mut y], mut expected) = (pair(space)?, [vec![0_u64; N], vec![0; N]]);
    for time in 0..40 {
        // Steady at first, then different every time, and once longer than one graph.
        let (term, n) = if time < 8 { (1, N) } else { (time, N - 70 * time as usize) };
        let steps = if time == 39 { 301 } else { 3 };
        space.replay("step", || {
            for _ in 0..steps {
                step(space, "step", &mut y, &x, term, n)?;
                swap(&mut x, &mut y);
                (0..n).for_each(|i| expected[1][i] = expected[0][i].wrapping_mul(3).wrapping_add(term));
                expected.swap(0, 1);
            }
            Ok(())
        })?;
    }
    assert_eq!([x.to_vec()?, y.to_vec()?], expected);
    Ok(())
}

fn scalars_stay_on_the_device(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = 10_000;
    let (mut x, mut total) =
        (View::<u64, 1>::zeros(space, "x", [n])?, View::<u64, 1>::zeros(space, "total", [1])?);
    let mut expected = vec![0; n];
    for _ in 0..4 {
        let last = space.replay("iteration", || {
            for _ in 0..2 {
                space.parallel_reduce_into("sum", 0..n, Sum, kernel!(|i| x[i] + 1), &mut total)?;
                space.parallel_for("mix", 0..n, kernel!(|i| x[i] = (x[i] + total[0] + i as u64) % 1009))?;
            }
            let keep = kernel!(|i, before: u64| x[i] = before);
            space.parallel_scan_into(
                "scan",
                0..n,
                Sum,
                kernel!(|_i| total[0] % 7),
                keep,
                &mut View::<u64, 1>::zeros(space, "end", [1])?,
            )?;
            space.parallel_reduce("last", 0..n, Max, kernel!(|i| x[i]))
        })?;
        let mut sum = 0;
        for _ in 0..2 {
            sum = expected.iter().map(|x| x + 1).sum();
            (0..).zip(&mut expected).for_each(|(i, x)| *x = (*x + sum + i) % 1009);
        }
        (0..).zip(&mut expected).for_each(|(i, x)| *x = i * (sum % 7));
        assert_eq!((total.get(0)?, last), (sum, expected[n - 1]));
    }
    assert_eq!(x.to_vec()?, expected);
    Ok(())
}

fn the_closure_may_read_copy_allocate_and_drop(fixture: &Fixture) -> Result<()> {
    for Fixture { space, .. } in [fixture, &fixture.with(|settings| settings.gpu_pool(false))?] {
        let (mut views, mut saved) = (pair(space)?, zeros(space, "saved")?);
        for _ in 0..4 {
            space.replay("busy", || {
                views[0].fill(0)?;
                round(space, &mut views, 1)?;
                assert_eq!(views[0].get(N - 1)?, after([1]));
                round(space, &mut views, 2)?;
                deep_copy(&mut saved, &views[0])?;
                let mut brief = zeros(space, "brief")?;
                step(space, "in", &mut brief, &views[0], 3, N)?;
                step(space, "out", &mut views[0], &brief, 3, N)?;
                drop(brief);
                assert_eq!(zeros(space, "reused")?.to_vec()?, [0; N]);
                space.replay("nested", || round(space, &mut views, 4))
            })?;
            assert_eq!([saved.to_vec()?, views[0].to_vec()?], [[after([1, 2]); N], [after(1..=4); N]]);
        }
    }
    Ok(())
}

fn another_instance_sees_the_launches_so_far(Fixture { space, .. }: &Fixture) -> Result<()> {
    let other = &space.new_instance()?;
    let mut views = pair(space)?;
    for _ in 0..4 {
        space.replay("outer", || {
            round(space, &mut views, 1)?;
            other.replay("inner", || {
                round(other, &mut views, 2)?;
                round(space, &mut views, 3)?;
                round(other, &mut views, 4)
            })?;
            // The other instance frees this, and takes its memory again, while this one has yet to use it.
            let mut brief = zeros(other, "brief")?;
            step(space, "in", &mut brief, &views[0], 5, N)?;
            step(space, "out", &mut views[0], &brief, 5, N)?;
            drop(brief);
            assert_eq!(zeros(other, "reused")?.to_vec()?, [0; N]);
            Ok(())
        })?;
    }
    assert_eq!(views[0].to_vec()?, [after((1..=5).cycle().take(20)); N]);
    Ok(())
}

fn another_instance_does_not_cut_a_replay_up(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (_other, sim) =
        (space.new_instance()?, einkorn::Sim::from_space(space).expect("it is the simulator"));
    let driver =
        (&**sim.driver() as &dyn std::any::Any).downcast_ref::<SimDriver>().expect("it is the simulator");
    let mut views = pair(space)?;
    (0..6).try_for_each(|_| space.replay("round", || round(space, &mut views, 1)))?;
    let counters = driver.monitor().counters();
    assert_eq!([counters.graphs, counters.graph_updates, counters.graph_launches], [1, 0, 5]);
    Ok(())
}

fn an_error_or_a_panic_loses_no_launch(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut views = pair(space)?;
    for _ in 0..3 {
        let early = space
            .replay("early", || round(space, &mut views, 1).and_then(|()| views[1].reshape([7]).map(drop)));
        assert!(matches!(early, Err(Error::View { .. })), "{early:?}");
        let unwinds = || {
            space.replay("panic", || {
                round(space, &mut views, 2).and_then(|()| -> Result<()> { resume_unwind(Box::new(())) })
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(unwinds)).is_err());
    }
    assert_eq!(views[0].to_vec()?, [after([1, 2, 1, 2, 1, 2]); N]);
    Ok(())
}

fn threads_replay_on_one_instance(Fixture { space, .. }: &Fixture) -> Result<()> {
    let work = |views: &mut [Words; 2], term| -> Result<()> {
        (0..20).try_for_each(|_| space.replay("round", || round(space, views, term)))
    };
    let [mut first, mut second] = [pair(space)?, pair(space)?];
    std::thread::scope(|scope| {
        let other = scope.spawn(|| work(&mut first, 1));
        work(&mut second, 2).and(other.join().unwrap())
    })?;
    // A thread takes over views whose launches are still held.
    space.replay("hand over", || {
        round(space, &mut first, 3)?;
        std::thread::scope(|scope| scope.spawn(|| work(&mut first, 4)).join().unwrap())
    })?;
    assert_eq!(first[0].to_vec()?, [after([[1; 20].as_slice(), &[3], &[4; 20]].concat()); N]);
    assert_eq!(second[0].to_vec()?, [after([2; 20]); N]);
    Ok(())
}

fn a_failure_names_the_replay_that_met_it(Fixture { space, .. }: &Fixture) -> Result<()> {
    for position in 0..3 {
        let mut views = [0, 1, 2, 3, 4, 5, 6, 7].map(|time| zeros(space, &format!("view {time}")).unwrap());
        let source = View::full(space, "source", [N + 1], 1)?;
        let mut run = || {
            for (time, view) in views.iter_mut().enumerate() {
                space.replay("step", || {
                    (0..3).try_for_each(|at| {
                        let n = N + usize::from(time >= 4 && at == position);
                        step(space, &format!("step {time}.{at}"), view, &source, 0, n)
                    })
                })?;
            }
            space.fence("end")
        };
        let Err(Error::Kernel(failure)) = run() else { panic!("no item failed") };
        assert_eq!(failure.kernel, format!("step 4.{position}"));
        assert_eq!(failure.cause, Cause::Index { view: "view 4".to_owned(), axis: 0, index: N, extent: N });
        assert_eq!(views[3].to_vec()?, [3; N]);
        for skipped in &views[5..] {
            assert_eq!(skipped.to_vec()?, [0; N]);
        }
    }
    Ok(())
}

fn the_arena_may_grow_and_go(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut sums = View::<u64, 1>::zeros(space, "sums", [4])?;
    let mut add = |words: usize| {
        let mut far = Scratch::<u64, 1>::per_team([words]).level(1);
        let count = kernel!(|team: Team, m| {
            team.for_each(0..words, |i| far[i] = 1);
            sums[m] += team.reduce(0..words, Sum, |i| far[words - 1 - i]);
        });
        space.parallel_for("count", Teams::new(4).team_size(32), count)
    };
    for _ in 0..3 {
        space.replay("scratch", || {
            [100, 100, 4000, 4000].into_iter().try_for_each(&mut add)?;
            space.release_scratch()?;
            // The simulator objects if the arena is freed before the launches that use it have run.
            einkorn::Sim::from_space(space).map_or(Ok(()), |sim| sim.release_pool())
        })?;
    }
    assert_eq!(sums.to_vec()?, [3 * 8200; 4]);
    Ok(())
}

fn the_runtime_may_be_finalized_inside(fixture: &Fixture) -> Result<()> {
    let Fixture { space, runtime, .. } = fixture.with(|settings| settings)?;
    let mut views = pair(&space)?;
    (0..3).try_for_each(|_| space.replay("warm", || round(&space, &mut views, 1)))?;
    let late = space.replay("last", || {
        round(&space, &mut views, 1)?;
        runtime.finalize()?;
        Ok(round(&space, &mut views, 1))
    })?;
    assert!(matches!(late, Err(Error::Finalized { operation: "launch", .. })), "{late:?}");
    assert!(matches!(space.replay("after", || Ok(())), Err(Error::Finalized { operation: "replay", .. })));
    Ok(())
}

fn large_scratch_may_shrink(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut total = Words::zeros(space, "total", [1])?;
    space.replay("shrink", || {
        [60_000, 52_000].into_iter().try_for_each(|bytes: usize| {
            let mut line = Scratch::<u8, 1>::per_team([bytes]);
            let add = kernel!(|_: Team, m| {
                line[bytes - 1] = 1;
                total[m] += line[bytes - 1] as u64;
            });
            space.parallel_for("add", Teams::new(1), add)
        })
    })?;
    assert_eq!(total.to_vec()?, [2]);
    Ok(())
}
