//! Geometry at sizes that no simulator gets through.

use einkorn_core::SourceLocation;
use einkorn_core::backend::device::{Destination, Domain};
use einkorn_core::ir::{Entry, Function, FunctionId, Program, Statement, Type, Variable};

use super::*;

fn device() -> Properties {
    Properties {
        name: String::new(),
        architecture: String::new(),
        units: 132,
        warp: 64,
        threads_per_unit: 2048,
        threads_per_block: 1024,
        max_block: [1024, 1024, 64],
        max_grid: [i32::MAX as u32, 65535, 65535],
        shared_per_block: 64 << 10,
        shared_per_unit: 64 << 10,
        parameter_bytes: 4096,
        memory_bytes: 1 << 30,
        __non_exhaustive: (),
    }
}

fn empty_program() -> &'static Program {
    let variables = vec![Variable { name: String::new(), ty: Type::tuple([]) }];
    Box::leak(Box::new(Program {
        id: 0,
        location: SourceLocation { file: file!(), line: line!() },
        functions: vec![Function {
            name: String::new(),
            variables,
            parameters: 0,
            body: vec![Statement::Return(true)],
        }],
        sites: vec![],
        captures: vec![],
        views: vec![],
        body: Entry { function: FunctionId(0), captures: 0..0 },
        receiver: None,
        reduction: None,
        team: None,
    }))
}

/// The shape of a loop, after checking that the device takes it and that it reaches every slot.
fn shape(program: &'static Program, counts: &[u64], tuning: &Tuning) -> Result<Shape, String> {
    let (device, rank) = (&device(), counts.len());
    let axes = std::array::from_fn(|axis| Axis { start: 0, count: *counts.get(axis).unwrap_or(&0), step: 1 });
    let domain = &Domain { rank, axes, order: std::array::from_fn(|axis| axis as u8), list: None };
    let result = Destination::Nowhere;
    let launch = &Launch {
        label: "",
        program,
        parameters: &[],
        view_labels: &[],
        domain,
        proven: &[],
        tuning,
        result,
    };
    let block = requested_block(launch, Pattern::For, device)?;
    let variant = &Variant::of(launch, Pattern::For, block, None, device);
    let design = &Design::new(program, variant, device.parameter_bytes)?;
    let occupancy = Occupancy { threads: design.threads, blocks: 1056 };
    let job = Job { launch, variant, design, occupancy, device, block, league: None };
    let Geometry { shape, size, .. } = job.geometry();

    assert!(product(shape.grid) * product(shape.block) < 1 << 32, "{counts:?} {shape:?}");
    assert!(product(shape.block) <= design.threads.into(), "{counts:?} {shape:?}");
    for at in 0..3 {
        assert!((1..=device.max_grid[at]).contains(&shape.grid[at]), "{counts:?} {shape:?}");
        assert!((1..=device.max_block[at]).contains(&shape.block[at]), "{counts:?} {shape:?}");
        let slots = if at + 1 == variant.dimensions() { size } else { job.axis(at).count };
        let threads = u64::from(shape.grid[at]) * u64::from(shape.block[at]);
        assert!(variant.strides || threads >= slots, "{counts:?} {shape:?}");
    }
    Ok(shape)
}

#[test]
fn no_grid_has_as_many_threads_as_hip_refuses() {
    let (program, mut random) = (empty_program(), fastrand::Rng::with_seed(7));
    let known = [1_960_173_568, (1 << 31) - 1, 4_294_966_785, 9_999_999_999, (1 << 39) - 255, u64::MAX];
    let mut domains = Vec::from_iter(known.map(|count| vec![count]));
    for _ in 0..5000 {
        let rank = random.u32(1..=8);
        let most = [36, 64][random.usize(..2)] / rank;
        domains.push((0..rank).map(|_| (random.u64(..) >> (64 - random.u32(1..=most))).max(1)).collect());
    }
    for counts in domains {
        for tuning in [
            Tuning::default(),
            Tuning { tile: Some([3; MAX_RANK]), ..Tuning::default() },
            Tuning { threads: Some([1, 1, 64]), ..Tuning::default() },
            Tuning { blocks: Some([u32::MAX; 3]), ..Tuning::default() },
        ] {
            shape(program, &counts, &tuning).unwrap();
        }
    }
}

#[test]
fn blocks_are_fitted_favouring_x_and_keeping_minimums() {
    let block = |threads, min_threads| {
        let tuning = Tuning { threads: Some(threads), min_threads, ..Tuning::default() };
        shape(empty_program(), &[100; 3], &tuning).map(|shape| shape.block)
    };
    assert_eq!(block([32, 4, 2], None), Ok([32, 4, 2]));
    assert_eq!(block([256, 256, 256], None), Ok([256, 4, 1]));
    assert_eq!(block([1, 1, 256], None), Ok([1, 1, 64]));
    assert_eq!(block([2048, 8, 8], Some([1, 4, 2])), Ok([128, 4, 2]));
    assert_eq!(
        block([64, 64, 1], Some([64, 32, 1])).unwrap_err(),
        "it needs a block of at least [64, 32, 1] threads, but the device allows [1024, 1024, 64] and 1024 in all"
    );
}

#[test]
fn blocks_and_threads_are_each_fixed_or_chosen() {
    let chosen = |blocks, threads| {
        let tuning = Tuning { blocks, threads, ..Tuning::default() };
        shape(empty_program(), &[1 << 20], &tuning).map(|shape| (shape.grid[0], shape.block[0])).unwrap()
    };
    let slots = (1 << 20) / ITEMS;
    assert_eq!(chosen(None, None), (slots / THREADS, THREADS));
    assert_eq!(chosen(None, Some([64, 1, 1])), (slots / 64, 64));
    assert_eq!(chosen(Some([slots / 128, 1, 1]), None), (slots / 128, 128));
    assert_eq!(chosen(Some([10, 1, 1]), Some([96, 1, 1])), (10, 96));
}

#[test]
fn a_short_loop_has_a_thread_for_each_item() {
    let shape = shape(empty_program(), &[1 << 15], &Tuning::default()).unwrap();
    assert_eq!(product(shape.grid) * product(shape.block), 1 << 15);
}

#[test]
fn reciprocals_divide_exactly() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut number = || (random.u64(..) >> random.u32(..64)).max(1);
    let pairs = Vec::from_iter((0..10_000).map(|_| (number(), number())));
    for (n, divisor) in
        pairs.into_iter().chain([1, 2, 3, 1 << 63, u64::MAX].map(|divisor| (u64::MAX, divisor)))
    {
        let [multiplier, shifts] = reciprocal(divisor);
        let high = ((u128::from(multiplier) * u128::from(n)) >> 64) as u64;
        assert_eq!(
            (high + ((n - high) >> (shifts as u32))) >> (shifts >> 32),
            n / divisor,
            "{n} / {divisor}"
        );
    }
}
