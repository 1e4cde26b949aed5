//! Reproducible mode gives the bits of one order, which is written out here, on every backend.

use einkorn::prelude::*;
use einkorn::settings::Simd;
use einkorn::{DefaultSpace, Result, Schedule, Tuned};
use einkorn_tests::{Backend, Fixture, cases};

cases![
    reductions_and_scans_follow_the_tree,
    tuning_and_shape_change_no_bit,
    threads_change_no_bit.only(Backend::is_host),
    vector_width_changes_no_bit_in_either_mode.only(Backend::is_host),
];

/// Values of many magnitudes, so that nearly every order of adding them gives a different sum.
fn values(n: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(n as u64);
    (0..n).map(|_| (random.f32() - 0.5) * (1 << random.u8(..12)) as f32).collect()
}

fn tree(values: &[f32]) -> f32 {
    match values {
        [] => 0.0,
        [one] => *one,
        _ => {
            let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
            tree(left) + tree(right)
        }
    }
}

fn prefixes(values: &[f32]) -> Vec<f32> {
    let mut before = vec![0.0; values.len()];
    for item in 1..values.len() {
        let earlier = item & (item - 1);
        before[item] = before[earlier] + tree(&values[earlier..item]);
    }
    before
}

/// A sum of products, and the total and the prefixes of their scan. A fused multiply-add would change them.
fn measure(
    space: &DefaultSpace,
    policy: Tuned<std::ops::Range<usize>>,
    values: &[f32],
) -> Result<(f32, f32, Vec<f32>)> {
    let x = View::from_slice(space, "x", values)?;
    let mut out: View<f32, 1> = View::zeros(space, "out", [values.len()])?;
    let sum = space.parallel_reduce("sum", policy.clone(), Sum, kernel!(|i| x[i] * 0.7))?;
    let total = space.parallel_scan(
        "scan",
        policy,
        Sum,
        kernel!(|i| x[i] * 0.7),
        kernel!(|i, before: f32| out[i] = before),
    )?;
    Ok((sum, total, out.to_vec()?))
}

fn check(space: &DefaultSpace, policy: Tuned<std::ops::Range<usize>>, n: usize) -> Result<()> {
    let values = values(n);
    let products: Vec<f32> = values.iter().map(|x| x * 0.7).collect();
    let (sum, total, before) = measure(space, policy.clone(), &values)?;
    assert_eq!([sum, total], [tree(&products); 2], "{policy:?}");
    let wrong = before.iter().zip(prefixes(&products)).position(|(&got, expected)| got != expected);
    assert_eq!(wrong, None, "{policy:?}");
    Ok(())
}

fn reductions_and_scans_follow_the_tree(fixture: &Fixture) -> Result<()> {
    let exact = fixture.with(|settings| settings.reproducible(true))?;
    [0, 1, 2, 3, 7, 33, 100, 1023, 1024, 1025, 7000, 70_001]
        .into_iter()
        .try_for_each(|n| check(&exact.space, Tuned::new(0..n), n))
}

fn tuning_and_shape_change_no_bit(fixture: &Fixture) -> Result<()> {
    let (exact, n) = (fixture.with(|settings| settings.reproducible(true))?, 97 * 61);
    let plain = || Tuned::new(0..n);
    for policy in [plain().blocks([3]).schedule(Schedule::Static), plain().threads([96]).chunk_size(100)] {
        check(&exact.space, policy, n)?;
    }
    let x = View::from_slice(&exact.space, "x", &values(n))?;
    let (policy, item) = (Tuned::new([0..97, 0..61]).order([1, 0]), kernel!(|[i, j]| (x[i * 61 + j], j)));
    let both = exact.space.parallel_reduce("box", policy, (Sum, MaxLoc), item)?;
    assert_eq!(both, (tree(&values(n)), Some((60, [0, 60]))));
    Ok(())
}

fn threads_change_no_bit(fixture: &Fixture) -> Result<()> {
    for threads in [1, 2, 5, 8] {
        let exact = fixture.with(|settings| settings.reproducible(true).num_threads(threads))?;
        check(&exact.space, Tuned::new(0..50_003), 50_003)?;
    }
    Ok(())
}

fn vector_width_changes_no_bit_in_either_mode(fixture: &Fixture) -> Result<()> {
    for reproducible in [false, true] {
        let with = |simd| {
            let limited = fixture.with(|settings| settings.reproducible(reproducible).simd(simd))?;
            measure(&limited.space, Tuned::new(0..20_011), &values(20_011))
        };
        let baseline = with(Simd::Baseline)?;
        assert!(with(Simd::Avx2)? == baseline && with(Simd::Avx512)? == baseline);
    }
    Ok(())
}
