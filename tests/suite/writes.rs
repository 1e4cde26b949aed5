//! The writes that the write rule allows, and the remedies for those that it does not.

use einkorn::prelude::*;
use einkorn::{Cause, Error, Result};
use einkorn_tests::library::Vec2;
use einkorn_tests::{Fixture, cases};

cases![
    offsets_and_sequential_axes,
    signed_indices,
    own_element_goes_to_a_helper,
    shared_permutation,
    shared_structs_move_by_value,
    red_black_sweep,
    unchecked_access,
    a_failure_names_its_line,
    races_are_reported.only(|backend| backend.is_sim()),
    host_code_cannot_reach_a_device_through_a_helper.only(|backend| backend.is_device()),
];

fn offsets_and_sequential_axes(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut m, ghosts) = (View::<usize, 2>::zeros(space, "m", [4, 3])?, 1);
    let prefix = kernel!(|i| {
        m[[i + ghosts, 0]] = i + 1;
        for k in 1..m.extent(1) {
            m[[ghosts + i, k]] = 2 * m[[i + ghosts, k - 1]];
        }
    });
    space.parallel_for("prefix", 0..2, prefix)?;
    assert_eq!(m.to_vec()?, [0, 0, 0, 1, 2, 4, 2, 4, 8, 0, 0, 0]);

    let mut t = View::<usize, 2>::zeros(space, "t", [3, 4])?;
    space.parallel_for("transpose", [0..4, 0..3], kernel!(|[i, j]| t[[j, i]] = m[[i, j]]))?;
    space.parallel_for("whole", [0..3, 0..4], kernel!(|at: [usize; 2]| t[at] += at[1]))?;
    assert_eq!(t.to_vec()?, [0, 2, 4, 3, 0, 3, 6, 3, 0, 5, 10, 3]);
    Ok(())
}

fn signed_indices(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut y = View::<i64, 1>::zeros(space, "y", [4])?;
    space.parallel_for("centred", -2..2, kernel!(|i: i64| y[(i + 2) as usize] = i))?;
    assert_eq!(y.to_vec()?, [-2, -1, 0, 1]);
    Ok(())
}

#[device]
fn turn(v: &mut Vec2<i32>) {
    (v.x, v.y) = (-v.y, v.x);
}

fn own_element_goes_to_a_helper(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut v = View::from_slice(space, "v", &[Vec2 { x: 1, y: 2 }, Vec2 { x: 3, y: 4 }])?;
    let update = kernel!(|i| {
        turn(&mut v[i]);
        v[i].y *= 10;
    });
    space.parallel_for("turn", 0..2, update)?;
    assert_eq!(v.to_vec()?, [Vec2 { x: -2, y: 10 }, Vec2 { x: -4, y: 30 }]);
    Ok(())
}

#[device]
fn bump(out: Shared<u16, 1>, at: usize) {
    out.store(at, out.load(at) + 1);
}

fn shared_permutation(Fixture { space, .. }: &Fixture) -> Result<()> {
    let order = View::from_slice(space, "order", &[2_u32, 0, 3, 1])?;
    let mut y = View::<u16, 1>::zeros(space, "y", [4])?;
    let out = y.shared();
    space.parallel_for("permute", 0..4, kernel!(|i| out[order[i] as usize] = 10 * i as u16))?;
    space.parallel_for("bump", 0..4, kernel!(|i| bump(out, order[i] as usize)))?;
    space.parallel_for("first", 0..1, kernel!(|_| out[0] += out[0] + out[1]))?;
    assert_eq!(y.to_vec()?, [53, 31, 1, 21]);
    Ok(())
}

fn shared_structs_move_by_value(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut v = View::from_slice(space, "v", &[Vec2 { x: 1.0_f32, y: 2.0 }, Vec2 { x: 3.0, y: 4.0 }])?;
    let out = v.shared();
    space.parallel_for("field", 0..2, kernel!(|i| out[1 - i].x = out[1 - i].y + i as f32))?;
    assert_eq!(v.to_vec()?, [Vec2 { x: 3.0, y: 2.0 }, Vec2 { x: 4.0, y: 4.0 }]);
    Ok(())
}

fn red_black_sweep(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut field = View::from_slice(space, "field", &[1, 0, 10, 0, 100, 0, 1000])?;
    // SAFETY: the items write odd elements, each its own, and read even ones.
    let u = unsafe { field.shared_unchecked() };
    space.parallel_for("odd", 0..3, kernel!(|i| u[2 * i + 1] = u[2 * i] + u[2 * i + 2]))?;
    assert_eq!(field.to_vec()?, [1, 11, 10, 110, 100, 1100, 1000]);
    Ok(())
}

fn a_failure_names_its_line(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut m = View::<u8, 2>::zeros(space, "grid", [4, 3])?;
    let line = line!() + 3;
    let overrun = kernel!(|i| {
        let column = i;
        m[[i, column]] = 1;
    });
    let result = space.parallel_for("overrun", 0..4, overrun).and_then(|()| space.fence("wait"));
    let Err(Error::Kernel(failure)) = result else { panic!("{result:?}") };
    assert_eq!(failure.cause, Cause::Index { view: "grid".to_owned(), axis: 1, index: 3, extent: 3 });
    assert_eq!((&*failure.kernel, failure.location.file, failure.location.line), ("overrun", file!(), line));
    Ok(())
}

fn unchecked_access(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_shape_slice(space, "x", [3, 2], &[1_u32, 2, 3, 4, 5, 6])?;
    let (mut y, mut z) = (View::zeros(space, "y", [3, 2])?, View::from_slice(space, "z", &[10, 20, 30])?);
    let out = z.shared();
    // SAFETY: `i` is below 3.
    let swap = kernel!(|i| unsafe {
        let row = &mut y[[i, ..]];
        *(&mut *row).get_unchecked_mut(1) = out.load_unchecked(2 - i);
        out.store_unchecked(2 - i, *x.get_unchecked([i, 1]));
    });
    space.parallel_for("unchecked", 0..3, swap)?;
    assert_eq!((y.to_vec()?, z.to_vec()?), (vec![0, 30, 0, 20, 0, 10], vec![6, 4, 2]));
    Ok(())
}

fn races_are_reported(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut y = View::<u32, 1>::zeros(space, "y", [10])?;
    let (out, line) = (y.shared(), line!() + 1);
    let launched = space.parallel_for("collide", 2..10, kernel!(|i| out[if i == 7 { 3 } else { i }] = 1));
    let result = launched.and_then(|()| space.fence("wait"));
    let Err(Error::Kernel(failure)) = result else { panic!("{result:?}") };
    let Cause::Race { view, mut items } = failure.cause else { panic!("{failure}") };
    items.sort();
    assert_eq!((&*view, items, failure.location.line), ("y", [vec![3], vec![7]], line));
    Ok(())
}

#[device]
fn peek(x: ViewRef<u8, 1>) -> u8 {
    x[0]
}

fn host_code_cannot_reach_a_device_through_a_helper(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::<u8, 1>::zeros(space, "far", [1])?;
    let refusal = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| peek(x.view()))).unwrap_err();
    assert!(refusal.downcast_ref::<String>().is_some_and(|text| text.contains("cannot reach view `far`")));
    Ok(())
}
