//! Fences that tools ask for.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::{Error, Result};

/// Lets a tool wait for all of a runtime's work. It does not keep the runtime alive.
#[derive(Clone)]
pub struct Fencer(Arc<State>);

struct State {
    fence: Box<dyn Fn() -> Result<()> + Send + Sync>,
    /// The first time that waiting itself failed. The program did not ask to wait, so it hears at finalization.
    broken: OnceLock<Error>,
}

impl Fencer {
    /// The label of a tool's fences. Stock Kokkos tools hide fences by its last four words.
    pub const LABEL: &'static str = "einkorn: Kokkos Profile Tool Fence";

    pub(super) fn new(fence: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        Self(Arc::new(State { fence: Box::new(fence), broken: OnceLock::new() }))
    }

    /// Waits for every instance. A kernel's failure is left for the program to find.
    ///
    /// It does nothing inside a kernel, or once the runtime has been finalized.
    pub fn fence(&self) {
        if let Err(error) = (self.0.fence)() {
            self.0.broken.get_or_init(|| error);
        }
    }

    pub(super) fn outcome(&self) -> Result<()> {
        self.0.broken.get().cloned().map_or(Ok(()), Err)
    }
}

impl fmt::Debug for Fencer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fencer").finish_non_exhaustive()
    }
}
