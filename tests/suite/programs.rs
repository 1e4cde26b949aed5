//! Small programs, written as their users would write them.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_tests::library::{Vec2, powers as fill_powers};
use einkorn_tests::{Fixture, cases};

cases![
    axpy_and_dot,
    stencil,
    generic_helper_writes_its_row,
    reduction_of_a_struct,
    csr_product,
    trait_dispatch
];

fn axpy_and_dot(Fixture { space, .. }: &Fixture) -> Result<()> {
    let n = 10_000;
    let x = View::from_slice(space, "x", &vec![1.5_f64; n])?;
    let mut y: View<f64, 1> = View::zeros(space, "y", [n])?;
    let a = 2.0;
    space.parallel_for("axpy", 0..n, kernel!(|i| y[i] += a * x[i]))?;
    let dot = space.parallel_reduce("dot", 0..n, Sum, kernel!(|i| x[i] * y[i]))?;
    assert_eq!(dot, 45_000.0);
    Ok(())
}

fn stencil(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (n, m) = (37, 41);
    let mut u: View<i64, 2> = View::zeros(space, "u", [n, m])?;
    let mut v: View<i64, 2> = View::zeros(space, "v", [n, m])?;
    space.parallel_for("fill", [0..n, 0..m], kernel!(|[i, j]| u[[i, j]] = (i * i + 3 * j) as i64))?;
    space.parallel_for(
        "step",
        [1..n - 1, 1..m - 1],
        kernel!(|[i, j]| v[[i, j]] = u[[i - 1, j]] + u[[i + 1, j]]),
    )?;
    let inner = |i, j| (1..n - 1).contains(&i) && (1..m - 1).contains(&j);
    let expected = (0..n * m)
        .map(|k| (k / m, k % m))
        .map(|(i, j)| if inner(i, j) { 2 * (i * i + 1 + 3 * j) as i64 } else { 0 });
    assert_eq!(v.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

fn generic_helper_writes_its_row(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut rows: View<u32, 2> = View::zeros(space, "rows", [3, 4])?;
    space.parallel_for("rows", 0..3, kernel!(|i| fill_powers(&mut rows[[i, ..]], i as u32 + 1)))?;
    assert_eq!(rows.to_vec()?, [1, 1, 1, 1, 2, 4, 8, 16, 3, 9, 27, 81]);

    let mut columns: View<f32, 3> = View::zeros(space, "columns", [2, 2, 1])?;
    space.parallel_for(
        "columns",
        [0..2, 0..1],
        kernel!(|[m, i]| fill_powers(&mut columns[[m, .., i]], 0.5 + m as f32)),
    )?;
    assert_eq!(columns.to_vec()?, [0.5, 0.25, 1.5, 2.25]);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Moments {
    count: u32,
    centre: Vec2<f64>,
    reach: f64,
}

#[derive(Capture)]
struct Merge;

#[device]
impl Reducer for Merge {
    type Value = Moments;
    const COMMUTES: bool = true;

    fn identity(&self) -> Moments {
        Moments { count: 0, centre: Vec2 { x: 0.0, y: 0.0 }, reach: 0.0 }
    }

    fn combine(&self, a: Moments, b: Moments) -> Moments {
        Moments {
            count: a.count + b.count,
            centre: a.centre + b.centre,
            reach: if a.reach > b.reach { a.reach } else { b.reach },
        }
    }
}

fn reduction_of_a_struct(Fixture { space, .. }: &Fixture) -> Result<()> {
    let points: Vec<_> = (0..1000).map(|i| Vec2 { x: f64::from(i), y: -2.0 }).collect();
    let points = View::from_slice(space, "points", &points)?;
    let moments = kernel!(|i| {
        let centre = points[i];
        Moments { count: 1, centre, reach: centre.dot(&points[i]) }
    });
    let found = space.parallel_reduce("moments", 0..1000, Merge, moments)?;
    assert_eq!(found, Moments { count: 1000, centre: Vec2 { x: 499_500.0, y: -2000.0 }, reach: 998_005.0 });
    Ok(())
}

#[derive(Capture)]
struct Csr<'a> {
    starts: ViewRef<'a, u32, 1>,
    columns: ViewRef<'a, u32, 1>,
    values: ViewRef<'a, f64, 1>,
}

#[device]
impl Csr<'_> {
    fn row_times(&self, row: usize, x: ViewRef<f64, 1>) -> f64 {
        let mut sum = 0.0;
        for k in self.starts[row] as usize..self.starts[row + 1] as usize {
            sum += self.values[k] * x[self.columns[k] as usize];
        }
        sum
    }
}

fn csr_product(Fixture { space, .. }: &Fixture) -> Result<()> {
    let starts = View::from_slice(space, "starts", &[0_u32, 2, 2, 5])?;
    let columns = View::from_slice(space, "columns", &[0_u32, 2, 0, 1, 2])?;
    let values = View::from_slice(space, "values", &[1.0, 2.0, 3.0, 4.0, 5.0])?;
    let x = View::from_slice(space, "x", &[1.0, 10.0, 100.0])?;
    let mut y: View<f64, 1> = View::zeros(space, "y", [3])?;
    let matrix = Csr { starts: starts.view(), columns: columns.view(), values: values.view() };
    space.parallel_for("product", 0..3, kernel!(|i| y[i] = matrix.row_times(i, x.view())))?;
    assert_eq!(y.to_vec()?, [201.0, 0.0, 543.0]);
    Ok(())
}

#[device]
trait Potential {
    fn energy(&self, r: f64) -> f64;

    fn doubled(&self, r: f64) -> f64 {
        2.0 * self.energy(r)
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Spring {
    stiffness: f64,
}

#[device]
impl Potential for Spring {
    fn energy(&self, r: f64) -> f64 {
        0.5 * self.stiffness * r * r
    }
}

#[derive(Capture)]
enum Wall {
    Soft,
    Hard { at: f64 },
}

#[device]
impl Potential for Wall {
    fn energy(&self, r: f64) -> f64 {
        match self {
            Wall::Hard { at } if r > *at => 100.0,
            Wall::Hard { .. } | Wall::Soft => r,
        }
    }

    fn doubled(&self, r: f64) -> f64 {
        -self.energy(r)
    }
}

fn total<S: ExecutionSpace>(
    space: &S,
    r: &View<f64, 1, S::Memory>,
    potential: &(impl Potential + Capture),
) -> Result<f64> {
    space.parallel_reduce("energy", 0..r.len(), Sum, kernel!(|i| potential.doubled(r[i])))
}

fn trait_dispatch(Fixture { space, .. }: &Fixture) -> Result<()> {
    let r = View::from_slice(space, "r", &[1.0, 2.0, 3.0])?;
    assert_eq!(total(space, &r, &Spring { stiffness: 3.0 })?, 42.0);
    assert_eq!(total(space, &r, &Wall::Soft)?, -6.0);
    assert_eq!(total(space, &r, &Wall::Hard { at: 2.5 })?, -103.0);
    Ok(())
}
