//! The `summary` tool: where the time went, by region and kernel.

mod bounces;
mod pace;
mod rows;
mod table;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use einkorn_core::backend::Identity;
use einkorn_core::tools::{
    Buffer, Fencer, KernelEvent, KernelTiming, LaunchId, Needs, RegionEvent, SectionEvent, Tool,
};
use einkorn_core::{Result, Settings};
use parking_lot::Mutex;

use self::bounces::Bounces;
use self::rows::{Kind, ROOT, Rows};
use crate::output::TextReport;
use crate::threads::{Stacks, this_thread};

pub(crate) struct Summary {
    report: TextReport,
    start: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    rows: Rows,
    regions: Stacks<Timer>,
    /// Fences and copies.
    waits: Stacks<Timer>,
    sections: HashMap<u64, Timer>,
    /// The kernels whose times have not come yet.
    launches: HashMap<LaunchId, Pending>,
    chance: fastrand::Rng,
    bounces: Bounces,
}

struct Pending {
    /// Its region may end before its time comes.
    row: usize,
    /// The time to assume, if the device need not measure it.
    estimate: Option<Duration>,
}

struct Timer {
    row: usize,
    start: Instant,
}

impl State {
    /// The row for `label` in this thread's innermost region.
    fn row(&mut self, kind: Kind, label: &str) -> usize {
        let parent = self.regions.top(this_thread()).map_or(ROOT, |region| region.row);
        self.rows.find(parent, kind, label)
    }

    fn begin_wait(&mut self, kind: Kind, label: &str) {
        let row = self.row(kind, label);
        self.waits.push(this_thread(), Timer { row, start: Instant::now() });
    }

    fn end_wait(&mut self, bytes: usize) {
        let timer = self.waits.pop(this_thread());
        self.stop(timer, bytes);
    }

    fn stop(&mut self, timer: Option<Timer>, bytes: usize) {
        let Some(Timer { row, start }) = timer else { return };
        let totals = &mut self.rows.all[row].totals;
        totals.calls += 1;
        totals.host_time += start.elapsed();
        totals.bytes += bytes as u128;
    }
}

impl Summary {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            report: TextReport::new("summary", settings)?,
            start: Instant::now(),
            state: Mutex::new(State { chance: fastrand::Rng::with_seed(0), ..State::default() }),
        })
    }
}

impl Tool for Summary {
    fn name(&self) -> &str {
        "summary"
    }

    fn start(&self, _: &Fencer) -> Result<Needs> {
        Ok(Needs::default().kernel_times(true))
    }

    fn finalize(&self) -> Result<()> {
        let state = std::mem::take(&mut *self.state.lock());
        self.report.write(&(table::print(&state.rows.all, self.start.elapsed()) + &state.bounces.report()))
    }

    fn begin_kernel(&self, id: LaunchId, kernel: &KernelEvent<'_>) {
        let state = &mut *self.state.lock();
        let row =
            state.row(Kind::Kernel { pattern: kernel.pattern, space: kernel.instance.name }, kernel.label);
        state.rows.all[row].totals.calls += 1;
        let estimate =
            state.rows.all[row].pace.estimate((kernel.items, kernel.view_bytes), &mut state.chance);
        state.launches.insert(id, Pending { row, estimate });
    }

    fn wants_device_time(&self, id: LaunchId) -> bool {
        self.state.lock().launches.get(&id).is_some_and(|launch| launch.estimate.is_none())
    }

    fn kernel_timed(&self, id: LaunchId, kernel: &KernelEvent<'_>, timing: &KernelTiming) {
        let mut state = self.state.lock();
        let Some(Pending { row, estimate }) = state.launches.remove(&id) else { return };
        let row = &mut state.rows.all[row];
        if timing.on_device {
            row.pace.measured((kernel.items, kernel.view_bytes), timing.duration);
        }
        let estimate = estimate.filter(|_| !timing.on_device);
        row.totals.estimated += u64::from(estimate.is_some());
        row.totals.kernel_time += estimate.unwrap_or(timing.duration);
        row.totals.compile_time += timing.compile_time;
        row.totals.bytes += u128::from(kernel.view_bytes);
        if let Some(shape) = timing.shape
            && estimate.is_none()
            && row.shape.is_none_or(|(longest, _)| timing.duration > longest)
        {
            row.shape = Some((timing.duration, shape));
        }
    }

    fn begin_fence(&self, label: &str, instance: Identity) {
        self.state.lock().begin_wait(Kind::Fence { space: instance.name }, label);
    }

    fn end_fence(&self, _: &str, _: Identity) {
        self.state.lock().end_wait(0);
    }

    fn begin_copy(&self, to: &Buffer<'_>, from: &Buffer<'_>) {
        // The host side of a transfer is often a slice, with no label of the user's.
        let label =
            if to.label.is_empty() || to.is_host() && !from.is_host() { from.label } else { to.label };
        self.state.lock().begin_wait(Kind::Copy { to: to.memory, from: from.memory }, label);
    }

    fn end_copy(&self, to: &Buffer<'_>, from: &Buffer<'_>) {
        let mut state = self.state.lock();
        // A copy within a device returns before it has run, so its time says nothing of its rate.
        state.end_wait(if to.is_host() || from.is_host() { to.bytes } else { 0 });
        state.bounces.copied(to, from);
    }

    fn begin_region(&self, region: &RegionEvent<'_>) {
        let mut state = self.state.lock();
        let row = state.row(Kind::Region, region.label);
        state.regions.push(region.thread, Timer { row, start: Instant::now() });
    }

    fn end_region(&self, region: &RegionEvent<'_>) {
        let mut state = self.state.lock();
        let timer = state.regions.pop(region.thread);
        state.stop(timer, 0);
    }

    fn start_section(&self, section: &SectionEvent<'_>) {
        let mut state = self.state.lock();
        let row = state.rows.find(ROOT, Kind::Section, section.label);
        state.sections.insert(section.id, Timer { row, start: Instant::now() });
    }

    fn stop_section(&self, section: &SectionEvent<'_>) {
        let mut state = self.state.lock();
        let timer = state.sections.remove(&section.id);
        state.stop(timer, 0);
    }
}
