//! Scans.

use einkorn::prelude::*;
use einkorn::{Located, Result, Values2};
use einkorn_tests::{Backend, Fixture, cases};

use crate::reduce::{Compose, compositions, map};

cases![
    empty_and_then_one_item,
    each_kernel_runs_once_an_item,
    a_reducer_need_not_commute,
    a_box_is_in_row_major_order,
    tuples_and_locations,
    a_run_repeats_bit_for_bit,
    scans_past_32_bits.on_request().only(Backend::is_fast),
];

fn empty_and_then_one_item(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &[5_u32])?;
    let mut out = View::full(space, "out", [1], [7_u32; 2])?;
    for (n, total, expected) in [(0, 0, [7, 7]), (1, 5, [0, 5])] {
        let mut in_view = View::full(space, "total", [], 7_u32)?;
        let both = kernel!(|i, before: u32| out[i] = [before, before + x[i]]);
        space.parallel_scan_into("view", 0..n, Sum, kernel!(|i| x[i]), both, &mut in_view)?;
        assert_eq!((in_view.to_vec()?, out.to_vec()?), (vec![total], vec![expected]));
        assert_eq!(
            space.parallel_scan("host", 0..n, Sum, kernel!(|i| x[i]), kernel!(|_i, _before: u32| {}))?,
            total
        );
    }
    Ok(())
}

fn each_kernel_runs_once_an_item(Fixture { space, .. }: &Fixture) -> Result<()> {
    for n in [1, 2, 31, 33, 255, 257, 1024, 4097, 100_003, 5] {
        let mut visits: View<u8, 1> = View::zeros(space, "visits", [n])?;
        let mut offsets: View<usize, 1> = View::zeros(space, "offsets", [n])?;
        let values = kernel!(|i| {
            visits[i] += 1;
            i + 1
        });
        let total = space.parallel_scan(
            "offsets",
            0..n,
            Sum,
            values,
            kernel!(|i, before: usize| offsets[i] += before),
        )?;
        assert_eq!(total, n * (n + 1) / 2);
        assert!(offsets.to_vec()?.into_iter().eq((0..n).map(|i| i * (i + 1) / 2)), "{n} items");
        assert!(visits.to_vec()?.iter().all(|&visits| visits == 1), "{n} items");
    }
    Ok(())
}

fn a_reducer_need_not_commute(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = 50_001;
    let (mut out, expected) = (View::<[u32; 2], 1>::zeros(space, "out", [n])?, compositions(n));
    let total = space.parallel_scan(
        "maps",
        0..n,
        Compose,
        kernel!(|i| map(i)),
        kernel!(|i, before: [u32; 2]| out[i] = before),
    )?;
    assert_eq!(total, expected[n]);
    assert!(out.to_vec()? == expected[..n]);
    Ok(())
}

fn a_box_is_in_row_major_order(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (n, m) = (301, 23);
    let ones = View::full(space, "ones", [n, m], 1_u32)?;
    let mut out: View<u32, 2> = View::zeros(space, "out", [n, m])?;
    let values = kernel!(|[i, j]| if j > 0 { ones[[i, j - 1]] } else { 1 });
    space.parallel_scan(
        "number",
        [0..n, 0..m],
        Sum,
        values,
        kernel!(|[i, j], before: u32| out[[i, j]] = before),
    )?;
    assert!(out.to_vec()?.into_iter().eq(0..(n * m) as u32));
    Ok(())
}

fn tuples_and_locations(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &[f32::NAN, 2.0, 1.0, 2.0, 3.0])?;
    let mut out: View<[usize; 2], 1> = View::zeros(space, "out", [5])?;
    let receiver = kernel!(|i, before: Values2<u8, Located<f32, usize>>| {
        out[i] = [before.0 as usize, if before.1.found { before.1.index } else { 9 }];
    });
    let total = space.parallel_scan("records", 0..5, (Sum, MaxLoc), kernel!(|i| (2_u8, x[i])), receiver)?;
    assert_eq!(total, (10, Some((3.0, 4))));
    assert_eq!(out.to_vec()?, [[0, 9], [2, 9], [4, 1], [6, 1], [8, 1]]);
    Ok(())
}

fn a_run_repeats_bit_for_bit(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut random, n) = (fastrand::Rng::with_seed(3), 60_000);
    let x = View::from_slice(space, "x", &Vec::from_iter((0..n).map(|_| random.f32() - 0.5)))?;
    let mut out: View<f32, 1> = View::zeros(space, "out", [n])?;
    let mut scan = || {
        let total = space.parallel_scan(
            "scan",
            0..n,
            Sum,
            kernel!(|i| x[i]),
            kernel!(|i, before: f32| out[i] = before),
        )?;
        out.to_vec().map(|out| (total, out))
    };
    let first = scan()?;
    for _ in 0..3 {
        assert!(scan()? == first);
    }
    Ok(())
}

fn scans_past_32_bits(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = (1 << 32) + 12_345;
    let check = kernel!(|i, before: usize| assert!(before == i));
    assert_eq!(space.parallel_scan("count", 0..n, Sum, kernel!(|_i| 1_usize), check)?, n);
    Ok(())
}
