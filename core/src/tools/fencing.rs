//! Fences that tools ask for.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::backend::{Identity, Instance};
use crate::{Error, Result};

/// Lets a tool wait for all of a runtime's work. It does not keep the runtime alive.
#[derive(Clone)]
pub struct Fencer(Arc<State>);

struct State {
    instances: Box<dyn Fn() -> Vec<Instance> + Send + Sync>,
    /// Waiting takes a kernel's failure from its instance. The program did not ask to wait, so the failure is
    /// kept here for the call that would have returned it.
    failures: Mutex<Vec<(Identity, Error)>>,
}

impl Fencer {
    /// The label of a tool's fences. Stock Kokkos tools hide fences by its last four words.
    pub const LABEL: &'static str = "einkorn: Kokkos Profile Tool Fence";

    pub(super) fn new(instances: impl Fn() -> Vec<Instance> + Send + Sync + 'static) -> Self {
        Self(Arc::new(State { instances: Box::new(instances), failures: Mutex::default() }))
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
                || instance.executor().wait(),
            );
            if let Err(error) = waited {
                let mut failures = self.0.failures.lock();
                // As on the instance itself, the first failure stands until it has been delivered.
                if failures.iter().all(|(failed, _)| *failed != identity) {
                    failures.push((identity, error));
                }
            }
        }
    }

    /// Returns the failure that a tool's fence took from `instance`, or from any if that is `None`.
    pub(super) fn take_failure(&self, instance: Option<Identity>) -> Result<()> {
        let mut failures = self.0.failures.lock();
        let found = failures.iter().position(|(failed, _)| instance.is_none_or(|wanted| wanted == *failed));
        found.map_or(Ok(()), |at| Err(failures.remove(at).1))
    }
}

impl fmt::Debug for Fencer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fencer").finish_non_exhaustive()
    }
}
