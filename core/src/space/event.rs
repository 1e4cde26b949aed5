//! Points in an instance's queue.

use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::backend::{Instance, Marker};

/// A point in an instance's queue, from [`ExecutionSpace::event`](crate::ExecutionSpace::event).
///
/// einkorn orders the uses of views by itself. An event is for what it cannot see, such as another library's work on
/// the stream, and for learning how far a GPU has got without waiting for the rest.
#[derive(Clone)]
pub struct Event {
    instance: Instance,
    /// Nothing, if there was no work to wait for.
    marker: Option<Arc<dyn Marker>>,
}

impl Event {
    pub(super) fn at_end(instance: &Instance) -> Result<Self> {
        instance.context().admit("take an event on", instance.identity().name)?;
        Ok(Self { instance: instance.clone(), marker: instance.executor().marker()? })
    }

    pub(super) fn hold(&self, instance: &Instance) -> Result<()> {
        instance.context().admit("wait for an event on", instance.identity().name)?;
        self.marker.as_deref().map_or(Ok(()), |marker| instance.executor().queue_wait(marker))
    }

    /// Whether all the work before the event has finished. It never blocks.
    pub fn is_reached(&self) -> Result<bool> {
        self.marker.as_deref().map_or(Ok(true), Marker::is_reached)
    }

    /// Waits for the work before the event, and returns the failure that its instance has, if any.
    pub fn wait(&self) -> Result<()> {
        self.instance.context().admit("wait for an event on", self.instance.identity().name)?;
        self.marker.as_deref().map_or(Ok(()), Marker::wait)?;
        self.instance.queue().failure()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.instance).finish()
    }
}
