//! Every item runs once, and values are combined in the order that is promised.

use einkorn_core::Settings;
use einkorn_core::backend::device::{Destination, Tuning};
use einkorn_core::ir::{Binary, Place, Step, Type, ViewKind};

use crate::ir::{self, Body, Builder, F64, Steps};
use crate::rig::{Buffer, Job, Rig, hold};

fn tunings() -> [Tuning; 5] {
    let (blocks, threads) = (Some([3, 2, 1]), Some([7, 5, 1]));
    [
        Tuning::default(),
        Tuning { blocks, ..Tuning::default() },
        Tuning { threads, ..Tuning::default() },
        Tuning { blocks, threads, synchronous: true, ..Tuning::default() },
        Tuning { blocks: Some([u32::MAX, 1, 1]), threads, ..Tuning::default() },
    ]
}

#[test]
fn loops_and_sums_take_each_item_once() {
    let shapes: [&[&[u64]]; 4] = [
        &[&[0], &[1], &[511], &[512], &[5000]],
        &[&[0, 5], &[3, 700], &[1300, 2], &[37, 41]],
        &[&[9, 1, 70], &[70, 18, 3]],
        &[&[2, 3, 6, 2, 5], &[3, 1, 9, 1, 1]],
    ];
    let rigs = Rig::with_each_warp(&Settings::new());
    for shapes in shapes {
        let rank = shapes[0].len();
        let (visit, sum) = (ir::visit(rank), ir::read(Type::USIZE, rank).summed().build());
        let tunings = &tunings()[..if rank < 3 { 5 } else { 2 }];
        for (Rig { space, .. }, &shape) in
            rigs.iter().flat_map(|rig| shapes.iter().map(move |shape| (rig, shape)))
        {
            let items: u64 = shape.iter().product();
            for (round, tuning) in tunings.iter().enumerate() {
                let buffer = Buffer::new(space, shape, &Vec::from_iter(0..items));
                let mut job = Job { tuning: tuning.clone(), ..Job::new(visit, shape, &[&buffer]) };
                job.proven[0].start = shape[0].min(round as u64 % 2);
                job.launch(space).unwrap();
                assert_eq!(buffer.read().unwrap(), Vec::from_iter(1..=items), "{shape:?} {tuning:?}");
                let total = Job { program: sum, ..job }.value(space).unwrap();
                assert_eq!(total, [items * (items + 1) / 2], "{shape:?} {tuning:?}");
            }
        }
    }
}

#[test]
fn boxes_take_starts_steps_and_a_loop_order() {
    let Rig { space, .. } = &Rig::plain();
    let buffer = Buffer::zeros(space, &[20, 30, 4]);
    let mut job = Job::new(ir::visit(3), &[6, 13, 4], &[&buffer]);
    (job.domain.axes[0].start, job.domain.axes[0].step, job.domain.axes[1].step) = (2, 3, 2);
    job.domain.order[..3].copy_from_slice(&[1, 2, 0]);
    job.launch(space).unwrap();
    let expected = (0..2400).map(|at| u64::from(at / 120 % 3 == 2 && at / 4 % 2 == 0 && at / 4 % 30 < 26));
    assert_eq!(buffer.read().unwrap(), Vec::from_iter(expected));
}

#[test]
fn a_list_gives_the_indices() {
    let Rig { space, .. } = &Rig::plain();
    let list = Buffer::new(space, &[700], &Vec::from_iter((0..700).map(|at| 1398 - 2 * at)));
    let buffer = Buffer::zeros(space, &[1400]);
    let mut job = Job::new(ir::visit(1), &[700], &[&buffer]);
    job.domain.list = Some(list.allocation.address().cast());
    job.launch(space).unwrap();
    assert_eq!(buffer.read().unwrap(), [1, 0].repeat(700));
}

/// Composes the maps `x -> (1 + a) * x + b`, which do not commute.
fn compose(f: &mut Body, [both, first, second]: [Place; 3]) {
    for part in 0..2 {
        let product = f.binary(Binary::Mul, second.at(0).get(), first.at(part).get());
        let sum = f.binary(Binary::Add, first.at(part).get(), second.at(part).get());
        let value = f.binary(Binary::Add, product, sum);
        f.set(&both.at(part), value);
    }
}

#[test]
fn reducers_need_not_commute() {
    let (map, mut random) = (Type::USIZE.array(2), fastrand::Rng::with_seed(1));
    let rigs = Rig::with_each_warp(&Settings::new());
    let shapes: [&[&[u64]]; 2] = [&[&[0], &[1], &[2047], &[2049], &[9000]], &[&[3, 0, 2], &[7, 33, 19]]];
    for shapes in shapes {
        let rank = shapes[0].len();
        let scan = ir::prefixes(map.clone(), rank).reducer(false, compose).build();
        let reduce = ir::read(map.clone(), rank).reducer(false, compose).build();
        for (Rig { space, .. }, &shape) in
            rigs.iter().flat_map(|rig| shapes.iter().map(move |shape| (rig, shape)))
        {
            let words = Vec::from_iter((0..2 * shape.iter().product::<u64>()).map(|_| random.u64(..) << 1));
            let (mut expected, mut total) = (vec![], [0_u64; 2]);
            for map in words.chunks(2) {
                expected.extend(total);
                total = [0, 1].map(|at| total[at].wrapping_mul(map[0] + 1).wrapping_add(map[at]));
            }
            let (values, prefixes) = (Buffer::new(space, shape, &words), Buffer::new(space, shape, &words));
            assert_eq!(
                Job::new(scan, shape, &[&values, &prefixes]).value(space).unwrap(),
                total,
                "{shape:?}"
            );
            assert_eq!(prefixes.read().unwrap(), expected, "{shape:?}");
            let result = Buffer::new(space, &[1], &[7, 7]);
            let mut job = Job::new(reduce, shape, &[&values]);
            job.tuning.blocks = Some([2, 1, 1]);
            job.launch_into(space, Destination::Device(result.allocation.address())).unwrap();
            assert_eq!(result.read().unwrap(), total, "{shape:?}");
        }
    }
}

fn tree(values: &[f64]) -> f64 {
    match values {
        [value] => *value,
        _ => {
            let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
            tree(left) + tree(right)
        }
    }
}

fn sweep_down(values: &[f64], before: f64, prefixes: &mut Vec<u64>) {
    if values.len() == 1 {
        return prefixes.push(before.to_bits());
    }
    let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
    sweep_down(left, before, prefixes);
    sweep_down(right, before + tree(left), prefixes);
}

/// The longest has more tiles than the square of a warp of 32, and so three levels above them.
#[test]
fn reproducible_sums_follow_the_tree_over_neighbours() {
    let (scan, sum) = (ir::prefixes(F64, 1).summed().build(), ir::read(F64, 1).summed().build());
    let mut random = fastrand::Rng::with_seed(2);
    for Rig { space, .. } in &Rig::with_each_warp(&Settings::new().reproducible(true)) {
        for (count, threads) in
            [(777, None), (20_001, None), (32 * 512, Some([1; 3])), (545_001, Some([1; 3]))]
        {
            let values = Vec::from_iter((0..count).map(|_| random.f64() - 0.5));
            let words = Vec::from_iter(values.iter().map(|value| value.to_bits()));
            let mut expected = vec![];
            sweep_down(&values, 0.0, &mut expected);
            let (input, output) = (Buffer::new(space, &[count], &words), Buffer::zeros(space, &[count]));
            for mut job in [Job::new(scan, &[count], &[&input, &output]), Job::new(sum, &[count], &[&input])]
            {
                job.tuning.threads = threads;
                assert_eq!(job.value(space).unwrap(), [tree(&values).to_bits()], "{count}");
            }
            assert!(output.read().unwrap() == expected, "{count}");
        }
    }
}

fn slotwise(slots: usize) -> impl FnOnce(&mut Body, [Place; 3]) {
    move |f, places| {
        f.repeat(slots as u64, |f, slot| {
            let [sum, a, b] = places.map(|place| place.step(Step::Index(slot.clone())));
            let value = f.binary(Binary::Add, a.get(), b.get());
            f.set(&sum, value);
        });
    }
}

#[test]
fn large_values_are_summed_or_refused_with_their_size() {
    let Rig { space, .. } = &Rig::plain();
    for slots in [11, 181] {
        let words = Vec::from_iter((0..300).flat_map(|i| vec![i * i; slots]));
        let (values, prefixes) = (Buffer::new(space, &[300], &words), Buffer::new(space, &[300], &words));
        let sum = ir::read(Type::USIZE.array(slots), 1).reducer(true, slotwise(slots)).build();
        let scan = ir::prefixes(Type::USIZE.array(slots), 1).reducer(true, slotwise(slots)).build();
        assert_eq!(Job::new(sum, &[300], &[&values]).value(space).unwrap(), vec![8_955_050; slots]);
        assert_eq!(
            Job::new(scan, &[300], &[&values, &prefixes]).value(space).unwrap(),
            vec![8_955_050; slots]
        );
        assert_eq!(prefixes.read().unwrap()[299 * slots..], vec![8_955_050 - 299 * 299; slots]);
    }
    let huge = ir::read(Type::USIZE.array(5000), 1).reducer(true, slotwise(5000)).build();
    assert_eq!(
        Job::new(huge, &[0], &[&Buffer::zeros(space, &[0])]).value(space).unwrap_err().to_string(),
        "cannot launch kernel `job`: its reducer's value needs 40000 bytes, but 32768 are available on a GPU"
    );
}

#[test]
fn large_captures_do_not_make_a_launch_wait() {
    let Rig { space, .. } = &Rig::plain();
    for words in [50, 75, 640] {
        let captures = [Type::view(ViewKind::Write, Type::USIZE, 1), Type::USIZE.array(words)];
        let program = Builder::new(Type::USIZE, &captures, ir::unit(), |f| {
            let index = f.index();
            let element = f.element(0, &index);
            let sum =
                f.binary(Binary::Add, element.get(), f.capture(1).step(Step::Index(index[0].clone())).get());
            f.set(&element, sum);
        });
        let (program, count) = (program.build(), words as u64);
        let sums = Buffer::zeros(space, &[count]);
        let held = hold(space);
        for factor in [1, 10, 100] {
            let mut job = Job::new(program, &[count], &[&sums]);
            job.parameters.extend((0..count).map(|at| at * factor));
            job.launch(space).unwrap();
        }
        drop(held);
        assert_eq!(sums.read().unwrap(), Vec::from_iter((0..count).map(|at| at * 111)));
    }
}

#[test]
fn new_sizes_and_instances_compile_nothing() {
    let dumps = tempfile::tempdir().unwrap();
    let Rig { space, monitor } = &Rig::new(Settings::new().dump_kernels(dumps.path()), |options| options);
    let sum = ir::read(Type::USIZE, 2).summed().build();
    for shape in [[5, 1], [1, 5], [64, 64], [3, 1000]] {
        let space = &space.new_instance().unwrap();
        assert_eq!(Job::new(sum, &shape, &[&Buffer::zeros(space, &shape)]).value(space).unwrap(), [0]);
    }
    assert_eq!(monitor.counters().live.modules, 1);
    let files = Vec::from_iter(std::fs::read_dir(dumps.path()).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(files.len(), 1);
    let compiler = space.driver().compiler();
    let source = [compiler.dialect(), &std::fs::read_to_string(&files[0]).unwrap()].join("\n");
    assert!(!compiler.compile(&source, Default::default()).unwrap().is_empty());
}
