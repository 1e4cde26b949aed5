//! Runs the solver under Open MPI's launcher, on this machine alone.

use std::process::{Command, Output};

fn run(backend: &str, ranks: u32, options: &str) -> Output {
    Command::new("mpirun")
        .args("--allow-run-as-root --oversubscribe --bind-to none --host localhost".split(' '))
        .args("--mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo".split(' '))
        .args(["-n", &ranks.to_string(), env!("CARGO_BIN_EXE_heat-mpi")])
        .args(options.split_whitespace())
        .env("EINKORN_BACKEND", backend)
        .output()
        .expect("Open MPI's `mpirun` is on the path")
}

fn checksum(backend: &str, ranks: u32, options: &str) -> String {
    // The four slabs have 2, 3, 3 and 3 rows, so one has none between its edges.
    let Output { status, stdout, stderr } = run(backend, ranks, &format!("--cells 12 --steps 30 {options}"));
    let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    assert!(status.success() && stdout.contains(&format!("{ranks} ranks")), "{stdout}{stderr}");
    stdout.lines().find(|line| line.starts_with("checksum")).expect("it prints a checksum").to_owned()
}

#[test]
fn the_field_does_not_depend_on_the_ranks() {
    for backend in ["rayon", "sim"] {
        let alone = checksum(backend, 1, "");
        for ranks in [2, 4] {
            assert_eq!(checksum(backend, ranks, ""), alone, "{ranks} ranks on {backend}");
        }
    }
}

/// The simulator's device memory lies in the process, so to it every MPI is GPU-aware.
#[test]
fn rows_can_be_sent_from_device_memory() {
    assert_eq!(checksum("sim", 4, "--gpu-aware"), checksum("sim", 1, ""));
}

#[test]
fn too_few_rows_are_refused() {
    let Output { status, stderr, .. } = run("serial", 4, "--cells 8");
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(!status.success() && stderr.contains("4 ranks need --cells 9 or more"), "{stderr}");
}
