//! A device that runs nothing until somebody waits for it, so that a missing wait gives wrong numbers every time.

use std::alloc::Layout;
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::backend::device::{Device, Launch};
use crate::backend::{
    Accessibility, Allocator, Context, Engine, Executor, Identity, Instance, Marker, Memory, SpaceKind,
    Transfer,
};
use crate::{DefaultSpace, Error, Result};

type Work = Box<dyn FnOnce() + Send>;

/// What freed and fresh memory is filled with.
const POISON: u8 = 0xDD;

#[derive(Default)]
pub(super) struct Stream {
    pending: Mutex<VecDeque<Work>>,
    queued: AtomicUsize,
    finished: AtomicUsize,
    failed: AtomicBool,
    pub(super) markers: AtomicUsize,
    /// Freed memory is poisoned and kept, so that a late use is seen and is harmless.
    heap: Mutex<Vec<Vec<u64>>>,
}

impl Stream {
    pub(super) fn space(context: &Context, instance: u32) -> (DefaultSpace, Arc<Self>) {
        let stream = Arc::<Self>::default();
        let instance = Instance::new(context, Arc::new(Lazy(stream.clone(), instance)));
        let memory = Memory::new(instance, Arc::new(Heap(stream.clone(), Accessibility::Device)));
        (DefaultSpace::from_memory(memory), stream)
    }

    fn push(&self, work: impl FnOnce() + Send + 'static) {
        self.pending.lock().push_back(Box::new(work));
        self.queued.fetch_add(1, Relaxed);
    }

    fn push_copy(&self, to: NonNull<u8>, from: NonNull<u8>, bytes: usize) {
        let (to, from) = (to.expose_provenance().get(), from.expose_provenance().get());
        // SAFETY: device memory is never given back, and a copy that involves the host runs at once.
        self.push(move || unsafe { (to as *mut u8).copy_from(from as *const u8, bytes) });
    }

    fn push_fill(&self, at: NonNull<u8>, byte: u8, bytes: usize) {
        let at = at.expose_provenance().get();
        // SAFETY: device memory is never given back.
        self.push(move || unsafe { (at as *mut u8).write_bytes(byte, bytes) });
    }

    pub(super) fn push_failure(self: &Arc<Self>) {
        let stream = self.clone();
        self.push(move || stream.failed.store(true, Relaxed));
    }

    pub(super) fn backlog(&self) -> usize {
        self.queued.load(Relaxed) - self.finished.load(Relaxed)
    }

    fn run_to(&self, count: usize) {
        while self.finished.load(Relaxed) < count {
            let work =
                self.pending.lock().pop_front().expect("streams do not wait for each other in a circle");
            work();
            self.finished.fetch_add(1, Relaxed);
        }
    }

    fn drain(&self) -> Result<()> {
        self.run_to(self.queued.load(Relaxed));
        let failure = Error::Backend { backend: "Lazy".to_owned(), message: "a kernel failed".to_owned() };
        if self.failed.swap(false, Relaxed) { Err(failure) } else { Ok(()) }
    }
}

struct Event(Arc<Stream>, usize);

// SAFETY: it is reached when the stream has run all that came before it.
unsafe impl Marker for Event {
    fn is_reached(&self) -> Result<bool> {
        Ok(self.0.finished.load(Relaxed) >= self.1)
    }

    fn wait(&self) -> Result<()> {
        self.0.run_to(self.1);
        Ok(())
    }
}

struct Lazy(Arc<Stream>, u32);

impl Device for Lazy {
    fn strided(&self) -> &'static crate::backend::strided::Strided {
        &crate::STRIDED
    }

    fn team_limits(
        &self,
        _: &crate::ir::Program,
        _: &[u64],
        _: crate::backend::device::TeamRequest,
    ) -> crate::TeamLimits {
        unreachable!("these tests have no teams")
    }

    fn release_scratch(&self) -> usize {
        0
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        panic!("the mock only copies, but was given kernel `{}`", launch.label)
    }
}

// SAFETY: all its memory is on the host, and `wait` runs all the work.
unsafe impl Executor for Lazy {
    fn identity(&self) -> Identity {
        Identity { name: "Lazy", kind: SpaceKind::Other, device: 0, instance: self.1 }
    }

    fn concurrency(&self) -> usize {
        1
    }

    fn configuration(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn reaches(&self, allocator: &dyn Allocator) -> bool {
        allocator.name() == "Lazy"
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Device(self)
    }

    fn wait(&self) -> Result<()> {
        self.0.drain()
    }

    fn marker(&self) -> Result<Option<Arc<dyn Marker>>> {
        self.0.markers.fetch_add(1, Relaxed);
        Ok(Some(Arc::new(Event(self.0.clone(), self.0.queued.load(Relaxed)))))
    }

    fn queue_wait(&self, marker: &dyn Marker) -> Result<()> {
        let Event(stream, count) = (marker as &dyn std::any::Any).downcast_ref().expect("it is the mock's");
        let (stream, count) = (stream.clone(), *count);
        self.0.push(move || stream.run_to(count));
        Ok(())
    }

    fn has_failed(&self) -> bool {
        self.0.failed.load(Relaxed)
    }

    unsafe fn queue_copy(&self, destination: NonNull<u8>, source: NonNull<u8>, bytes: usize) -> Result<()> {
        self.0.push_copy(destination, source, bytes);
        Ok(())
    }
}

struct Heap(Arc<Stream>, Accessibility);

// SAFETY: each allocation is a vector of its own, and every operation goes through the stream.
unsafe impl Allocator for Heap {
    fn name(&self) -> &'static str {
        "Lazy"
    }

    fn accessibility(&self) -> Accessibility {
        self.1
    }

    fn allocate(&self, layout: Layout) -> Result<Option<NonNull<u8>>> {
        let mut words = vec![0_u64; layout.size().div_ceil(8)];
        let address = NonNull::new(words.as_mut_ptr().cast()).expect("a vector has an address");
        self.0.heap.lock().push(words);
        // As in a pool, the memory's last user may not have finished.
        self.0.push_fill(address, POISON, layout.size());
        Ok(Some(address))
    }

    unsafe fn free(&self, address: NonNull<u8>, layout: Layout) {
        self.0.push_fill(address, POISON, layout.size());
    }

    unsafe fn zero(&self, address: NonNull<u8>, bytes: usize) -> Result<()> {
        self.0.push_fill(address, 0, bytes);
        Ok(())
    }

    unsafe fn copy(&self, transfer: Transfer) -> Result<()> {
        self.0.push_copy(transfer.destination, transfer.source, transfer.bytes);
        self.0.drain()
    }

    fn sibling(&self, kind: Accessibility) -> Option<Arc<dyn Allocator>> {
        Some(Arc::new(Self(self.0.clone(), kind)))
    }
}
