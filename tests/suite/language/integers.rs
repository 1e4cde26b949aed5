//! The operators and methods of integers, on every pair of some awkward values.

use einkorn::{Number, Result, device};
use einkorn_tests::{Fixture, cases};

use super::Log;

cases![signed, unsigned];

const VALUES: usize = 12;
const AMOUNTS: [u32; 11] = [0, 1, 2, 3, 7, 8, 31, 32, 63, 64, u32::MAX];

#[device]
fn checked<T: Number>(log: &mut Log, value: Option<T>) {
    log.bits(value.map_or(12_345, |value| value.as_i64() as u64));
}

#[device]
fn overflowing<T: Number>(log: &mut Log, (value, overflowed): (T, bool)) {
    log.bits(value.as_i64() as u64 ^ if overflowed { 0x5555 } else { 0 });
}

/// Declares a function for each type. It has the checks that all integers share, and then `$more`.
macro_rules! checks {
    ($($name:ident: $ty:ident),* => |$a:ident, $b:ident, $log:ident| $more:block) => {
        twice! { code {$(
            pub(super) fn $name(item: usize, log: &mut Log) {
                const MAX: $ty = $ty::MAX;
                let values: [$ty; VALUES] = [0, 1, 2, 3, 10, 64, !0, !1, !6, $ty::MIN, MAX, MAX / 2 + 1];
                let (a, b, n) = (values[item / VALUES], values[item % VALUES], AMOUNTS[item % 11]);
                log.int(a.wrapping_add(b)); checked(log, a.checked_add(b)); overflowing(log, a.overflowing_add(b));
                log.int(a.saturating_add(b)); log.int(a.wrapping_sub(b)); checked(log, a.checked_sub(b));
                overflowing(log, a.overflowing_sub(b)); log.int(a.saturating_sub(b)); log.int(a.wrapping_mul(b));
                checked(log, a.checked_mul(b)); overflowing(log, a.overflowing_mul(b));
                log.int(a.saturating_mul(b)); log.int(a.wrapping_pow(n)); checked(log, a.checked_pow(n));
                overflowing(log, a.overflowing_pow(n)); log.int(a.saturating_pow(n)); log.int(a.wrapping_neg());
                checked(log, a.checked_neg()); overflowing(log, a.overflowing_neg()); log.int(a.wrapping_shl(n));
                checked(log, a.checked_shl(n)); overflowing(log, a.overflowing_shl(n)); log.int(a.wrapping_shr(n));
                checked(log, a.checked_shr(n)); overflowing(log, a.overflowing_shr(n));
                checked(log, a.checked_div(b)); checked(log, a.checked_rem(b)); log.int(a.min(b));
                log.int(a.max(b)); log.int(a.abs_diff(b)); log.int(a.rotate_left(n)); log.int(a.rotate_right(n));
                log.int(a.reverse_bits()); log.int(a.swap_bytes()); log.int(a.count_ones());
                log.int(a.count_zeros()); log.int(a.leading_ones()); log.int(a.leading_zeros());
                log.int(a.trailing_ones()); log.int(a.trailing_zeros()); log.int(a & b); log.int(a | b);
                log.int(a ^ b); log.int(!a); log.int(a >> (n % 8)); log.int(a << (n % 8)); log.int(a.clamp(2, 100));
                log.int((a % 5).pow(n % 4)); log.flag(a < b); log.int(a as i8); log.int(a as u32);
                log.exact(a as f32); log.exact(a as f64);
                if b != 0 {
                    log.int(a.wrapping_div(b)); log.int(a.saturating_div(b)); log.int(a.wrapping_rem(b));
                    overflowing(log, a.overflowing_div(b)); overflowing(log, a.overflowing_rem(b));
                }
                if a.checked_div(b).is_some() {
                    log.int(a / b); log.int(a % b); log.int(a.div_euclid(b)); log.int(a.rem_euclid(b));
                }
                if a > 0 {
                    log.int(a.isqrt()); log.int(a.ilog2()); log.int(a.ilog10());
                }
                let borrowed = &a;
                log.int(borrowed.wrapping_add($ty::min(a, b))); log.int(std::cmp::max(a, b));
                let ($a, $b, $log) = (a, b, log);
                $more
            }
        )*} }
    };
}

fn signed(fixture: &Fixture) -> Result<()> {
    checks!(byte: i8, word: i32, long: i64 => |a, b, log| {
        log.int(a.wrapping_abs()); checked(log, a.checked_abs()); overflowing(log, a.overflowing_abs());
        log.int(a.saturating_abs()); log.int(a.saturating_neg()); log.int(a.signum()); log.int(a.unsigned_abs());
        log.int(a.cast_unsigned()); log.flag(a.is_negative()); log.flag(a.is_positive()); log.int((b / 2).abs());
        log.int(-(b / 2));
    });
    agree!(fixture, VALUES * VALUES, byte, word, long)
}

fn unsigned(fixture: &Fixture) -> Result<()> {
    checks!(short: u16, word: u32, size: usize => |a, b, log| {
        let step = b.cast_signed();
        log.int(a.wrapping_add_signed(step)); checked(log, a.checked_add_signed(step));
        overflowing(log, a.overflowing_add_signed(step)); log.int(a.saturating_add_signed(step));
        log.flag(a.is_power_of_two()); log.flag(a.is_multiple_of(b)); log.int((a / 2).next_power_of_two());
        if b != 0 {
            log.int(a.div_ceil(b)); log.int((a / 2).next_multiple_of(b));
        }
    });
    agree!(fixture, VALUES * VALUES, short, word, size)
}
