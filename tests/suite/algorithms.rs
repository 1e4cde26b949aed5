//! Compaction, scans in place and sorting, against the standard library.

use std::cmp::Ordering;
use std::fmt::Debug;

use einkorn::algorithm::{SortKey, copy_if, exclusive_scan, inclusive_scan, sort, sort_by_key};
use einkorn::prelude::*;
use einkorn::{DefaultSpace, Error, Result};
use einkorn_tests::{Fixture, cases};
use fastrand::Rng;

cases![
    copy_if_keeps_order,
    copy_if_says_how_much_room_it_needs,
    scans_in_place,
    sort_any_length,
    sort_signed_and_narrow_keys,
    sort_floats_in_total_order,
    sort_by_key_is_stable,
    sort_strided_and_managed_views,
    sort_by_key_refuses_unequal_lengths,
    sort_many_keys.only(|backend| backend.is_fast()).on_request(),
];

fn copy_if_keeps_order(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut rng = Rng::with_seed(1);
    for (len, limit) in [(0, 50), (1, 0), (1, 100), (2, 50), (700, 0), (700, 100), (20_001, 3), (20_001, 50)]
    {
        let data: Vec<u16> = (0..len).map(|_| rng.u16(..100)).collect();
        let x = View::from_slice(space, "x", &data)?;
        let mut kept = View::full(space, "kept", [len], 777)?;
        let count = copy_if(space, &mut kept, &x, kernel!(|i| x[i] < limit))?;
        let mut expected: Vec<u16> = data.into_iter().filter(|&value| value < limit).collect();
        assert_eq!(count, expected.len());
        expected.resize(len, 777);
        assert_eq!(kept.to_vec()?, expected);
    }
    Ok(())
}

fn copy_if_says_how_much_room_it_needs(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &[1, 2, 3, 4, 5])?;
    let odd = |kept: &mut View<i32, 1>| copy_if(space, kept, &x, kernel!(|i| i.is_multiple_of(2)));
    let mut kept = View::zeros(space, "kept", [2])?;
    let message = odd(&mut kept).unwrap_err().to_string();
    assert_eq!(message, "cannot copy into view `kept`: 3 elements of `x` are kept, but it has room for 2");
    assert_eq!(kept.to_vec()?, [1, 3]);
    kept.realloc([3])?;
    assert_eq!((odd(&mut kept)?, kept.to_vec()?), (3, vec![1, 3, 5]));
    Ok(())
}

fn scans_in_place(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut rng = Rng::with_seed(2);
    for len in [0, 1, 20_001] {
        let data: Vec<i64> = (0..len).map(|i| i + rng.i64(-99..99)).collect();
        let mut x = View::from_slice(space, "x", &data)?;
        assert_eq!(exclusive_scan(space, &mut x, Sum)?, data.iter().sum::<i64>());
        let before = data.iter().scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value)));
        assert_eq!(x.to_vec()?, before.collect::<Vec<_>>());

        x.copy_from_slice(&data)?;
        assert_eq!(inclusive_scan(space, &mut x, Max)?, data.iter().copied().fold(i64::MIN, i64::max));
        let mut top = i64::MIN;
        let records = data.iter().map(|&value| {
            top = top.max(value);
            top
        });
        assert_eq!(x.to_vec()?, records.collect::<Vec<_>>());
    }
    Ok(())
}

/// Compares by `order`, since NaN equals nothing.
fn check<K: SortKey + Debug>(
    space: &DefaultSpace,
    mut keys: Vec<K>,
    order: fn(&K, &K) -> Ordering,
) -> Result<()> {
    let mut view = View::from_slice(space, "keys", &keys)?;
    sort(space, &mut view)?;
    keys.sort_unstable_by(order);
    let wrong = view.to_vec()?.into_iter().zip(&keys).enumerate().find(|(_, (a, b))| order(a, b).is_ne());
    assert!(wrong.is_none(), "of {} keys, (place, (found, expected)) is {wrong:?}", keys.len());
    Ok(())
}

fn sort_any_length(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut rng = Rng::with_seed(3);
    // The ranges take from no pass to four.
    for (len, top) in
        [(0, 1), (1, 9), (2, !0), (300, 0), (3839, 255), (3840, 256), (3841, 1 << 20), (30_011, !0)]
    {
        check::<u32>(space, (0..len).map(|_| rng.u32(..=top)).collect(), Ord::cmp)?;
    }
    check::<u32>(space, (0..9000).rev().collect(), Ord::cmp)?;
    check::<u32>(space, (0..9000).map(|i| if i == 4000 { 0 } else { u32::MAX }).collect(), Ord::cmp)
}

fn sort_signed_and_narrow_keys(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut rng = Rng::with_seed(4);
    check::<i8>(space, (0..1000).map(|_| rng.i8(..)).collect(), Ord::cmp)?;
    check::<i64>(space, (0..1000).map(|_| rng.i64(-300..300)).collect(), Ord::cmp)?;
    check::<i64>(space, (0..1000).map(|_| rng.i64(..)).chain([i64::MAX, i64::MIN, 0, -1]).collect(), Ord::cmp)
}

fn sort_floats_in_total_order(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut rng = Rng::with_seed(5);
    let special = [f64::NAN, -f64::NAN, 0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, 5e-324, -5e-324];
    check(space, (0..1000).map(|_| f64::from_bits(rng.u64(..))).chain(special).collect(), f64::total_cmp)?;
    let special = special.map(|value| value as f32);
    check(space, (0..1000).map(|_| f32::from_bits(rng.u32(..))).chain(special).collect(), f32::total_cmp)
}

fn sort_by_key_is_stable(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut rng = Rng::with_seed(6);
    for spread in [0, 1, 300, 70_000] {
        let mut pairs: Vec<(i32, [u32; 3])> =
            (0..25_000).map(|i| (rng.i32(-5..5) * spread, [i, 7, !i])).collect();
        let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let (mut keys, mut values) =
            (View::from_slice(space, "k", &keys)?, View::from_slice(space, "v", &values)?);
        sort_by_key(space, &mut keys, &mut values)?;
        pairs.sort_by_key(|pair| pair.0);
        assert!(keys.to_vec()?.into_iter().zip(values.to_vec()?).eq(pairs), "spread {spread}");
    }
    Ok(())
}

fn sort_strided_and_managed_views(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut table = View::from_shape_slice(space, "table", [3, 2], &[900_u32, 1, 2, 3, 500, 0])?;
    sort(space, table.subview_mut((.., 0))?)?;
    assert_eq!(table.to_vec()?, [2, 1, 500, 3, 900, 0]);

    let mut managed = ManagedView::from_slice(space, "managed", &[3_u32, 1, 2])?;
    sort(space, &mut managed)?;
    assert_eq!(managed.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn sort_by_key_refuses_unequal_lengths(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut keys = View::from_slice(space, "keys", &[2, 1])?;
    let refusal = sort_by_key(space, &mut keys, View::<[u32; 3], 1>::zeros(space, "values", [3])?);
    assert!(matches!(refusal, Err(Error::ShapeMismatch { .. })), "{refusal:?}");
    assert_eq!(keys.to_vec()?, [2, 1]);
    Ok(())
}

fn sort_many_keys(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut rng = Rng::with_seed(7);
    check::<u32>(space, (0..5_000_003).map(|_| rng.u32(..)).collect(), Ord::cmp)
}
