//! Unique tokens.

use einkorn::atomic::{Tokens, UniqueTokens};
use einkorn::prelude::*;
use einkorn::{Cause, Error, Result};
use einkorn_tests::{Fixture, cases};

cases![
    slots_are_private,
    teams_and_their_items_take_tokens,
    a_failed_item_gives_its_token_back,
    a_second_token_is_refused,
    there_is_always_a_token
];

/// The counts are kept without atomics, so two holders of one token would lose some, and the simulator would object.
fn slots_are_private(Fixture { space, .. }: &Fixture) -> Result<()> {
    let all = UniqueTokens::new(space, "all")?;
    assert_eq!(all.len(), space.concurrency());
    for mut pool in [all, UniqueTokens::with_len(space, "one", 1)?, UniqueTokens::with_len(space, "few", 5)?]
    {
        let mut rows = View::<usize, 2>::zeros(space, "rows", [pool.len(), 2])?;
        let (tokens, work) = (pool.tokens(), rows.shared());
        let visit = kernel!(|i| {
            i.is_multiple_of(3)
                || tokens.with(|slot| {
                    work[[slot, 0]] = i;
                    work[[slot, 1]] += 1;
                    slot < tokens.len() && work[[slot, 0]] == i
                })
        });
        assert!(space.parallel_reduce("visit", 0..1500, All, visit)?);
        assert_eq!(rows.subview((.., 1))?.to_vec()?.iter().sum::<usize>(), 1000);
    }
    Ok(())
}

fn teams_and_their_items_take_tokens(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut pool, mut rows) =
        (UniqueTokens::with_len(space, "few", 2)?, View::<u32, 1>::zeros(space, "rows", [2])?);
    let mut pair = View::<[u64; 2], 1>::zeros(space, "pair", [1])?;
    let (tokens, work, locked) = (pool.tokens(), rows.shared(), pair.atomic());
    let visit = kernel!(|team: Team, _league| {
        tokens.with(|slot| work.store(slot, work.load(slot) + 100));
        locked.update(0, |[a, b]| [a + 1, b]);
        team.for_each(0..40, |_i| {
            tokens.with(|slot| work.store(slot, work.load(slot) + 1));
            locked.update(0, |[a, b]| [a, b + 1]);
        });
    });
    space.parallel_for("visit", Teams::new(6), visit)?;
    assert_eq!(rows.to_vec()?.iter().sum::<u32>(), 6 * 140);
    assert_eq!(pair.to_vec()?, [[6, 240]]);
    Ok(())
}

fn a_failed_item_gives_its_token_back(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut pool = UniqueTokens::with_len(space, "one", 1)?;
    let (tokens, short) = (pool.tokens(), View::full(space, "short", [100], 2_u32)?);
    let sum =
        |n: usize| space.parallel_reduce("sum", 0..n, Sum, kernel!(|i| tokens.with(|slot| short[i + slot])));
    let Err(Error::Kernel(failure)) = sum(300) else { panic!("most items are out of bounds") };
    assert!(matches!(failure.cause, Cause::Index { extent: 100, .. }), "{failure:?}");
    assert_eq!(sum(100)?, 200);
    Ok(())
}

#[device]
fn any_slot(tokens: Tokens) -> usize {
    tokens.with(|slot| slot)
}

fn a_second_token_is_refused(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut pool = UniqueTokens::with_len(space, "one", 1)?;
    let tokens = pool.tokens();
    let nested = kernel!(|_i| tokens.with(|slot| slot + any_slot(tokens)));
    let error = space.parallel_reduce("nested", 0..9, Sum, nested).expect_err("it would wait for itself");
    assert!(error.to_string().contains("takes a token while it holds one"), "{error}");
    let in_turn = kernel!(|_i| tokens.with(|slot| slot + 1) + any_slot(tokens));
    assert_eq!(space.parallel_reduce("in turn", 0..9, Sum, in_turn)?, 9);
    Ok(())
}

fn there_is_always_a_token(Fixture { space, .. }: &Fixture) -> Result<()> {
    let error = UniqueTokens::with_len(space, "none", 0).expect_err("an item would wait for ever");
    assert!(error.to_string().contains("`none`: there must be between 1 and"), "{error}");
    Ok(())
}
