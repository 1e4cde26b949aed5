//! What a program says about itself: regions, sections, marks and metadata.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use super::attached::{Attached, Pass, next_id};
use super::{RegionEvent, SectionEvent, Tools};
use crate::reentry::is_inside_kernel;

impl Tools {
    /// Begins a region, which ends when the guard is dropped.
    #[inline]
    pub fn region(&self, label: &str) -> Region {
        Region {
            open: self.0.as_ref().and_then(|attached| begin_region(attached, label)),
            thread: PhantomData,
        }
    }

    /// Creates a section, which is stopped.
    #[inline]
    pub fn section(&self, label: &str) -> Section {
        Section(self.0.as_ref().and_then(|attached| create_section(attached, label)))
    }

    /// Marks a moment.
    #[inline]
    pub fn mark(&self, label: &str) {
        self.tell(|tool| tool.mark(label));
    }

    /// States a fact about the run, such as the size of the problem.
    #[inline]
    pub fn metadata(&self, key: &str, value: &str) {
        self.tell(|tool| tool.metadata(key, value));
    }
}

/// The regions and sections that finalization would have to end.
#[derive(Default)]
pub(super) struct Open {
    /// Outermost first.
    regions: Vec<OpenRegion>,
    sections: BTreeMap<u64, OpenSection>,
}

impl Open {
    pub(super) fn close(self, pass: &Pass<'_>) {
        for region in self.regions.iter().rev() {
            region.end(pass);
        }
        for (id, section) in self.sections {
            section.destroy(id, pass);
        }
    }
}

#[derive(Clone)]
struct OpenRegion {
    id: u64,
    label: Arc<str>,
    thread: ThreadId,
}

impl OpenRegion {
    fn begin(&self, pass: &Pass<'_>) {
        pass.tell(|tool| tool.begin_region(&RegionEvent { label: &self.label, thread: self.thread }));
    }

    fn end(&self, pass: &Pass<'_>) {
        pass.tell_in_reverse(|tool| {
            tool.end_region(&RegionEvent { label: &self.label, thread: self.thread })
        });
    }
}

/// A named stretch of one thread's work, which tools group its kernels under. It ends when it is dropped, or when
/// the runtime is finalized. Inside a kernel, where regions could not nest, it does nothing.
///
/// ```
/// # use einkorn_core::ExecutionSpace;
/// fn solve(space: &impl ExecutionSpace) {
///     let _solve = space.region("solve");
///     for _ in 0..10 {
///         let _step = space.region("step");
///         // Kernels launched here are listed under `solve` and `step`.
///     }
/// }
/// ```
#[must_use = "a region ends when it is dropped: bind it with `let _region = ...`"]
pub struct Region {
    open: Option<(Arc<Attached>, u64)>,
    /// Regions nest thread by thread, so the guard stays on its own.
    thread: PhantomData<*const ()>,
}

#[cold]
fn begin_region(attached: &Arc<Attached>, label: &str) -> Option<(Arc<Attached>, u64)> {
    if is_inside_kernel() {
        return None;
    }
    let pass = attached.pass()?;
    if attached.needs.fenced_regions {
        attached.fencer.fence();
    }
    let region = OpenRegion { id: next_id(), label: label.into(), thread: thread::current().id() };
    attached.open.lock().regions.push(region.clone());
    region.begin(&pass);
    Some((attached.clone(), region.id))
}

#[cold]
fn end_region(attached: &Attached, id: u64) -> Option<()> {
    let pass = attached.pass()?;
    if attached.needs.fenced_regions {
        attached.fencer.fence();
    }
    let (region, inner) = {
        let regions = &mut attached.open.lock().regions;
        let at = regions.iter().rposition(|region| region.id == id)?;
        let region = regions.remove(at);
        let inner: Vec<_> =
            regions[at..].iter().filter(|inner| inner.thread == region.thread).cloned().collect();
        (region, inner)
    };
    // Guards can be dropped in any order, but tools count on nesting: the regions inside end, and begin again.
    inner.iter().rev().for_each(|inner| inner.end(&pass));
    region.end(&pass);
    inner.iter().for_each(|inner| inner.begin(&pass));
    Some(())
}

impl Drop for Region {
    #[inline]
    fn drop(&mut self) {
        if let Some((attached, id)) = &self.open {
            end_region(attached, *id);
        }
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Region").finish_non_exhaustive()
    }
}

struct OpenSection {
    label: Arc<str>,
    running: bool,
}

impl OpenSection {
    fn destroy(&self, id: u64, pass: &Pass<'_>) {
        let event = SectionEvent { label: &self.label, id };
        if self.running {
            pass.tell_in_reverse(|tool| tool.stop_section(&event));
        }
        pass.tell_in_reverse(|tool| tool.destroy_section(&event));
    }
}

/// A named stopwatch. Unlike regions, sections may overlap, move between threads, and run many times.
///
/// ```
/// # use einkorn_core::ExecutionSpace;
/// fn run(space: &impl ExecutionSpace) {
///     let mut output = space.section("output");
///     for _ in 0..10 {
///         output.start();
///         // Write a checkpoint.
///         output.stop();
///     }
/// }
/// ```
#[must_use = "a section measures nothing until it is started"]
pub struct Section(Option<(Arc<Attached>, u64)>);

#[cold]
fn create_section(attached: &Arc<Attached>, label: &str) -> Option<(Arc<Attached>, u64)> {
    let pass = attached.pass()?;
    let id = next_id();
    attached.open.lock().sections.insert(id, OpenSection { label: label.into(), running: false });
    pass.tell(|tool| tool.create_section(&SectionEvent { label, id }));
    Some((attached.clone(), id))
}

#[cold]
fn set_running(attached: &Attached, id: u64, running: bool) -> Option<()> {
    let pass = attached.pass()?;
    let label = {
        let mut open = attached.open.lock();
        let section = open.sections.get_mut(&id).filter(|section| section.running != running)?;
        section.running = running;
        section.label.clone()
    };
    let event = SectionEvent { label: &label, id };
    if running {
        pass.tell(|tool| tool.start_section(&event));
    } else {
        pass.tell_in_reverse(|tool| tool.stop_section(&event));
    }
    Some(())
}

#[cold]
fn destroy_section(attached: &Attached, id: u64) -> Option<()> {
    let pass = attached.pass()?;
    let section = attached.open.lock().sections.remove(&id)?;
    section.destroy(id, &pass);
    Some(())
}

impl Section {
    /// Starts the section, unless it is running.
    #[inline]
    pub fn start(&mut self) {
        if let Some((attached, id)) = &self.0 {
            set_running(attached, *id, true);
        }
    }

    /// Stops the section, if it is running.
    #[inline]
    pub fn stop(&mut self) {
        if let Some((attached, id)) = &self.0 {
            set_running(attached, *id, false);
        }
    }
}

impl Drop for Section {
    #[inline]
    fn drop(&mut self) {
        if let Some((attached, id)) = &self.0 {
            destroy_section(attached, *id);
        }
    }
}

impl fmt::Debug for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Section").finish_non_exhaustive()
    }
}
