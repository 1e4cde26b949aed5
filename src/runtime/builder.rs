//! The order in which backends start.

use std::fmt;
use std::io::Write;

use einkorn_backend_host::{Rayon, Serial};
use einkorn_core::Backend;
use einkorn_core::backend::Context;
use einkorn_core::settings::BackendChoice;
use einkorn_core::{DefaultSpace, ExecutionSpace, Result, Settings};

use super::choice::{DEVICES, Outcome, choose};
use super::started::{Start, Started, start};
use super::{HostSpace, Runtime};

/// Registers a program's own backends, which implement [`Backend`].
///
/// The host backend starts first, then the chosen GPU backend, then these in the order of their registration.
#[must_use]
pub struct RuntimeBuilder {
    settings: Settings,
    own: Vec<Start>,
    default: Option<Start>,
}

impl RuntimeBuilder {
    pub(super) fn new(settings: Settings) -> Self {
        Self { settings, own: Vec::new(), default: None }
    }

    /// Starts `B` with the runtime. [`Runtime::space`] returns it.
    pub fn backend<B: Backend>(mut self) -> Self {
        self.own.push(start::<B>);
        self
    }

    /// Starts `B` with the runtime, and makes it the default space unless the settings name a backend.
    pub fn default_backend<B: Backend>(mut self) -> Self {
        self.default = Some(start::<B>);
        self.backend::<B>()
    }

    /// Starts the tools, then the backends. If one fails, those before it are finalized again.
    pub fn initialize(self) -> Result<Runtime> {
        let started = Started::new(Context::new(einkorn_tools_profiling::attach(self.settings)?)?);
        let settings = started.context().settings();
        settings.warnings().iter().for_each(|warning| settings.warn(warning));

        let host_space = match settings.get_backend() {
            Some(BackendChoice::Serial) => HostSpace::from_space(&started.space::<Serial>()?),
            _ => HostSpace::from_space(&started.space::<Rayon>()?),
        };
        let own_default = self.default.filter(|_| settings.get_backend().is_none());
        let mut default_space = DefaultSpace::from_space(&host_space);
        if own_default.is_none() {
            match choose(DEVICES, &started)? {
                Outcome::Device(space) => default_space = space,
                Outcome::Host => {}
                Outcome::Fallback(why) => settings.warn(&why),
            }
        }
        for start in self.own {
            start(&started)?;
        }
        if let Some(start) = own_default {
            default_space = start(&started)?;
        }

        let runtime = Runtime { started, default_space, host_space };
        announce(&runtime);
        Ok(runtime)
    }
}

/// Gives the configuration to the tools, and prints it if the settings ask for that.
fn announce(runtime: &Runtime) {
    let space = &runtime.default_space;
    if space.instance().context().tools().any() {
        space.metadata("einkorn version", env!("CARGO_PKG_VERSION"));
        space.metadata("default space", space.name());
        for (name, value) in space.instance().executor().configuration() {
            space.metadata(&format!("{} {name}", space.name()), &value);
        }
    }
    if runtime.settings().get_print_configuration() {
        // A closed stdout is no reason not to run.
        let _ = std::io::stdout().write_all(runtime.configuration().as_bytes());
    }
}

impl fmt::Debug for RuntimeBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RuntimeBuilder").field("settings", &self.settings).finish_non_exhaustive()
    }
}
