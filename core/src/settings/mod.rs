//! How a runtime is configured.

mod choices;
mod device;
mod sources;
mod table;
#[cfg(test)]
mod tests;
mod value;

use std::ffi::OsString;
use std::io::Write;
use std::sync::Arc;

pub use choices::{BackendChoice, Binding, DeviceMapping, MemoryStrategy, Profile, Simd};

use crate::Result;
use crate::tools::Tool;

/// The choices that a runtime starts with.
///
/// [`from_env`](Self::from_env) reads the environment and then the command line, which wins. A builder
/// method wins over both. [`new`](Self::new) reads neither.
///
/// ```
/// use einkorn_core::Settings;
///
/// let settings = Settings::from_vars_and_args(
///     [("KOKKOS_NUM_THREADS", "8")],
///     ["solver", "--kokkos-num-threads=4", "mesh.dat"],
/// )?
/// .reproducible(true);
///
/// assert_eq!(settings.get_num_threads(), Some(4));
/// assert_eq!(settings.remaining_args(), ["solver", "mesh.dat"]);
/// # Ok::<(), einkorn_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Settings {
    values: table::Values,
    ranks: device::Ranks,
    remaining_args: Vec<OsString>,
    warnings: Vec<String>,
    help: bool,
    tools: Vec<Arc<dyn Tool>>,
}

impl Settings {
    /// Every setting at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads this process's environment and command line.
    ///
    /// Given `--einkorn-help` or `--kokkos-help`, it prints [`help`](Self::help) and exits with status 0.
    pub fn from_env() -> Result<Self> {
        let settings = Self::from_vars_and_args(std::env::vars_os(), std::env::args_os())?;
        if settings.help {
            // A closed pipe, as under `| head`, is not a failure of the program.
            let _ = std::io::stdout().write_all(Self::help().as_bytes());
            std::process::exit(0);
        }
        Ok(settings)
    }

    /// Attaches a profiling tool, besides any others. Keep a clone of the `Arc` to read its results.
    #[must_use]
    pub fn tool(mut self, tool: Arc<dyn Tool>) -> Self {
        self.tools.push(tool);
        self
    }

    pub(crate) fn get_tools(&self) -> &[Arc<dyn Tool>] {
        &self.tools
    }

    /// The program's name and the arguments that are not settings, in order, as clap's `parse_from` takes them.
    pub fn remaining_args(&self) -> &[OsString] {
        &self.remaining_args
    }

    /// What was odd about the environment and the command line. Initializing prints these.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Prints one line on stderr, unless warnings are disabled.
    #[doc(hidden)]
    pub fn warn(&self, message: &str) {
        if !self.get_disable_warnings() {
            // There is nowhere left to report that stderr is closed.
            let _ = std::io::stderr().write_all(format!("einkorn: {message}\n").as_bytes());
        }
    }

    /// Every flag and variable, with what it does and accepts.
    pub fn help() -> String {
        let mut text = String::from("einkorn's settings. A flag wins over its variable.\n");
        for entry in table::ENTRIES {
            let (flag, variable, accepted) = (entry.flag(), entry.variable, entry.accepted);
            text += &format!("\n  {flag}, {variable}\n     {}\n      Accepts {accepted}.\n", entry.about);
        }
        text
    }

    /// Fails if a builder method was given a value that its setting does not accept.
    pub(crate) fn check(&self) -> Result<()> {
        table::ENTRIES.iter().try_for_each(|entry| match (entry.refused)(&self.values) {
            Some(value) => Err(entry.error(&format!("Settings::{}", entry.method), &value)),
            None => Ok(()),
        })
    }
}
