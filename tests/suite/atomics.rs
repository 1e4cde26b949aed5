//! Atomic operations on scalars, and their orders.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use einkorn::atomic::{AcqRel, Acquire, AtomicBits, AtomicNumber, Relaxed, Release, fence};
use einkorn::prelude::*;
use einkorn::{Cause, DefaultSpace, Error, Result};
use einkorn_tests::{Fixture, cases};

cases![
    narrow_integers,
    wide_integers,
    floats,
    subnormals_are_kept,
    one_item_wins_a_flag,
    narrow_neighbours_stay_apart,
    every_item_gets_its_own_ticket,
    handles_go_into_structs_and_helpers,
    a_bad_index_fails_the_item,
    tree_build_with_ordered_operations,
    tree_build_with_fences,
    tree_build_without_ordering_is_a_race.only(|backend| backend.is_sim()),
    use_outside_a_kernel,
];

/// Runs each operation on an element of its own that starts as `a`, with the operand `b`. Returns the new values.
fn arithmetic<T: AtomicNumber + PartialEq + Debug>(space: &DefaultSpace, a: T, b: T) -> Result<Vec<T>> {
    let (mut cells, mut olds) =
        (View::full(space, "cells", [9], a)?, View::<T, 1>::zeros(space, "olds", [9])?);
    let at = cells.atomic();
    let each = kernel!(|i| {
        olds[i] = match i {
            0 => at.fetch_add(i, b),
            1 => at.fetch_sub(i, b),
            2 => at.fetch_min(i, b),
            3 => at.fetch_max(i, b),
            4 => at.swap(i, b),
            5 => at.update(i, |_| b),
            6 => match at.compare_exchange(i, a, b) {
                Ok(old) => old,
                Err(_) => b,
            },
            7 => match at.compare_exchange(i, b, b) {
                Ok(_) => b,
                Err(found) => found,
            },
            _ => {
                let old = at.load(i);
                at.store(i, b);
                old
            }
        };
    });
    space.parallel_for("each", 0..9, each)?;
    let text = |values: &[T]| format!("{values:?}");
    assert_eq!(text(&olds.to_vec()?), text(&[a; 9]));
    let mut cells = cells.to_vec()?;
    assert_eq!(text(&cells.split_off(4)), text(&[b, b, b, a, b]));
    Ok(cells)
}

/// The same for `and`, `or` and `xor`.
fn bitwise<T: AtomicBits + PartialEq + Debug>(space: &DefaultSpace, a: T, b: T) -> Result<Vec<T>> {
    let (mut cells, mut olds) = (View::full(space, "cells", [3], a)?, View::zeros(space, "olds", [1])?);
    let at = cells.atomic();
    space.parallel_for(
        "each",
        0..1,
        kernel!(|i| olds[i] = [at.fetch_and(0, b), at.fetch_or(1, b), at.fetch_xor(2, b)]),
    )?;
    assert_eq!(olds.to_vec()?, [[a; 3]]);
    cells.to_vec()
}

macro_rules! check_integers {
    ($space:ident: $($ty:ident)*) => {$(
        for (a, b) in [($ty::MAX, 3), (5, $ty::MIN), (!6, 12)] {
            assert_eq!(arithmetic($space, a, b)?, [a.wrapping_add(b), a.wrapping_sub(b), a.min(b), a.max(b)]);
            assert_eq!(bitwise($space, a, b)?, [a & b, a | b, a ^ b]);
        }
    )*};
}

fn narrow_integers(Fixture { space, .. }: &Fixture) -> Result<()> {
    check_integers!(space: u8 i8 u16 i16);
    assert_eq!(bitwise(space, true, false)?, [false, true, true]);
    assert_eq!(bitwise(space, true, true)?, [true, true, false]);
    Ok(())
}

fn wide_integers(Fixture { space, .. }: &Fixture) -> Result<()> {
    check_integers!(space: u32 i32 usize i64);
    Ok(())
}

fn floats(Fixture { space, .. }: &Fixture) -> Result<()> {
    macro_rules! check {
        ($($ty:ident)*) => {$(
            for (a, b) in [(1.5, -4.0), (-2.0, $ty::INFINITY), (3.0, $ty::NAN), ($ty::NAN, -7.0)] {
                let expected = [a + b, a - b, $ty::min(a, b), $ty::max(a, b)];
                assert_eq!(format!("{:?}", arithmetic(space, a, b)?), format!("{expected:?}"));
            }
        )*};
    }
    check!(f32 f64);
    Ok(())
}

fn subnormals_are_kept(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut sum, tiny) = (View::<f32, 1>::zeros(space, "sum", [1])?, f32::from_bits(1));
    let total = sum.atomic();
    space.parallel_for("add", 0..300, kernel!(|_i| _ = total.fetch_add(0, tiny)))?;
    assert_eq!(sum.to_vec()?[0].to_bits(), 300);
    Ok(())
}

fn one_item_wins_a_flag(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut taken = View::<bool, 1>::zeros(space, "taken", [7])?;
    let flags = taken.atomic();
    let claim = kernel!(|i| {
        let outcome = flags.compare_exchange(i % 7, false, true);
        (outcome.is_ok() as u32, outcome.is_err() as u32)
    });
    assert_eq!(space.parallel_reduce("claim", 0..700, (Sum, Sum), claim)?, (7, 693));
    assert_eq!(taken.to_vec()?, [true; 7]);
    Ok(())
}

/// The part starts and ends inside a word, whose other bytes the same kernel writes plainly.
fn narrow_neighbours_stay_apart(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut bytes = View::<u8, 1>::zeros(space, "bytes", [11])?;
    let (mut before, mut part) = bytes.split_at_mut(0, 1)?;
    let counters = part.atomic();
    let count = kernel!(|i| {
        counters.fetch_add(i % 10, 1);
        if i == 0 {
            before[i] = 77;
        }
    });
    space.parallel_for("count", 0..3005, count)?;
    assert_eq!(bytes.to_vec()?, [77, 45, 45, 45, 45, 45, 44, 44, 44, 44, 44]);
    Ok(())
}

fn every_item_gets_its_own_ticket(Fixture { space, .. }: &Fixture) -> Result<()> {
    const N: usize = 5000;
    let (mut next, mut short) =
        (View::<u32, 1>::zeros(space, "next", [1])?, View::<u16, 1>::zeros(space, "short", [2])?);
    let (mut real, mut tickets) =
        (View::<f64, 1>::zeros(space, "real", [1])?, View::zeros(space, "tickets", [N])?);
    let (next, short, real) = (next.atomic(), short.atomic(), real.atomic());
    let draw = kernel!(|i| {
        tickets[i] =
            [next.fetch_add(0, 1), short.fetch_add(1, 1) as u32, real.update(0, |old| old + 1.0) as u32];
    });
    space.parallel_for("draw", 0..N, draw)?;
    let tickets: Vec<[u32; 3]> = tickets.to_vec()?;
    for kind in 0..3 {
        let mut drawn: Vec<u32> = tickets.iter().map(|ticket| ticket[kind]).collect();
        drawn.sort_unstable();
        assert!(drawn.into_iter().eq(0..N as u32), "kind {kind}");
    }
    Ok(())
}

#[derive(Capture)]
struct Tally<'a> {
    counts: Atomic<'a, u64, 2>,
    weight: u64,
}

#[device]
impl Tally<'_> {
    fn note(&self, value: usize) {
        raise(&self.counts, [value % self.counts.extent(0), value % self.counts.extent(1)], self.weight);
    }
}

#[device]
fn raise<T: AtomicNumber>(counts: &Atomic<T, 2>, at: [usize; 2], by: T) {
    counts.fetch_add(at, by);
}

fn handles_go_into_structs_and_helpers(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut counts = View::<u64, 2>::zeros(space, "counts", Shape::column_major([2, 3]))?;
    let tally = Tally { counts: counts.atomic(), weight: 10 };
    space.parallel_for("note", 0..8, kernel!(|i| tally.note(i)))?;
    space.parallel_for("again", 0..1, kernel!(|i| tally.note(i + tally.counts.len())))?;
    assert_eq!(counts.to_vec()?, [30, 10, 10, 10, 20, 10]);

    let mut managed = ManagedView::from_slice(space, "managed", &[1, 2])?;
    let counters = managed.atomic();
    space.parallel_for("managed", 0..5, kernel!(|i| _ = counters.fetch_add(i % 2, 10)))?;
    assert_eq!(managed.to_vec()?, [31, 22]);
    Ok(())
}

fn a_bad_index_fails_the_item(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut bins = View::<u32, 1>::zeros(space, "bins", [4])?;
    let counters = bins.atomic();
    let (line, count) = (line!(), kernel!(|i| _ = counters.fetch_add(i, 1)));
    let Err(Error::Kernel(failure)) =
        space.parallel_for("count", 0..5, count).and_then(|()| space.fence("done"))
    else {
        panic!("the index is out of bounds");
    };
    assert_eq!(failure.cause, Cause::Index { view: "bins".to_owned(), axis: 0, index: 4, extent: 4 });
    assert_eq!(failure.location.line, line);
    Ok(())
}

const LEAVES: usize = 1024;

/// Sums a heap bottom-up: of two siblings, the one that arrives second goes on to their parent.
macro_rules! build_tree {
    ($space:ident, |$visits:ident, $node:ident| $arrive:expr) => {{
        let mut sums = View::<u64, 1>::zeros($space, "sums", [2 * LEAVES])?;
        let mut visits = View::<u32, 1>::zeros($space, "visits", [LEAVES])?;
        let (tree, $visits) = (sums.shared(), visits.atomic());
        let climb = kernel!(|leaf| {
            tree[LEAVES + leaf] = leaf as u64;
            let mut $node = (LEAVES + leaf) / 2;
            while $node > 0 && $arrive == 1 {
                tree[$node] = tree[2 * $node] + tree[2 * $node + 1];
                $node /= 2;
            }
        });
        $space.parallel_for("climb", 0..LEAVES, climb).and_then(|()| sums.to_vec())
    }};
}

fn check_tree(sums: &[u64]) {
    assert_eq!(sums[1], (LEAVES * (LEAVES - 1) / 2) as u64);
    assert!((1..LEAVES).all(|node| sums[node] == sums[2 * node] + sums[2 * node + 1]));
}

fn tree_build_with_ordered_operations(Fixture { space, .. }: &Fixture) -> Result<()> {
    check_tree(&build_tree!(space, |visits, node| visits.ordered(AcqRel).fetch_add(node, 1))?);
    check_tree(&build_tree!(space, |visits, node| visits.ordered(AcqRel).update(node, |old| old + 1))?);
    Ok(())
}

#[device]
fn fenced_arrival(visits: Atomic<u32, 1>, node: usize) -> u32 {
    fence(Release);
    let earlier = visits.fetch_add(node, 1);
    fence(Acquire);
    earlier
}

fn tree_build_with_fences(Fixture { space, .. }: &Fixture) -> Result<()> {
    check_tree(&build_tree!(space, |visits, node| fenced_arrival(visits, node))?);
    Ok(())
}

fn tree_build_without_ordering_is_a_race(Fixture { space, .. }: &Fixture) -> Result<()> {
    let outcomes = [
        build_tree!(space, |visits, node| visits.ordered(Relaxed).fetch_add(node, 1)),
        build_tree!(space, |visits, node| visits.ordered(Acquire).fetch_add(node, 1)),
        build_tree!(space, |visits, node| visits.ordered(Release).fetch_add(node, 1)),
    ];
    for outcome in outcomes {
        let Err(Error::Kernel(failure)) = outcome else { panic!("nothing orders the two siblings") };
        assert!(matches!(&failure.cause, Cause::Race { view, .. } if view == "sums"), "{failure:?}");
    }
    Ok(())
}

fn use_outside_a_kernel(Fixture { space, backend, .. }: &Fixture) -> Result<()> {
    let mut view = View::<u32, 1>::zeros(space, "view", [1])?;
    let counter = view.atomic();
    space.parallel_for("count", 0..10, kernel!(|_i| _ = counter.fetch_add(0, 1)))?;
    if backend.is_device() {
        let refusal =
            catch_unwind(AssertUnwindSafe(|| counter.load(0))).expect_err("it is a device's memory");
        assert!(
            refusal.downcast_ref::<String>().is_some_and(|text| text.contains("cannot reach view `view`"))
        );
        return Ok(());
    }
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..1000).for_each(|_| _ = counter.fetch_add(0, 1)));
        }
    });
    assert_eq!(counter.load(0), 3010);
    Ok(())
}
