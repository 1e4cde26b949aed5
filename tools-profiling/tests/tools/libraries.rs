//! Builds the C libraries that tests load, and runs a test again with an environment of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// A library of this test's own, which appends what it sees to a log.
pub struct Built {
    pub directory: TempDir,
    pub path: String,
}

impl Built {
    pub fn new(source: &str, file: &str, defines: &[&str]) -> Self {
        let directory = TempDir::new().unwrap();
        let path = directory.path().join(file).to_str().unwrap().to_owned();
        let output = Command::new("cc")
            .args(["-shared", "-fPIC", "-Wall", "-Werror", "-o", &path])
            .arg(format!("-DLOG={:?}", directory.path().join("log")))
            .args(defines.iter().map(|name| format!("-D{name}")))
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools").join(source))
            .arg("-ldl")
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self { directory, path }
    }

    /// The lines logged since the last call.
    pub fn take_log(&self) -> Vec<String> {
        let path: PathBuf = self.directory.path().join("log");
        let log = std::fs::read_to_string(&path).unwrap_or_default();
        std::fs::write(path, "").unwrap();
        log.split_terminator('\x1e').map(str::to_owned).collect()
    }
}

pub fn is_child() -> bool {
    std::env::var_os("IS_CHILD_OF_TEST").is_some()
}

/// Runs the current test in a new process that has `variables` and no others.
pub fn run_again(variables: &[(&str, &str)]) -> Output {
    Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env_clear()
        .env("IS_CHILD_OF_TEST", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap()
}
