//! Starts and stops the backends.

mod builder;
mod choice;
mod host_space;
mod started;
#[cfg(test)]
mod tests;

use std::fmt;

use einkorn_core::Backend;
use einkorn_core::tools::{Region, Section};
use einkorn_core::{DefaultSpace, ExecutionSpace, Result, Settings};

pub use self::builder::RuntimeBuilder;
pub use self::host_space::HostSpace;
use self::started::Started;

/// Starts the host backend, and the GPU backend that `settings` and the hardware choose.
///
/// ```
/// use einkorn::{ExecutionSpace, Settings};
///
/// let runtime = einkorn::initialize(Settings::from_env()?)?;
/// println!("running on {}", runtime.default_space().name());
/// runtime.finalize()?;
/// # Ok::<(), einkorn::Error>(())
/// ```
pub fn initialize(settings: Settings) -> Result<Runtime> {
    Runtime::builder(settings).initialize()
}

/// The running backends. Several runtimes can live in one process, at once or in turn.
///
/// Dropping a runtime finalizes it, and prints the error that [`finalize`](Self::finalize) would have
/// returned. Its spaces and views can then still be dropped, and views in plain host memory can still be indexed.
/// Launches, copies and allocations are errors.
#[must_use = "dropping a runtime finalizes it"]
pub struct Runtime {
    started: Started,
    default_space: DefaultSpace,
    host_space: HostSpace,
}

impl Runtime {
    /// Begins a runtime that has backends of the program's own.
    pub fn builder(settings: Settings) -> RuntimeBuilder {
        RuntimeBuilder::new(settings)
    }

    /// The space that was asked for, or else the first usable of CUDA, HIP and Rayon.
    pub fn default_space(&self) -> DefaultSpace {
        self.default_space.clone()
    }

    /// Rayon, or Serial if that is the backend that was asked for.
    pub fn host_space(&self) -> HostSpace {
        self.host_space.clone()
    }

    /// The default instance of backend `B`, which is started now if it is not yet running.
    ///
    /// ```
    /// use einkorn::{ExecutionSpace, Serial, Settings};
    ///
    /// let runtime = einkorn::initialize(Settings::new())?;
    /// assert_eq!(runtime.space::<Serial>()?.concurrency(), 1);
    /// # Ok::<(), einkorn::Error>(())
    /// ```
    pub fn space<B: Backend>(&self) -> Result<B> {
        self.started.space()
    }

    /// Waits for every instance of every backend, and returns the first failure among them.
    pub fn fence(&self, label: &str) -> Result<()> {
        self.started.context().fence(label)
    }

    /// Begins a region for profiling tools, which ends when the guard is dropped.
    pub fn region(&self, label: &str) -> Region {
        self.default_space.region(label)
    }

    /// Creates a section, a stopwatch that profiling tools report.
    pub fn section(&self, label: &str) -> Section {
        self.default_space.section(label)
    }

    /// Marks this moment for profiling tools.
    pub fn mark(&self, label: &str) {
        self.default_space.mark(label);
    }

    /// Tells profiling tools a fact about the run, such as the size of the problem.
    pub fn metadata(&self, key: &str, value: &str) {
        self.default_space.metadata(key, value);
    }

    /// The default space, and how each running backend uses the hardware, as lines of text.
    pub fn configuration(&self) -> String {
        let (version, default) = (env!("CARGO_PKG_VERSION"), self.default_space.name());
        format!("einkorn {version}, default space {default}\n{}", self.started.configuration())
    }

    /// The settings that the runtime was started with.
    pub fn settings(&self) -> &Settings {
        self.started.context().settings()
    }

    /// Waits for all work, then stops the backends in the reverse of the order in which they started.
    ///
    /// Every backend is stopped even if something fails, and the first failure is returned. From inside a
    /// kernel nothing is stopped: that is an error, and the backends last as long as their spaces and views.
    pub fn finalize(mut self) -> Result<()> {
        self.started.finalize()
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("default_space", &self.default_space).finish_non_exhaustive()
    }
}
