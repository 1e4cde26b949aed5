//! The summary and memory reports, and the files that reports go to.

use std::time::{Duration, Instant};

use einkorn_core::settings::Profile;
use einkorn_core::tools::{Compilation, Pattern};
use einkorn_core::{ExecutionSpace, Settings};
use tempfile::TempDir;

use crate::rig::{AWKWARD, GPU, Rig};

/// Each line, with its cells one space apart and its indentation kept.
fn lines(report: &str) -> Vec<String> {
    let squeeze = |line: &str| {
        let indent = &line[..line.len() - line.trim_start().len()];
        indent.to_owned() + &line.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    report.lines().map(squeeze).collect()
}

#[test]
fn the_summary_charges_late_times_to_the_region_of_the_launch() {
    let directory = TempDir::new().unwrap();
    let rig = Rig::profiling(Profile::Summary, directory.path());
    rig.on_device_after("fill", Pattern::For, 1000, || {
        let mut compilation = Compilation::since(Instant::now(), "fill", GPU, false);
        compilation.duration = Duration::from_millis(250);
        rig.tools().compiled(&compilation);
    });
    for _ in 0..2 {
        let _step = rig.host.region("step");
        rig.on_device("norm", Pattern::Reduce, 500);
        rig.on_device("fill", Pattern::For, 4000);
    }
    assert_eq!(rig.device.queue.lock().kernels.len(), 5);
    let report = rig.report(directory.path(), "einkorn-summary.txt");
    let lines = lines(&report);
    assert!(lines[0].ends_with(" in all, 10.00 ms in 5 kernels, 250.00 ms compiling"), "{report}");
    assert_eq!(lines[1], "  name what calls kernel time share mean GB/s host time compile shape");
    assert!(lines[2].starts_with("  step region 2 9.00 ms 90.0% "), "{report}");
    assert_eq!(
        lines[3..6],
        [
            "    fill for on HIP 2 8.00 ms 80.0% 4.00 ms 2.0 4x2 blocks of 128",
            "    norm reduce on HIP 2 1.00 ms 10.0% 500.00 us 16.0 4x2 blocks of 128",
            "  fill for on HIP 1 1.00 ms 10.0% 1.00 ms 8.0 250.00 ms 4x2 blocks of 128",
        ]
    );
}

#[test]
fn the_summary_samples_only_short_and_steady_kernels_and_says_so() {
    for profiles in [&[Profile::Summary][..], &[Profile::Summary, Profile::Trace]] {
        let directory = TempDir::new().unwrap();
        let rig = Rig::new(Settings::new().profile(profiles.to_vec()).profile_dir(directory.path()));
        let mut timed = [0; 3];
        for step in 0..1000 {
            rig.on_device("long", Pattern::For, 1000);
            rig.on_device("uneven", Pattern::For, 20 + step % 3 * 30);
            rig.on_device("steady", Pattern::For, 20);
            for (count, kernel) in timed.iter_mut().zip(&rig.device.queue.lock().kernels) {
                *count += u32::from(kernel.0.is_some());
            }
            rig.device.run_queue();
        }
        let report = rig.report(directory.path(), "einkorn-summary.txt");
        let (lines, sampled) = (lines(&report), profiles.len() == 1);
        assert_eq!(timed[..2], [1000; 2]);
        assert!(if sampled { (15..70).contains(&timed[2]) } else { timed[2] == 1000 }, "{timed:?}");
        assert!(lines[3].starts_with("  uneven for on HIP 1000 49.97 ms "), "{report}");
        let mark = if sampled { "~" } else { "" };
        assert!(lines[4].starts_with(&format!("  steady for on HIP 1000 {mark}20.00 ms ")), "{report}");
        assert_eq!(report.contains(&format!("From a sample: {} runs", 1000 - timed[2])), sampled, "{report}");
    }
}

#[test]
fn the_summary_points_out_only_arrays_that_bounce() {
    let directory = TempDir::new().unwrap();
    let rig = Rig::profiling(Profile::Summary, directory.path());
    rig.transfer("output", true);
    for step in 0..4 {
        rig.transfer("output", false);
        rig.transfer("rho", true);
        rig.transfer("rho", false);
        (0..1500).for_each(|n| rig.transfer(&format!("once {step} {n}"), true));
    }
    let report = rig.report(directory.path(), "einkorn-summary.txt");
    let (_, bounces) = report.split_once("between the host and a device:\n").unwrap();
    assert!(bounces.starts_with("  `rho` made 4 round trips and moved 8.0 KiB\nRun "), "{bounces}");
}

#[test]
fn the_summary_loses_no_time_to_its_limits() {
    let directory = TempDir::new().unwrap();
    let rig = Rig::profiling(Profile::Summary, directory.path());
    for step in 0..120 {
        let _step = rig.host.region(&format!("step {step}"));
        (0..110).for_each(|n| rig.on_device(&format!("kernel {n}"), Pattern::For, 1000));
    }
    let report = rig.report(directory.path(), "einkorn-summary.txt");
    assert!(report.lines().next().unwrap().ends_with("13.20 s in 13200 kernels"));
    assert!(report.contains("(other labels)") && report.contains("(60 more)"));
}

#[test]
fn the_memory_report_knows_what_was_alive_at_the_peak() {
    let directory = TempDir::new().unwrap();
    let rig = Rig::profiling(Profile::Memory, directory.path());
    let _grid = rig.allocate("grid", 4096);
    drop(rig.allocate("before", 1024));
    drop((rig.allocate("halo", 1024), rig.allocate("empty", 0), rig.allocate("halo", 512)));
    let _after = rig.allocate("after", 100);
    assert_eq!(
        lines(&rig.report(directory.path(), "einkorn-memory.txt")),
        [
            "einkorn memory, Host: high-water mark 5.5 KiB, 5 allocations in all",
            "  alive at the mark views size",
            "    grid 1 4.0 KiB",
            "    halo 2 1.5 KiB",
            "  alive at finalize views size",
            "    grid 1 4.0 KiB",
            "    after 1 100 B",
        ]
    );
}

#[test]
fn labels_cannot_break_a_report() {
    for profile in [Profile::Summary, Profile::Memory] {
        let directory = TempDir::new().unwrap();
        let rig = Rig::profiling(profile, directory.path());
        let _views = AWKWARD.map(|label| rig.allocate(label, 8));
        AWKWARD.into_iter().chain([&*"é".repeat(100_000)]).for_each(|label| rig.every_event(label));
        let report = rig.report(directory.path(), &format!("einkorn-{profile}.txt"));
        assert!(report.contains(r"line\nbreak\u{1b}[2J") && report.contains("größe 📏"), "{report}");
        assert!(report.lines().all(|line| line.len() < 500 && !line.contains(char::is_control)));
    }
}

#[test]
fn each_rank_and_each_runtime_has_files_of_its_own() {
    let directory = TempDir::new().unwrap();
    let inner = directory.path().join("not/yet made");
    let start = |rank| {
        let variables = [("OMPI_COMM_WORLD_RANK", rank), ("EINKORN_PROFILE", "Trace, summary,memory,trace")];
        Rig::new(Settings::from_vars_and_args(variables, ["solver"]).unwrap().profile_dir(&inner))
    };
    drop([start("0"), start("7"), start("7")]);
    let files = std::fs::read_dir(&inner).unwrap().map(Result::unwrap);
    let mut names: Vec<_> = files
        .inspect(|file| assert!(file.metadata().unwrap().len() > 0))
        .map(|file| file.file_name().into_string().unwrap().replace("einkorn-", ""))
        .collect();
    names.sort();
    assert_eq!(
        names.join(" "),
        "memory.rank0.txt memory.rank7.2.txt memory.rank7.txt summary.rank0.txt summary.rank7.2.txt \
         summary.rank7.txt trace.rank0.json trace.rank7.2.json trace.rank7.json"
    );
}

#[test]
fn a_directory_that_cannot_be_used_is_refused_at_the_start() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for profile in [Profile::Summary, Profile::Trace, Profile::Memory] {
        let error = Rig::try_new(Settings::new().profile([profile]).profile_dir(file.path())).err().unwrap();
        let expected = format!("tool `{profile}`: cannot create the directory {}: ", file.path().display());
        assert!(error.to_string().starts_with(&expected), "{error}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_at_the_end() {
    for (profile, file) in [(Profile::Trace, "einkorn-trace.json"), (Profile::Memory, "einkorn-memory.txt")] {
        let directory = TempDir::new().unwrap();
        std::os::unix::fs::symlink("/dev/full", directory.path().join(file)).unwrap();
        let rig = Rig::profiling(profile, directory.path());
        (0..1000).for_each(|_| rig.on_host("k", || ()));
        let error = rig.context.finalize().unwrap_err().to_string();
        assert!(error.contains(file) && error.contains("No space left"), "{error}");
    }
}
