//! Two instances use the same memory, and no program fences.

use einkorn::prelude::*;
use einkorn::{Error, Result};
use einkorn_tests::{Backend, Fixture, cases};

cases![
    a_drop_waits_for_another_instance.only(Backend::is_device),
    instances_take_turns.only(Backend::is_device),
    a_failure_follows_the_data.only(Backend::is_device),
];

fn a_drop_waits_for_another_instance(Fixture { space: a, .. }: &Fixture) -> Result<()> {
    let (b, n) = (a.new_instance()?, 1 << 18);
    let x = View::from_slice(a, "x", &vec![1_u32; n])?;
    let mut sums = View::<u32, 1>::zeros(&b, "sums", [4])?;
    let slow_reader = kernel!(|i| {
        for k in 0..n {
            sums[i] += x[(k * 4099 + sums[i] as usize) % n];
        }
    });
    b.parallel_for("slow reader", 0..4, slow_reader)?;
    drop(x);
    let reused = View::<u32, 1>::zeros(a, "reused", [n])?;
    assert_eq!((reused.get(0)?, sums.to_vec()?), (0, vec![n as u32; 4]));
    Ok(())
}

fn instances_take_turns(Fixture { space: a, .. }: &Fixture) -> Result<()> {
    let spaces = [a.clone(), a.new_instance()?];
    let mut x = View::<u64, 2>::zeros(a, "x", [8, 8])?;
    let mut expected = 0;
    for step in 0..12 {
        for (number, mut part) in x.chunks_mut(step % 2, 4)?.enumerate() {
            let all = part.extents().map(|extent| 0..extent);
            spaces[number].parallel_for(
                "step",
                all,
                kernel!(|[i, j]| part[[i, j]] = 3 * part[[i, j]] + step as u64),
            )?;
        }
        expected = 3 * expected + step as u64;
    }
    assert_eq!(x.to_vec()?, [expected; 64]);
    Ok(())
}

fn a_failure_follows_the_data(Fixture { space: a, .. }: &Fixture) -> Result<()> {
    let b = a.new_instance()?;
    let mut x = View::<u32, 1>::zeros(a, "x", [4])?;
    let read = b.parallel_for("overrun", 0..5, kernel!(|i| x[i] = 1)).and_then(|()| x.to_vec());
    assert!(matches!(read, Err(Error::Kernel(failure)) if failure.kernel == "overrun"));
    assert_eq!(x.to_vec()?.len(), 4);
    Ok(())
}
