//! One kind of a device's memory, in the order of one instance.

use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::Arc;

use einkorn_core::backend::{Accessibility, Allocator, Transfer};
use einkorn_core::{Error, Result};

use super::Queue;
use crate::driver::{DriverError, MemoryKind};
use crate::handles::Block;
use crate::pool::ALIGNMENT;

pub(crate) struct GpuAllocator {
    pub(crate) queue: Arc<Queue>,
    pub(crate) kind: MemoryKind,
}

impl GpuAllocator {
    fn is_pooled(&self) -> bool {
        self.queue.gpu.family.context.settings().get_gpu_pool()
    }
}

// SAFETY: the driver and the pool hand out disjoint, aligned blocks of this kind, and every operation goes through
// the instance's stream.
unsafe impl Allocator for GpuAllocator {
    fn name(&self) -> &'static str {
        (self.queue.gpu.family.memory_name)(self.kind)
    }

    fn accessibility(&self) -> Accessibility {
        match self.kind {
            MemoryKind::Device => Accessibility::Device,
            MemoryKind::PageLocked => Accessibility::PageLocked,
            MemoryKind::Unified => Accessibility::Unified,
        }
    }

    fn allocate(&self, layout: Layout) -> Result<Option<NonNull<u8>>> {
        let (line, pool) = (self.queue.open_line("allocate in", self.name())?, &self.queue.gpu.pool);
        if layout.align() > ALIGNMENT {
            let message =
                format!("memory is aligned to {ALIGNMENT} bytes, but {} were asked for", layout.align());
            return Err(Error::Backend { backend: self.queue.gpu.family.name.to_owned(), message });
        }
        let address = match self.is_pooled() {
            true => line.take_block(self.kind, layout.size()).map(|block| block.address),
            false => pool.allocate(self.kind, layout.size()),
        };
        match address {
            Err(DriverError::OutOfMemory) => Ok(None),
            other => line.check(other).map(Some),
        }
    }

    unsafe fn free(&self, address: NonNull<u8>, layout: Layout) {
        let gpu = &self.queue.gpu;
        match self.queue.line() {
            Some(line) if self.is_pooled() => {
                let block = Block { kind: self.kind, address, bytes: layout.size() };
                // SAFETY: the block is from this pool, its other users have been ordered before this stream, and
                // the line forgets its stream when dropped.
                unsafe { gpu.pool.give(block, Some(line.stream())) }
            }
            line => {
                // Both calls fail only on a ruined device, which runs nothing, and which the next wait reports.
                let _ = line.map(|line| line.drain());
                // SAFETY: the memory is the driver's, and the stream is idle or closed.
                let _ = unsafe { gpu.driver.free(self.kind, address) };
            }
        }
    }

    unsafe fn zero(&self, address: NonNull<u8>, bytes: usize) -> Result<()> {
        let line = self.queue.open_line("fill", self.name())?;
        // SAFETY: the stream is live, and the caller vouches for the memory, which is freed in the stream's order.
        line.check(unsafe { line.driver().zero(line.stream(), address, bytes) })
    }

    unsafe fn copy(&self, transfer: Transfer) -> Result<()> {
        let Transfer { destination, source, bytes, to_host, from_host } = transfer;
        let line = self.queue.open_line("copy in", self.name())?;
        // SAFETY: as in `zero`, and host memory is waited for below.
        line.check(unsafe { line.driver().copy(line.stream(), destination, source, bytes) })?;
        if to_host || from_host { line.wait() } else { Ok(()) }
    }

    fn sibling(&self, kind: Accessibility) -> Option<Arc<dyn Allocator>> {
        let kind = match kind {
            Accessibility::Device => MemoryKind::Device,
            Accessibility::PageLocked => MemoryKind::PageLocked,
            Accessibility::Unified => MemoryKind::Unified,
            _ => return None,
        };
        Some(Arc::new(Self { queue: self.queue.clone(), kind }))
    }
}
