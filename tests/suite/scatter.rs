//! Scatter views, with private copies and without.

use einkorn::prelude::*;
use einkorn::{Cause, Error, Result};
use einkorn_tests::{Fixture, cases};

cases![
    histograms_of_every_size,
    forces_and_their_energy,
    beside_a_reduction_of_single_bytes,
    strided_and_narrow_views_in_one_struct,
    both_kernels_of_a_scan,
    handles_in_a_pack,
    other_writes_happen_once,
    teams_scatter_beside_their_scratch,
    a_bad_index_fails_the_item,
    launches_from_several_threads,
];

/// The bins fit in shared memory, just fit, and do not; they are worth a copy for each host thread, and are not.
fn histograms_of_every_size(Fixture { space, .. }: &Fixture) -> Result<()> {
    for (len, n) in [(0, 0), (1, 1), (7, 0), (256, 50_001), (12_032, 40_000), (12_033, 40_000), (50_000, 90)]
    {
        let mut bins = View::<u32, 1>::full(space, "bins", [len], 5)?;
        let counts = bins.scatter();
        let keys: Vec<u32> = (0..n).map(|i| (i * i % counts.len()) as u32).collect();
        let keys = View::from_slice(space, "keys", &keys)?;
        space.parallel_for("count", 0..n, kernel!(|i| counts.add(keys[i] as usize, 1)))?;
        let mut expected = vec![5; len];
        (0..n).for_each(|i| expected[i * i % len] += 1);
        assert!(bins.to_vec()? == expected, "{n} items in {len} bins");
    }
    Ok(())
}

#[device]
fn force(i: usize, j: usize, axis: usize) -> f64 {
    ((i + axis * j) % 5) as f64 * 0.25
}

#[device]
fn push_apart(forces: Scatter<f64, 2>, i: usize, j: usize) -> f64 {
    for axis in 0..3 {
        forces.add([i, axis], force(i, j, axis));
        forces.sub([j, axis], force(i, j, axis));
    }
    0.5
}

fn forces_and_their_energy(Fixture { space, .. }: &Fixture) -> Result<()> {
    const N: usize = 700;
    let mut expected = vec![0.0; 3 * N];
    for (i, j) in (0..N).flat_map(|i| (1..9).map(move |k| (i, (i + k) % N))) {
        for axis in 0..3 {
            expected[3 * i + axis] += force(i, j, axis);
            expected[3 * j + axis] -= force(i, j, axis);
        }
    }
    for shape in [Shape::from([N, 3]), Shape::column_major([N, 3])] {
        let mut f = View::zeros(space, "f", shape)?;
        let forces = f.scatter();
        let pairs = kernel!(|[i, k]| push_apart(forces, i, (i + k) % N));
        assert_eq!(space.parallel_reduce("pairs", [0..N, 1..9], Sum, pairs)?, 4.0 * N as f64);
        assert!(f.to_vec()? == expected);
    }
    assert!(expected.iter().any(|&sum| sum != 0.0));
    Ok(())
}

#[derive(Capture)]
struct Moments<'a> {
    weights: Scatter<'a, f32, 1>,
    bytes: Scatter<'a, u8, 1>,
    balance: Scatter<'a, i64, 1>,
}

#[device]
impl Moments<'_> {
    fn note(&self, i: usize) {
        self.weights.add(i % 3, 0.5);
        self.bytes.add(i % 3, 1);
        self.balance.sub(i % 3, i as i64);
    }
}

fn strided_and_narrow_views_in_one_struct(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut table = View::<f32, 2>::zeros(space, "table", [3, 2])?;
    let (mut bytes, mut balance) = (View::zeros(space, "bytes", [3])?, View::zeros(space, "balance", [3])?);
    let mut column = table.subview_mut((.., 1))?;
    let moments = Moments { weights: column.scatter(), bytes: bytes.scatter(), balance: balance.scatter() };
    space.parallel_for("note", 0..3000, kernel!(|i| moments.note(i)))?;
    assert_eq!(table.to_vec()?, [0.0, 500.0, 0.0, 500.0, 0.0, 500.0]);
    assert_eq!(bytes.to_vec()?, [(1000 % 256) as u8; 3]);
    assert_eq!(balance.to_vec()?, [-1_498_500, -1_499_500, -1_500_500]);
    Ok(())
}

fn both_kernels_of_a_scan(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut bins = View::<usize, 1>::zeros(space, "bins", [3])?;
    let counts = bins.scatter();
    let first = kernel!(|_i| {
        counts.add(2, 1);
        1_usize
    });
    let second = kernel!(|_i, before: usize| counts.add(before % 2, before));
    assert_eq!(space.parallel_scan("scan", 0..10_000, Sum, first, second)?, 10_000);
    assert_eq!(bins.to_vec()?, [24_995_000, 25_000_000, 10_000]);
    Ok(())
}

fn handles_in_a_pack(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut views = [View::<i32, 1>::zeros(space, "a", [1])?, View::zeros(space, "b", [2])?];
    let pack = einkorn::Pack::new(views.iter_mut().map(|view| view.scatter()))?;
    space.parallel_for("count", 0..5000, kernel!(|i| pack.get(i % 2).sub(i % 2, 1)))?;
    assert_eq!([views[0].to_vec()?, views[1].to_vec()?], [vec![-2500], vec![0, -2500]]);
    Ok(())
}

fn other_writes_happen_once(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut bins, mut visits) =
        (View::<u32, 1>::zeros(space, "bins", [2])?, View::<u32, 1>::zeros(space, "visits", [5000])?);
    let counts = bins.scatter();
    let visit = kernel!(|i| {
        visits[i] += 1;
        counts.add(i % 2, visits[i]);
    });
    space.parallel_for("visit", 0..5000, visit)?;
    assert_eq!(bins.to_vec()?, [2500; 2]);
    assert!(visits.to_vec()? == [1; 5000]);
    Ok(())
}

fn teams_scatter_beside_their_scratch(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut bins = View::<usize, 1>::zeros(space, "bins", [3])?;
    let (counts, mut line) = (bins.scatter(), Scratch::<usize, 1>::per_team([50]));
    let count = kernel!(|team: Team, _league| {
        team.for_each(0..50, |i| line[i] = i);
        counts.add(2, 1);
        team.for_each(0..50, |i| counts.add(i % 2, line[49 - i]));
    });
    space.parallel_for("count", Teams::new(20), count)?;
    assert_eq!(bins.to_vec()?, [20 * 625, 20 * 600, 20]);
    Ok(())
}

fn a_bad_index_fails_the_item(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut bins = View::<u32, 2>::zeros(space, "bins", [2, 4])?;
    let counts = bins.scatter();
    let (line, count) = (line!(), kernel!(|i| counts.add([0, if i == 4321 { 4 } else { 0 }], 1)));
    let outcome = space.parallel_for("count", 0..9000, count).and_then(|()| space.fence("done"));
    let Err(Error::Kernel(failure)) = outcome else { panic!("the index is out of bounds") };
    assert_eq!(failure.cause, Cause::Index { view: "bins".to_owned(), axis: 1, index: 4, extent: 4 });
    assert_eq!(failure.location.line, line);
    assert_eq!(bins.to_vec()?[1..], [0; 7]);
    Ok(())
}

fn launches_from_several_threads(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut bins = View::<u32, 1>::zeros(space, "bins", [4])?;
    let counts = bins.scatter();
    let count = || space.parallel_for("count", 0..8000, kernel!(|i| counts.add(i % 4, 1)));
    std::thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(|| (0..4).try_for_each(|_| count())));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a launch does not panic"))
    })?;
    assert_eq!(bins.to_vec()?, [24_000; 4]);
    Ok(())
}

fn beside_a_reduction_of_single_bytes(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut bins = View::<u32, 1>::zeros(space, "bins", [16])?;
    let counts = bins.scatter();
    let count = kernel!(|i| {
        counts.add(i % 16, 1);
        true
    });
    assert!(space.parallel_reduce("all", einkorn::Tuned::new(0..1 << 16).threads([1024]), All, count)?);
    assert_eq!(bins.to_vec()?, [1 << 12; 16]);
    Ok(())
}
