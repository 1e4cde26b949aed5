use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::mock::Stream;
use crate::backend::Context;
use crate::{
    DefaultSpace, ExecutionSpace, PageLockedMemory, Result, Settings, UnifiedMemory, View, deep_copy,
    deep_copy_on,
};

fn streams<const N: usize>() -> [(DefaultSpace, Arc<Stream>); N] {
    let context = Context::new(Settings::new()).unwrap();
    std::array::from_fn(|number| Stream::space(&context, number as u32 + 1))
}

#[test]
fn one_instance_marks_nothing() -> Result<()> {
    let [(a, stream)] = streams();
    let x = View::from_slice(&a, "x", &[1, 2, 3])?;
    let mut y = View::zeros(&a, "y", [3])?;
    for _ in 0..10 {
        deep_copy_on(&a, &mut y, &x)?;
    }
    drop(x);
    assert_eq!(y.to_vec()?, [1, 2, 3]);
    assert_eq!(stream.markers.load(Relaxed), 0);
    Ok(())
}

#[test]
fn marking_stops_when_the_second_instance_has_gone() -> Result<()> {
    let [(a, stream), (b, _)] = streams();
    let x = View::from_slice(&a, "x", &[1, 2, 3])?;
    let mut y = View::zeros(&a, "y", [3])?;
    deep_copy_on(&b, &mut y, &x)?;
    drop(b);
    let before = stream.markers.load(Relaxed);
    for _ in 0..10 {
        assert_eq!(y.to_vec()?, [1, 2, 3]);
    }
    assert_eq!(stream.markers.load(Relaxed), before);
    Ok(())
}

#[test]
fn memory_is_freed_after_another_instance_has_read_it() -> Result<()> {
    let [(a, _), (b, _)] = streams();
    let x = View::from_slice(&a, "x", &[7; 4])?;
    let mut y = View::zeros(&b, "y", [4])?;
    deep_copy_on(&b, &mut y, &x)?;
    drop(x);
    a.fence("freed")?;
    assert_eq!(y.to_vec()?, [7; 4]);
    Ok(())
}

#[test]
fn reads_overlap_even_of_what_was_written_before_the_second_instance_began() -> Result<()> {
    let [(a, first)] = streams();
    let x = View::<i32, 1>::zeros(&a, "x", [4])?;
    let mut y = View::zeros(&a, "y", [4])?;
    let (b, _) = Stream::space(a.instance().context(), 2);
    let mut z = View::unfilled(&b, "z", [4])?;
    deep_copy_on(&a, &mut y, &x)?;
    deep_copy_on(&b, &mut z, &x)?;
    assert_eq!(z.to_vec()?, [0; 4]);
    assert_eq!(first.backlog(), 1);
    Ok(())
}

#[test]
fn parts_of_a_split_overlap_along_either_axis() -> Result<()> {
    for axis in 0..2 {
        let [(a, first), (b, _)] = streams();
        let mut x = View::<i32, 2>::zeros(&a, "x", [2, 4])?;
        let half = if axis == 0 { [1, 4] } else { [2, 2] };
        let ones = View::from_shape_slice(&b, "ones", half, &[1; 4])?;
        let (mut low, mut high) = x.split_at_mut(axis, half[axis])?;
        deep_copy_on(&a, &mut low, &ones)?;
        deep_copy_on(&b, &mut high, &ones)?;
        b.fence("second half")?;
        assert!(first.backlog() > 0);
        assert_eq!(x.to_vec()?, [1; 8]);
    }
    Ok(())
}

#[test]
fn the_host_reads_beside_a_reader_and_writes_after_it() -> Result<()> {
    let [(a, stream)] = streams();
    let mut x = View::from_slice(&PageLockedMemory::of(&a)?, "x", &[1, 2])?;
    let mut y = View::zeros(&a, "y", [2])?;
    deep_copy_on(&a, &mut y, &x)?;
    assert_eq!(x[0], 1);
    assert!(stream.backlog() > 0);
    x[0] = 9;
    assert_eq!(y.to_vec()?, [1, 2]);
    Ok(())
}

#[test]
fn a_failure_reaches_whoever_uses_the_result_and_nobody_else() -> Result<()> {
    let [(a, _), (b, _), (c, failing)] = streams();
    let source = View::from_slice(&a, "source", &[1, 2])?;
    let [mut x, mut y] = [View::zeros(&a, "x", [2])?, View::zeros(&a, "y", [2])?];
    failing.push_failure();
    deep_copy_on(&c, &mut x, &source)?;
    assert_eq!(source.to_vec()?, [1, 2]);
    deep_copy_on(&b, &mut y, &x)?;
    assert_eq!(y.to_vec().unwrap_err().to_string(), "Lazy: a kernel failed");
    assert_eq!(y.to_vec()?, [1, 2]);
    a.fence_all("delivered once")
}

#[test]
fn a_loan_waits_and_a_forgotten_one_is_harmless() -> Result<()> {
    let [(a, first), (b, second)] = streams();
    let ones = View::from_slice(&a, "ones", &[1; 2])?;
    let mut x = View::zeros(&a, "x", [2])?;
    deep_copy_on(&b, &mut x, &ones)?;
    std::mem::forget(x.lend_mut_on(&a)?);
    assert!(first.backlog() > 0 && second.backlog() > 0);
    let loan = x.lend()?;
    // SAFETY: the mock's device memory is on the host, and the loan has waited.
    assert_eq!(unsafe { loan.pointer().read() }, 1);
    Ok(())
}

#[test]
fn dropping_a_view_of_foreign_memory_waits() -> Result<()> {
    let [(a, _), (b, _)] = streams();
    let mut foreign = [0_i32; 2];
    let ones = View::from_slice(&a, "ones", &[1; 2])?;
    // SAFETY: the mock's device reaches the stack, and the array outlives the view.
    let mut wrapped = unsafe { View::from_raw_parts(&a, "foreign", [2], foreign.as_mut_ptr())? };
    deep_copy_on(&b, &mut wrapped, &ones)?;
    drop(wrapped);
    assert_eq!(foreign, [1; 2]);
    Ok(())
}

/// Instances come and go, so that the sequence passes between both ways of booking.
#[test]
fn random_programs_need_no_fence() -> Result<()> {
    const LEN: usize = 200;
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [(home, stream)] = streams();
        let (mut spaces, mut alive) = (vec![home.clone()], vec![stream]);
        let mut counter = 0_u32..;
        let mut make = |random: &mut fastrand::Rng, space: &DefaultSpace| {
            let values: Vec<_> = counter.by_ref().take(LEN).collect();
            let view = match random.usize(..4) {
                0 => View::from_slice(&PageLockedMemory::of(space)?, "locked", &values)?.erase(),
                1 => View::from_slice(&UnifiedMemory::of(space)?, "unified", &values)?.erase(),
                2 => View::from_slice(space, "device", &values)?,
                _ => return Ok((View::zeros(space, "zeros", [LEN])?, vec![0; LEN])),
            };
            Result::Ok((view, values))
        };
        let mut arrays = (0..3).map(|_| make(&mut random, &home)).collect::<Result<Vec<_>>>()?;
        // Odd seeds seldom wait, so that their ledgers grow crowded.
        let choices = if seed % 2 == 0 { 12 } else { 600 };
        for _ in 0..800 {
            random.shuffle(&mut arrays);
            let space = &spaces[random.usize(..spaces.len())];
            let len = random.usize(1..=if seed % 2 == 0 { LEN } else { 3 });
            let [to, from] = [(); 2].map(|()| random.usize(..=LEN - len)).map(|start| start..start + len);
            let [(x, model), (y, source), ..] = &mut arrays[..] else { unreachable!() };
            match random.usize(..choices) {
                0 => assert_eq!(x.subview(to.clone())?.to_vec()?, model[to], "seed {seed}"),
                1 => arrays[0] = make(&mut random, space)?,
                2 if spaces.len() < 3 => {
                    let (space, stream) = Stream::space(home.instance().context(), alive.len() as u32 + 1);
                    spaces.push(space);
                    alive.push(stream);
                }
                2 | 3 => spaces.truncate(1),
                4 => space.fence("any")?,
                5 => {
                    x.set(to.start, 7)?;
                    model[to.start] = 7;
                }
                choice => {
                    let (destination, part) = (x.subview_mut(to.clone())?, y.subview(from.clone())?);
                    if choice == 6 {
                        deep_copy(destination, part)?
                    } else {
                        deep_copy_on(space, destination, part)?
                    }
                    model[to].copy_from_slice(&source[from]);
                }
            }
        }
        for (view, model) in &arrays {
            assert_eq!(view.to_vec()?, *model, "seed {seed}");
        }
    }
    Ok(())
}
