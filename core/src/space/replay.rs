//! The span in which a device may hold launches back.

use std::sync::atomic::Ordering;

use crate::backend::device::Device;
use crate::backend::{Engine, Instance};

/// Dropping it queues the launches, so an error or a panic in between loses none.
pub(super) struct Replay<'a> {
    instance: &'a Instance,
    device: &'a dyn Device,
}

impl<'a> Replay<'a> {
    /// Nothing, if launches go on as they did: on the host, or inside another replay.
    pub(super) fn begin(instance: &'a Instance) -> Option<Self> {
        let Engine::Device(device) = instance.executor().engine() else { return None };
        device.begin_replay().then(|| {
            instance.queue().replays.fetch_add(1, Ordering::Relaxed);
            Self { instance, device }
        })
    }
}

impl Drop for Replay<'_> {
    fn drop(&mut self) {
        self.device.end_replay();
        self.instance.queue().replays.fetch_sub(1, Ordering::Relaxed);
    }
}
