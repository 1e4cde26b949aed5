//! The part of a backend that runs work.

use std::any::Any;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use super::{Allocator, Identity, Memory};
use crate::{Error, Result};

/// One queue of work: a set of host threads, or a stream on a device.
///
/// # Safety
///
/// [`reaches`](Self::reaches) must be true only of memory that this executor's work items can load and
/// store, and [`wait`](Self::wait) must not return while earlier work is still running. The provided
/// methods suit host threads; an executor whose launches return before they have run replaces them all.
pub unsafe trait Executor: Any + Send + Sync {
    /// Which instance this is.
    fn identity(&self) -> Identity;

    /// How many work items can run at once.
    fn concurrency(&self) -> usize;

    /// Names and values that describe the hardware and how it is used.
    fn configuration(&self) -> Vec<(String, String)>;

    /// Whether work items can use memory from `allocator`.
    fn reaches(&self, allocator: &dyn Allocator) -> bool;

    /// How this executor runs kernels.
    fn engine(&self) -> Engine<'_>;

    /// Waits for all earlier work, and returns the failure that it left, if any.
    fn wait(&self) -> Result<()>;

    /// Marks the present end of the queue, without waiting. `None` says that all earlier work has finished.
    ///
    /// It is also called after finalization, when a view is dropped.
    fn marker(&self) -> Result<Option<Arc<dyn Marker>>> {
        self.wait().map(|()| None)
    }

    /// Holds all later work, allocators' included, until `marker` is reached. The marker may be any executor's:
    /// downcast it to wait on the device, and otherwise wait for it here.
    fn queue_wait(&self, marker: &dyn Marker) -> Result<()> {
        marker.wait()
    }

    /// Whether work that has finished left a failure for [`wait`](Self::wait) to return. It never blocks.
    fn has_failed(&self) -> bool {
        false
    }

    /// Queues a copy of a nonzero number of bytes, without waiting. Host executors are never asked.
    ///
    /// # Safety
    ///
    /// This executor reaches both sides, which do not overlap. Until the copy has run they stay allocated,
    /// nothing writes the source, and nothing uses the destination.
    unsafe fn queue_copy(
        &self,
        _destination: NonNull<u8>,
        _source: NonNull<u8>,
        _bytes: usize,
    ) -> Result<()> {
        let backend = self.identity().name.to_owned();
        Err(Error::Backend { backend, message: "it cannot queue copies".to_owned() })
    }

    /// The memory of a new instance on the same device, if the backend has use for more than one.
    fn new_instance(&self) -> Result<Option<Memory>> {
        Ok(None)
    }

    /// The vendor's handle of the queue, such as a `CUstream`, if it has one.
    fn raw_stream(&self) -> Option<NonNull<c_void>> {
        None
    }
}

/// A point in an executor's queue, such as a CUDA event. It may outlive its executor.
///
/// # Safety
///
/// It is reached only when all work queued before it has finished, with its effects visible to the host.
pub unsafe trait Marker: Any + Send + Sync {
    /// Whether the point has been reached. It never blocks.
    fn is_reached(&self) -> Result<bool>;

    /// Blocks until the point has been reached. A kernel's failure stays with the executor.
    fn wait(&self) -> Result<()>;
}

/// The form of a kernel that an executor runs.
#[non_exhaustive]
pub enum Engine<'a> {
    /// The native closure, on host threads.
    Host(&'a dyn Threads),
    /// The translated program, on a device.
    #[doc(hidden)]
    Device(&'a dyn super::device::Device),
}

/// Host threads that run the parts of a launch. einkorn cuts the work up and runs the loops.
///
/// # Safety
///
/// [`run`](Self::run) must call `part` exactly once for each number, and must not return before every call
/// has, with their effects visible to the caller.
pub unsafe trait Threads: Sync {
    /// How many parts can run at once. It never changes.
    fn count(&self) -> usize;

    /// Calls `part(0)` to `part(parts - 1)`, where `parts` is at most [`count`](Self::count).
    ///
    /// The calls do not unwind and never wait for one that has not started, so they may run in any order
    /// and on any threads. Giving a number to the same thread each time keeps its data in that thread's cache.
    fn run(&self, parts: usize, part: &(dyn Fn(usize) + Sync));
}
