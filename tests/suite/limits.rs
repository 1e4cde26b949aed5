//! What no device has room for is refused on every backend, and the space goes on working.

use einkorn::prelude::*;
use einkorn::{Error, Result};
use einkorn_tests::{Fixture, cases};

cases![a_reducers_value, the_variables_of_a_chain_of_calls, the_depth_of_calls];

fn reason<T>(launch: Result<T>) -> String {
    match launch.map(drop) {
        Err(Error::Launch { reason, .. }) => reason,
        other => panic!("expected a refusal, but got {other:?}"),
    }
}

fn a_reducers_value(Fixture { space, .. }: &Fixture) -> Result<()> {
    let reason = reason(space.parallel_reduce("large", 0..4, Sum, kernel!(|_i| [1_u64; 4097])));
    assert_eq!(reason, "its reducer's value needs 32776 bytes, but 32768 are available");
    Ok(())
}

#[device]
fn look_up<const N: usize>(i: usize) -> u8 {
    let mut table = [1; N];
    table[i] = 2;
    table[1]
}

#[device]
fn look_up_twice<const N: usize>(i: usize) -> u8 {
    let mut table = [1; N];
    table[i] = look_up::<N>(i);
    table[1]
}

fn the_variables_of_a_chain_of_calls(Fixture { space, .. }: &Fixture) -> Result<()> {
    // Each table is made in a temporary and then moved, so it counts twice, and either function would fit alone.
    let reason = reason(space.parallel_reduce("large", 0..4, Sum, kernel!(|i| look_up_twice::<200_000>(i))));
    assert!(reason.contains("`look_up_twice`") && reason.contains("524288 are available"), "{reason}");
    assert_eq!(space.parallel_reduce("small", 0..4, Sum, kernel!(|i| look_up_twice::<8>(i)))?, 5);
    Ok(())
}

#[derive(Capture)]
struct Zero;

#[derive(Capture)]
struct Next<T>(T);

#[device]
trait Count: Capture {
    fn count(&self) -> u32;
}

#[device]
impl Count for Zero {
    fn count(&self) -> u32 {
        0
    }
}

#[device]
impl<T: Count> Count for Next<T> {
    fn count(&self) -> u32 {
        self.0.count() + 1
    }
}

fn the_depth_of_calls(Fixture { space, .. }: &Fixture) -> Result<()> {
    fn plus_8<T>(count: T) -> impl Count
    where
        T: Count,
    {
        Next(Next(Next(Next(Next(Next(Next(Next(count))))))))
    }
    let deep = plus_8(plus_8(plus_8(plus_8(plus_8(plus_8(plus_8(plus_8(Zero))))))));
    let reason = reason(space.parallel_reduce("deep", 0..1, Sum, kernel!(|_i| deep.count())));
    assert!(reason.starts_with("calls nest more than 64 deep in `count`"), "{reason}");
    Ok(())
}
