//! What a profiler implements.

use std::fmt;

use super::{Buffer, Compilation, Fencer, KernelEvent, KernelTiming, LaunchId, RegionEvent, SectionEvent};
use crate::Result;
use crate::identity::Identity;

/// A profiler or debugger. Every method does nothing unless it is overridden.
///
/// Methods are called on the thread where the event happens, so from several threads at once. Each `begin_`
/// of a kernel, fence or copy is followed by its `end_` on the same thread, whether or not the work succeeded.
/// With several tools, ends go to them in reverse order.
///
/// A tool that panics is told nothing more. The program carries on, and finalizing the runtime returns an error.
///
/// ```
/// use std::sync::atomic::{AtomicU64, Ordering};
/// use einkorn_core::tools::{KernelEvent, LaunchId, Tool};
///
/// #[derive(Default)]
/// struct CountItems(AtomicU64);
///
/// impl Tool for CountItems {
///     fn begin_kernel(&self, _: LaunchId, kernel: &KernelEvent<'_>) {
///         self.0.fetch_add(kernel.items, Ordering::Relaxed);
///     }
/// }
/// ```
#[allow(unused_variables)]
pub trait Tool: Send + Sync + 'static {
    /// The name by which errors refer to the tool.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }

    /// The first call from a runtime. An error keeps the runtime from starting.
    fn start(&self, fencer: &Fencer) -> Result<Needs> {
        Ok(Needs::default())
    }

    /// The last call from a runtime, made when it is finalized or dropped. Every region and section has
    /// ended by then, but views may still be alive.
    fn finalize(&self) -> Result<()> {
        Ok(())
    }

    /// A kernel is about to be launched.
    fn begin_kernel(&self, id: LaunchId, kernel: &KernelEvent<'_>) {}

    /// Whether a device must measure the launch that has just begun, which costs it a few microseconds. If every
    /// tool that asked for [`Needs::kernel_times`] says no, they get the time that the launching thread spent.
    fn wants_device_time(&self, id: LaunchId) -> bool {
        true
    }

    /// The launch has returned. On a device the kernel may not have run yet, unless a tool asked for
    /// [`Needs::fenced_kernels`].
    fn end_kernel(&self, id: LaunchId, kernel: &KernelEvent<'_>) {}

    /// The kernel has run. This comes once a launch, after [`end_kernel`](Self::end_kernel), if a tool asked
    /// for [`Needs::kernel_times`]. For a device it comes later, perhaps on another thread and from inside
    /// the backend, so it must not use the runtime.
    fn kernel_timed(&self, id: LaunchId, kernel: &KernelEvent<'_>, timing: &KernelTiming) {}

    /// A kernel has been compiled. This comes from inside the backend, so it must not use the runtime.
    fn compiled(&self, compilation: &Compilation<'_>) {}

    /// This thread is about to wait for an instance. A global fence is one such wait for each instance.
    fn begin_fence(&self, label: &str, instance: Identity) {}

    /// The wait is over.
    fn end_fence(&self, label: &str, instance: Identity) {}

    /// Memory has been allocated.
    fn allocated(&self, buffer: &Buffer<'_>) {}

    /// Memory is about to be freed.
    fn deallocated(&self, buffer: &Buffer<'_>) {}

    /// A copy is about to be made.
    fn begin_copy(&self, to: &Buffer<'_>, from: &Buffer<'_>) {}

    /// The copy has returned. One within a device may not have run yet.
    fn end_copy(&self, to: &Buffer<'_>, from: &Buffer<'_>) {}

    /// A managed array has moved to where it is needed. The copy itself has just been reported.
    fn managed_transfer(&self, to: &Buffer<'_>, from: &Buffer<'_>) {}

    /// One side of a managed array is being written, which makes the other stale.
    fn managed_modified(&self, buffer: &Buffer<'_>) {}

    /// A region has begun.
    fn begin_region(&self, region: &RegionEvent<'_>) {}

    /// The innermost region of `region.thread` has ended.
    fn end_region(&self, region: &RegionEvent<'_>) {}

    /// A section has been created.
    fn create_section(&self, section: &SectionEvent<'_>) {}

    /// A section that was stopped has started.
    fn start_section(&self, section: &SectionEvent<'_>) {}

    /// A section that was running has stopped.
    fn stop_section(&self, section: &SectionEvent<'_>) {}

    /// A section, which is stopped, has been dropped.
    fn destroy_section(&self, section: &SectionEvent<'_>) {}

    /// The program has marked a moment.
    fn mark(&self, label: &str) {}

    /// A fact about the run.
    fn metadata(&self, key: &str, value: &str) {}
}

impl fmt::Debug for dyn Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What a tool asks of the runtime, beyond events. If one tool asks, all get it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub(super) kernel_times: bool,
    pub(super) fenced_kernels: bool,
    pub(super) fenced_regions: bool,
}

impl Needs {
    /// Asks for [`Tool::kernel_timed`]. Devices measure with events, so launches stay asynchronous.
    #[must_use]
    pub fn kernel_times(self, wanted: bool) -> Self {
        Self { kernel_times: wanted, ..self }
    }

    /// Asks for a global fence before each kernel begins and before it ends, which serialises the run.
    #[must_use]
    pub fn fenced_kernels(self, wanted: bool) -> Self {
        Self { fenced_kernels: wanted, ..self }
    }

    /// Asks for a global fence before each region begins and before it ends.
    #[must_use]
    pub fn fenced_regions(self, wanted: bool) -> Self {
        Self { fenced_regions: wanted, ..self }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            kernel_times: self.kernel_times || other.kernel_times,
            fenced_kernels: self.fenced_kernels || other.fenced_kernels,
            fenced_regions: self.fenced_regions || other.fenced_regions,
        }
    }
}
