//! Events between instances, and what tools hear of launches.

use std::sync::Arc;

use einkorn_backend_sim::Sim;
use einkorn_core::tools::{Compilation, Fencer, KernelEvent, KernelTiming, LaunchId, Needs, Pattern, Tool};
use einkorn_core::{DefaultSpace, ExecutionSpace, Result, Settings};
use parking_lot::Mutex;

use crate::ir;
use crate::rig::{Buffer, Job, Rig, hold};

#[test]
fn an_event_holds_another_instance_but_not_the_host() {
    let Rig { space, .. } = &Rig::plain();
    let other = Sim::from_space(&DefaultSpace::from_space(space).new_instance().unwrap()).unwrap();
    assert_ne!(other.instance_id(), space.instance_id());
    let counts = Buffer::zeros(&other, &[10]);
    let count = Job::new(ir::visit(1), &[10], &[&counts]);
    let held = hold(space);
    count.launch(space).unwrap();
    other.wait_for(&space.event().unwrap()).unwrap();
    count.launch(&other).unwrap();
    let counted = other.event().unwrap();
    assert!(!counted.is_reached().unwrap());
    drop(held);
    counted.wait().unwrap();
    assert!(counted.is_reached().unwrap());
    assert_eq!(counts.read().unwrap(), [2; 10]);
}

#[derive(Default)]
struct Listener(Mutex<Vec<String>>);

impl Tool for Listener {
    fn start(&self, _: &Fencer) -> Result<Needs> {
        Ok(Needs::default().kernel_times(true))
    }

    fn compiled(&self, compilation: &Compilation<'_>) {
        self.0.lock().push(format!("compiled {}", compilation.label));
    }

    fn kernel_timed(&self, _: LaunchId, _: &KernelEvent<'_>, timing: &KernelTiming) {
        self.0.lock().push(format!("{}, on the device: {}", timing.shape.unwrap(), timing.on_device));
    }
}

#[test]
fn tools_hear_of_compilations_shapes_and_times() {
    let (listener, dumps) = (Arc::new(Listener::default()), tempfile::tempdir().unwrap());
    let settings = Settings::new().tool(listener.clone()).dump_kernels(dumps.path());
    let Rig { space, .. } = &Rig::new(settings, |options| options);
    let counts = Buffer::zeros(space, &[100]);
    let mut job = Job { label: "step \"1\"", ..Job::new(ir::visit(1), &[100], &[&counts]) };
    job.tuning.threads = Some([64, 1, 1]);
    let event = || KernelEvent::new(job.label, Pattern::For, space.instance().identity(), 100);
    for _ in 0..2 {
        space.instance().context().tools().kernel(event, || job.launch(space)).unwrap();
    }
    space.fence("end").unwrap();
    let timed = "2 blocks of 64, on the device: true";
    assert_eq!(*listener.0.lock(), ["compiled step \"1\"", timed, timed]);
    let file = std::fs::read_dir(dumps.path()).unwrap().next().unwrap().unwrap().file_name();
    assert!(file.to_string_lossy().starts_with("einkorn_for_step_1-"), "{file:?}");
}
