//! Handles that are numbers and never reused, so that a stale or foreign one is an error.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use einkorn_backend_gpu::driver::{DriverError, DriverResult};
use parking_lot::Mutex;

use crate::Monitor;

static NEXT: AtomicUsize = AtomicUsize::new(1);

/// The streams, the events, the graphs or the modules of one device.
pub(crate) struct Handles<T> {
    what: &'static str,
    items: Mutex<HashMap<usize, Arc<T>>>,
    monitor: Monitor,
}

impl<T> Handles<T> {
    pub(crate) fn new(what: &'static str, monitor: &Monitor) -> Self {
        Self { what, items: Mutex::default(), monitor: monitor.clone() }
    }

    pub(crate) fn insert(&self, item: T) -> *mut c_void {
        let number = NEXT.fetch_add(1, Relaxed);
        self.items.lock().insert(number, Arc::new(item));
        ptr::without_provenance_mut(number)
    }

    pub(crate) fn get(&self, call: &'static str, handle: *mut c_void) -> DriverResult<Arc<T>> {
        self.items.lock().get(&handle.addr()).cloned().ok_or_else(|| self.unknown(call))
    }

    pub(crate) fn remove(&self, call: &'static str, handle: *mut c_void) -> DriverResult<Arc<T>> {
        self.items.lock().remove(&handle.addr()).ok_or_else(|| self.unknown(call))
    }

    fn unknown(&self, call: &'static str) -> DriverError {
        self.monitor
            .fault(call, format!("the {} has been destroyed, or belongs to another device", self.what))
    }
}
