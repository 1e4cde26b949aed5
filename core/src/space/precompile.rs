//! Finds the kernels that some launches need, and compiles them on the host's threads.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use crate::backend::device::{Compile, Device};
use crate::backend::{Engine, Instance};
use crate::{Error, Result};

pub(super) fn precompile(instance: &Instance, launches: impl FnOnce() -> Result<()>) -> Result<usize> {
    instance.context().admit("precompile on", instance.identity().name)?;
    let Engine::Device(device) = instance.executor().engine() else { return Ok(0) };
    let kernels = dry_run(device, launches)?;
    compile(instance, &kernels).map(|()| kernels.len())
}

fn dry_run(device: &dyn Device, launches: impl FnOnce() -> Result<()>) -> Result<Vec<Compile<'_>>> {
    device.begin_dry_run();
    let outcome = panic::catch_unwind(AssertUnwindSafe(launches));
    let kernels = device.end_dry_run();
    match outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)) {
        Ok(()) | Err(Error::NotRun { .. }) => Ok(kernels),
        Err(error) => Err(error),
    }
}

/// Compiles them all, and returns the error of the first that fails.
fn compile(instance: &Instance, kernels: &[Compile<'_>]) -> Result<()> {
    let (next, outcomes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = |_part| {
        while let at = next.fetch_add(1, Ordering::Relaxed)
            && let Some(kernel) = kernels.get(at)
        {
            // A part must not unwind.
            let outcome = panic::catch_unwind(AssertUnwindSafe(kernel));
            outcomes.lock().push((at, outcome));
        }
    };
    let host = instance.context().host_memory().ok();
    match host.as_ref().map(|memory| memory.instance().executor().engine()) {
        Some(Engine::Host(threads)) if kernels.len() > 1 => {
            threads.run(threads.count().min(kernels.len()), &work)
        }
        _ => work(0),
    }
    let mut outcomes = outcomes.into_inner();
    outcomes.sort_by_key(|(at, _)| *at);
    outcomes
        .into_iter()
        .try_for_each(|(_, outcome)| outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)))
}
