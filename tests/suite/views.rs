//! Making, cutting, showing and lending views.

use einkorn::prelude::*;
use einkorn::{Cause, Error, OffsetView, Pack, PageLockedMemory, Result, UnifiedMemory};
use einkorn_tests::{Fixture, cases};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, ArrayViewMut3, s};

cases![
    ranks_and_layouts,
    parts,
    bad_input_is_named,
    resize_keeps_the_common_corner,
    text,
    host_reaches_shared_memory,
    other_runtimes_are_refused,
    slices_and_arrays_are_borrowed,
    packs,
    lower_bounds,
];

fn ranks_and_layouts(Fixture { backend, space, .. }: &Fixture) -> Result<()> {
    let mut scalar = View::full(space, "scalar", [], 2.5)?;
    assert_eq!(scalar.get([])?, 2.5);
    scalar.set([], 4.0)?;
    assert_eq!(scalar.to_vec()?, [4.0]);
    assert_eq!(View::<u8, 8>::zeros(space, "deep", [2; 8])?.to_vec()?, [0; 256]);
    assert_eq!(View::<u8, 2>::zeros(space, "empty", [0, 3])?.to_vec()?, [0_u8; 0]);
    assert_eq!(View::<bool, 1>::unfilled(space, "flags", [3])?.to_vec()?, [false; 3]);
    let followed = if backend.is_host() { [3, 1] } else { [1, 2] };
    for (shape, strides) in [
        (Shape::row_major([2, 3]), [3, 1]),
        (Shape::column_major([2, 3]), [1, 2]),
        (Shape::strided([2, 3], [8, 2]), [8, 2]),
        (Shape::follow_space([2, 3]), followed),
    ] {
        let mut m = View::<usize, 2>::unfilled(space, "m", shape)?;
        space.parallel_for("number", [0..2, 0..3], kernel!(|[i, j]| m[[i, j]] = 10 * i + j))?;
        assert_eq!((m.strides(), m.to_vec()?), (strides, vec![0, 1, 2, 10, 11, 12]));
        assert_eq!(m.mirror()?[[1, 2]], 12);
    }
    Ok(())
}

fn parts(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut m = View::from_shape_slice(space, "m", [3, 4], &Vec::from_iter(0..12))?;
    assert_eq!(m.subview((1, ..))?.to_vec()?, [4, 5, 6, 7]);
    assert_eq!(m.subview((1.., (0..4).step_by(3)))?.to_vec()?, [4, 7, 8, 11]);
    assert_eq!(m.subview((2, 3))?.get([])?, 11);
    assert!(m.subview([3..3, 4..4])?.is_empty());
    assert_eq!(m.permute([1, 0])?.get([3, 1])?, 7);
    assert_eq!(m.reshape([2, 2, 3])?.get([1, 0, 2])?, 8);
    for (number, mut columns) in m.chunks_mut(1, 3)?.enumerate() {
        columns.fill(number as i32 + 1)?;
    }
    let (mut left, right) = m.split_at_mut(1, 2)?;
    space.parallel_for("add", [0..3, 0..2], kernel!(|[i, j]| left[[i, j]] += right[[i, j]]))?;
    assert_eq!(m.to_vec()?, [2, 3, 1, 2].repeat(3));
    Ok(())
}

fn bad_input_is_named(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut m = View::full(space, "m", [3, 4], 1_i32)?;
    let other = View::<i32, 2>::zeros(space, "other", [4, 3])?;
    let make = |shape: Shape<3>| View::<i32, 3>::zeros(space, "new", shape).map(drop);
    let refusals = [
        (m.subview((3, ..)).map(drop), "`m`: index 3 does not fit axis 0, whose extent is 3"),
        (m.subview((.., ..=usize::MAX)).map(drop), "does not fit axis 1, whose extent is 4"),
        (m.reshape([5]).map(drop), "extents [3, 4] have 12 elements, but [5] have 5"),
        (m.subview((.., ..2))?.reshape([6]).map(drop), "not contiguous in row-major order"),
        (m.permute([1, 1]).map(drop), "[1, 1] must name each of its 2 axes once"),
        (m.split_at_mut(2, 0).map(drop), "it has rank 2, so no axis 2"),
        (m.get([0, 4]).map(drop), "index [0, 4] is out of bounds for extents [3, 4]"),
        (m.copy_from_slice(&[0; 13]), "extents [3, 4] take 12 elements, but the slice has 13"),
        (deep_copy(&mut m, &other), "`m` has extents [3, 4], but `other` has [4, 3]"),
        (m.resize([usize::MAX, 2]), "view `m` is too large"),
        (make([0, usize::MAX, usize::MAX].into()), "view `new` is too large"),
        (
            make(Shape::strided([2, 2, 2], [2, 1, 1])),
            "strides [2, 1, 1] make elements of extents [2, 2, 2] overlap",
        ),
        (make([1 << 20, 1 << 20, 1 << 20].into()), "`new` needs 4611686018427387904 bytes"),
    ];
    for (result, words) in refusals {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(m.to_vec()?, [1; 12]);
    Ok(())
}

fn resize_keeps_the_common_corner(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut m = View::zeros(space, "m", Shape::column_major([0, 1]))?;
    m.resize([2, 3])?;
    m.copy_from_slice(&[1, 2, 3, 4, 5, 6])?;
    m.resize([3, 2])?;
    assert_eq!((m.strides(), m.to_vec()?), ([1, 3], vec![1, 2, 4, 5, 0, 0]));
    m.realloc([3, 2])?;
    assert_eq!(m.to_vec()?, [0; 6]);
    Ok(())
}

fn text(Fixture { space, .. }: &Fixture) -> Result<()> {
    let m = View::from_shape_slice(space, "m", [2, 2], &[1.0, 2.5, 3.0, 4.0])?;
    assert_eq!(format!("{m:.1}"), "[[1.0, 2.5],\n [3.0, 4.0]]");
    assert!(format!("{m:?}").ends_with("extents: [2, 2], strides: [2, 1] }"));
    let long = View::from_shape_slice(space, "long", [2, 500], &Vec::from_iter(0..1000))?;
    assert_eq!(long.to_string(), "[[0, 1, 2, ..., 497, 498, 499],\n [500, 501, 502, ..., 997, 998, 999]]");
    let tall = long.reshape([1000, 1])?.to_string();
    assert_eq!(tall, "[[0],\n [1],\n [2],\n ...,\n [997],\n [998],\n [999]]");
    Ok(())
}

fn host_reaches_shared_memory(Fixture { runtime, space, .. }: &Fixture) -> Result<()> {
    let mut locked = View::from_slice(&PageLockedMemory::of(space)?, "locked", &[1, 2])?;
    let mut unified = View::zeros(&UnifiedMemory::of(space)?, "unified", [2])?;
    space.parallel_for("double", 0..2, kernel!(|i| unified[i] = 2 * locked[i]))?;
    locked[0] = 100;
    assert_eq!(unified[0], 2);
    runtime.host_space().parallel_for("add", 0..2, kernel!(|i| locked[i] += unified[i]))?;
    assert_eq!(locked.as_slice()?, [102, 6]);
    Ok(())
}

fn other_runtimes_are_refused(fixture: &Fixture) -> Result<()> {
    let Fixture { runtime, space, .. } = fixture.with(|settings| settings)?;
    let mut x = View::full(&space, "x", [2], 1)?;
    let mut own = View::zeros(&fixture.space, "own", [2])?;
    let mut clear = || fixture.space.parallel_for("clear", 0..2, kernel!(|i| x[i] = 0));
    assert!(clear().unwrap_err().to_string().contains("`x`: it belongs to another runtime"));
    runtime.finalize()?;
    assert!(matches!(clear(), Err(Error::Finalized { .. })));
    assert!(matches!(x.to_vec(), Err(Error::Finalized { .. })));
    assert!(matches!(deep_copy(&mut own, &x), Err(Error::Finalized { .. })));
    Ok(())
}

fn slices_and_arrays_are_borrowed(Fixture { backend, runtime, space }: &Fixture) -> Result<()> {
    let mut array = Array2::<i32>::zeros((2, 4));
    let mut odd: ViewMut<i32, 2, _> = array.slice_mut(s![.., 1..;2]).try_into()?;
    deep_copy(&mut odd, &View::from_shape_slice(space, "x", [2, 2], &[1, 2, 3, 4])?)?;
    runtime.host_space().parallel_for("negate", [0..2, 0..2], kernel!(|[i, j]| odd[[i, j]] *= -1))?;
    assert!(ArrayViewMut3::try_from(odd.view_mut()).is_err());
    ArrayViewMut2::try_from(odd)?[[0, 0]] = 9;
    assert_eq!(array.as_slice(), Some(&[0, 9, 0, -2, 0, -3, 0, -4][..]));
    assert!(ViewRef::<i32, 2, _>::try_from(array.slice(s![..;-1, ..])).is_err());

    let elements = [1, 2, 3, 4];
    let matrix = ViewRef::from_shape_slice(Shape::column_major([2, 2]), &elements)?;
    assert_eq!(ArrayView2::try_from(matrix)?[[0, 1]], 3);
    assert_eq!(matrix.lend()?.pointer(), elements.as_ptr());
    assert_eq!(matrix.lend_on(space).is_ok(), backend.is_host());
    Ok(())
}

fn packs(Fixture { space, .. }: &Fixture) -> Result<()> {
    let grid = View::from_shape_slice(space, "grid", [26, 26], &Vec::from_iter(0..676))?;
    let mut buffers = (0..26).map(|b| View::zeros(space, "halo", [b])).collect::<Result<Vec<_>>>()?;
    let from = Pack::new((0..26).map(|b| grid.subview((..b, b))).collect::<Result<Vec<_>>>()?)?;
    let to = Pack::new(buffers.iter_mut().map(|buffer| buffer.shared()))?;
    let gather = kernel!(|[b, i]| {
        let face = from.get(b);
        if i < face.len() {
            to.get(b).store(i, face[i]);
        }
    });
    space.parallel_for("gather", [0..from.len(), 0..26], gather)?;
    for (b, buffer) in buffers.iter().enumerate() {
        assert_eq!(buffer.to_vec()?, Vec::from_iter((0..b).map(|i| 26 * i + b)));
    }
    let beyond = space.parallel_reduce("beyond", 26..27, Sum, kernel!(|b| from.get(b).len()));
    assert!(beyond.unwrap_err().to_string().ends_with("a pack of 26 views has no number 26"));
    assert!(Pack::new([grid.view(); 33]).is_err());
    Ok(())
}

fn lower_bounds(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut u = OffsetView::new(View::<i64, 2>::zeros(space, "u", [3, 2])?, [-1, 5]);
    space.parallel_for("number", u.ranges(), kernel!(|[i, j]: [i64; 2]| u[[i, j]] = 10 * i + j))?;
    assert_eq!(u.inner().to_vec()?, [-5, -4, 5, 6, 15, 16]);
    assert_eq!(OffsetView::new(u.inner().mirror()?, [-1, 5])[[-1, 6]], -4);
    let spread = kernel!(|j: i64| u[[1, j]] - u[[-1, j]] + u[[0, 5]]);
    assert_eq!(space.parallel_reduce("spread", 5..7, Sum, spread)?, 50);
    for ([i, j], axis, index, range) in
        [([-2, 5], 0, -2, -1..2), ([2, 9], 0, 2, -1..2), ([0, i64::MIN], 1, i64::MIN, 5..7)]
    {
        let read = space.parallel_reduce("read", i..i + 1, Sum, kernel!(|i: i64| u[[i, j]])).map(drop);
        let write = space.parallel_for("write", i..i + 1, kernel!(|i: i64| u[[i, j]] = 0));
        for outside in [read, write.and_then(|()| space.fence("write"))] {
            let Err(Error::Kernel(failure)) = outside else { panic!("{outside:?}") };
            assert_eq!(
                failure.cause,
                Cause::OffsetIndex { view: "u".to_owned(), axis, index, range: range.clone() }
            );
        }
    }
    Ok(())
}
