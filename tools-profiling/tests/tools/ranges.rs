//! NVTX and ROCTx, against a profiler written in C.

use einkorn_core::Settings;
use einkorn_core::settings::Profile;

use crate::libraries::{Built, is_child, run_again};
use crate::rig::Rig;

const RANGES: &str = "push a\\0b|start a\\0b|stop 1|mark a\\0b|push copy a\\0b (Host) to a\\0b (HIP)|pop|\
                      push a\\0b|pop|push a\\0b|pop|push fence a\\0b|pop|push fence a\\0b|pop|pop";

fn two_runtimes() {
    for _ in 0..2 {
        Rig::new(Settings::new().profile([Profile::Nvtx])).every_event("a\0b");
    }
}

#[test]
fn an_nvtx_profiler_is_injected_once() {
    if is_child() {
        return two_runtimes();
    }
    let profiler = Built::new("range_profiler.c", "injection.so", &[]);
    let output = run_again(&[("NVTX_INJECTION64_PATH", &profiler.path)]);
    assert!(output.status.success(), "{output:?}");
    assert_eq!(profiler.take_log().join("|"), format!("version 3|{RANGES}|{RANGES}"));

    let refuses = Built::new("range_profiler.c", "injection.so", &["REFUSES"]);
    for (path, reason) in
        [(refuses.path.clone(), "it refused to start"), (refuses.path.clone() + "x", "No such file")]
    {
        let error = String::from_utf8(run_again(&[("NVTX_INJECTION64_PATH", &path)]).stderr).unwrap();
        assert!(error.contains(&format!("cannot use {path} from")) && error.contains(reason), "{error}");
    }
}

#[test]
fn roctx_is_found_on_the_loaders_path() {
    if is_child() {
        return two_runtimes();
    }
    let roctx = Built::new("range_profiler.c", "librocprofiler-sdk-roctx.so", &["ROCTX"]);
    let output = run_again(&[("LD_LIBRARY_PATH", roctx.directory.path().to_str().unwrap())]);
    assert!(output.status.success(), "{output:?}");
    assert_eq!(roctx.take_log().join("|"), format!("{RANGES}|{RANGES}"));
}
