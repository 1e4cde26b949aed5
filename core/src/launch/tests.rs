//! The host's loops against plain statements of what they must do, with kernels that watch how they are called.

use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;

use super::*;
use crate::backend::{Allocator, Context, Executor, Identity, SpaceKind, Threads};
use crate::kernel::{Form, KernelInfo, Proof};
use crate::lower::KernelSource;
use crate::settings::Simd;
use crate::{Cause, Error, MinLoc, Schedule, Settings, Sum, Tuned};
use crate::{DeviceType, Shape, ViewMut, ViewRef, kernel};

/// Runs each part on a new thread, or all on the caller's from the last to the first.
struct Pool {
    threads: usize,
    backwards: bool,
}

// SAFETY: both ways call every part once, and end after them.
unsafe impl Threads for Pool {
    fn count(&self) -> usize {
        self.threads
    }

    fn run(&self, parts: usize, part: &(dyn Fn(usize) + Sync)) {
        assert!(parts <= self.threads);
        if self.backwards {
            (0..parts).rev().for_each(part);
        } else {
            std::thread::scope(|scope| (0..parts).for_each(|number| drop(scope.spawn(move || part(number)))));
        }
    }
}

// SAFETY: it reaches nothing, and nothing is ever pending.
unsafe impl Executor for Pool {
    fn identity(&self) -> Identity {
        Identity { name: "Pool", kind: SpaceKind::Threads, device: 0, instance: 1 }
    }

    fn concurrency(&self) -> usize {
        self.threads
    }

    fn configuration(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn reaches(&self, _: &dyn Allocator) -> bool {
        false
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Host(self)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

fn instance(random: &mut Rng, reproducible: bool) -> Instance {
    let simd = [Simd::Baseline, Simd::Avx2, Simd::Avx512][random.usize(..3)];
    let context = Context::new(Settings::new().reproducible(reproducible).simd(simd)).unwrap();
    Instance::new(&context, Arc::new(Pool { threads: random.usize(1..6), backwards: random.bool() }))
}

/// A closure that is also told the form that it runs in.
struct Watch<F>(SafeBox, F);

// SAFETY: the closure is `Sync`, so it cannot race.
unsafe impl<I: DeviceType, E: DeviceType, T: DeviceType, F: Fn(Form, I, E) -> T + Sync> Kernel<I, E>
    for Watch<F>
{
    type Output = T;
    /// So that plain loops go in groups, as the other patterns do not.
    const SCATTERS: bool = true;

    fn info(&self) -> &'static KernelInfo {
        static INFO: KernelInfo = KernelInfo::new("watch.rs", 1, 100);
        &INFO
    }

    fn bind(&mut self, _: &mut Binder<'_>) -> Result<()> {
        Ok(())
    }

    fn safe_box(&self) -> SafeBox {
        self.0.clone()
    }

    fn scratch_bytes(&self) -> usize {
        0
    }

    unsafe fn call(&self, Proof { form, .. }: Proof, index: I, extra: E) -> T {
        self.1(form, index, extra)
    }

    fn encode<'a>(&'a self, _: &mut Encoder<'a>) {}

    /// Any kernel of the same types will do, since no device runs it.
    fn source() -> KernelSource {
        fn source_of<I, E, T, K: Kernel<I, E, Output = T>>(_: K) -> KernelSource {
            K::source()
        }
        source_of::<I, E, T, _>(kernel!(|_: I, _: E| unreachable!()))
    }
}

fn some_box(random: &mut Rng, reach: i128) -> SafeBox {
    let axes = std::array::from_fn(|_| match random.u8(..4) {
        0 => i128::MIN..i128::MAX,
        _ => random.i128(-reach..reach / 2)..random.i128(-1..reach),
    });
    SafeBox { axes, unit_first: random.u8(..8) > 0, unit_last: random.u8(..8) > 0, ..SafeBox::everything() }
}

fn some_cutting<P: Policy>(random: &mut Rng, policy: P) -> Tuned<P> {
    match random.u8(..4) {
        0 => Tuned::new(policy),
        1 => Tuned::new(policy).schedule(Schedule::Dynamic),
        2 => Tuned::new(policy).chunk_size(random.usize(1..40)),
        _ => Tuned::new(policy).schedule(Schedule::Dynamic).chunk_size(random.usize(1..40)),
    }
}

fn reduce<P: Policy, R: Reduction<K::Output, P::Index>, K: Kernel<P::Index, P::Extra, Output: Copy>>(
    instance: &Instance,
    policy: P,
    mut reduction: R,
    kernel: K,
) -> Result<R::Output> {
    let mut value = MaybeUninit::uninit();
    parallel_reduce(instance, "reduce", policy, &mut reduction, kernel, &mut value)?;
    // SAFETY: the launch succeeded.
    Ok(reduction.finish(unsafe { value.assume_init() }))
}

#[test]
fn every_index_runs_once_and_is_proven_exactly_in_the_safe_box() {
    let mut random = Rng::with_seed(1);
    for _ in 0..600 {
        let axes = [(); 3].map(|()| {
            let step = if random.u8(..4) == 0 { random.usize(2..4) } else { 1 };
            (random.i32(-8..1)..random.i32(-1..9)).step_by(step)
        });
        let mut order = [0, 1, 2];
        if random.bool() {
            random.shuffle(&mut order);
        }
        let mut policy = some_cutting(&mut random, axes.clone()).order(order);
        if random.bool() {
            policy = policy.tile([(); 3].map(|()| random.u32(1..6)));
        }
        let (safe, seen) = (some_box(&mut random, 9), Mutex::new(Vec::new()));
        let kernel = Watch(safe.clone(), |form, index: [i32; 3], ()| seen.lock().push((index, form)));
        let instance = instance(&mut random, false);
        parallel_for(&instance, "walk", policy.clone(), kernel).unwrap();
        // On x86-64 an optimised build has its column-major loop only for AVX2.
        let is_baseline = instance.context().settings().get_simd() == Some(Simd::Baseline);
        let has_columns = !(is_baseline && cfg!(all(target_arch = "x86_64", not(debug_assertions))));

        let [a, b, c] = axes.map(Vec::from_iter);
        let adjacent = |indices: &[i32]| indices.array_windows().all(|[x, y]| x + 1 == *y);
        let proven = match order[2] {
            2 if safe.unit_last && adjacent(&c) => Form::RowMajor,
            0 if has_columns && safe.unit_first && adjacent(&a) => Form::ColumnMajor,
            _ => Form::Checked,
        };
        let mut expected = Vec::new();
        for &i in &a {
            for &j in &b {
                expected.extend(c.iter().map(|&k| {
                    let inside =
                        [i, j, k].iter().zip(&safe.axes).all(|(&at, safe)| safe.contains(&at.into()));
                    ([i, j, k], if inside { proven } else { Form::Checked })
                }));
            }
        }
        seen.lock().sort_unstable();
        assert_eq!(seen.into_inner(), expected, "{policy:?} in {safe:?}");
    }
}

#[test]
fn no_form_assumes_a_stride_that_a_view_lacks() {
    let shapes = [Shape::row_major([4, 5]), Shape::column_major([4, 5]), Shape::strided([4, 5], [2, 9])];
    let (instance, numbers) = (instance(&mut Rng::with_seed(7), false), Vec::from_iter(0..50_usize));
    for (read, written, order) in (0..18).map(|n| (shapes[n % 3], shapes[n / 3 % 3], [n / 9, 1 - n / 9])) {
        let (mut places, length) = ([0; 50], |shape| if shape == shapes[2] { 43 } else { 20 });
        let u = ViewRef::from_shape_slice(read, &numbers[..length(read)]).unwrap();
        let mut v = ViewMut::from_shape_slice(written, &mut places[..length(written)]).unwrap();
        let policy = Tuned::new([1..4, 0..4]).order(order);
        let kernel = kernel!(|[i, j]| v[[i, j]] = 100 * u[[i - 1, j]] + u[[i, j + 1]]);
        parallel_for(&instance, "mixed", policy, kernel).unwrap();
        for (i, j) in (4..16).map(|n| (n / 4, n % 4)) {
            assert_eq!(
                v[[i, j]],
                100 * u[[i - 1, j]] + u[[i, j + 1]],
                "{read:?} to {written:?} in {order:?}"
            );
        }
    }
}

#[test]
fn a_loop_across_a_large_view_runs_in_tiles() {
    let context = Context::new(Settings::new()).unwrap();
    let instance = Instance::new(&context, Arc::new(Pool { threads: 1, backwards: true }));
    for ([rows, columns], width) in [([300, 301], 16), ([3, 30_001], 1365), ([30, 301], 301)] {
        let (numbers, mut places) = (Vec::from_iter(0..rows * columns), vec![[0; 2]; rows * columns]);
        let from = ViewRef::from_shape_slice([columns, rows], &numbers).unwrap();
        let mut to = ViewMut::from_shape_slice([rows, columns], &mut places).unwrap();
        let mut clock = [0_usize];
        let mut clock = ViewMut::from(&mut clock[..]);
        let clock = clock.atomic();
        let transpose = kernel!(|[i, j]| to[[i, j]] = [from[[j, i]], clock.fetch_add(0, 1)]);
        parallel_for(&instance, "transpose", [0..rows, 0..columns], transpose).unwrap();
        assert_eq!(places[columns][1], width, "the items before the second row");
        assert!(
            places.iter().enumerate().all(|(at, [value, _])| *value == at % columns * rows + at / columns)
        );
    }
}

#[test]
fn a_box_follows_the_written_view_or_else_the_read_one() {
    let context = Context::new(Settings::new()).unwrap();
    let instance = Instance::new(&context, Arc::new(Pool { threads: 1, backwards: true }));
    let (weights, mut places, mut clock) = ([0, 1, 0, 0], [0; 4], [0_u32]);
    let columns = ViewRef::from_shape_slice(Shape::column_major([2, 2]), &weights).unwrap();
    let mut rows = ViewMut::from_shape_slice([2, 2], &mut places).unwrap();
    let mut clock = ViewMut::from(&mut clock[..]);
    let clock = clock.atomic();
    let when = kernel!(|[i, j]| clock.fetch_add(0, 1) * columns[[i, j]]);
    assert_eq!(reduce(&instance, [0..2, 0..2], Sum, when).unwrap(), 1, "[1, 0] comes second");
    let when = kernel!(|[i, j]| rows[[i, j]] = columns[[i, j]] * clock.fetch_add(0, 1));
    parallel_for(&instance, "when", [0..2, 0..2], when).unwrap();
    assert_eq!(places, [0, 0, 6, 0], "[1, 0] comes third");
}

/// The definitions of `reduce::order`, word for word.
fn node(values: &[f32], start: usize, width: usize) -> f32 {
    match width / 2 {
        0 => values[start],
        half if start + half < values.len() => node(values, start, half) + node(values, start + half, half),
        half => node(values, start, half),
    }
}

fn before(values: &[f32], item: usize) -> f32 {
    match item & item.wrapping_neg() {
        0 => 0.0,
        width => before(values, item - width) + node(values, item - width, width),
    }
}

#[test]
fn reproducible_mode_follows_the_tree() {
    let mut random = Rng::with_seed(2);
    for n in (1..70).chain([255, 256, 257, 1023, 1024, 1025, 3000, 4096, 40_001]) {
        let values: Vec<f32> = (0..n).map(|_| (random.f32() - 0.5) * 1e3_f32.powf(random.f32())).collect();
        let (instance, safe) = (instance(&mut random, true), some_box(&mut random, n as i128 + 1));
        let item = || Watch(safe.clone(), |_, i: usize, ()| values[i]);
        let expected = node(&values, 0, usize::next_power_of_two(n));
        assert_eq!(reduce(&instance, some_cutting(&mut random, 0..n), Sum, item()).unwrap(), expected, "{n}");

        let (got, mut total) = (Mutex::new(vec![f32::NAN; n]), MaybeUninit::new(f32::NAN));
        let receiver = Watch(safe.clone(), |_, i: usize, before| got.lock()[i] = before);
        let policy = some_cutting(&mut random, 0..n);
        parallel_scan(&instance, "scan", policy, &mut Sum, (item(), receiver), &mut total).unwrap();
        // SAFETY: it began as NaN.
        assert_eq!(unsafe { total.assume_init() }, expected, "{n}");
        for (item, got) in got.into_inner().into_iter().enumerate().step_by(n / 500 + 1) {
            assert_eq!(got, before(&values, item), "{item} of {n}");
        }
    }
}

#[test]
fn a_scan_of_thousands_of_pieces_follows_the_tree_and_stops_at_a_failure() {
    let mut random = Rng::with_seed(7);
    for n in [1025, 2048, 5 * 1024 + 3, 7 * 1024] {
        let values: Vec<f32> = (0..n).map(|_| random.f32() - 0.5).collect();
        let (instance, safe) = (instance(&mut random, true), some_box(&mut random, n as i128 + 1));
        let scan = |bad: usize| {
            let (got, mut total) = (Mutex::new(vec![f32::NAN; n]), MaybeUninit::new(f32::NAN));
            let item = Watch(safe.clone(), |_, i: usize, ()| {
                if i >= bad {
                    std::panic::resume_unwind(Box::new(format!("item {i}")));
                }
                values[i]
            });
            let receiver = Watch(safe.clone(), |_, i: usize, before| got.lock()[i] = before);
            parallel_scan(
                &instance,
                "scan",
                Tuned::new(0..n).chunk_size(1),
                &mut Sum,
                (item, receiver),
                &mut total,
            )
            // SAFETY: it began as NaN.
            .map(|()| (got.into_inner(), unsafe { total.assume_init() }))
        };
        let expected = Vec::from_iter((0..n).map(|item| before(&values, item)));
        assert_eq!(scan(n).unwrap(), (expected, node(&values, 0, n.next_power_of_two())), "{n}");
        let bad = random.usize(1024..n);
        let Err(Error::Kernel(failure)) = scan(bad) else { panic!("item {bad} of {n} did not fail") };
        assert_eq!(failure.cause, Cause::Panic(format!("item {bad}")));
    }
}

#[test]
fn a_sum_depends_neither_on_the_safe_box_nor_on_timing() {
    let mut random = Rng::with_seed(3);
    for _ in 0..20 {
        let instance = instance(&mut random, false);
        let policy = some_cutting(&mut random, [0..61_u32, 0..83]);
        let sums = [(); 4].map(|()| {
            let item = |_, [i, j]: [u32; 2], ()| ((i * 83 + j) as f32).sin();
            reduce(&instance, policy.clone(), Sum, Watch(some_box(&mut random, 80), item)).unwrap()
        });
        assert_eq!(sums, [sums[0]; 4]);
    }
}

#[test]
fn ties_go_to_the_lowest_index_in_any_loop_order() {
    let mut random = Rng::with_seed(4);
    for _ in 0..100 {
        let least = [(); 4].map(|()| [random.i8(-30..30), random.i8(-40..40)]);
        let order = if random.bool() { [0, 1] } else { [1, 0] };
        let policy = some_cutting(&mut random, [-30..30, -40..40]).order(order);
        let kernel = Watch(some_box(&mut random, 40), |_, at: [i8; 2], ()| u32::from(!least.contains(&at)));
        let found = reduce(&instance(&mut random, false), policy, MinLoc, kernel).unwrap();
        assert_eq!(found, least.into_iter().min().map(|index| (0, index)));
    }
}

#[test]
fn the_earliest_failure_is_reported_whatever_the_timing() {
    let mut random = Rng::with_seed(5);
    for round in 0..150 {
        let (instance, safe) = (instance(&mut random, round % 2 == 0), some_box(&mut random, 3000));
        let (policy, bad) = (some_cutting(&mut random, 0..3000), random.usize(..3000));
        let check = |i: usize| {
            if i >= bad {
                std::panic::resume_unwind(Box::new(format!("item {i}")));
            }
        };
        let result = match round % 3 {
            0 => parallel_for(&instance, "for", policy, Watch(safe, |_, i, ()| check(i))),
            1 => reduce(&instance, policy, Sum, Watch(safe, |_, i, ()| (check(i), 1).1)).map(drop),
            _ => {
                let in_first = random.bool();
                let first = Watch(safe.clone(), |_, i, ()| (in_first.then(|| check(i)), 1).1);
                let second = Watch(safe, |_, i, _: i32| check(i));
                parallel_scan(
                    &instance,
                    "scan",
                    policy,
                    &mut Sum,
                    (first, second),
                    &mut MaybeUninit::uninit(),
                )
            }
        };
        let Err(Error::Kernel(failure)) = result else { panic!("round {round} gave {result:?}") };
        assert_eq!(failure.cause, Cause::Panic(format!("item {bad}")));
    }
}

#[test]
fn a_short_loop_stays_on_the_calling_thread() {
    let pool = Arc::new(Pool { threads: 4, backwards: false });
    let instance = Instance::new(&Context::new(Settings::new()).unwrap(), pool);
    let (caller, safe) = (std::thread::current().id(), some_box(&mut Rng::with_seed(6), 10));
    let away = || Watch(safe.clone(), |_, _: u32, ()| u32::from(std::thread::current().id() != caller));
    assert_eq!(reduce(&instance, 0..10, Sum, away()).unwrap(), 0);
    assert_eq!(reduce(&instance, 0..10_000, Sum, away()).unwrap(), 10_000);
    assert_eq!(reduce(&instance, Tuned::new(0..10).schedule(Schedule::Static), Sum, away()).unwrap(), 10);
}

#[test]
fn an_item_cannot_launch() {
    let mut random = Rng::with_seed(7);
    let (instance, safe) = (instance(&mut random, false), some_box(&mut random, 10));
    let nested = Watch(safe.clone(), |_, _: u32, ()| {
        let inner = parallel_for(&instance, "inner", 0..1, Watch(safe.clone(), |_, _: u32, ()| ()));
        u32::from(matches!(inner, Err(Error::InsideKernel { operation: "launch" })))
    });
    assert_eq!(reduce(&instance, 0..1000, Sum, nested).unwrap(), 1000);
}
