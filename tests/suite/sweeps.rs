//! A launch of teams settles `loop variable ± invariant` once. No index may escape its check that way.

use einkorn::prelude::*;
use einkorn::{Cause, DefaultSpace, Error, Result};
use einkorn_tests::{Fixture, cases};

cases![
    a_sweep_fails_where_it_leaves_the_view,
    a_box_is_settled_axis_by_axis,
    only_the_loops_own_variable_is_settled,
    a_range_that_wraps_is_not_empty,
    guarded_and_empty_loops_do_not_fail,
];

/// The view, axis and index at which a launch failed, if it did.
pub(crate) fn stray<T>(space: &DefaultSpace, launch: Result<T>) -> Option<(String, usize, usize)> {
    match launch.and_then(|_| space.fence("wait")) {
        Ok(()) => None,
        Err(Error::Kernel(failure)) => match failure.cause {
            Cause::Index { view, axis, index, .. } => Some((view, axis, index)),
            other => panic!("expected a bad index, but got {other:?}"),
        },
        Err(other) => panic!("expected an item to fail, but got {other:?}"),
    }
}

pub(crate) fn at(view: &str, axis: usize, index: usize) -> Option<(String, usize, usize)> {
    Some((view.to_owned(), axis, index))
}

fn a_sweep_fails_where_it_leaves_the_view(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &[1_usize, 2, 3, 4, 5, 6])?;
    let mut y = View::<usize, 1>::zeros(space, "y", [1])?;
    // Each of these is the end of one loop. All fit but the one that is raised.
    for raised in 0..6 {
        let [a, b, c, d, e] =
            std::array::from_fn(|place| [6, 5, 4, 8, 6][place] + usize::from(place == raised));
        let sweeps = kernel!(|team: Team, m| {
            let mut sum = team.reduce(0..a, Sum, |i| x[i]);
            sum += team.reduce(0..2, Sum, |thread, _| thread.reduce(0..=b, Sum, |i| x[i]));
            sum += team.scan(0..c, Sum, |i| x[i], |i, _| _ = x[2 + i]);
            sum += team.reduce(2..d, Sum, |i| x[i + 1 - 3]);
            for i in 0..e {
                sum += x[i];
            }
            y[m] = sum;
        });
        let launch = space.parallel_for("sweeps", Teams::new(1), sweeps);
        assert_eq!(stray(space, launch), at("x", 0, 6).filter(|_| raised < 5), "loop {raised}");
    }
    assert_eq!(y.to_vec()?, [21 + 42 + 10 + 21 + 21]);
    Ok(())
}

fn a_box_is_settled_axis_by_axis(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut b = View::<usize, 3>::zeros(space, "b", [1, 3, 2])?;
    let mut tile = Scratch::<usize, 2>::per_team([2, 4]).label("tile");
    for (rows, columns, expected) in [(3, 1, at("tile", 0, 2)), (1, 4, at("b", 1, 3)), (2, 3, None)] {
        let transpose = kernel!(|team: Team, m| {
            team.for_each([0..rows, 0..columns], |[y, x]| tile[[y, x]] = 10 * y + x);
            team.for_each([0..columns, 0..rows], |[x, y]| b[[m, x, y]] = tile[[y, x]]);
        });
        assert_eq!(stray(space, space.parallel_for("transpose", Teams::new(1), transpose)), expected);
    }
    assert_eq!(b.to_vec()?, [0, 10, 1, 11, 2, 12]);
    Ok(())
}

fn only_the_loops_own_variable_is_settled(Fixture { space, .. }: &Fixture) -> Result<()> {
    const END: usize = 4;
    let (x, short) = (View::full(space, "x", [END], 1_u32)?, View::full(space, "short", [END - 1], 1_u32)?);
    let n = END;
    macro_rules! fails {
        ($view:literal, $index:expr, $kernel:expr) => {
            let launch = space.parallel_reduce("stray", Teams::new(1), Sum, $kernel);
            assert_eq!(stray(space, launch), at($view, 0, $index));
        };
    }
    fails!(
        "x",
        4,
        kernel!(|team: Team, _| team.reduce(0..n, Sum, |i| {
            let i = i + 1;
            x[i]
        }))
    );
    fails!(
        "x",
        4,
        kernel!(|team: Team, _| team.reduce(0..n, Sum, |mut i| {
            i += 1;
            x[i]
        }))
    );
    fails!(
        "x",
        4,
        kernel!(|team: Team, _| team.reduce(0..n, Sum, |i| {
            let read = |i| x[i];
            read(i + 1)
        }))
    );
    fails!(
        "x",
        4,
        kernel!(|team: Team, _| {
            let n = n + 1;
            team.reduce(0..n, Sum, |i| x[i])
        })
    );
    fails!(
        "x",
        4,
        kernel!(|team: Team, _| {
            const END: usize = 5;
            team.reduce(0..END, Sum, |i| x[i])
        })
    );
    fails!("x", 4, kernel!(|team: Team, _| team.reduce(1..n, Sum, |i| x[n + 1 - i])));
    fails!(
        "short",
        3,
        kernel!(|team: Team, _| team.reduce(0..n, Sum, |i| {
            let first = x[i];
            let x = &short[[..]];
            first + x[i]
        }))
    );
    // The caller's `i` and `n` look like the macro's own.
    macro_rules! hygienic {
        ($i:ident, $n:ident) => {{
            let n = END - 1;
            kernel!(|team: Team, _| team.reduce(0..$n, Sum, |$i| {
                let mut sum = 0;
                for i in 0..n {
                    sum += short[i] + short[$i];
                }
                sum
            }))
        }};
    }
    fails!("short", 3, hygienic!(i, n));
    Ok(())
}

/// With overflow checks the subtraction fails, and without them the index does.
fn a_range_that_wraps_is_not_empty(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (x, zero) = (View::full(space, "x", [4], 1_u32)?, 0);
    let below = kernel!(|team: Team, _| team.reduce(0..4, Sum, |i| x[i - 1]));
    let endless = kernel!(|_team: Team, _| {
        let mut sum = 0;
        for i in 0..zero - 1 {
            sum += x[i];
        }
        sum
    });
    let wait = |launch: Result<u32>| launch.and_then(|_| space.fence("wait"));
    assert!(matches!(wait(space.parallel_reduce("below", Teams::new(1), Sum, below)), Err(Error::Kernel(_))));
    assert!(matches!(
        wait(space.parallel_reduce("endless", Teams::new(1), Sum, endless)),
        Err(Error::Kernel(_))
    ));
    Ok(())
}

fn guarded_and_empty_loops_do_not_fail(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (x, far, wanted) = (View::from_slice(space, "x", &[1_u32, 2, 4])?, 100, false);
    let guarded = kernel!(|team: Team, _| {
        let before = team.reduce(0..3, Sum, |i| if i > 0 { x[i - 1] } else { 0 });
        let none = team.reduce(far..far, Sum, |i| x[i]) + team.reduce(far..7, Sum, |i| x[i]);
        before + none + if wanted { team.reduce(0..far, Sum, |i| x[i]) } else { 0 }
    });
    assert_eq!(space.parallel_reduce("guarded", Teams::new(2), Sum, guarded)?, 6);
    Ok(())
}
