//! What panics in Rust fails the item with the same message, and what Rust prints is printed.

use std::cell::Cell;
use std::panic::{catch_unwind, set_hook, take_hook};
use std::process::Command;
use std::sync::Once;

use einkorn::prelude::*;
use einkorn::{Error, Result};
use einkorn_tests::{Fixture, cases};

cases![messages, refusals, printing];

const FAILURES: usize = 36;

twice! { code {
    /// `zero` is 0, which the compiler must not know.
    pub(super) fn fail(which: usize, zero: i32) -> i32 {
        let (least, most, byte) = (i32::MIN + zero, i32::MAX - zero, 200 + zero as u8);
        match which {
            0 => 1 / zero,
            1 => 1 % zero,
            2 => least / (zero - 1),
            3 => least % (zero - 1),
            4 => most + 1,
            5 => i32::from(100 - byte),
            6 => (i64::from(most) * i64::from(most) * 4) as i32,
            7 => -least,
            8 => 1 << (32 + zero),
            9 => 1 >> (zero - 1),
            10 => least.abs(),
            11 => most.pow(2),
            12 => most.rem_euclid(zero),
            13 => least.div_euclid(-1),
            14 => most.wrapping_div(zero),
            15 => 5.clamp(zero + 2, -1),
            16 => 1.0_f64.clamp(f64::from(zero) + 0.1, f64::NAN) as i32,
            17 => least.isqrt(),
            18 => zero.ilog2() as i32,
            19 => byte.next_power_of_two().into(),
            20 => byte.next_multiple_of(150).into(),
            21 => byte.div_ceil(zero as u8).into(),
            22 => [1, 2, 3][usize::from(byte)],
            23 => most.checked_add(1).unwrap(),
            24 => most.checked_add(1).expect("no {room}"),
            25 => { for _ in (0..3).step_by(zero as usize) {} 0 }
            26 => { assert!(zero > 0 && byte.is_power_of_two()); 0 }
            27 => { assert!(zero > 0, "{zero} of {}, {:.2} and {{{flag:?}}}", byte, 0.125_f32, flag = true); 0 }
            28 => { assert_eq!(f64::from(zero), 1e-7); 0 }
            29 => { assert_ne!(byte, 200, "at {which}"); 0 }
            30 => { debug_assert!(-least.signum() < [zero, 1][1]); 0 }
            31 => { debug_assert_eq!(zero, -1); 0 }
            32 => panic!(),
            33 => unreachable!("100% \"sure\"\n{least}"),
            34 => unreachable!(),
            _ => { assert!(zero == 0); assert_eq!(byte, 200); 7 }
        }
    }
} }

fn messages(Fixture { space, .. }: &Fixture) -> Result<()> {
    thread_local!(static EXPECTING: Cell<bool> = const { Cell::new(false) });
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = take_hook();
        set_hook(Box::new(move |panic| {
            if !EXPECTING.get() {
                usual(panic)
            }
        }));
    });
    for which in 0..FAILURES {
        EXPECTING.set(true);
        let zero = 0;
        let expected = catch_unwind(|| plain::fail(which, zero)).map_err(|payload| {
            let text = payload.downcast_ref::<&str>().map(ToString::to_string);
            text.or_else(|| payload.downcast_ref::<String>().cloned()).expect("a panic has a message")
        });
        let found =
            match space.parallel_reduce("fail", which..which + 1, Sum, kernel!(|i| marked::fail(i, zero))) {
                Err(Error::Kernel(failure)) => Err(failure.cause.to_string()),
                other => Ok(other?),
            };
        EXPECTING.set(false);
        assert_eq!(found, expected, "failure {which}");
    }
    Ok(())
}

#[device]
fn factorial(n: usize) -> usize {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

mod hidden {
    pub(super) use einkorn::*;

    pub(super) fn erf(x: f64) -> f64 {
        x
    }
}

fn refusals(Fixture { space, .. }: &Fixture) -> Result<()> {
    let error = space.parallel_reduce("deep", 0..3, Sum, kernel!(|i| factorial(i))).unwrap_err();
    assert!(error.to_string().contains("`factorial`") && error.to_string().contains("recursive"), "{error}");
    let error = space.parallel_reduce("other", 0..3, Sum, kernel!(|i| hidden::erf(i as f64))).unwrap_err();
    assert!(error.to_string().contains("hidden::erf` is not a `#[device]` function"), "{error}");
    Ok(())
}

/// It runs itself in another process, whose output it can read.
fn printing(Fixture { space, backend, .. }: &Fixture) -> Result<()> {
    const CHILD: &str = "SUITE_PRINTING_CHILD";
    if std::env::var_os(CHILD).is_some() {
        let (low, half) = (i64::MIN, 0.5_f32);
        let print = kernel!(|i| {
            print!("<{i} {low} {}", u64::MAX);
            println!(" {half} {:.3} {{100%s}} {odd:?}>", 2.0_f64 / 3.0, odd = i == 7);
        });
        space.parallel_for("print", 7..8, print)?;
        return space.fence("printed");
    }
    let name = format!("{backend}::language::failures::printing");
    let suite = std::env::current_exe().expect("the suite has a path");
    let output =
        Command::new(suite).args(["--exact", &name]).env(CHILD, "1").output().expect("the suite starts");
    let printed = String::from_utf8_lossy(&output.stdout);
    let expected = format!("<7 {} {} 0.5 0.667 {{100%s}} true>\n", i64::MIN, u64::MAX);
    assert!(output.status.success() && printed.contains(&expected), "{output:?}");
    Ok(())
}
