//! Passes events to the `tracing` crate.

use std::collections::HashMap;
use std::fmt;
use std::thread::ThreadId;

use einkorn_core::Result;
use einkorn_core::backend::Identity;
use einkorn_core::tools::{
    Buffer, Compilation, Fencer, KernelEvent, KernelTiming, LaunchId, Needs, RegionEvent, SectionEvent, Tool,
};
use parking_lot::Mutex;
use tracing::{Span, debug, debug_span, info, info_span, trace};

use crate::threads::{Stacks, this_thread};

const TARGET: &str = "einkorn";

/// A tool that passes events to the [`tracing`] crate, under the target `einkorn`.
///
/// | Level | Spans | Events |
/// |---|---|---|
/// | `INFO` | `region`, `section` | `mark`, `metadata`, `compiled` |
/// | `DEBUG` | `kernel`, `fence`, `copy` | `kernel ran`, `managed transfer` |
/// | `TRACE` | | `allocated`, `deallocated` |
///
/// A `kernel` span covers the launch. On a GPU the kernel's own time comes later, in `kernel ran`.
///
/// ```
/// # use einkorn_core::Settings;
/// # use einkorn_tools_profiling::TracingBridge;
/// let settings = Settings::new().tool(std::sync::Arc::new(TracingBridge::default()));
/// ```
#[derive(Default)]
pub struct TracingBridge {
    entered: Mutex<Stacks<Span>>,
    sections: Mutex<HashMap<u64, Span>>,
}

impl TracingBridge {
    fn enter(&self, span: Span) {
        span.with_subscriber(|(id, subscriber)| subscriber.enter(id));
        self.entered.lock().push(this_thread(), span);
    }

    fn exit(&self, thread: ThreadId) {
        let span = self.entered.lock().pop(thread);
        // Finalizing ends every thread's regions, but a thread can exit only its own.
        if let Some(span) = span.filter(|_| thread == this_thread()) {
            span.with_subscriber(|(id, subscriber)| subscriber.exit(id));
        }
    }
}

impl Tool for TracingBridge {
    fn name(&self) -> &str {
        "tracing"
    }

    fn start(&self, _: &Fencer) -> Result<Needs> {
        Ok(Needs::default().kernel_times(true))
    }

    fn begin_kernel(&self, _: LaunchId, kernel: &KernelEvent<'_>) {
        let KernelEvent {
            label,
            pattern,
            items,
            instance: Identity { name: space, device, instance, .. },
            ..
        } = *kernel;
        self.enter(debug_span!(target: TARGET, "kernel", label, pattern = pattern.name(), items, space, device, instance));
    }

    fn end_kernel(&self, _: LaunchId, _: &KernelEvent<'_>) {
        self.exit(this_thread());
    }

    fn kernel_timed(&self, _: LaunchId, kernel: &KernelEvent<'_>, timing: &KernelTiming) {
        let (label, space, seconds) = (kernel.label, kernel.instance.name, timing.duration.as_secs_f64());
        // It may arrive during some later launch, whose spans it has nothing to do with.
        debug!(target: TARGET, parent: None, label, space, seconds, "kernel ran");
    }

    fn compiled(&self, compilation: &Compilation<'_>) {
        let Compilation { label, duration, cached, .. } = *compilation;
        info!(target: TARGET, label, seconds = duration.as_secs_f64(), cached, "compiled");
    }

    fn begin_fence(&self, label: &str, Identity { name: space, device, instance, .. }: Identity) {
        self.enter(debug_span!(target: TARGET, "fence", label, space, device, instance));
    }

    fn end_fence(&self, _: &str, _: Identity) {
        self.exit(this_thread());
    }

    fn allocated(&self, &Buffer { label, memory, bytes, .. }: &Buffer<'_>) {
        trace!(target: TARGET, label, memory, bytes, "allocated");
    }

    fn deallocated(&self, &Buffer { label, memory, bytes, .. }: &Buffer<'_>) {
        trace!(target: TARGET, label, memory, bytes, "deallocated");
    }

    fn begin_copy(&self, to: &Buffer<'_>, from: &Buffer<'_>) {
        let (to_memory, from_memory, bytes) = (to.memory, from.memory, to.bytes);
        self.enter(debug_span!(target: TARGET, "copy", to = to.label, to_memory, from = from.label, from_memory, bytes));
    }

    fn end_copy(&self, _: &Buffer<'_>, _: &Buffer<'_>) {
        self.exit(this_thread());
    }

    fn managed_transfer(&self, to: &Buffer<'_>, from: &Buffer<'_>) {
        debug!(target: TARGET, label = to.label, to = to.memory, from = from.memory, bytes = to.bytes, "managed transfer");
    }

    fn begin_region(&self, region: &RegionEvent<'_>) {
        self.enter(info_span!(target: TARGET, "region", label = region.label));
    }

    fn end_region(&self, region: &RegionEvent<'_>) {
        self.exit(region.thread);
    }

    fn start_section(&self, section: &SectionEvent<'_>) {
        let span = info_span!(target: TARGET, parent: None, "section", label = section.label);
        self.sections.lock().insert(section.id, span);
    }

    fn stop_section(&self, section: &SectionEvent<'_>) {
        // Closing the span calls the subscriber, so it happens after the lock has been let go.
        let _span = self.sections.lock().remove(&section.id);
    }

    fn mark(&self, label: &str) {
        info!(target: TARGET, label, "mark");
    }

    fn metadata(&self, key: &str, value: &str) {
        info!(target: TARGET, key, value, "metadata");
    }
}

impl fmt::Debug for TracingBridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TracingBridge").finish_non_exhaustive()
    }
}
