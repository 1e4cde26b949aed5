//! On a device a loop reads its views several turns ahead. Nothing but its speed may show that.

use einkorn::prelude::*;
use einkorn::{Cause, Error, Result};
use einkorn_tests::{Fixture, cases};

use crate::sweeps::{at, stray};

cases![
    every_length_keeps_its_order,
    a_failure_comes_in_its_turn,
    a_turn_that_never_comes_cannot_fail,
    what_a_turn_changes_is_read_afterwards,
    counters_of_any_type_and_size,
    nested_loops_of_every_length,
    a_guard_that_is_tried_twice_has_its_own_turns,
];

/// Depends on the order of its values.
#[device]
fn fold(so_far: u32, value: u32) -> u32 {
    so_far.wrapping_mul(31).wrapping_add(value)
}

fn values() -> Vec<u32> {
    (1..=24).map(|k| k * k).collect()
}

/// A permutation of the values' indices.
fn order() -> Vec<usize> {
    (0..24).map(|k| k * 7 % 24).collect()
}

fn every_length_keeps_its_order(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (x, next) = (View::from_slice(space, "x", &values())?, View::from_slice(space, "next", &order())?);
    let mut y = View::<[u32; 4], 2>::zeros(space, "y", [6, 25])?;
    let walk = kernel!(|[start, end]| {
        let mut folds = [0; 4];
        for k in start..end {
            folds[0] = fold(folds[0], x[next[k]]);
        }
        for k in (start..end).rev().step_by(2) {
            let value = x[k];
            if value % 3 == 0 {
                continue;
            }
            folds[1] = fold(folds[1], value);
        }
        for k in 1..6 {
            folds[2] = fold(folds[2], x[next[start + k]]);
        }
        for (k, weight) in [3, 5, 7].into_iter().enumerate() {
            folds[3] = fold(folds[3], x[start + k] * weight);
        }
        y[[start, end]] = folds;
    });
    space.parallel_for("walk", [0..6, 0..25], walk)?;
    let (x, next) = (values(), order());
    for (item, found) in y.to_vec()?.into_iter().enumerate() {
        let (start, end) = (item / 25, item % 25);
        let expected = [
            (start..end).map(|k| x[next[k]]).fold(0, fold),
            (start..end).rev().step_by(2).map(|k| x[k]).filter(|value| value % 3 != 0).fold(0, fold),
            (1..6).map(|k| x[next[start + k]]).fold(0, fold),
            [x[start] * 3, x[start + 1] * 5, x[start + 2] * 7].into_iter().fold(0, fold),
        ];
        assert_eq!(found, expected, "{start}..{end}");
    }
    Ok(())
}

fn a_failure_comes_in_its_turn(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &values())?;
    for (bad, known) in (0..11).flat_map(|bad| [(bad, false), (bad, true)]) {
        // Every later index is bad too, and would fault if it were followed.
        let next: Vec<usize> = (0..11).map(|k| if k < bad { k } else { (1 << 61) + k }).collect();
        let next = View::from_slice(space, "next", &next)?;
        for stop in [bad.wrapping_sub(1), bad] {
            let walk = kernel!(|_| {
                let mut sum = 0;
                if known {
                    for k in 0..11 {
                        sum += x[next[k]];
                        assert!(k != stop, "turn {k} has {sum}");
                    }
                }
                for k in 0..next.len() {
                    sum += x[next[k]];
                    assert!(k != stop, "turn {k} has {sum}");
                }
                sum
            });
            let Err(Error::Kernel(failure)) = space.parallel_reduce("walk", 0..1, Sum, walk) else {
                panic!("index {bad} did not fail");
            };
            let expected = match stop < bad {
                true => Cause::Panic(format!("turn {stop} has {}", values()[..bad].iter().sum::<u32>())),
                false => Cause::Index { view: "x".to_owned(), axis: 0, index: (1 << 61) + bad, extent: 24 },
            };
            assert_eq!(failure.cause, expected);
        }
    }
    Ok(())
}

#[device]
fn position_of(x: ViewRef<'_, u32, 1>, start: usize, wanted: u32) -> usize {
    for k in start..usize::MAX >> 40 {
        if x[k] == wanted {
            return k;
        }
    }
    usize::MAX
}

fn a_turn_that_never_comes_cannot_fail(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &values())?;
    let mut y = View::<[usize; 3], 1>::zeros(space, "y", [24])?;
    let search = kernel!(|start| {
        let mut turns = [position_of(x.view(), start, 576), 0, 0];
        for k in start..100 {
            turns[1] += 1;
            if x[k] == 576 {
                break;
            }
        }
        let last;
        'search: {
            for k in 0..30 {
                // It overflows just after the turn that ends the loop.
                if x[start - k] == 1 {
                    last = k;
                    break 'search;
                }
            }
            last = 99;
        }
        turns[2] = last;
        y[start] = turns;
    });
    space.parallel_for("search", 0..24, search)?;
    assert!(y.to_vec()?.into_iter().eq((0..24).map(|start| [23, 24 - start, start])));
    Ok(())
}

#[device]
fn advance(at: &mut usize) {
    *at = (*at + 5) % 24;
}

fn what_a_turn_changes_is_read_afterwards(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (x, next) = (View::from_slice(space, "x", &values())?, View::from_slice(space, "next", &order())?);
    let (mut sums, mut y) =
        (View::<u32, 2>::zeros(space, "sums", [1, 24])?, View::<u32, 1>::zeros(space, "y", [1])?);
    let walk = kernel!(|i| {
        let (mut folded, mut link) = (0, 1);
        for k in 1..x.len() {
            sums[[i, k]] = sums[[i, k - 1]] + x[k];
        }
        for k in 0..x.len() {
            folded = fold(folded, x[k] + x[link]);
            link = next[link] + 1;
            link %= 24;
        }
        for k in 0..x.len() {
            let (mut lent, first) = (k, x[k]);
            let mut changed = k;
            advance(&mut lent);
            if first % 2 == 0 {
                changed = 0;
            }
            folded = fold(folded, first + x[lent] + x[changed]);
        }
        y[i] = folded;
    });
    space.parallel_for("walk", 0..1, walk)?;
    let (x, next, mut link) = (values(), order(), 1);
    assert!(sums.to_vec()?.into_iter().eq((0..24).map(|k| x[1..=k].iter().sum::<u32>())));
    let linked = (0..24).map(|k| {
        let value = x[k] + x[link];
        link = (next[link] + 1) % 24;
        value
    });
    let changed = (0..24).map(|k| x[k] + x[(k + 5) % 24] + x[if x[k] % 2 == 0 { 0 } else { k }]);
    assert_eq!(y.to_vec()?, [linked.chain(changed).fold(0, fold)]);
    Ok(())
}

fn counters_of_any_type_and_size(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &values())?;
    let expected = |count: usize| values().into_iter().take(count).fold(0, fold);
    for start in [i64::MIN, -20, -3, 0, (1 << 31) - 11, (1 << 31) - 5, (1 << 32) - 5, i64::MAX - 10] {
        let (small, signed) = (245_u8, 117_i8);
        let walk = kernel!(|_| {
            let mut folds = [0; 6];
            for k in start..start + 10 {
                folds[0] = fold(folds[0], x[(k - start) as usize]);
            }
            for k in small..u8::MAX {
                folds[1] = fold(folds[1], x[(k - small) as usize]);
            }
            for k in signed..=i8::MAX {
                folds[2] = fold(folds[2], x[(k - signed) as usize]);
            }
            for k in -5_i8..-2 {
                folds[3] = fold(folds[3], x[(k + 5) as usize]);
            }
            for k in -2_i64..3 {
                folds[4] = fold(folds[4], x[(k + 2) as usize]);
            }
            #[allow(clippy::reversed_empty_ranges, reason = "its ends are three steps apart, if they wrap")]
            for k in i64::MAX..i64::MIN + 2 {
                folds[5] = fold(folds[5], x[k as usize & 1]);
            }
            folds
        });
        let found = space.parallel_reduce("walk", 0..1, Sum, walk)?;
        assert_eq!(found, [10, 10, 11, 3, 5, 0].map(expected), "from {start}");
    }
    Ok(())
}

fn nested_loops_of_every_length(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = 150;
    let next: Vec<usize> = (0..n).map(|k| k * 7 % n).collect();
    let x: Vec<usize> = (0..n).map(|k| k * k).collect();
    let sum = |range: std::ops::Range<usize>| range.map(|k| x[next[k]]).sum::<usize>();
    let expected: Vec<_> = (0..n).map(|end| [sum(3..end), 2 * sum(3..end), sum(0..end)]).collect();
    let (x, mut next) = (View::from_slice(space, "x", &x)?, View::from_slice(space, "next", &next)?);
    let mut y = View::<[usize; 3], 1>::zeros(space, "y", [n])?;
    let mut run = |next: &View<usize, 1>| {
        let sums = kernel!(|team: Team, end| {
            y[end] = [
                team.reduce(3..end, Sum, |k| x[next[k]]),
                team.reduce(0..2, Sum, |thread, _| thread.reduce(3..end, Sum, |k| x[next[k]])),
                team.reduce(-9..end as i32 - 9, Sum, |k: i32| x[next[(k + 9) as usize]]),
            ];
        });
        let launch = space.parallel_for("sums", Teams::new(n).team_size(8).vector_length(2), sums);
        (stray(space, launch), y.to_vec())
    };
    let (failure, found) = run(&next);
    assert_eq!((failure, found?), (None, expected));
    next.set(77, 1 << 40)?;
    assert_eq!(run(&next).0, at("x", 0, 1 << 40));
    Ok(())
}

fn a_guard_that_is_tried_twice_has_its_own_turns(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &values())?;
    let choose = kernel!(|i| match (i, 9) {
        (end, _) | (_, end)
            if {
                let mut sum = 0;
                for k in 0..end {
                    let at = k + 1;
                    sum += x[k] + x[at];
                }
                sum == 285 + 384
            } =>
            end,
        _ => 1000,
    });
    assert_eq!(space.parallel_reduce("choose", 0..4_usize, Sum, choose)?, 4 * 9);
    Ok(())
}
