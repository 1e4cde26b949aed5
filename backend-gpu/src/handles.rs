//! Owners of a driver's handles and memory.

use std::ptr::NonNull;
use std::sync::Arc;

use crate::driver::{Driver, DriverResult, Event, MemoryKind, Stream};

/// An event that has been recorded, and is destroyed on drop.
pub(crate) struct Point {
    driver: Arc<dyn Driver>,
    pub(crate) event: Event,
}

impl Point {
    /// The present end of a stream. Only `timed` points can be compared.
    ///
    /// # Safety
    ///
    /// The stream is a live one of this driver.
    pub(crate) unsafe fn at_end(driver: &Arc<dyn Driver>, stream: Stream, timed: bool) -> DriverResult<Self> {
        let point = Self { driver: driver.clone(), event: driver.create_event(timed)? };
        // SAFETY: the event is new, and the caller vouches for the stream.
        unsafe { driver.record(stream, point.event) }?;
        Ok(point)
    }

    pub(crate) fn is_of(&self, driver: &Arc<dyn Driver>) -> bool {
        Arc::ptr_eq(&self.driver, driver)
    }

    pub(crate) fn is_reached(&self) -> DriverResult<bool> {
        // SAFETY: the event lives until `self` is dropped.
        unsafe { self.driver.is_reached(self.event) }
    }

    pub(crate) fn wait(&self) -> DriverResult<()> {
        // SAFETY: the event lives until `self` is dropped.
        unsafe { self.driver.wait_event(self.event) }
    }

    /// The time since an earlier point of the same driver. Both are timed, and have been reached.
    pub(crate) fn since(&self, earlier: &Self) -> DriverResult<std::time::Duration> {
        assert!(earlier.is_of(&self.driver), "points of different devices cannot be compared");
        // SAFETY: both events are live ones of this driver.
        unsafe { self.driver.elapsed(earlier.event, self.event) }
    }
}

impl Drop for Point {
    fn drop(&mut self) {
        // SAFETY: this is the event's only owner. It fails only on a ruined device, which other calls report.
        let _ = unsafe { self.driver.destroy_event(self.event) };
    }
}

/// Memory from a pool. Whoever holds it must give it back.
#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) kind: MemoryKind,
    pub(crate) address: NonNull<u8>,
    /// The size that was asked for.
    pub(crate) bytes: usize,
}

// SAFETY: a block is only an address, and gives no access to the memory.
unsafe impl Send for Block {}
// SAFETY: as for `Send`.
unsafe impl Sync for Block {}

impl Block {
    /// The address, as a kernel's argument.
    pub(crate) fn word(&self) -> u64 {
        self.address.as_ptr().expose_provenance() as u64
    }
}
