//! Random numbers: the published answers, one stream everywhere, and the distributions.

use einkorn::Result;
use einkorn::algorithm::Random;
use einkorn::prelude::*;
use einkorn_tests::{Fixture, cases};

cases![known_answers, kernels_draw_what_the_host_draws, moments, below_is_unbiased_and_refuses_zero];

/// The three Philox4x32-10 rows of Random123's `kat_vectors`, with each pair of words as one number, low word first.
fn known_answers(Fixture { space, .. }: &Fixture) -> Result<()> {
    let pi = Random::at(0x299f31d0_a4093822, 0x03707344_13198a2e, 0x85a308d3_243f6a88);
    let mut streams = View::from_slice(space, "streams", &[Random::new(0, 0), Random::at(!0, !0, !0), pi])?;
    let mut words = View::<u32, 2>::zeros(space, "words", [3, 4])?;
    let draw = kernel!(|i| {
        for k in 0..4 {
            words[[i, k]] = Random::next_u32(&mut streams[i]);
        }
    });
    space.parallel_for("draw", 0..3, draw)?;
    let expected = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    assert_eq!(words.to_vec()?, expected.as_flattened());
    // A stream goes on with the next block, and the counter wraps.
    assert_eq!(streams.get(0)?.next_u64(), Random::at(0, 0, 1).next_u64());
    assert_eq!(streams.get(1)?.next_u64(), Random::new(!0, !0).next_u64());
    Ok(())
}

#[device]
fn sample(stream: usize) -> [f64; 5] {
    let mut r = Random::new(2024, stream as u64);
    [r.uniform_f32() as f64, r.uniform(), r.below(1000) as f64, r.normal(), r.normal_f32() as f64]
}

fn kernels_draw_what_the_host_draws(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut samples = View::<[f64; 5], 1>::zeros(space, "samples", [500])?;
    space.parallel_for("draw", 0..500, kernel!(|i| samples[i] = sample(i)))?;
    for (stream, found) in samples.to_vec()?.into_iter().enumerate() {
        let expected = sample(stream);
        assert_eq!(found[..3], expected[..3]);
        assert!((found[3] - expected[3]).abs() < 1e-14 && (found[4] - expected[4]).abs() < 1e-5, "{found:?}");
    }
    Ok(())
}

fn moments(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = 20_000;
    let powers = kernel!(|i| {
        let [small, u, _, x, y] = sample(i);
        assert!(0.0 <= u && u < 1.0 && 0.0 <= small && small < 1.0);
        [small, u, u * u, u * small, x, x * x, x * x * x * x, y, y * y]
    });
    let sums = space.parallel_reduce("moments", 0..n, Sum, powers)?;
    let means = [0.5, 0.5, 1.0 / 3.0, 0.25, 0.0, 1.0, 3.0, 0.0, 1.0];
    let variances = [1.0 / 12.0, 1.0 / 12.0, 4.0 / 45.0, 7.0 / 144.0, 1.0, 2.0, 96.0, 1.0, 2.0];
    for k in 0..sums.len() {
        let deviations = (sums[k] / n as f64 - means[k]) / (variances[k] / n as f64).sqrt();
        assert!(deviations.abs() < 4.0, "moment {k} is off by {deviations} standard deviations");
    }
    Ok(())
}

fn below_is_unbiased_and_refuses_zero(Fixture { space, .. }: &Fixture) -> Result<()> {
    let thirds = |bound: u32| {
        let draw = kernel!(|i| (Random::new(1, i as u64).below(bound) % 3 == 0) as u32);
        space.parallel_reduce("below", 0..9000, Sum, draw)
    };
    // Without rejection, half of the results under this bound would be multiples of 3.
    let found = thirds(3 << 30)?;
    assert!((2820..3180).contains(&found), "{found}");
    assert_eq!(thirds(1)?, 9000);
    assert!(thirds(0).unwrap_err().to_string().contains("no random number is below 0"));
    Ok(())
}
