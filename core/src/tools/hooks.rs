//! What the runtime and its backends report to.

use std::fmt;
use std::sync::Arc;

use super::attached::{Attached, Pass};
use super::launch::{self, Launch};
use super::{Buffer, Compilation, DeviceTimer, Fencer, KernelEvent, LaunchShape, Tool};
use crate::Result;
use crate::identity::Identity;

/// The tools attached to one runtime. With none, each method is one branch.
#[derive(Default)]
pub struct Tools(pub(super) Option<Arc<Attached>>);

impl Tools {
    pub(crate) const NONE: Self = Self(None);

    /// Starts `tools` for a runtime. `fence` waits for all its work, when a tool asks.
    pub(crate) fn start(
        tools: &[Arc<dyn Tool>],
        fence: impl Fn() -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        if tools.is_empty() {
            return Ok(Self(None));
        }
        Ok(Self(Some(Arc::new(Attached::start(tools, Fencer::new(fence))?))))
    }

    /// Waits for the events under way, ends open regions and sections, and finalizes each tool. Later events
    /// are dropped. It returns the first error, but finalizes every tool regardless.
    pub fn finalize(&self) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |attached| attached.finalize())
    }

    /// Whether the runtime started with any tool.
    #[inline]
    pub fn any(&self) -> bool {
        self.0.is_some()
    }

    /// Reports `launch` as a kernel. einkorn's patterns do this themselves; call it to show tools the kernels of
    /// another library.
    ///
    /// A Kokkos tool makes threads take turns at kernels and copies. So take locks in one order: if a lock is
    /// ever held while calling this or [`copy`](Self::copy), never wait for it inside `launch`.
    #[inline]
    pub fn kernel<'a, T>(
        &self,
        event: impl FnOnce() -> KernelEvent<'a>,
        launch: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match &self.0 {
            None => launch(),
            Some(attached) => erased(launch, |launch| launch::observe(attached, &event(), launch)),
        }
    }

    #[inline]
    pub(crate) fn fence(
        &self,
        label: &str,
        instance: Identity,
        wait: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some(attached) = &self.0 else { return wait() };
        erased(wait, |wait| {
            let Some(pass) = attached.pass() else { return wait() };
            pass.around(
                |tool| tool.begin_fence(label, instance),
                |tool| tool.end_fence(label, instance),
                wait,
            )
        })
    }

    /// Reports `copy` as a copy. einkorn's copies do this themselves.
    #[inline]
    pub fn copy(&self, to: &Buffer<'_>, from: &Buffer<'_>, copy: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(attached) = &self.0 else { return copy() };
        erased(copy, |copy| {
            let Some(pass) = attached.pass() else { return copy() };
            pass.around(|tool| tool.begin_copy(to, from), |tool| tool.end_copy(to, from), copy)
        })
    }

    /// Reports that a managed array has moved between its two sides. Call it after the copy, which goes through
    /// [`copy`](Self::copy) like any other. Both buffers carry the array's label and the bytes that moved.
    #[inline]
    pub fn managed_transfer(&self, to: &Buffer<'_>, from: &Buffer<'_>) {
        self.tell(|tool| tool.managed_transfer(to, from));
    }

    /// Reports that a write to this side of a managed array has made the other side stale.
    #[inline]
    pub fn managed_modified(&self, buffer: &Buffer<'_>) {
        self.tell(|tool| tool.managed_modified(buffer));
    }

    #[inline]
    pub(crate) fn allocated(&self, buffer: &Buffer<'_>) {
        self.tell(|tool| tool.allocated(buffer));
    }

    #[inline]
    pub(crate) fn deallocated(&self, buffer: &Buffer<'_>) {
        self.tell(|tool| tool.deallocated(buffer));
    }

    /// Whether [`device_timer`](Self::device_timer) will give timers. It never changes.
    #[inline]
    pub fn wants_device_times(&self) -> bool {
        self.0.as_ref().is_some_and(|attached| attached.needs.kernel_times)
    }

    /// A timer for the launch that this thread is making, if a tool wants its time. See [`DeviceTimer`].
    #[inline]
    pub fn device_timer(&self) -> Option<DeviceTimer> {
        self.current_launch().filter(|launch| launch.wants_device_time()).map(DeviceTimer)
    }

    /// Reports the shape of the launch that this thread is making. If it has several, tools get the first.
    #[inline]
    pub fn launch_shape(&self, shape: LaunchShape) {
        if let Some(launch) = self.current_launch() {
            launch.timing.lock().shape.get_or_insert(shape);
        }
    }

    /// Reports a compilation, and charges it to the launch that this thread is making, if any.
    #[inline]
    pub fn compiled(&self, compilation: &Compilation<'_>) {
        if let Some(launch) = self.current_launch() {
            launch.timing.lock().compile_time += compilation.duration;
        }
        self.tell(|tool| tool.compiled(compilation));
    }

    #[inline]
    fn current_launch(&self) -> Option<Arc<Launch>> {
        Launch::current(self.0.as_ref()?)
    }

    #[inline]
    pub(super) fn tell(&self, event: impl Fn(&dyn Tool)) {
        if let Some(attached) = &self.0 {
            attached.tell(event);
        }
    }

    /// Reports a fence that a tool has asked for. Once the tools have finished, it does not wait.
    pub(crate) fn own_fence(&self, instance: Identity, mut wait: impl FnMut() -> Result<()>) -> Result<()> {
        let Some(pass) = self.pass() else { return Ok(()) };
        pass.around(
            |tool| tool.begin_fence(Fencer::LABEL, instance),
            |tool| tool.end_fence(Fencer::LABEL, instance),
            &mut wait,
        )
    }

    fn pass(&self) -> Option<Pass<'_>> {
        self.0.as_ref()?.pass()
    }
}

impl fmt::Debug for Tools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tools").field("any", &self.any()).finish()
    }
}

/// Hands `work` to `observe` with its type forgotten, off the path that runs without tools.
///
/// `observe` must return an error unless it has called `work` and that succeeded.
#[cold]
#[inline(never)]
fn erased<T>(
    work: impl FnOnce() -> Result<T>,
    observe: impl FnOnce(&mut dyn FnMut() -> Result<()>) -> Result<()>,
) -> Result<T> {
    let (mut work, mut value) = (Some(work), None);
    observe(&mut || {
        value = work.take().map(|work| work()).transpose()?;
        Ok(())
    })?;
    Ok(value.expect("a hook that succeeds has run its work"))
}
