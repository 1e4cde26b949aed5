//! Notes the kernels that a thread's launches need, in place of running them.
//!
//! To that thread the instance looks as it does after a failure: launches are skipped, and once one has been, every
//! wait is an error. So nothing can take a skipped launch for one that has run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ThreadId};

use einkorn_core::backend::device::Launch;
use einkorn_core::ir::Program;
use einkorn_core::{Error, Result};
use parking_lot::Mutex;

use crate::unit::variant::Variant;

/// A kernel to compile, with the label of its first launch.
pub(super) struct Wanted {
    pub(super) label: String,
    pub(super) program: &'static Program,
    pub(super) variant: Variant,
}

struct DryRun {
    thread: ThreadId,
    /// A kernel for each launch that has been skipped, without repeats.
    wanted: Vec<Wanted>,
}

/// The dry runs under way on one instance. Of one thread's, the innermost is last.
#[derive(Default)]
pub(super) struct DryRuns {
    count: AtomicUsize,
    runs: Mutex<Vec<DryRun>>,
}

fn own(runs: &[DryRun]) -> Option<usize> {
    runs.iter().rposition(|run| run.thread == thread::current().id())
}

impl DryRuns {
    pub(super) fn begin(&self) {
        self.runs.lock().push(DryRun { thread: thread::current().id(), wanted: Vec::new() });
        self.count.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn end(&self) -> Vec<Wanted> {
        let mut runs = self.runs.lock();
        let Some(at) = own(&runs) else { return Vec::new() };
        self.count.fetch_sub(1, Ordering::Relaxed);
        runs.remove(at).wanted
    }

    /// Visits this thread's dry run, if it has one.
    #[inline]
    fn with_own<T>(&self, visit: impl FnOnce(&mut DryRun) -> T) -> Option<T> {
        if self.count.load(Ordering::Relaxed) == 0 {
            return None;
        }
        let mut runs = self.runs.lock();
        own(&runs).map(|at| visit(&mut runs[at]))
    }

    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.with_own(|_| ()).is_some()
    }

    /// Says whether this thread is in a dry run, and if so notes the launch's kernel.
    #[inline]
    pub(super) fn skips(&self, launch: &Launch<'_>, variant: &Variant) -> bool {
        let note = |run: &mut DryRun| {
            let Launch { label, program, .. } = *launch;
            if !run.wanted.iter().any(|known| known.program.id == program.id && known.variant == *variant) {
                run.wanted.push(Wanted { label: label.to_owned(), program, variant: variant.clone() });
            }
        };
        self.with_own(note).is_some()
    }

    /// Fails if this thread is in a dry run that has skipped a launch.
    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        let first = self.with_own(|run| run.wanted.first().map(|first| first.label.clone())).flatten();
        first.map_or(Ok(()), |kernel| Err(Error::NotRun { kernel }))
    }
}
