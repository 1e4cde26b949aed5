//! The trace file.

use einkorn_core::settings::Profile;
use einkorn_core::tools::Pattern;
use serde_json::Value;
use tempfile::TempDir;

use crate::rig::{AWKWARD, Rig};

fn record(run: impl FnOnce(&Rig)) -> Vec<Value> {
    let directory = TempDir::new().unwrap();
    let rig = Rig::profiling(Profile::Trace, directory.path());
    run(&rig);
    serde_json::from_str(&rig.report(directory.path(), "einkorn-trace.json")).unwrap()
}

fn track_name<'a>(events: &'a [Value], event: &Value) -> &'a str {
    let naming = events.iter().find(|other| other["name"] == "thread_name" && other["tid"] == event["tid"]);
    naming.unwrap()["args"]["name"].as_str().unwrap()
}

fn nanos(micros: &Value) -> u64 {
    (micros.as_f64().unwrap() * 1000.0).round() as u64
}

#[test]
fn every_label_survives_and_every_slice_ends() {
    let events = record(|rig| AWKWARD.into_iter().for_each(|label| rig.every_event(label)));
    for label in AWKWARD {
        let kinds =
            events.iter().filter(|event| event["name"] == label).map(|event| event["cat"].as_str().unwrap());
        assert_eq!(
            kinds.collect::<Vec<_>>().join(" "),
            "region section section mark metadata for fence fence scan"
        );
    }
    let count = |phase: &str| events.iter().filter(|event| event["ph"] == phase).count();
    assert_eq!((count("B"), count("E"), count("b"), count("e")), (22, 22, 5, 5));
    let memory = events.iter().filter(|event| event["ph"] == "C").map(|event| &event["args"]["bytes"]);
    assert_eq!(memory.collect::<Vec<_>>(), [8, 0].repeat(5).iter().collect::<Vec<_>>());
}

#[test]
fn each_instance_has_a_track_on_which_kernels_never_overlap() {
    let events = record(|rig| {
        rig.on_device("first", Pattern::For, 60_000_000);
        rig.on_device("second", Pattern::For, 7);
        rig.on_host("outer", || {
            rig.on_host("inner", || std::thread::sleep(std::time::Duration::from_micros(1)))
        });
    });
    let kernel = |name: &str| events.iter().find(|event| event["name"] == name).unwrap();
    let (first, second) = (kernel("first"), kernel("second"));
    assert_eq!((track_name(&events, first), &first["tid"]), ("HIP device 3 instance 2", &second["tid"]));
    assert_eq!((nanos(&second["ts"]), nanos(&second["dur"])), (nanos(&first["ts"]) + 60_000_000_000, 7000));
    assert_eq!(second["args"]["shape"], "4x2 blocks of 128");

    let (inner, outer) = (track_name(&events, kernel("inner")), track_name(&events, kernel("outer")));
    assert!(inner.starts_with("Serial device 0 instance "));
    assert_eq!(outer, format!("{inner} (2)"));
}

#[test]
fn the_file_of_an_unfinished_run_ends_between_events() {
    let directory = TempDir::new().unwrap();
    let rig = Rig::profiling(Profile::Trace, directory.path());
    (0..2000).for_each(|_| rig.on_host("k", || ()));
    let so_far = std::fs::read_to_string(directory.path().join("einkorn-trace.json")).unwrap();
    assert!(serde_json::from_str::<Vec<Value>>(&(so_far + "]")).unwrap().len() > 1000);
}
