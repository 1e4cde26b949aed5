//! The backends that are running, in the order in which they started.

use std::any::Any;
use std::io::Write;

use einkorn_core::Backend;
use einkorn_core::backend::Context;
use einkorn_core::{DefaultSpace, Error, Result};
use parking_lot::Mutex;

/// A [`Backend`] whose type is known only at run time.
trait AnyBackend: Any + Send {
    fn describe(&self) -> String;
    fn stop(&self) -> Result<()>;
}

impl<B: Backend> AnyBackend for B {
    fn describe(&self) -> String {
        self.configuration()
    }

    fn stop(&self) -> Result<()> {
        self.finalize()
    }
}

/// Starts one backend, and returns its default instance.
pub(super) type Start = fn(&Started) -> Result<DefaultSpace>;

/// The [`Start`] of backend `B`.
pub(super) fn start<B: Backend>(started: &Started) -> Result<DefaultSpace> {
    Ok(DefaultSpace::from_space(&started.space::<B>()?))
}

/// Finalizes on drop, which is also what unwinds a failed start.
pub(super) struct Started {
    context: Context,
    backends: Mutex<Vec<Box<dyn AnyBackend>>>,
    finalized: bool,
}

impl Started {
    pub fn new(context: Context) -> Self {
        Self { context, backends: Mutex::default(), finalized: false }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn space<B: Backend>(&self) -> Result<B> {
        self.context.admit("initialize", B::NAME)?;
        let mut backends = self.backends.lock();
        if let Some(running) = backends.iter().find_map(|backend| (&**backend as &dyn Any).downcast_ref()) {
            return Ok(B::clone(running));
        }
        let space = B::initialize(&self.context)?;
        backends.push(Box::new(space.clone()));
        Ok(space)
    }

    pub fn configuration(&self) -> String {
        self.backends.lock().iter().map(|backend| backend.describe()).collect()
    }

    pub fn finalize(&mut self) -> Result<()> {
        self.finalized = true;
        let waited = self.context.finalize();
        if let Err(Error::InsideKernel { .. }) = waited {
            return waited;
        }
        self.backends.get_mut().drain(..).rev().map(|backend| backend.stop()).fold(waited, Result::and)
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if !self.finalized
            && let Err(error) = self.finalize()
        {
            // This may be a kernel's failure, so disabling warnings does not hide it.
            let _ = writeln!(std::io::stderr(), "einkorn: error found while dropping the runtime: {error}");
        }
    }
}
