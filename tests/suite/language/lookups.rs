//! A device calls what the host calls, or the launch is refused.

use std::ops::Deref;

use einkorn::prelude::*;
use einkorn::{Error, Result};
use einkorn_tests::{Fixture, cases};

cases![
    traits_beat_built_in_methods_where_they_do_in_rust,
    a_deref_is_refused,
    a_constant_cannot_be_lent_outwards
];

#[device]
trait Measures {
    fn len(&self) -> f64;
    fn signum(&self) -> f64;
}

#[device]
impl Measures for [f64; 2] {
    fn len(&self) -> f64 {
        self[0].hypot(self[1])
    }

    fn signum(&self) -> f64 {
        0.0
    }
}

#[device]
impl Measures for f64 {
    fn len(&self) -> f64 {
        0.0
    }

    fn signum(&self) -> f64 {
        7.0
    }
}

fn traits_beat_built_in_methods_where_they_do_in_rust(Fixture { space, .. }: &Fixture) -> Result<()> {
    let measure = kernel!(|_| {
        let (pair, triple) = ([3.0_f64, 4.0], [0_u8; 3]);
        let first = &pair[0];
        [pair.len(), triple.len() as f64, first.signum(), pair[0].signum(), first.abs()]
    });
    assert_eq!(space.parallel_reduce("measure", 0..1, Sum, measure)?, [5.0, 3.0, 7.0, 1.0, 3.0]);
    Ok(())
}

#[track_caller]
fn assert_refused(result: Result<f64>, words: &str) {
    assert!(matches!(&result, Err(Error::Launch { reason, .. }) if reason.contains(words)), "{result:?}");
}

#[derive(Clone, Copy, Capture)]
struct Inner {
    mass: f64,
}

#[derive(Clone, Copy, Capture)]
struct Wrapper<T> {
    mass: f64,
    inner: T,
}

impl<T> Deref for Wrapper<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

#[device]
fn mass_of(body: &Inner) -> f64 {
    body.mass
}

fn a_deref_is_refused(Fixture { space, .. }: &Fixture) -> Result<()> {
    let body = Wrapper { mass: 10.0, inner: Inner { mass: 1.0 } };
    assert_refused(space.parallel_reduce("", 0..1, Sum, kernel!(|_| mass_of(&body))), "no `Deref`");
    let array = Wrapper { mass: 10.0, inner: [1_u8; 5] };
    assert_refused(space.parallel_reduce("", 0..1, Sum, kernel!(|_| array.len() as f64)), "no `Deref`");
    Ok(())
}

const WEIGHTS: [f64; 2] = [1.0, 2.0];

#[device]
fn weights() -> &'static [f64; 2] {
    &WEIGHTS
}

#[device]
fn choose(chosen: &mut &[f64; 2]) {
    std::mem::swap(chosen, &mut &[3.0, 4.0]);
}

#[device]
fn total() -> f64 {
    let lent = &WEIGHTS;
    lent[0] + lent[1]
}

fn a_constant_cannot_be_lent_outwards(Fixture { space, .. }: &Fixture) -> Result<()> {
    assert_refused(
        space.parallel_reduce("", 0..1, Sum, kernel!(|i| weights()[i])),
        "reference to a constant",
    );
    let chosen = kernel!(|i| {
        let mut chosen = &WEIGHTS;
        choose(&mut chosen);
        chosen[i]
    });
    assert_refused(space.parallel_reduce("", 0..1, Sum, chosen), "reference to a constant");
    assert_eq!(space.parallel_reduce("", 0..1, Sum, kernel!(|_| total()))?, 3.0);
    Ok(())
}
