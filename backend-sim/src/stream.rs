//! Streams, each with a thread that runs its work in order, and points in them.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};

use einkorn_backend_gpu::driver::{DriverError, DriverResult};
use parking_lot::{Condvar, Mutex};

use crate::Monitor;

/// Whether a device still works. As on a GPU, a launch that goes wrong ruins it, and later work is skipped.
#[derive(Default)]
pub(crate) struct Health(OnceLock<DriverError>);

impl Health {
    pub(crate) fn check(&self) -> DriverResult<()> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn is_ruined(&self) -> bool {
        self.0.get().is_some()
    }

    pub(crate) fn ruin(&self, error: impl FnOnce() -> DriverError) {
        self.0.get_or_init(error);
    }
}

/// How many pieces of work a stream has finished.
#[derive(Default)]
pub(crate) struct Progress {
    finished: Mutex<u64>,
    changed: Condvar,
}

impl Progress {
    pub(crate) fn advance(&self) {
        *self.finished.lock() += 1;
        self.changed.notify_all();
    }
}

/// The moment when a stream has finished `count` pieces of work. The default has been reached.
#[derive(Clone, Default)]
pub(crate) struct Point {
    pub(crate) progress: Arc<Progress>,
    pub(crate) count: u64,
}

impl Point {
    pub(crate) fn is_reached(&self) -> bool {
        *self.progress.finished.lock() >= self.count
    }

    pub(crate) fn wait(&self) {
        self.progress.changed.wait_while(&mut self.progress.finished.lock(), |done| *done < self.count);
    }
}

type Work = Box<dyn FnOnce(&Health) -> Result<(), String> + Send>;

/// A stream. Dropping it waits for its work.
pub(crate) struct Queue {
    end: Mutex<Point>,
    /// `None` only while the queue is dropped.
    worker: Option<(mpsc::Sender<Work>, JoinHandle<()>)>,
}

impl Queue {
    pub(crate) fn new(health: Arc<Health>, monitor: Monitor) -> io::Result<Self> {
        let end = Point::default();
        let progress = end.progress.clone();
        let (sender, receiver) = mpsc::channel::<Work>();
        let thread = thread::Builder::new().name("einkorn-sim".into()).spawn(move || {
            for work in receiver {
                // The work is dropped before it counts as finished, and with it its hold on memory and code.
                if health.is_ruined() {
                    drop(work);
                } else if let Err(message) = panic::catch_unwind(AssertUnwindSafe(|| work(&health)))
                    .unwrap_or_else(|_| Err("the simulator panicked".into()))
                {
                    health.ruin(|| monitor.fault("a launch", message));
                }
                progress.advance();
            }
        })?;
        Ok(Self { end: Mutex::new(end), worker: Some((sender, thread)) })
    }

    pub(crate) fn push(&self, work: impl FnOnce(&Health) -> Result<(), String> + Send + 'static) {
        let mut end = self.end.lock();
        if self.worker.as_ref().is_some_and(|(sender, _)| sender.send(Box::new(work)).is_ok()) {
            end.count += 1;
        }
    }

    pub(crate) fn push_wait(&self, point: Point) {
        self.push(move |_| {
            point.wait();
            Ok(())
        });
    }

    pub(crate) fn end(&self) -> Point {
        self.end.lock().clone()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            // The thread catches the panics of its work, so there is no error to pass on.
            _ = thread.join();
        }
    }
}
