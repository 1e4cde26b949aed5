//! A failed item becomes an error under every pattern and policy, and the space goes on working.

use einkorn::prelude::*;
use einkorn::{Cause, DefaultSpace, Error, IndexList, KernelFailure, Result};
use einkorn_tests::{Backend, Fixture, cases};

cases![
    a_loop_names_the_view_and_the_line,
    a_box_names_the_axis,
    a_list_is_no_way_around_bounds,
    a_reduction_gives_no_result,
    a_scan_ends_whichever_kernel_fails,
    a_launch_after_finalize_is_refused,
    a_failed_item_of_a_scan_receives_nothing,
    copies_run_while_a_failure_waits.only(Backend::is_device),
    every_thread_whose_launch_is_skipped_hears_of_it.only(Backend::is_device),
    an_event_reports_an_inherited_failure.only(Backend::is_device),
];

/// The failure from a launch, or from the wait after it.
fn failure<T>(space: &DefaultSpace, launch: Result<T>) -> KernelFailure {
    match launch.and_then(|_| space.fence("wait")) {
        Err(Error::Kernel(failure)) => *failure,
        other => panic!("expected an item to fail, but got {other:?}"),
    }
}

fn out_of_bounds(view: &str, axis: usize, index: usize, extent: usize) -> Cause {
    Cause::Index { view: view.to_owned(), axis, index, extent }
}

fn a_loop_names_the_view_and_the_line(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = 40_000;
    let (x, mut y) = (View::full(space, "x", [n], 1_u32)?, View::<u32, 1>::zeros(space, "y", [n])?);
    let mut shift = |end| (line!(), space.parallel_for("shift", 0..end, kernel!(|i| y[i] = x[i + 1])));
    let (line, launch) = shift(n);
    let failed = failure(space, launch);
    assert_eq!((&*failed.kernel, failed.location.file, failed.location.line), ("shift", file!(), line));
    assert_eq!(failed.cause, out_of_bounds("x", 0, n, n));
    shift(n - 1).1?;
    assert!(y.to_vec()?[..n - 1].iter().all(|&y| y == 1));
    Ok(())
}

fn a_box_names_the_axis(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut u: View<u32, 2> = View::zeros(space, "u", [50, 60])?;
    for (policy, cause) in
        [([0..50, 0..61], out_of_bounds("u", 1, 60, 60)), ([0..51, 0..60], out_of_bounds("u", 0, 50, 50))]
    {
        assert_eq!(
            failure(space, space.parallel_for("fill", policy, kernel!(|[i, j]| u[[i, j]] = 1))).cause,
            cause
        );
    }
    Ok(())
}

fn a_list_is_no_way_around_bounds(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut y: View<u32, 1> = View::zeros(space, "y", [10])?;
    for far in [10, (1 << 32) + 1, usize::MAX] {
        let list = IndexList::new(space, "list", &[3, far, 0])?;
        let failed = failure(space, space.parallel_for("mark", &list, kernel!(|i| y[i] = 1)));
        assert_eq!(failed.cause, out_of_bounds("y", 0, far, 10));
    }
    let failed = failure(space, space.parallel_for("mark", (0..13).step_by(4), kernel!(|i| y[i] = 1)));
    assert_eq!(failed.cause, out_of_bounds("y", 0, 12, 10));
    Ok(())
}

fn a_reduction_gives_no_result(Fixture { space, .. }: &Fixture) -> Result<()> {
    let sum = |bad: usize| {
        let item = kernel!(|i| {
            assert!(i != bad, "item {i} is bad");
            1_u32
        });
        space.parallel_reduce("sum", 0..30_000, Sum, item)
    };
    for bad in [0, 12_345, 29_999] {
        let Err(Error::Kernel(failed)) = sum(bad) else { panic!("item {bad} failed unnoticed") };
        assert_eq!(failed.cause, Cause::Panic(format!("item {bad} is bad")));
        assert_eq!(sum(30_000)?, 30_000);
    }
    Ok(())
}

fn a_scan_ends_whichever_kernel_fails(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = 30_000;
    let scan = |in_first: usize, in_second: usize| {
        let values = kernel!(|i| {
            assert!(i != in_first, "first");
            1_usize
        });
        space.parallel_scan(
            "scan",
            0..n,
            Sum,
            values,
            kernel!(|i, _before: usize| assert!(i != in_second, "second")),
        )
    };
    for (in_first, in_second, message) in
        [(0, n, "first"), (17_000, n, "first"), (n, 0, "second"), (n, n - 1, "second")]
    {
        let Err(Error::Kernel(failed)) = scan(in_first, in_second) else {
            panic!("the {message} kernel failed unnoticed")
        };
        assert_eq!(failed.cause, Cause::Panic(message.to_owned()));
        assert_eq!(scan(n, n)?, n);
    }
    Ok(())
}

fn a_launch_after_finalize_is_refused(fixture: &Fixture) -> Result<()> {
    let Fixture { runtime, space, .. } = fixture.with(|settings| settings)?;
    runtime.finalize()?;
    let launches = [
        space.parallel_for("late", 0..1, kernel!(|_i| {})),
        space.parallel_reduce("late", 0..0, Sum, kernel!(|i| i)).map(drop),
        space.parallel_scan("late", 0..1, Sum, kernel!(|i| i), kernel!(|_i, _before: usize| {})).map(drop),
    ];
    for launch in launches {
        assert_eq!(launch.unwrap_err().to_string(), "cannot launch `late`: the runtime has been finalized");
    }
    Ok(())
}

fn a_failed_item_of_a_scan_receives_nothing(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut received = View::<u32, 1>::zeros(space, "received", [9000])?;
    for bad in [0, 77, 8999] {
        received.fill(0)?;
        let count = kernel!(|i| {
            assert!(i != bad);
            1_u32
        });
        let receive = kernel!(|i, _: u32| received[i] = 1);
        failure(space, space.parallel_scan("scan", 0..9000, Sum, count, receive));
        assert_eq!(received.get(bad)?, 0);
    }
    Ok(())
}

/// Leaves a failure that nothing has waited for.
fn spoil(space: &DefaultSpace, x: &mut View<u32, 1>) -> Result<()> {
    space.parallel_for("overrun", 0..x.len() + 1, kernel!(|i| x[i] = 1))
}

fn copies_run_while_a_failure_waits(Fixture { space, .. }: &Fixture) -> Result<()> {
    let numbers = [1_u64, 2, 3, 4, 5, 6, 7, 8];
    let (mut x, mut grown) =
        (View::zeros(space, "x", [4])?, View::from_shape_slice(space, "y", [4, 2], &numbers)?);
    spoil(space, &mut x)?;
    grown.resize([4, 3])?;
    let fives = View::full(space, "fives", [3], 5_u64)?;
    assert_eq!(failure(space, Ok(())).kernel, "overrun");
    assert_eq!((grown.to_vec()?, fives.to_vec()?), (vec![1, 2, 0, 3, 4, 0, 5, 6, 0, 7, 8, 0], vec![5; 3]));
    Ok(())
}

fn every_thread_whose_launch_is_skipped_hears_of_it(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut x, mut y) = (View::zeros(space, "x", [4])?, View::<u32, 1>::zeros(space, "y", [4])?);
    let fence_elsewhere = || std::thread::scope(|scope| scope.spawn(|| space.fence("other")).join().unwrap());
    std::thread::scope(|scope| scope.spawn(|| spoil(space, &mut x)).join().unwrap())?;
    space.parallel_for("skipped", 0..4, kernel!(|i| y[i] = 1))?;
    assert!(matches!(fence_elsewhere(), Err(Error::Kernel(_))));
    fence_elsewhere()?;
    assert!(matches!(y.to_vec(), Err(Error::Kernel(failure)) if failure.kernel == "overrun"));
    assert_eq!(y.to_vec()?, [0; 4]);

    // A launch that came before the failure has run.
    space.parallel_for("earlier", 0..4, kernel!(|i| y[i] = 2))?;
    std::thread::scope(|scope| scope.spawn(|| failure(space, spoil(space, &mut x))).join().unwrap());
    assert_eq!(y.to_vec()?, [2; 4]);
    Ok(())
}

fn an_event_reports_an_inherited_failure(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (other, mut x) = (space.new_instance()?, View::zeros(space, "x", [4])?);
    let mut y = View::<u32, 1>::zeros(&other, "y", [4])?;
    spoil(space, &mut x)?;
    let waited =
        other.parallel_for("reader", 0..4, kernel!(|i| y[i] = x[i])).and_then(|()| other.event()?.wait());
    assert!(matches!(waited, Err(Error::Kernel(_))), "{waited:?}");
    Ok(())
}
