//! What a case is given.

use einkorn::{DefaultSpace, Result, Runtime, Settings};

use crate::Backend;

/// A runtime of the case's own. The harness finalizes it, and a failure left in it fails the case.
pub struct Fixture {
    /// The backend under test.
    pub backend: Backend,
    /// The runtime.
    pub runtime: Runtime,
    /// Its default space, which is on the backend under test.
    pub space: DefaultSpace,
}

impl Fixture {
    pub(crate) fn start(backend: Backend, settings: Settings) -> Result<Self> {
        let runtime = einkorn::initialize(settings)?;
        Ok(Self { backend, space: runtime.default_space(), runtime })
    }

    /// Another runtime on the same backend, with changed settings.
    pub fn with(&self, change: impl FnOnce(Settings) -> Settings) -> Result<Self> {
        Self::start(self.backend, change(self.backend.settings()?))
    }
}
