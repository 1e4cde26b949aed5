//! Kernels are compiled ahead of their first launch, in parallel, and a cache serves wherever it is moved.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use einkorn::prelude::*;
use einkorn::tools::{Compilation, KernelEvent, LaunchId, Tool};
use einkorn::{DefaultSpace, Error, Result};
use einkorn_tests::{Backend, Fixture, cases};

cases![
    the_host_has_nothing_to_compile.only(Backend::is_host),
    each_kernel_is_compiled_once_and_none_runs.only(Backend::is_device),
    threads_compile_at_once.only(Backend::is_device),
    nothing_takes_a_skipped_launch_for_one_that_ran.only(Backend::is_device),
    a_managed_view_keeps_its_values.only(Backend::is_device),
    other_threads_carry_on.only(Backend::is_device),
    an_error_or_a_panic_ends_the_dry_run.only(Backend::is_device),
    another_process_fills_a_cache_that_is_moved.only(Backend::is_device),
];

#[derive(Default)]
struct Seen {
    /// The label of each kernel that was compiled or loaded, and whether the disk cache had it.
    kernels: Vec<(String, bool)>,
    threads: HashSet<ThreadId>,
    launches: usize,
}

#[derive(Default)]
struct Watcher {
    seen: Mutex<Seen>,
    /// A thread that has compiled waits until this many have.
    company: usize,
    arrived: Condvar,
}

impl Tool for Watcher {
    fn begin_kernel(&self, _: LaunchId, _: &KernelEvent<'_>) {
        self.seen.lock().unwrap().launches += 1;
    }

    fn compiled(&self, compilation: &Compilation<'_>) {
        let mut seen = self.seen.lock().unwrap();
        seen.kernels.push((compilation.label.to_owned(), compilation.cached));
        seen.kernels.sort();
        seen.threads.insert(thread::current().id());
        self.arrived.notify_all();
        // The limit only keeps a failing test from hanging.
        let limit = Duration::from_secs(120);
        drop(self.arrived.wait_timeout_while(seen, limit, |seen| seen.threads.len() < self.company));
    }
}

impl Watcher {
    fn labels(&self) -> Vec<String> {
        self.seen.lock().unwrap().kernels.iter().map(|(label, _)| label.clone()).collect()
    }
}

fn count(space: &DefaultSpace, x: &mut View<u64, 1>) -> Result<()> {
    space.parallel_for("count", 0..x.len(), kernel!(|i| x[i] += 1))
}

fn sum(space: &DefaultSpace, x: &View<u64, 1>) -> Result<u64> {
    space.parallel_reduce("sum", 0..x.len(), Sum, kernel!(|i| x[i]))
}

/// Two kernels, one of them twice.
fn step(space: &DefaultSpace, x: &mut View<u64, 1>) -> Result<u64> {
    space.replay("step", || (0..2).try_for_each(|_| count(space, x)))?;
    sum(space, x)
}

fn precompile_step(space: &DefaultSpace) -> Result<usize> {
    let mut x = View::zeros(space, "x", [10])?;
    space.precompile(|| step(space, &mut x).map(drop))
}

fn the_host_has_nothing_to_compile(Fixture { space, .. }: &Fixture) -> Result<()> {
    assert_eq!(space.precompile(|| panic!("the closure was called"))?, 0);
    Ok(())
}

fn each_kernel_is_compiled_once_and_none_runs(fixture: &Fixture) -> Result<()> {
    let watcher = Arc::new(Watcher::default());
    let Fixture { space, .. } = &fixture.with(|settings| settings.tool(watcher.clone()))?;
    let mut x = View::zeros(space, "x", [50])?;
    assert_eq!(space.precompile(|| step(space, &mut x).map(drop))?, 2);
    assert_eq!(
        (watcher.labels(), watcher.seen.lock().unwrap().launches),
        (vec!["count".into(), "sum".into()], 0)
    );
    assert_eq!(x.to_vec()?, [0; 50]);

    assert_eq!(precompile_step(space)?, 2);
    assert_eq!([step(space, &mut x)?, step(&space.new_instance()?, &mut x)?], [100, 200]);
    assert_eq!(watcher.labels(), ["count", "sum"]);
    Ok(())
}

fn threads_compile_at_once(fixture: &Fixture) -> Result<()> {
    let watcher = Arc::new(Watcher { company: 2, ..Watcher::default() });
    let Fixture { space, .. } = &fixture.with(|settings| settings.num_threads(2).tool(watcher.clone()))?;
    precompile_step(space)?;
    assert_eq!(watcher.seen.lock().unwrap().threads.len(), 2);
    Ok(())
}

fn nothing_takes_a_skipped_launch_for_one_that_ran(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut x, other) = (View::from_slice(space, "x", &[7])?, space.new_instance()?);
    let kernels = space.precompile(|| {
        assert_eq!(x.get(0)?, 7);
        count(space, &mut x)?;
        let waits = [
            sum(space, &x).map(drop),
            space.fence("fence"),
            space.event()?.wait(),
            x.to_vec().map(drop),
            sum(&other, &x).map(drop),
        ];
        for outcome in waits {
            assert!(matches!(&outcome, Err(Error::NotRun { kernel }) if kernel == "count"), "{outcome:?}");
        }
        Ok(())
    })?;
    assert_eq!((kernels, sum(space, &x)?), (2, 7));
    space.fence_all("end")
}

fn other_threads_carry_on(Fixture { space, .. }: &Fixture) -> Result<()> {
    let (mut x, mut y) = (View::zeros(space, "x", [10])?, View::zeros(space, "y", [10])?);
    let kernels = space.precompile(|| {
        count(space, &mut x)?;
        assert_eq!(thread::scope(|scope| scope.spawn(|| step(space, &mut y)).join().unwrap()).unwrap(), 20);
        Ok(())
    })?;
    assert_eq!((kernels, sum(space, &x)?), (1, 0));
    Ok(())
}

fn an_error_or_a_panic_ends_the_dry_run(Fixture { space, .. }: &Fixture) -> Result<()> {
    let mut x = View::zeros(space, "x", [10])?;
    let early = space.precompile(|| count(space, &mut x).and_then(|()| x.reshape([7]).map(drop)));
    assert!(matches!(early, Err(Error::View { .. })), "{early:?}");
    let unwinds = || space.precompile(|| count(space, &mut x).and_then(|()| resume_unwind(Box::new(()))));
    assert!(catch_unwind(AssertUnwindSafe(unwinds)).is_err());

    let too_large = kernel!(|i| [x[i]; 5000]);
    let refused = space.precompile(|| space.parallel_reduce("too large", 0..10, Sum, too_large).map(drop));
    assert!(matches!(&refused, Err(Error::Launch { kernel, .. }) if kernel == "too large"), "{refused:?}");
    assert_eq!(step(space, &mut x)?, 20);
    Ok(())
}

fn another_process_fills_a_cache_that_is_moved(fixture: &Fixture) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let [there, here] = ["there", "here"].map(|node| folder.path().join(node));
    let case = format!("{}::precompile::threads_compile_at_once", fixture.backend);
    let mut filler = Command::new(std::env::current_exe().unwrap());
    let output = filler.args(["--exact", &case]).env("EINKORN_CACHE_DIR", &there).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    std::fs::rename(there, &here).unwrap();

    let watcher = Arc::new(Watcher::default());
    let Fixture { space, .. } = &fixture.with(|settings| settings.cache_dir(&here).tool(watcher.clone()))?;
    assert_eq!(step(space, &mut View::zeros(space, "x", [30])?)?, 60);
    assert_eq!(watcher.seen.lock().unwrap().kernels, [("count".to_owned(), true), ("sum".to_owned(), true)]);
    Ok(())
}

fn a_managed_view_keeps_its_values(Fixture { space, .. }: &Fixture) -> Result<()> {
    let table = ManagedView::from_shape_slice(space, "table", [4, 2], &[1_u32, 2, 3, 4, 5, 6, 7, 8])?;
    let column = table.subview::<1>((.., 0))?;
    let sum = || space.parallel_reduce("sum", 0..4, Sum, kernel!(|i| column[i]));
    space.precompile(|| sum().map(drop))?;
    assert_eq!(sum()?, 16);
    Ok(())
}
