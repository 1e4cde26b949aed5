//! What the runtime promises to any tool.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier, OnceLock};
use std::time::{Duration, Instant};

use einkorn_core::backend::{Allocation, Context, Identity};
use einkorn_core::tools::{
    Buffer, Fencer, KernelEvent, KernelTiming, LaunchId, Needs, Pattern, RegionEvent, SectionEvent, Tool,
};
use einkorn_core::{Error, ExecutionSpace, Result, Settings};
use parking_lot::Mutex;

use crate::rig::{GPU, Rig};

/// Logs its events, and panics at the one that starts with `panic_at`.
#[derive(Clone, Default)]
struct Recorder {
    prefix: &'static str,
    needs: Needs,
    panic_at: Option<&'static str>,
    log: Arc<Mutex<Vec<String>>>,
}

impl Recorder {
    fn needing(needs: Needs) -> Self {
        Self { needs, ..Self::default() }
    }

    fn rig(&self) -> Rig {
        let rig = Rig::new(Settings::new().tool(Arc::new(self.clone())));
        assert_eq!(self.take(), "start");
        rig
    }

    fn note(&self, event: &str, label: &str) {
        self.log.lock().push(format!("{}{event} {label}", self.prefix).trim_end().to_owned());
        assert!(self.panic_at != Some(event), "a bug in the tool");
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.log.lock()).join(", ")
    }
}

impl Tool for Recorder {
    fn name(&self) -> &str {
        "recorder"
    }

    fn start(&self, _: &Fencer) -> Result<Needs> {
        self.note("start", "");
        Ok(self.needs)
    }

    fn finalize(&self) -> Result<()> {
        self.note("finalize", "");
        Ok(())
    }

    fn begin_kernel(&self, _: LaunchId, kernel: &KernelEvent<'_>) {
        self.note("begin", kernel.label);
    }

    fn end_kernel(&self, _: LaunchId, kernel: &KernelEvent<'_>) {
        self.note("end", kernel.label);
    }

    fn kernel_timed(&self, _: LaunchId, kernel: &KernelEvent<'_>, timing: &KernelTiming) {
        let time = if timing.on_device { format!("{:?}", timing.duration) } else { "on the host".to_owned() };
        self.note("timed", &format!("{} {time}", kernel.label));
    }

    fn begin_fence(&self, _: &str, instance: Identity) {
        self.note("fence", instance.name);
    }

    fn allocated(&self, buffer: &Buffer<'_>) {
        self.note("allocate", buffer.label);
    }

    fn deallocated(&self, buffer: &Buffer<'_>) {
        self.note("free", buffer.label);
    }

    fn begin_region(&self, region: &RegionEvent<'_>) {
        self.note("push", region.label);
    }

    fn end_region(&self, region: &RegionEvent<'_>) {
        self.note("pop", region.label);
    }

    fn start_section(&self, section: &SectionEvent<'_>) {
        self.note("run", section.label);
    }

    fn stop_section(&self, section: &SectionEvent<'_>) {
        self.note("stop", section.label);
    }

    fn destroy_section(&self, section: &SectionEvent<'_>) {
        self.note("destroy", section.label);
    }
}

fn failure() -> Error {
    Error::Backend { backend: "HIP".to_owned(), message: "an item failed".to_owned() }
}

#[test]
fn several_tools_nest_and_one_listed_twice_counts_once() {
    let first = Recorder { prefix: "1:", ..Recorder::default() };
    let (twice, second) = (Arc::new(first.clone()), Arc::new(Recorder { prefix: "2:", ..first.clone() }));
    let rig = Rig::new(Settings::new().tool(twice.clone()).tool(second).tool(twice));
    rig.on_host("k", || ());
    drop(rig);
    assert_eq!(
        first.take(),
        "1:start, 2:start, 1:begin k, 2:begin k, 2:end k, 1:end k, 2:finalize, 1:finalize"
    );
}

#[test]
fn a_launch_keeps_its_result_and_always_ends() {
    let tool = Recorder::default();
    let rig = tool.rig();
    let event = || KernelEvent::new("k", Pattern::Reduce, GPU, 1);
    assert_eq!(rig.tools().kernel(event, || Ok(42)).unwrap(), 42);
    assert!(matches!(rig.tools().kernel(event, || Err::<(), _>(failure())), Err(Error::Backend { .. })));
    assert!(catch_unwind(AssertUnwindSafe(|| rig.on_host("k", || panic!("a bug in the launch")))).is_err());
    assert_eq!(tool.take(), ["begin k, end k"; 3].join(", "));
    rig.finish();
}

#[test]
fn device_times_come_late_and_cause_no_wait() {
    let tool = Recorder::needing(Needs::default().kernel_times(true));
    let rig = tool.rig();
    rig.on_device("a", Pattern::For, 5);
    rig.on_host("b", || ());
    assert_eq!(tool.take(), "begin a, end a, begin b, end b, timed b on the host");
    rig.finish();
    assert_eq!(tool.take(), "fence Serial, fence HIP, timed a 5µs, finalize");
}

#[test]
fn a_launch_is_timed_once_however_many_timers_it_takes() {
    let tool = Recorder::needing(Needs::default().kernel_times(true));
    let rig = tool.rig();
    assert!(rig.tools().wants_device_times() && rig.tools().device_timer().is_none());
    let (start, ms) = (Instant::now(), Duration::from_millis);
    rig.on_host("two passes", || {
        rig.tools().device_timer().unwrap().report(start + ms(3), ms(4));
        rig.on_host("abandoned", || drop(rig.tools().device_timer().unwrap()));
        rig.tools().device_timer().unwrap().report(start, ms(1));
    });
    assert_eq!(
        tool.take(),
        "begin two passes, begin abandoned, end abandoned, timed abandoned on the host, end two passes, \
         timed two passes 7ms"
    );

    let untimed = Recorder::default().rig();
    untimed.on_host("k", || assert!(untimed.tools().device_timer().is_none()));
    rig.on_host("k", || assert!(untimed.tools().device_timer().is_none()));
}

#[test]
fn a_tools_fences_leave_a_failure_for_the_program() {
    let tool = Recorder::needing(Needs::default().fenced_kernels(true).fenced_regions(true));
    let rig = tool.rig();
    rig.on_device_after("k", Pattern::For, 1, || rig.device.queue.lock().failure = Some(failure()));
    assert!(rig.device.queue.lock().kernels.is_empty());
    drop(rig.host.region("r"));
    assert_eq!(
        tool.take().replace("fence Serial, fence HIP", "F"),
        "F, begin k, F, end k, F, push r, F, pop r"
    );
    assert_eq!(rig.context.fence("mine").unwrap_err().to_string(), "HIP: an item failed");
}

#[test]
fn regions_nest_whatever_order_their_guards_drop_in() {
    let tool = Recorder::default();
    let rig = tool.rig();
    let (outer, inner) = (rig.host.region("outer"), rig.host.region("inner"));
    drop(outer);
    drop(inner);
    assert_eq!(tool.take(), "push outer, push inner, pop inner, pop outer, push inner, pop inner");
}

#[test]
fn nothing_reaches_a_tool_after_it_is_finalized() {
    thread_local! {
        static KEPT: RefCell<Option<Allocation>> = const { RefCell::new(None) };
    }
    let tool = Recorder::needing(Needs::default().kernel_times(true));
    let rig = tool.rig();
    let (view, region, mut section) = (rig.allocate("v", 80), rig.host.region("r"), rig.host.section("s"));
    section.stop();
    section.start();
    section.start();
    let mut timer = None;
    rig.on_host("k", || timer = rig.tools().device_timer());
    rig.finish();
    assert_eq!(
        tool.take(),
        "allocate v, push r, run s, begin k, end k, fence Serial, fence HIP, pop r, stop s, destroy s, finalize"
    );

    timer.unwrap().report(Instant::now(), Duration::ZERO);
    section.start();
    drop((region, section, rig.host.region("late")));
    rig.on_host("late", || ());
    rig.tools().finalize().unwrap();
    drop(rig);
    std::thread::spawn(|| KEPT.set(Some(view))).join().unwrap();
    assert_eq!(tool.take(), "");
}

#[test]
fn finalizing_waits_for_another_threads_kernel() {
    let tool = Recorder::default();
    let (rig, inside) = (tool.rig(), Barrier::new(2));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            rig.on_host("k", || {
                inside.wait();
                (0..100).for_each(|_| std::thread::yield_now());
                drop(rig.allocate("v", 8));
            });
        });
        inside.wait();
        rig.tools().finalize().unwrap();
    });
    assert_eq!(tool.take(), "begin k, allocate v, free v, end k, finalize");
}

#[test]
fn a_tool_that_panics_is_detached_and_harms_no_other() {
    for event in ["begin", "end", "timed", "fence", "allocate", "free", "push", "pop", "stop", "finalize"] {
        let good = Recorder::needing(Needs::default().kernel_times(true));
        let bad = Recorder { panic_at: Some(event), ..Recorder::default() };
        let rig = Rig::new(Settings::new().tool(Arc::new(bad.clone())).tool(Arc::new(good.clone())));
        rig.every_event("x");
        let error = rig.context.finalize().unwrap_err().to_string();
        assert_eq!(error, "tool `recorder`: it panicked, and was detached: a bug in the tool");
        assert!(bad.log.lock().last().unwrap().starts_with(event));
        assert!(good.take().ends_with("free x, pop x, fence Serial, fence HIP, finalize"));
    }
}

#[test]
fn a_tool_that_cannot_start_stops_those_before_it() {
    let (good, bad) = (Recorder::default(), Recorder { panic_at: Some("start"), ..Recorder::default() });
    let refused = Rig::try_new(Settings::new().tool(Arc::new(good.clone())).tool(Arc::new(bad.clone())));
    assert!(matches!(refused, Err(Error::Tool { .. })));
    assert_eq!((good.take().as_str(), bad.take().as_str()), ("start, finalize", "start"));
}

#[test]
fn finalizing_from_a_callback_is_an_error_and_no_deadlock() {
    #[derive(Default)]
    struct Finalizer(Mutex<Option<Context>>, OnceLock<Result<()>>);

    impl Tool for Finalizer {
        fn mark(&self, _: &str) {
            self.1.get_or_init(|| self.0.lock().take().unwrap().tools().finalize());
        }
    }

    let tool = Arc::new(Finalizer::default());
    let rig = Rig::new(Settings::new().tool(tool.clone()));
    *tool.0.lock() = Some(rig.context.clone());
    rig.host.mark("now");
    let error = tool.1.get().unwrap().clone().unwrap_err().to_string();
    assert!(error.ends_with("cannot be finalized from inside a tool's callback"), "{error}");
    rig.finish();
}
