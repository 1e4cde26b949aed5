//! What random kernels once showed to be refused or mistranslated.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_tests::{Fixture, cases};

cases![closure_lends_its_parameter_twice];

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
