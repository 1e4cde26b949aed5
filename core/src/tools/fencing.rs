//! Fences that tools ask for.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::backend::Instance;
use crate::{Error, Result};

/// Lets a tool wait for all of a runtime's work. It does not keep the runtime alive.
#[derive(Clone)]
pub struct Fencer(Arc<State>);

struct State {
    instances: Box<dyn Fn() -> Vec<Instance> + Send + Sync>,
    /// The first time that waiting itself failed. The program did not ask to wait, so it hears at finalization.
    broken: OnceLock<Error>,
}

impl Fencer {
    /// The label of a tool's fences. Stock Kokkos tools hide fences by its last four words.
    pub const LABEL: &'static str = "einkorn: Kokkos Profile Tool Fence";

    pub(super) fn new(instances: impl Fn() -> Vec<Instance> + Send + Sync + 'static) -> Self {
        Self(Arc::new(State { instances: Box::new(instances), broken: OnceLock::new() }))
    }

    /// Waits for every instance. A kernel's failure is left for the program to find.
    ///
    /// It does nothing inside a kernel, or once the runtime has been finalized.
    pub fn fence(&self) {
        for instance in (self.0.instances)() {
            let context = instance.context();
            if context.admit("fence", Self::LABEL).is_err() {
                return;
            }
            let Some(pass) = context.tools().pass() else { return };
            let identity = instance.identity();
            let waited = pass.around(
                |tool| tool.begin_fence(Self::LABEL, identity),
                |tool| tool.end_fence(Self::LABEL, identity),
                // Unlike the executor's own wait, a marker's leaves a failure where the program will find it.
                || instance.executor().marker()?.map_or(Ok(()), |marker| marker.wait()),
            );
            if let Err(error) = waited {
                self.0.broken.get_or_init(|| error);
            }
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
