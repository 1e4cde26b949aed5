//! The bridge to `tracing`.

use std::sync::Arc;

use einkorn_core::tools::Pattern;
use einkorn_core::{ExecutionSpace, Settings};
use einkorn_tools_profiling::TracingBridge;
use tempfile::NamedTempFile;

use crate::rig::Rig;

#[test]
fn the_programs_own_events_lie_inside_regions_and_kernels() {
    let log = NamedTempFile::new().unwrap();
    let format = tracing_subscriber::fmt().without_time().with_max_level(tracing::Level::TRACE);
    tracing::subscriber::with_default(format.with_writer(Arc::new(log.reopen().unwrap())).finish(), || {
        let rig = Rig::new(Settings::new().tool(Arc::new(TracingBridge::default())));
        let region = rig.host.region("solve");
        rig.on_device_after("dot", Pattern::Reduce, 500, || tracing::info!(target: "program", "inside"));
        rig.host.mark("converged");
        drop(region);
        std::mem::forget(rig.host.region("left open"));
        rig.finish();
        tracing::info!(target: "program", "outside");
    });
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert_eq!(
        log.lines().map(str::trim).collect::<Vec<_>>(),
        [
            r#"INFO region{label="solve"}:kernel{label="dot" pattern="reduce" items=1000 space="HIP" device=3 instance=2}: program: inside"#,
            r#"INFO region{label="solve"}: einkorn: mark label="converged""#,
            r#"DEBUG einkorn: kernel ran label="dot" space="HIP" seconds=0.0005"#,
            "INFO program: outside",
        ]
    );
}
