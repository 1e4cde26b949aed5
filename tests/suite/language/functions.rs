//! Functions, traits, operators and closures, and kernels inside other macros.

use std::ops::{Add, AddAssign, Mul, Neg};

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_tests::library::Vec2;
use einkorn_tests::{Fixture, cases};

use super::Log;

cases![constructs, names_in_macros];

mod flux {
    #[einkorn::device]
    pub(super) const fn flux(values: [usize; 2]) -> usize {
        values[0] * 3 + values[1]
    }
}

use flux::flux as renamed;

twice! {
    types {
        #[derive(Clone, Copy, DeviceCopy)]
        #[repr(C)]
        struct Dual { value: i64, slope: i64 }

        #[derive(Capture)]
        struct Stride(usize);
    }
    code {
        impl Add for Dual {
            type Output = Self;
            fn add(self, other: Self) -> Self { Self { value: self.value + other.value, slope: self.slope + other.slope } }
        }

        impl Mul<&Dual> for &Dual {
            type Output = Dual;
            fn mul(self, other: &Dual) -> Dual {
                Dual { value: self.value * other.value, slope: self.value * other.slope + self.slope * other.value }
            }
        }

        impl Mul<Dual> for i64 {
            type Output = Dual;
            fn mul(self, other: Dual) -> Dual { &Dual::from(self) * &other }
        }

        impl Neg for Dual {
            type Output = Self;
            fn neg(self) -> Self { Self { value: -self.value, slope: -self.slope } }
        }

        impl AddAssign<i64> for Dual {
            fn add_assign(&mut self, other: i64) { self.value += other; }
        }

        impl PartialEq for Dual {
            fn eq(&self, other: &Self) -> bool { self.value == other.value }
        }

        impl From<i64> for Dual {
            fn from(value: i64) -> Self { Self { value, slope: 0 } }
        }

        impl Default for Dual {
            fn default() -> Self { Self { value: 0, slope: 1 } }
        }

        impl Default for Stride {
            fn default() -> Self { Self(4) }
        }

        impl Dual {
            fn variable(value: i64) -> Self { Self { value, ..Default::default() } }
            fn doubled(mut self) -> Self { self.value *= 2; self }
            fn value_mut(&mut self) -> &mut i64 { &mut self.value }
            fn size(&self) -> i64 { 1000 }
        }

        trait Measure {
            const SCALE: i64;
            type Part: Number;
            fn part(&self) -> Self::Part;
            fn size(&self) -> i64 { Self::SCALE * self.part().as_i64() }
        }

        impl Measure for Dual {
            const SCALE: i64 = 2;
            type Part = i64;
            fn part(&self) -> i64 { self.slope }
        }

        impl<const N: usize> Measure for [f32; N] {
            const SCALE: i64 = N as i64;
            type Part = f32;
            fn part(&self) -> f32 { self[N - 1] }
            fn size(&self) -> i64 { -Self::SCALE }
        }

        fn measure<M>(thing: &M) -> i64 where M: Measure {
            thing.size() + M::SCALE + M::part(thing).as_i64()
        }

        fn sum<T: Copy + Add<Output = T>, const N: usize>(values: [T; N]) -> T {
            let mut sum = values[0];
            for value in values.iter().copied().step_by(2) { sum = sum + value; }
            sum
        }

        pub(super) fn dispatch(item: usize, log: &mut Log) {
            let x = Dual::variable(item as i64);
            let mut y = -(&x * &x) + 3 * x.doubled() + 7.into();
            *y.value_mut() -= 1;
            log.int(y.value); log.int(y.slope); log.flag(x == Dual::from(2)); log.flag(x != y);
            // An overloaded `+=` evaluates its left side first.
            let mut pair = [x, y];
            pair[log.int(item % 2)] += log.int(5);
            log.int(sum(pair).value); log.exact(sum([0.5_f32, 1.0, 2.0])); log.int(sum::<u8, 1>([4]));
            log.int(y.size()); log.int(Measure::size(&y)); log.int(<Dual as Measure>::size(&x));
            log.int(measure(&y)); log.int(measure(&[1.0, item as f32])); log.int(Stride::default().0);
            log.int(renamed([item, 1]) + flux::flux([2, item]));
            let v = Vec2 { x: item, y: 2 };
            log.int((v + v).dot(&v));
        }

        fn repeat(times: usize, mut action: impl FnMut(usize)) {
            for k in 0..times { action(k); }
        }

        fn compose<F: Fn(usize) -> usize>(f: &F, g: impl FnOnce(usize) -> usize, x: usize) -> usize {
            g(f(f(x)))
        }

        pub(super) fn closures(item: usize, log: &mut Log) {
            let mut offset = item;
            let copied = move |x: usize| x + offset;
            offset += 100;
            let borrowed = |x| { if x > 20 { return offset; } copied(x) * 2 };
            log.int(compose(&copied, borrowed, 3));
            let mut total = 0;
            repeat(item % 4, |k| repeat(k + 1, |j| total += 10 * k + j));
            log.int(total);
            let mut counter = move || { total += 1; total };
            log.int(counter() + counter()); log.int(total);
            let split = |(a, b): (usize, usize), out: &mut [usize; 2]| *out = [a / b, a % b];
            let mut parts = [0; 2];
            split((item, 5), &mut parts);
            log.int(parts[0] * 10 + parts[1]);
        }
    }
}

fn constructs(fixture: &Fixture) -> Result<()> {
    agree!(fixture, 8, dispatch, closures)
}

fn names_in_macros(Fixture { space, .. }: &Fixture) -> Result<()> {
    // The macro's `i` and `scale` are not the caller's, and a fragment is one operand.
    macro_rules! weighted {
        ($index:ident => $value:expr, $bound:pat, $ty:ty) => {{
            let scale = 1000;
            kernel!(|$index| {
                let i = 2;
                let value = $value * i;
                (if let $bound = value { value * scale } else { value }) as $ty
            })
        }};
    }
    let (scale, value) = (3_usize, 1);
    let found =
        space.parallel_reduce("weighted", 0..4, Sum, weighted!(i => i * scale + value, 0..=8, u64))?;
    assert_eq!(found, 2000 + 8000 + 14 + 20);
    Ok(())
}
