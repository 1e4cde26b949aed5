//! Follows one launch from its beginning until its time is known.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::attached::{Attached, OnDrop, next_id};
use super::{KernelEvent, KernelTiming, LaunchId};
use crate::Result;

thread_local! {
    /// The innermost timed launch that this thread is making.
    static CURRENT: RefCell<Option<Arc<Launch>>> = const { RefCell::new(None) };
}

/// Runs `launch` between the events of a kernel. It is not generic, so launches share one copy of it.
pub(super) fn observe(
    attached: &Arc<Attached>,
    kernel: &KernelEvent<'_>,
    launch: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    let Some(pass) = attached.pass() else { return launch() };
    let fence = || {
        if attached.needs.fenced_kernels {
            attached.fencer.fence();
        }
    };
    fence();
    let id = LaunchId(next_id());
    // Declared out here so that it is dropped, and its time delivered, after the kernel's end.
    let timed = attached.needs.kernel_times.then(|| Launch::new(attached, id, kernel));
    pass.around(
        |tool| tool.begin_kernel(id, kernel),
        |tool| tool.end_kernel(id, kernel),
        || {
            match &timed {
                Some(timed) => timed.run(launch)?,
                None => launch()?,
            }
            fence();
            Ok(())
        },
    )
}

/// A launch whose time is wanted. The launching thread and its device timers share it, and whichever lets go
/// last delivers the time.
pub(super) struct Launch {
    attached: Arc<Attached>,
    id: LaunchId,
    label: Box<str>,
    unlabelled: KernelEvent<'static>,
    pub(super) timing: Mutex<KernelTiming>,
}

impl Launch {
    fn new(attached: &Arc<Attached>, id: LaunchId, kernel: &KernelEvent<'_>) -> Arc<Self> {
        Arc::new(Self {
            attached: attached.clone(),
            id,
            label: kernel.label.into(),
            unlabelled: KernelEvent { label: "", ..*kernel },
            timing: Mutex::new(KernelTiming {
                start: Instant::now(),
                duration: Duration::ZERO,
                on_device: false,
                shape: None,
                compile_time: Duration::ZERO,
            }),
        })
    }

    /// The launch that this thread is making on the runtime of `attached`.
    pub(super) fn current(attached: &Arc<Attached>) -> Option<Arc<Self>> {
        let launch = CURRENT.try_with(|current| current.borrow().clone()).ok()??;
        Arc::ptr_eq(&launch.attached, attached).then_some(launch)
    }

    pub(super) fn wants_device_time(&self) -> bool {
        self.attached.wants_device_time(self.id)
    }

    fn run(self: &Arc<Self>, launch: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        // In a thread-local's destructor `CURRENT` may be gone, and the launch is then timed on the host.
        let replace = |launch| CURRENT.try_with(|current| current.replace(launch)).ok().flatten();
        let mut outer = replace(Some(self.clone()));
        let start = Instant::now();
        let _end = OnDrop(|| {
            let elapsed = start.elapsed();
            replace(outer.take());
            let mut timing = self.timing.lock();
            if !timing.on_device {
                timing.start = start + timing.compile_time.min(elapsed);
                timing.duration = elapsed.saturating_sub(timing.compile_time);
            }
        });
        launch()
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        let timing = *self.timing.get_mut();
        let kernel = KernelEvent { label: &self.label, ..self.unlabelled };
        self.attached.tell(|tool| tool.kernel_timed(self.id, &kernel, &timing));
    }
}

/// A device backend's promise to say when a launch ran.
///
/// A device backend reports three things, all from inside a launch and on the launching thread. With no tool
/// attached each call is one branch.
///
/// 1. After compiling a kernel, or loading it from disk: [`Tools::compiled`](super::Tools::compiled).
/// 2. With the shape chosen: [`Tools::launch_shape`](super::Tools::launch_shape).
/// 3. Just before queueing the kernel: [`Tools::device_timer`](super::Tools::device_timer). If that gives a
///    timer, record a timing event on the stream before the kernel and another after it, and queue the three.
///
/// Call [`report`](Self::report) once the second event has been reached, from any thread. Look for reached events
/// without waiting at later launches, so that the queue stays short, and report all that remain in
/// [`Executor::wait`](crate::backend::Executor::wait). The runtime waits before it finalizes its tools.
///
/// A launch made of several device kernels may take one timer for all or one for each: tools get one time, from
/// the earliest start to the latest end. If every timer is dropped unreported, as after a failure, tools get the
/// time that the launching thread spent.
///
/// ```
/// # use std::collections::VecDeque;
/// # use std::time::{Duration, Instant};
/// # use einkorn_core::tools::{DeviceTimer, LaunchShape, Tools};
/// # struct Event;
/// # impl Event {
/// #     fn record() -> Self { Event }
/// #     fn is_reached(&self) -> bool { true }
/// #     fn since(&self, _: &Event) -> Duration { Duration::ZERO }
/// # }
/// # fn queue_kernel() {}
/// struct Stream {
///     /// An event that was waited for once, and the host's clock just after.
///     anchor: (Event, Instant),
///     timed: VecDeque<(DeviceTimer, Event, Event)>,
/// }
///
/// impl Stream {
///     fn launch(&mut self, tools: &Tools) {
///         tools.launch_shape(LaunchShape::new([64, 1, 1], [256, 1, 1], 0));
///         let timer = tools.device_timer().map(|timer| (timer, Event::record()));
///         queue_kernel();
///         if let Some((timer, before)) = timer {
///             self.timed.push_back((timer, before, Event::record()));
///             self.report_reached();
///         }
///     }
///
///     fn report_reached(&mut self) {
///         while let Some((timer, before, after)) = self.timed.pop_front_if(|(_, _, after)| after.is_reached()) {
///             timer.report(self.anchor.1 + before.since(&self.anchor.0), after.since(&before));
///         }
///     }
/// }
/// ```
///
/// CUDA and HIP give the time between events as an `f32` of milliseconds, which is coarser than a microsecond after
/// 16 seconds, so move the anchor forward from time to time.
pub struct DeviceTimer(pub(super) Arc<Launch>);

impl DeviceTimer {
    /// Says that the device began the work at `start`, on the host's clock, and took `duration`.
    pub fn report(self, start: Instant, duration: Duration) {
        let mut timing = self.0.timing.lock();
        let (mut first, mut last) = (start, start + duration);
        if timing.on_device {
            first = first.min(timing.start);
            last = last.max(timing.start + timing.duration);
        }
        *timing = KernelTiming { start: first, duration: last - first, on_device: true, ..*timing };
    }
}

impl fmt::Debug for DeviceTimer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DeviceTimer").field(&self.0.label).finish()
    }
}
