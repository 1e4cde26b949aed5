//! What a kernel takes from around it.

use std::sync::Arc;

use einkorn::prelude::*;
use einkorn::settings::MemoryStrategy;
use einkorn::{Cause, Error, Result};
use einkorn_tests::{Fixture, cases};

cases![
    fields_of_a_host_container,
    invariant_indices,
    references_stay_references,
    values_of_every_shape,
    names_in_capitals,
    a_macro_keeps_its_own_names,
    a_view_on_another_device_is_refused.only(|backend| backend.is_device()),
    the_safe_box_ends_where_the_view_does,
];

struct Level {
    u: View<f64, 1>,
    f: View<f64, 1>,
    h: f64,
    name: String,
}

struct Solver {
    levels: Vec<Level>,
}

impl Solver {
    fn smooth(&mut self, space: &impl ExecutionSpace, l: usize) -> Result<()> {
        let update = kernel!(|i| {
            self.levels[l].u[i] = self.levels[l].h * self.levels[l].f[i] + self.levels[l].u.len() as f64;
        });
        space.parallel_for("smooth", 0..3, update)
    }
}

fn fields_of_a_host_container(Fixture { space, .. }: &Fixture) -> Result<()> {
    let level = |h: f64| -> Result<Level> {
        let (u, f) = (View::zeros(space, "u", [3])?, View::from_slice(space, "f", &[1.0, 2.0, 3.0])?);
        Ok(Level { u, f, h, name: format!("h = {h}") })
    };
    let mut solver = Solver { levels: vec![level(1.0)?, level(10.0)?] };
    solver.smooth(space, 1)?;
    assert_eq!(solver.levels[0].u.to_vec()?, [0.0; 3], "{}", solver.levels[0].name);
    assert_eq!(solver.levels[1].u.to_vec()?, [13.0, 23.0, 33.0]);
    Ok(())
}

fn invariant_indices(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &[1_u64, 20, 300])?;
    let (host, table, last, none) = (Vec::from([4000_u64, 50_000]), [600_000_u64, 7], 2, 0_usize);
    let views = Vec::from([View::from_slice(space, "first", &[8_000_000_u64, 0])?]);
    let sum = kernel!(|i| {
        let guarded = if none > 0 { x[none - 1] } else { 0 };
        x[0] + x[last] + host[last - 1] + table[i] + table[0] + views[none][i] + guarded
    });
    assert_eq!(space.parallel_reduce("sum", 0..2, Sum, sum)?, 2 * 650_301 + 600_007 + 8_000_000);
    Ok(())
}

#[device]
fn first(values: &[i32]) -> i32 {
    values[0] + values.len() as i32
}

fn references_stay_references(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (x, mut y) =
        (Arc::new(View::from_slice(space, "x", &[1, 2])?), View::<i32, 1>::zeros(space, "y", [2])?);
    let (out, scale, table) = (&mut y, &10, &[100, 0, 0]);
    space.parallel_for("write", 0..2, kernel!(|i| out[i] = x[i] * *scale + x[i] * scale + first(table)))?;
    space.parallel_for("again", 0..2, kernel!(|i| out[i] += 1))?;
    assert_eq!(y.to_vec()?, [124, 144]);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(i8)]
enum Side {
    Low = -3,
    Middle = 0,
    High = 7,
}

#[derive(Capture)]
struct Mixed<'a> {
    flag: bool,
    wide: f64,
    side: Side,
    pair: (u8, i64),
    short: [i16; 3],
    maybe: Option<ViewRef<'a, i64, 1>>,
    nothing: (),
}

fn values_of_every_shape(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &[1_000_000_i64])?;
    let sides = View::from_slice(space, "sides", &[Side::High, Side::Middle])?;
    for (maybe, extra) in [(Some(x.view()), 1_000_000), (None, 0)] {
        let mixed = Mixed {
            flag: true,
            wide: 0.5,
            side: Side::Low,
            pair: (200, -1),
            short: [-10, 20, -30],
            maybe,
            nothing: (),
        };
        let sum = kernel!(|i| {
            let Mixed { flag, wide, side, pair: (byte, long), short, maybe, nothing: () } = &mixed;
            let found = if let Some(view) = maybe { view[i] } else { 0 };
            let high = (sides[i] == Side::High) as i64 + (sides[i + 1] != Side::Middle) as i64;
            *flag as i64
                + (wide * 4.0) as i64
                + *side as i64
                + *byte as i64
                + long
                + short[2] as i64
                + found
                + high
        });
        assert_eq!(space.parallel_reduce("mixed", 0..1, Sum, sum)?, 170 + extra);
    }
    Ok(())
}

const WEIGHTS: [u32; 20] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20];

#[allow(non_snake_case)]
fn names_in_capitals(Fixture { space, .. }: &Fixture) -> Result<()> {
    const N: usize = 20;
    let (mut A, Lx) = (View::<u32, 1>::zeros(space, "A", [N + 1])?, 100);
    let fill = kernel!(|i| {
        let T = WEIGHTS[i];
        A[i + N - 19] = T + Lx + A.len() as u32 + u32::MIN;
    });
    space.parallel_for("fill", 0..N, fill)?;
    assert_eq!(A.to_vec()?, [0].into_iter().chain(122..142).collect::<Vec<_>>());
    Ok(())
}

fn a_macro_keeps_its_own_names(Fixture { space, .. }: &Fixture) -> Result<()> {
    let x = View::from_slice(space, "x", &[1, 20, 300])?;
    macro_rules! sum_with {
        ($at:expr, $name:ident => $value:expr) => {
            space.parallel_reduce(
                "sum",
                0..2,
                Sum,
                kernel!(|i| {
                    let t = x[i];
                    let $name = 5000;
                    t + x[$at] + $value * 2
                }),
            )
        };
    }
    let i = 2;
    assert_eq!(sum_with!(i, t => t + 1)?, 21 + 2 * (300 + 10_002));
    Ok(())
}

fn a_view_on_another_device_is_refused(fixture: &Fixture) -> Result<()> {
    // The host does reach unified memory.
    let Fixture { space, runtime, .. } =
        &fixture.with(|settings| settings.gpu_mem_strategy(MemoryStrategy::ArrayOnDevice))?;
    let (host, far) = (runtime.host_space(), View::from_slice(space, "far", &[1])?);
    let near = View::from_slice(&host, "near", &[1])?;
    let errors = [
        (host.parallel_reduce("sum", 0..1, Sum, kernel!(|i| far[i])), "far"),
        (space.parallel_reduce("sum", 0..1, Sum, kernel!(|i| near[i])), "near"),
    ];
    for (result, label) in errors {
        assert!(matches!(&result, Err(Error::Unreachable { view, .. }) if view == label), "{result:?}");
    }
    Ok(())
}

fn the_safe_box_ends_where_the_view_does(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (n, x) = (3000, View::<u64, 1>::full(space, "x", [3000], 1)?);
    for (shift, end, bad) in
        [(0, n, None), (5, n - 5, None), (5, n - 4, Some(n)), (n, 1, Some(n)), (0, n + 1, Some(n))]
    {
        let result = space.parallel_reduce("shifted", 0..end, Sum, kernel!(|i| x[i + 2 * shift - shift]));
        match (result, bad) {
            (Ok(sum), None) => assert_eq!(sum, end as u64),
            (Err(Error::Kernel(failure)), Some(index)) => {
                assert_eq!(failure.cause, Cause::Index { view: "x".to_owned(), axis: 0, index, extent: n });
            }
            (other, _) => panic!("shift {shift}, end {end}: {other:?}"),
        }
    }
    Ok(())
}
