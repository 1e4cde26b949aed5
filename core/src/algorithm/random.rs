//! Counter-based random numbers.

use std::f64::consts::TAU;

use crate::{DeviceCopy, device};

/// A stream of random numbers that depends only on a seed and the stream's number. It is not for cryptography.
///
/// Making one costs next to nothing, so each work item makes its own, with its index as the number. The results then
/// do not depend on the backend or on the number of threads.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Result, Sum, algorithm::Random, kernel};
///
/// fn pi(space: &impl ExecutionSpace, seed: u64, darts: usize) -> Result<f64> {
///     let throw = kernel!(|i| {
///         let mut random = Random::new(seed, i as u64);
///         let (x, y) = (random.uniform(), random.uniform());
///         (x * x + y * y < 1.0) as u64
///     });
///     Ok(4.0 * space.parallel_reduce("darts", 0..darts, Sum, throw)? as f64 / darts as f64)
/// }
/// ```
///
/// The generator is Philox4x32-10. The seed is its key, the stream's number is the upper half of its counter, and the
/// lower half counts blocks of four 32-bit words.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Random {
    seed: u64,
    stream: u64,
    next_block: u64,
    /// What is left of the current block. The words move to the front, so that they can stay in registers.
    words: [u32; 4],
    left: u32,
}

#[device]
impl Random {
    /// The start of one of the seed's 2⁶⁴ streams.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self::at(seed, stream, 0)
    }

    /// The same stream from its block number `block` on, at no cost. A block is four `u32`s, two uniform `f64`s or one
    /// normal one. In a time loop, `step << 32` gives each step numbers of its own.
    pub fn at(seed: u64, stream: u64, block: u64) -> Self {
        Self { seed, stream, next_block: block, words: [0; 4], left: 0 }
    }

    /// The next 32 bits.
    pub fn next_u32(&mut self) -> u32 {
        if self.left == 0 {
            self.words = philox(self.seed, self.next_block, self.stream);
            self.next_block = self.next_block.wrapping_add(1);
            self.left = 4;
        }
        let [first, second, third, fourth] = self.words;
        self.words = [second, third, fourth, 0];
        self.left -= 1;
        first
    }

    /// The next 64 bits, the lower half first.
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32() as u64;
        low | (self.next_u32() as u64) << 32
    }

    /// An integer in `0..bound`, each exactly as likely as the others. It fails if `bound` is zero.
    pub fn below(&mut self, bound: u32) -> u32 {
        assert!(bound > 0, "no random number is below 0");
        loop {
            // Every result is the upper half of equally many of the products that pass.
            let product = self.next_u32() as u64 * bound as u64;
            if product as u32 >= bound || product as u32 >= 0_u32.wrapping_sub(bound) % bound {
                return (product >> 32) as u32;
            }
        }
    }

    /// A number in `0.0..1.0`, with 53 random bits.
    pub fn uniform(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 * (1.0 / (1_u64 << 53) as f64)
    }

    /// A number in `0.0..1.0`, with 24 random bits.
    pub fn uniform_f32(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 * (1.0 / (1_u32 << 24) as f32)
    }

    /// A normal number with mean 0 and variance 1, by the Box-Muller transform of two uniform ones. Its last bits
    /// depend on the backend's logarithm and cosine.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (TAU * self.uniform()).cos()
    }

    /// As [`normal`](Self::normal), in single precision.
    pub fn normal_f32(&mut self) -> f32 {
        let radius = (-2.0 * (1.0 - self.uniform_f32()).ln()).sqrt();
        radius * (TAU as f32 * self.uniform_f32()).cos()
    }
}

/// Philox4x32-10, as defined by Salmon, Moraes, Dror and Shaw in "Parallel random numbers: as easy as 1, 2, 3" (2011).
#[device]
fn philox(key: u64, low: u64, high: u64) -> [u32; 4] {
    let mut key = [key as u32, (key >> 32) as u32];
    let mut x = [low as u32, (low >> 32) as u32, high as u32, (high >> 32) as u32];
    for _ in 0..10 {
        let (a, b) = (0xD251_1F53 * x[0] as u64, 0xCD9E_8D57 * x[2] as u64);
        x = [(b >> 32) as u32 ^ x[1] ^ key[0], b as u32, (a >> 32) as u32 ^ x[3] ^ key[1], a as u32];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    x
}
