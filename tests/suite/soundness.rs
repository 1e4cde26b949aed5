//! Attempts at undefined behaviour from safe code that compile. `tests/refusals` has those that do not.

use std::cell::Cell;
use std::mem::forget;
use std::panic::{AssertUnwindSafe, catch_unwind};

use einkorn::prelude::*;
use einkorn::{AsView, DefaultMemory, DefaultSpace, IndexList, PageLockedMemory, Result};
use einkorn_tests::{Backend, Fixture, cases};

cases![
    memory_is_not_reused_under_a_launch,
    forgotten_borrows_lose_no_ordering,
    a_borrowed_slice_is_free_once_the_copy_returns,
    recycled_memory_makes_no_invalid_value,
    a_failure_leaves_valid_values,
    a_source_that_changes_its_answer,
    a_list_keeps_its_own_indices,
    an_offset_cannot_wrap_into_bounds,
    a_handle_is_no_way_onto_a_device.only(Backend::is_device),
];

const N: usize = 300;

/// Queues a launch that takes a while to set each element to 7.
fn slowly_set<M>(space: &DefaultSpace, mut x: ViewMut<u8, 1, M>) -> Result<()> {
    let set = kernel!(|i| {
        let mut state = i;
        for _ in 0..2000 {
            state = state.wrapping_mul(6_364_136_223_846_793_005) | 1;
        }
        x[i] = 6 + (state & 1) as u8;
    });
    space.parallel_for("slow", 0..N, set)
}

fn memory_is_not_reused_under_a_launch(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (other, near) = (space.new_instance()?, PageLockedMemory::of(space)?);
    let mut x = View::zeros(&near, "x", [N])?;
    let unwound = catch_unwind(AssertUnwindSafe(|| {
        slowly_set(&other, x.view_mut().erase()).unwrap();
        let _dropped_while_unwinding = (x, other);
        std::panic::resume_unwind(Box::new(()));
    }));
    assert!(unwound.is_err());
    let mut next = View::<u8, 1, _>::unfilled(&near, "next", [N])?;
    next.as_mut_slice()?.fill(1);
    space.fence("all")?;
    assert_eq!(next.as_slice()?, [1; N]);
    Ok(())
}

#[allow(clippy::forget_non_drop, reason = "whether they have a destructor must not matter")]
fn forgotten_borrows_lose_no_ordering(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut x = View::zeros(&PageLockedMemory::of(space)?, "x", [N])?;
    let other = space.new_instance()?;
    slowly_set(&other, x.view_mut().erase())?;
    forget(x.view_mut());
    forget(x.lend_mut_on(space)?);
    forget(kernel!(|i: usize| x[i] = 1));
    assert_eq!(x.as_slice()?, [7; N]);
    Ok(())
}

fn a_borrowed_slice_is_free_once_the_copy_returns(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut x, mut source) = (View::zeros(space, "x", [N])?, vec![1_u8; N]);
    slowly_set(space, x.view_mut())?;
    einkorn::deep_copy_on(space, &mut x, ViewRef::from(&source[..]))?;
    source.fill(2);
    drop(source);
    assert_eq!(x.to_vec()?, [1; N]);
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum Phase {
    Solid = 0,
    Liquid = 9,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Site {
    open: bool,
    phase: Phase,
}

/// Reads the bytes, since the compiler would assume that the values are valid.
#[track_caller]
fn assert_valid(sites: &View<Site, 1>) -> Result<()> {
    for site in sites.to_vec()? {
        // SAFETY: a site is two bytes, with no padding.
        let bytes = unsafe { (&raw const site).cast::<[u8; 2]>().read_volatile() };
        assert!(matches!(bytes, [0 | 1, 0 | 9]), "{bytes:?}");
    }
    Ok(())
}

fn recycled_memory_makes_no_invalid_value(Fixture { space, .. }: &Fixture) -> Result<()> {
    let soil = || View::full(space, "soil", [2 * N], 0xAB_u8).map(drop);
    soil()?;
    assert_valid(&View::unfilled(space, "unfilled", [N])?)?;
    soil()?;
    let mut grown = View::full(space, "grown", [1], Site { open: true, phase: Phase::Liquid })?;
    grown.resize([N])?;
    assert_valid(&grown)?;
    soil()?;
    let mut managed = ManagedView::<Site, 1>::zeros(space, "managed", [N])?;
    let mut unwritten = managed.overwrite();
    space.parallel_for("one", 0..1, kernel!(|i| unwritten[i].phase = Phase::Solid))?;
    assert_valid(&View::from_view(space, "copy", &managed)?)
}

#[derive(Capture)]
struct Fragile;

#[device]
impl Reducer for Fragile {
    type Value = Site;
    const COMMUTES: bool = false;

    fn identity(&self) -> Site {
        Site { open: false, phase: Phase::Solid }
    }

    fn combine(&self, a: Site, b: Site) -> Site {
        assert!(!(a.open && b.open), "two open sites");
        Site { open: a.open || b.open, phase: b.phase }
    }
}

fn a_failure_leaves_valid_values(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut before, mut total) = (View::zeros(space, "before", [N])?, View::zeros(space, "total", [1])?);
    let item = kernel!(|i| Site {
        open: i % 50 == 3,
        phase: if 9 / (i ^ 70) > 0 { Phase::Solid } else { Phase::Liquid }
    });
    let keep = kernel!(|i, site: Site| before[i] = site);
    let scanned = space.parallel_scan_into("scan", 0..N, Fragile, item, keep, &mut total);
    assert!(scanned.and_then(|()| space.fence("scanned")).is_err());
    assert_valid(&before)?;
    assert_valid(&total)
}

/// Shows a short view the first time, and then a long one.
struct Fickle<'a>(&'a View<u8, 1>, Cell<bool>);

impl AsView<u8, 1> for Fickle<'_> {
    type Memory = DefaultMemory;

    fn as_view(&self) -> ViewRef<'_, u8, 1> {
        self.0.subview(..if self.1.replace(true) { N } else { 1 }).unwrap()
    }
}

fn a_source_that_changes_its_answer(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (long, mut guarded) = (View::full(space, "long", [N], 5)?, View::zeros(space, "guarded", [N])?);
    let fickle = || Fickle(&long, Cell::new(false));
    deep_copy(guarded.subview_mut::<1>(..1)?, fickle())?;
    assert_eq!(guarded.to_vec()?[..3], [5, 0, 0]);
    assert_eq!(View::from_view(space, "copy", fickle())?.to_vec()?, [5]);
    Ok(())
}

fn a_list_keeps_its_own_indices(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut indices = vec![0_usize, 1, 2];
    let list = IndexList::new(space, "list", &indices)?;
    indices.fill(0);
    let mut x = View::<u8, 1>::zeros(space, "x", [3])?;
    space.parallel_for("count", &list, kernel!(|i| x[i] += 1))?;
    assert_eq!(x.to_vec()?, [1; 3]);
    Ok(())
}

fn an_offset_cannot_wrap_into_bounds(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut x = View::<u8, 1>::zeros(space, "x", [4])?;
    // Each is in bounds if it is cut to 32 bits, or taken as signed.
    for shift in [1_usize << 32, 1 << 63, usize::MAX - 9] {
        let launched = space.parallel_for("shift", 0..4, kernel!(|i| x[i + shift] = 1));
        assert!(launched.and_then(|()| space.fence("shifted")).is_err(), "{shift}");
    }
    assert_eq!(x.to_vec()?, [0; 4]);
    Ok(())
}

fn a_handle_is_no_way_onto_a_device(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut x = View::<u32, 1, _>::zeros(&PageLockedMemory::of(space)?, "x", [1])?;
    let handle = x.shared();
    space.parallel_for("store", 0..1, kernel!(|i| handle[i] = 7))?;
    // The launch may still be running, and the handle cannot wait for it.
    assert!(catch_unwind(AssertUnwindSafe(|| handle.store(0, 1))).is_err());
    assert_eq!(x.as_slice()?, [7]);
    Ok(())
}
