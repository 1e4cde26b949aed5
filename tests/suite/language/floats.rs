//! The operators, casts and methods of floats and complex numbers.

use einkorn::prelude::*;
use einkorn::{Complex, Result, erf, erfc, gamma, ln_gamma};
use einkorn_tests::{Fixture, cases};

use super::Log;

cases![methods, complex, generic_kernels];

const VALUES: [f64; 14] = [
    0.0,
    -0.0,
    0.5,
    -0.75,
    1.0,
    -1.0,
    2.5,
    -3.5,
    7.25,
    1e-40,
    3e9,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];
const PARTS: [f64; 5] = [0.0, -0.0, 0.75, -1.25, 2.0];

twice! { code {
    pub(super) fn both_precisions(item: usize, log: &mut Log) {
        generic::<f32>(item, log);
        generic::<f64>(item, log);
    }

    fn generic<T: Real>(item: usize, log: &mut Log) {
        let (a, b) = (T::from_f64(VALUES[item / VALUES.len()]), T::from_f64(VALUES[item % VALUES.len()]));
        log.exact(a.abs()); log.exact(a.ceil()); log.exact(a.floor()); log.exact(a.fract()); log.exact(a.recip());
        log.exact(a.round()); log.exact(a.round_ties_even()); log.exact(a.signum()); log.exact(a.sqrt());
        log.exact(a.to_degrees()); log.exact(a.to_radians()); log.exact(a.trunc()); log.exact(a.div_euclid(b));
        log.exact(a.rem_euclid(b)); log.exact(a % b); log.exact(a / b); log.exact(-a); log.exact(a.mul_add(b, a));
        log.exact(a.min(b) + T::ZERO); log.exact(a.max(b) + T::ZERO); log.exact(a.clamp(-T::ONE, T::PI));
        log.flag(a.is_finite()); log.flag(a.is_infinite()); log.flag(a.is_nan()); log.flag(a.is_normal());
        log.flag(a < b); log.flag(a >= b); log.flag(a != b); log.near(a.acos()); log.near(a.acosh());
        log.near(a.asin()); log.near(a.asinh()); log.near(a.atan()); log.near(a.atanh()); log.near(a.cbrt());
        log.near(a.cos()); log.near(a.cosh()); log.near(a.exp()); log.near(a.exp2()); log.near(a.exp_m1());
        log.near(a.ln()); log.near(a.ln_1p()); log.near(a.log10()); log.near(a.log2()); log.near(a.sin());
        log.near(a.sinh()); log.near(a.tan()); log.near(a.tanh()); log.near(a.erf()); log.near(a.erfc());
        log.near(a.gamma()); log.near(a.ln_gamma()); log.near(a.atan2(b)); log.near(a.hypot(b)); log.near(a.log(b));
        log.near(a.powf(b)); log.near(a.powi(3)); log.near(a.powi(item as i32 % 7 - 3)); log.near(a.sin_cos().1);
        log.near(T::sqrt(a)); log.int(a.as_i64()); log.int(a.as_usize());
        log.exact(T::from_usize(item) + T::from_i64(-7));
        if !b.is_nan() {
            log.exact(a.copysign(b)); log.flag(b.is_sign_negative()); log.flag(b.is_sign_positive());
        }
    }

    pub(super) fn concrete(item: usize, log: &mut Log) {
        type Single = f32;
        let a = VALUES[item % VALUES.len()];
        let (borrowed, mut single) = (&a, a as Single);
        log.exact(borrowed.abs().sqrt()); log.exact(borrowed.max(1.0)); log.exact(f64::floor(a));
        log.exact(Single::ceil(single)); log.exact(f64::from(single)); log.exact(Single::from(item as u8));
        log.int(u64::from(a > 0.0)); log.near(erf(a)); log.near(erfc(single)); log.near(gamma(a));
        log.near(ln_gamma(a)); log.int(a as i8); log.int(a as u8); log.int(a as i32); log.int(single as u32);
        log.int((a * 1e10) as i64); log.int((single * 1e10) as u64);
        log.exact(f32::from_bits(item as u32 * 999_983)); log.exact(f64::from_bits((item as u64) << 55));
        single /= 3.0; log.exact(single);
        if !a.is_nan() {
            log.int(a.to_bits()); log.int(single.to_bits());
        }
        // Only a later line shows that these literals are `f32`s.
        let mut sum = 0.0;
        sum += 0.1;
        sum += 16_777_217.0;
        log.exact(sum - single);
        log.exact(0.1 as f32); log.int(3_000_000_000 as u64); log.int(-1.5 as i32); log.exact(f32::EPSILON);
    }

    pub(super) fn complex(item: usize, log: &mut Log) {
        let a = Complex::new(PARTS[item / PARTS.len()], PARTS[item % PARTS.len()]);
        let (b, s) = (Complex { re: 0.5, im: -1.5 }, 1.75_f64);
        let mut c = a;
        c += b; c *= b; c -= a; c /= b; c += s; c *= s; c -= s; c /= s;
        let wild = [Complex::new(f64::NEG_INFINITY, f64::NAN), Complex::new(f64::INFINITY, a.im)];
        let results: [Complex<f64>; 37] = [
            a + b, a - b, a * b, a / b, -a, a + s, a - s, a * s, a / s, s + a, s - a, s * a, s / a, a.conj(),
            a.inv(), a.scale(s), a.unscale(s), a.powu(item as u32 % 4), a.powi(-2), a.powf(s), a.exp(), a.ln(),
            a.sqrt(), a.sin(), a.cos(), a.sinh(), a.cosh(), Complex::i(), Complex::cis(s), Complex::from_polar(s,
            b.re), Complex::from(s), s.into(), Complex::ONE, Complex::default(), c, wild[0].exp(), wild[1].exp(),
        ];
        for Complex { re, im } in results {
            log.near(re); log.near(im);
        }
        log.near(a.norm()); log.near(a.arg()); log.near(a.norm_sqr()); log.near(a.to_polar().1); log.exact(a.l1_norm());
        log.flag(a == a.conj()); log.flag(a.inv().is_nan()); log.flag(a.inv().is_finite());
        log.near((Complex::new(a.re as f32, 1.0) * 2.0).norm());
    }
} }

fn methods(fixture: &Fixture) -> Result<()> {
    agree!(fixture, VALUES.len() * VALUES.len(), both_precisions, concrete)
}

fn complex(fixture: &Fixture) -> Result<()> {
    agree!(fixture, PARTS.len() * PARTS.len(), complex)
}

fn moments<T: Real, S: ExecutionSpace>(space: &S, values: &[T]) -> Result<(Complex<T>, T)> {
    let (x, turn) = (View::from_slice(space, "x", values)?, Complex::new(T::ONE, -T::ONE));
    space.parallel_reduce("moments", 0..x.len(), (Sum, Max), kernel!(|i| (turn * x[i], x[i].abs().sqrt())))
}

fn generic_kernels(Fixture { space, .. }: &Fixture) -> Result<()> {
    assert_eq!(moments(space, &[1.0_f32, -9.0, 4.0])?, (Complex::new(-4.0, 4.0), 3.0));
    assert_eq!(moments(space, &[0.25_f64, 16.0])?, (Complex::new(16.25, -16.25), 4.0));
    Ok(())
}
