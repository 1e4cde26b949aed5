//! One test, for any backend.

use crate::{Backend, Fixture};

/// A test function, and where and when it runs. [`cases!`](crate::cases) makes them.
#[derive(Clone, Copy)]
#[must_use]
pub struct Case {
    module: &'static str,
    function: &'static str,
    pub(crate) body: fn(&Fixture) -> einkorn::Result<()>,
    pub(crate) on_request: bool,
    backends: fn(Backend) -> bool,
}

impl Case {
    /// A case that runs on every backend, every time.
    pub const fn new(
        module: &'static str,
        function: &'static str,
        body: fn(&Fixture) -> einkorn::Result<()>,
    ) -> Self {
        Self { module, function, body, on_request: false, backends: |_| true }
    }

    /// It needs gigabytes or minutes, so it runs only under `--ignored` or `--include-ignored`.
    pub const fn on_request(self) -> Self {
        Self { on_request: true, ..self }
    }

    /// It exists only on these backends, such as [`Backend::is_gpu`].
    pub const fn only(self, backends: fn(Backend) -> bool) -> Self {
        Self { backends, ..self }
    }

    pub(crate) fn runs_on(&self, backend: Backend) -> bool {
        (self.backends)(backend)
    }

    /// The function's path within its crate.
    pub(crate) fn name(&self) -> String {
        let within: Vec<_> = self.module.split("::").skip(1).chain([self.function]).collect();
        within.join("::")
    }
}
