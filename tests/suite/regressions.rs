//! What is easily refused or mistranslated, by einkorn or by a vendor's compiler.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_tests::{Fixture, cases};

cases![
    closure_lends_its_parameter_twice,
    range_over_a_whole_type,
    cast_reaches_a_literal_through_blocks,
    literal_operand_has_its_own_type,
    array_is_written_at_an_index_that_it_holds,
    order_of_a_compound_assignment,
    loop_whose_exit_recedes
];

#[device]
fn double(value: &mut u32) {
    *value *= 2;
}

fn closure_lends_its_parameter_twice(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut y = View::from_slice(space, "y", &[1_u32, 5])?;
    let quadruple = kernel!(|i| {
        let twice = |value: &mut u32| {
            double(value);
            double(value);
        };
        twice(&mut y[i]);
    });
    space.parallel_for("quadruple", 0..2, quadruple)?;
    assert_eq!(y.to_vec()?, [4, 20]);
    Ok(())
}

fn range_over_a_whole_type(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut y: View<[u64; 3], 1> = View::zeros(space, "y", [1])?;
    let ends = kernel!(|i| {
        for k in (0..=u64::MAX).step_by(usize::MAX) {
            y[i][0] = k;
        }
        for (round, k) in (i64::MIN..=i64::MAX).rev().enumerate() {
            if round == 2 {
                break;
            }
            y[i][1 + round] = k as u64;
        }
    });
    space.parallel_for("ends", 0..1, ends)?;
    assert_eq!(y.to_vec()?, [[u64::MAX, (1 << 63) - 1, (1 << 63) - 2]]);
    Ok(())
}

#[allow(clippy::unnecessary_cast, reason = "the casts are under test")]
fn cast_reaches_a_literal_through_blocks(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut y: View<[u64; 3], 1> = View::zeros(space, "y", [1])?;
    let casts = kernel!(|i| {
        let narrow;
        let after_a_statement = !{
            narrow = 200 as u8;
            3_000_000_000
        } as u64;
        y[i] = [after_a_statement, const { 3_000_000_001 } as u64, narrow as u64];
    });
    space.parallel_for("casts", 0..1, casts)?;
    assert_eq!(y.to_vec()?, [[!3_000_000_000, 3_000_000_001, 200]]);
    Ok(())
}

#[derive(Clone, Copy, Capture)]
struct Gain(f32);

#[device]
impl std::ops::Mul<f32> for Gain {
    type Output = f32;

    fn mul(self, signal: f32) -> f32 {
        self.0 * signal
    }
}

#[device]
impl std::ops::Shl<Gain> for u8 {
    type Output = u8;

    fn shl(self, gain: Gain) -> u8 {
        self << gain.0 as u32
    }
}

#[allow(clippy::op_ref, reason = "the reference is under test")]
fn literal_operand_has_its_own_type(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (gain, mut y) = (Gain(3.0), View::<[f64; 5], 1>::zeros(space, "y", [1])?);
    let operands = kernel!(|i| {
        let (narrow, places) = (0.5_f32, 20_u8);
        let plain: f32 = narrow;
        let count: u8 = places;
        let floats = [gain * 0.1, &narrow + 0.1, 0.1 - plain];
        y[i] =
            [floats[0].into(), floats[1].into(), floats[2].into(), (255 << gain).into(), (1 << count) as f64];
    });
    space.parallel_for("operands", 0..1, operands)?;
    let floats = [3.0 * 0.1_f32, 0.5 + 0.1, 0.1 - 0.5].map(f64::from);
    assert_eq!(y.to_vec()?, [[floats[0], floats[1], floats[2], 248.0, 1_048_576.0]]);
    Ok(())
}

fn array_is_written_at_an_index_that_it_holds(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut y: View<[[u32; 2]; 2], 1> = View::zeros(space, "y", [1])?;
    let writes = kernel!(|i| {
        let mut a = [[1, 0], [0, 3_u32]];
        a[a.len() - 1][a[0][1] as usize] = 7;
        a[0][a[0][0] as usize] += 5;
        double(&mut a[1][a[0][0] as usize]);
        y[i] = a;
    });
    space.parallel_for("writes", 0..1, writes)?;
    assert_eq!(y.to_vec()?, [[[1, 5], [7, 6]]]);
    Ok(())
}

#[device]
fn next(counter: &mut usize) -> usize {
    *counter += 1;
    *counter - 1
}

#[device]
fn add_generically<T: Real>(mut sums: [T; 2]) -> [T; 2] {
    let mut counter = 0;
    sums[next(&mut counter)] += T::from_usize(10 + next(&mut counter));
    sums
}

/// Rust evaluates the right side first only where both sides are numbers by their own names.
fn order_of_a_compound_assignment(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut y: View<[[f64; 2]; 3], 1> = View::zeros(space, "y", [1])?;
    let sums = kernel!(|i| {
        let (mut concrete, mut counter) = ([0.0; 2], 0);
        concrete[counter] += (10 + next(&mut counter)) as f64;
        let (mut by_reference, mut counter) = ([0.0_f64; 2], 0);
        by_reference[counter] += &((10 + next(&mut counter)) as f64);
        y[i] = [concrete, by_reference, add_generically([0.0; 2])];
    });
    space.parallel_for("sums", 0..1, sums)?;
    assert_eq!(y.to_vec()?, [[[0.0, 10.0], [10.0, 0.0], [11.0, 0.0]]]);
    Ok(())
}

/// NVRTC cuts each of these loops short if it sees the comparison.
fn loop_whose_exit_recedes(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (first, signed, n) = (40_usize, 40_i32, 11_usize);
    let mut rounds: View<[usize; 6], 1> = View::zeros(space, "rounds", [1])?;
    let count = kernel!(|i| {
        let mut sums = [0; 6];
        for j in 0..n {
            sums[0] ^= (first + j) << j;
        }
        for j in first..first + n {
            sums[1] ^= 1 << (j - first);
        }
        for j in 0..n {
            if first.wrapping_add(j) < first {
                break;
            }
            sums[2] ^= 1 << j;
        }
        for j in 0..n {
            let Some(_) = first.checked_add(j) else { break };
            sums[3] ^= 1 << j;
        }
        for j in 0..n as i32 {
            assert!(signed.wrapping_add(5).wrapping_add(j) >= signed);
            sums[4] ^= 1 << j;
        }
        let mut falling = first.wrapping_sub(1);
        while falling <= first && sums[5] < n {
            falling = falling.wrapping_sub(1);
            sums[5] += 1;
        }
        rounds[i] = sums;
    });
    space.parallel_for("count", 0..1, count)?;
    let mixed = (0..n).fold(0, |sum, j| sum ^ (first + j) << j);
    assert_eq!(rounds.to_vec()?, [[mixed, 2047, 2047, 2047, 2047, n]]);
    Ok(())
}
