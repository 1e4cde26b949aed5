//! Copies and fills between memories and layouts.

use std::fmt::Debug;

use einkorn::prelude::*;
use einkorn::{PageLockedMemory, Result, UnifiedMemory, deep_copy_on};
use einkorn_tests::{Fixture, cases};

cases![
    columns_go_there_and_back,
    any_two_memories_and_layouts,
    transposes_span_many_tiles,
    eight_strided_axes,
    the_last_field_of_a_huge_view.on_request(),
];

fn columns_go_there_and_back(Fixture { runtime, space, .. }: &Fixture) -> Result<()> {
    let mut host = View::full(&runtime.host_space(), "host", [10, 10], 7)?;
    let mut columns = View::from_view(space, "columns", host.subview((.., ..2))?)?;
    assert_eq!(columns.to_vec()?, [7; 20]);
    columns.fill(1)?;
    deep_copy(host.subview_mut((.., ..2))?, &columns)?;
    assert_eq!(host.as_slice()?, [1, 1, 7, 7, 7, 7, 7, 7, 7, 7].repeat(10));
    Ok(())
}

fn any_two_memories_and_layouts(fixture: &Fixture) -> Result<()> {
    random_copies(fixture, |n| n as f64)?;
    random_copies(fixture, |n| [n as u8, 1, 2])
}

fn random_copies<T: DeviceCopy + PartialEq + Debug>(fixture: &Fixture, value: fn(usize) -> T) -> Result<()> {
    let (space, mut random) = (&fixture.space, fastrand::Rng::with_seed(5));
    for pair in 0..48 {
        let extents = [0; 2].map(|_| random.usize(1..6));
        let mut make = |memory: usize, first: usize| {
            let shapes =
                [Shape::row_major([6, 7]), Shape::column_major([6, 7]), Shape::strided([6, 7], [2, 13])];
            let (shape, model) = (shapes[random.usize(..3)], Vec::from_iter((first..first + 42).map(value)));
            let view = match memory {
                0 => View::from_shape_slice(space, "device", shape, &model)?,
                1 => View::from_shape_slice(&fixture.runtime.host_space(), "host", shape, &model)?.erase(),
                2 => View::from_shape_slice(&PageLockedMemory::of(space)?, "locked", shape, &model)?.erase(),
                _ => View::from_shape_slice(&UnifiedMemory::of(space)?, "unified", shape, &model)?.erase(),
            };
            let part =
                extents.map(|extent| (random.usize(..=6 - extent), extent)).map(|(at, len)| at..at + len);
            Result::Ok((view, model, part))
        };
        let ((mut to, mut model, into), (from, source, out_of)) =
            (make(pair % 4, 0)?, make(pair / 4 % 4, 100)?);
        let (mut destination, part) = (to.subview_mut(into.clone())?, from.subview(out_of.clone())?);
        match pair / 16 {
            0 => deep_copy(destination, part)?,
            1 => deep_copy_on(space, destination, part)?,
            _ => destination.fill(value(99))?,
        }
        for (i, k) in into[0].clone().zip(out_of[0].clone()) {
            for (j, l) in into[1].clone().zip(out_of[1].clone()) {
                model[7 * i + j] = if pair < 32 { source[7 * k + l] } else { value(99) };
            }
        }
        assert_eq!(to.to_vec()?, model, "{to:?} from {from:?}");
    }
    Ok(())
}

fn transposes_span_many_tiles(Fixture { space, .. }: &Fixture) -> Result<()> {
    let elements = Vec::from_iter((0..3 * 70 * 101).map(f64::from));
    let rows = View::from_shape_slice(space, "rows", [70, 3, 101], &elements)?;
    let mut columns = View::zeros(space, "columns", Shape::column_major([70, 3, 101]))?;
    deep_copy(&mut columns, &rows)?;
    assert_eq!(columns.get([69, 1, 100])?, elements[69 * 303 + 201]);
    assert_eq!(columns.to_vec()?, elements);
    Ok(())
}

fn eight_strided_axes(Fixture { space, .. }: &Fixture) -> Result<()> {
    let elements = Vec::from_iter((0..256_u64).map(|n| [n, !n]));
    let rows = View::from_shape_slice(space, "rows", [2; 8], &elements)?;
    let mut columns = View::zeros(space, "columns", Shape::column_major([2; 8]))?;
    deep_copy(&mut columns, &rows)?;
    assert_eq!(columns.to_vec()?, elements);
    Ok(())
}

fn the_last_field_of_a_huge_view(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut fields = View::<u8, 3>::zeros(space, "fields", Shape::column_major([4096, 33, 32768]))?;
    let mut last = fields.subview_mut((.., 32, ..))?;
    space.parallel_for(
        "pattern",
        [0..4096, 0..32768],
        kernel!(|[i, k]| last[[i, k]] = ((i + 3 * k) % 251) as u8),
    )?;
    let copy = View::from_view(space, "copy", &last)?.to_vec()?;
    assert!(
        copy.iter().enumerate().all(|(at, &byte)| usize::from(byte) == (at / 32768 + 3 * (at % 32768)) % 251)
    );
    Ok(())
}
