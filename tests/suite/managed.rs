//! Managed views hold the right values, and move as little as they can.

use std::ops::Range;

use einkorn::prelude::*;
use einkorn::settings::MemoryStrategy;
use einkorn::{DefaultSpace, Result};
use einkorn_tests::{Backend, Fixture, cases};

cases![
    one_element_starts_on_the_host,
    transfers_are_least,
    slices_keep_their_own_state,
    resizing,
    columns_move_once,
    agrees_with_a_vec,
    copies_of_a_handle_stay_in_one_memory.only(Backend::is_device)
];

fn add(space: &impl ExecutionSpace, mut part: ViewMut<u64, 1>, term: u64) -> Result<()> {
    space.parallel_for("add", 0..part.len(), kernel!(|i| part[i] += term))
}

fn assign(space: &impl ExecutionSpace, mut part: ViewMut<u64, 1>, value: u64) -> Result<()> {
    space.parallel_for("assign", 0..part.len(), kernel!(|i| part[i] = value))
}

fn sum(space: &impl ExecutionSpace, part: ViewRef<u64, 1>) -> Result<u64> {
    space.parallel_reduce("sum", 0..part.len(), Sum, kernel!(|i| part[i]))
}

/// Checks the transfers so far. Memory that both sides reach needs none.
#[track_caller]
fn moved<const RANK: usize>(fixture: &Fixture, array: &ManagedView<u64, RANK>, count: u64, elements: u64) {
    let apart = !fixture.space.memory().accessibility().includes_host();
    let transfers = array.transfers();
    assert_eq!((transfers.count, transfers.bytes), if apart { (count, 8 * elements) } else { (0, 0) });
}

fn transfers_are_least(fixture: &Fixture) -> Result<()> {
    let unified = fixture.with(|settings| settings.gpu_mem_strategy(MemoryStrategy::UnifiedMemory))?;
    for fixture @ Fixture { runtime, space, .. } in [fixture, &unified] {
        let mut a = ManagedView::from_slice(space, "a", &[1_u64, 2, 3, 4])?;
        space.parallel_for("there", 0..4, kernel!(|i| a[i] *= 2))?;
        assert_eq!(space.parallel_reduce("again", 0..4, Sum, kernel!(|i| a[i] + a[0]))?, 28);
        moved(fixture, &a, 1, 4);
        runtime.host_space().parallel_for("here", 0..4, kernel!(|i| a[i] += 1))?;
        assert_eq!(a.to_vec()?, [3, 5, 7, 9]);
        moved(fixture, &a, 2, 8);
        assign(space, a.overwrite(), 6)?;
        moved(fixture, &a, 2, 8);
        assert_eq!((a.read()?, sum(space, a.view())?, a.read()?), (&[6; 4][..], 24, &[6; 4][..]));
        a.evict(space)?;
        moved(fixture, &a, 3, 12);
        a.prefetch(space)?;
        moved(fixture, &a, 4, 16);

        let zeros = ManagedView::<u64, 1>::zeros(space, "zeros", [4])?;
        assert_eq!((sum(space, zeros.view())?, zeros.to_vec()?), (0, vec![0; 4]));
        moved(fixture, &zeros, 0, 0);
    }
    unified.runtime.finalize()
}

fn slices_keep_their_own_state(fixture @ Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut a = ManagedView::zeros(space, "a", [10])?;
    a.write_part(..5)?.as_mut_slice()?.fill(1);
    a.write_part(5..)?.as_mut_slice()?.fill(2);
    assert_eq!([sum(space, a.subview(..5)?)?, sum(space, a.subview(5..)?)?], [5, 10]);
    assert_eq!(sum(space, a.view())?, 15);
    moved(fixture, &a, 2, 10);
    Ok(())
}

fn resizing(fixture @ Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut a = ManagedView::zeros(space, "a", [0])?;
    a.resize([1])?;
    assert_eq!(a.to_vec()?, [0]);
    a.resize([10])?;
    assign(space, a.view_mut(), 3)?;
    a.resize([20])?;
    assert_eq!(sum(space, a.view())?, 30);
    assert_eq!(View::from_view(space, "part", a.subview(8..13)?)?.to_vec()?, [3, 3, 0, 0, 0]);
    a.resize([5])?;
    assert_eq!(a.to_vec()?, [3; 5]);
    moved(fixture, &a, 1, 5);

    let mut rows = ManagedView::zeros(space, "rows", [1, 2])?;
    rows.fill(7)?;
    let refusal = rows.resize([2, 1]).unwrap_err().to_string();
    assert!(refusal.contains("only the first of its extents [1, 2] can change"), "{refusal}");
    rows.resize([2, 2])?;
    assert_eq!(rows.to_vec()?, [7, 7, 0, 0]);
    Ok(())
}

fn columns_move_once(fixture @ Fixture { runtime, space, .. }: &Fixture) -> Result<()> {
    let mut a = ManagedView::from_shape_slice(space, "a", [4, 2], &[1; 8])?;
    let (left, right) = a.view_mut().into_split(1, 1)?;
    add(space, left.into_subview((.., 0))?, 10)?;
    add(&runtime.host_space(), right.into_subview((.., 0))?, 20)?;
    moved(fixture, &a, 1, 4);
    assert_eq!(a.to_vec()?, [11, 21].repeat(4));
    Ok(())
}

fn agrees_with_a_vec(Fixture { runtime, space, .. }: &Fixture) -> Result<()> {
    let spaces = [space.clone(), DefaultSpace::from_space(&runtime.host_space())];
    let mut random = fastrand::Rng::with_seed(8);
    let (mut a, mut model) = (ManagedView::zeros(space, "a", [12])?, vec![0_u64; 12]);
    for step in 1..1500 {
        let (space, start) = (&spaces[random.usize(..2)], random.usize(..=model.len()));
        // Whole arrays and repeats are common, so that remembered placements are put to the test.
        let range: Range<usize> =
            if random.bool() { 0..model.len() } else { start..random.usize(start..=model.len()) };
        let part = range.clone();
        match random.usize(..12) {
            0 | 1 => {
                add(space, a.subview_mut(part)?, step)?;
                model[range].iter_mut().for_each(|element| *element += step);
            }
            2 => {
                assign(space, a.overwrite().into_subview(part)?, step)?;
                model[range].fill(step);
            }
            3 => {
                a.subview_mut(part)?.fill(step)?;
                model[range].fill(step);
            }
            4 => {
                add(space, a.subview_mut(part.step_by(3))?, step)?;
                model[range].iter_mut().step_by(3).for_each(|element| *element += step);
            }
            5 if start < model.len() => {
                assert_eq!(a.get(start)?, model[start], "step {step}");
                a.set(start, step)?;
                model[start] = step;
            }
            6 => a.evict(space)?,
            7 => a.prefetch(space)?,
            8 => {
                model.resize(random.usize(..24), 0);
                a.resize([model.len()])?;
            }
            9 => assert_eq!(a.read_part(part)?.as_slice()?, &model[range], "step {step}"),
            _ => assert_eq!(sum(space, a.subview(part)?)?, model[range].iter().sum::<u64>(), "step {step}"),
        }
    }
    assert_eq!(a.to_vec()?, model);
    Ok(())
}

fn copies_of_a_handle_stay_in_one_memory(Fixture { runtime, space, .. }: &Fixture) -> Result<()> {
    let (mut a, host) = (ManagedView::<u64, 1>::zeros(space, "a", [4])?, runtime.host_space());
    // The gate is in host memory, so this thread can use it too: 1 once the item runs, and 2 to let it end.
    let mut gate = View::<u32, 1, _>::zeros(&host, "gate", [1])?;
    let (counters, gate) = (a.atomic(), gate.atomic());
    let add = || {
        space.parallel_for(
            "there",
            0..4,
            kernel!(|i| {
                counters.fetch_add(i, 1);
            }),
        )
    };
    let held = kernel!(|_i| {
        gate.store(0, 1);
        while gate.load(0) != 2 {}
        counters.fetch_add(0, 10);
    });
    let refused = std::thread::scope(|scope| {
        let here = scope.spawn(|| host.parallel_for("here", 0..1, held));
        while gate.load(0) != 1 && !here.is_finished() {
            std::thread::yield_now();
        }
        let refused = add();
        gate.store(0, 2);
        here.join().unwrap().map(|()| refused)
    })?;
    let message = refused.unwrap_err().to_string();
    assert!(
        message.contains("`a`") && message.contains("writing the same elements in another memory"),
        "{message}"
    );
    add()?;
    assert_eq!(a.to_vec()?, [11, 1, 1, 1]);
    Ok(())
}

fn one_element_starts_on_the_host(Fixture { space, .. }: &Fixture) -> Result<()> {
    let single = ManagedView::from_slice(space, "single", &[7])?;
    assert_eq!((single.read()?, single.transfers().count), (&[7][..], 0));
    Ok(())
}
