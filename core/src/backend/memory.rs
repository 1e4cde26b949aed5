//! The part of a backend that owns memory, and the handles around it.

use std::alloc::Layout;
use std::any::Any;
use std::fmt;
use std::ptr::NonNull;
use std::sync::Arc;

use super::Instance;
use crate::tools::Buffer;
use crate::{Error, Result};

/// Who can load and store a kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Accessibility {
    /// Host threads only, so no use of it is ever pending.
    Host,
    /// One device only.
    Device,
    /// Host threads and one device. It stays on the host, where the device reaches it over the bus.
    PageLocked,
    /// Host threads and one device. Its pages move to whichever uses them.
    Unified,
}

impl Accessibility {
    /// Whether host threads can load and store the memory, once pending launches have finished with it.
    #[inline]
    pub fn includes_host(self) -> bool {
        self != Self::Device
    }
}

/// A source of memory of one kind.
///
/// # Safety
///
/// [`allocate`](Self::allocate) must return memory that fits the layout and overlaps no other live
/// allocation, and [`accessibility`](Self::accessibility) must be true of it. Every operation must take
/// effect after the kernels launched before it, and before those launched after it, on the instance that
/// [`Memory::new`] pairs it with. einkorn orders other instances and the host against that one.
pub unsafe trait Allocator: Any + Send + Sync {
    /// The memory space's name, in Kokkos's spelling where it has one: `Host`, `Cuda`, `HIP`.
    fn name(&self) -> &'static str;

    /// Who can load and store this memory.
    fn accessibility(&self) -> Accessibility;

    /// Returns uninitialised memory, or `None` if there is no room. The size is never zero.
    fn allocate(&self, layout: Layout) -> Result<Option<NonNull<u8>>>;

    /// Frees memory once pending work has finished with it. It is also called after finalization.
    ///
    /// # Safety
    ///
    /// `address` came from `allocate(layout)` on this allocator, and is not used again.
    unsafe fn free(&self, address: NonNull<u8>, layout: Layout);

    /// Sets bytes to zero.
    ///
    /// # Safety
    ///
    /// The bytes lie in one allocation from this allocator, and the caller has them to itself.
    unsafe fn zero(&self, address: NonNull<u8>, bytes: usize) -> Result<()>;

    /// Copies bytes. If either side is host memory, the copy is complete on return, and a failure that
    /// earlier work left is returned.
    ///
    /// # Safety
    ///
    /// Each side is memory from this allocator or host memory, as its flag says. They do not overlap,
    /// nothing writes the source, and the caller has the destination to itself.
    unsafe fn copy(&self, transfer: Transfer) -> Result<()>;

    /// The allocator of another kind of memory for the same instance, if the backend has that kind.
    fn sibling(&self, _kind: Accessibility) -> Option<Arc<dyn Allocator>> {
        None
    }
}

/// One contiguous copy.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The first byte to write.
    pub destination: NonNull<u8>,
    /// The first byte to read.
    pub source: NonNull<u8>,
    /// How many bytes to copy; never zero.
    pub bytes: usize,
    /// Whether the destination is host memory.
    pub to_host: bool,
    /// Whether the source is host memory.
    pub from_host: bool,
}

/// An [`Allocator`], with the instance that fills and rearranges its memory.
#[derive(Clone)]
pub struct Memory {
    instance: Instance,
    allocator: Arc<dyn Allocator>,
}

impl Memory {
    /// Pairs `allocator` with an instance that reaches it. Managed views come to the first memory that an
    /// instance is paired with.
    pub fn new(instance: Instance, allocator: Arc<dyn Allocator>) -> Self {
        instance.adopt(&allocator);
        Self { instance, allocator }
    }

    /// Whether the work items of `instance` can use this memory.
    #[inline]
    pub(crate) fn is_reached_by(&self, instance: &Instance) -> bool {
        // Nothing tracks the uses of plain host memory, so none may be left pending.
        instance.executor().reaches(self.allocator())
            && !(instance.queue().is_asynchronous() && self.allocator.accessibility() == Accessibility::Host)
    }

    /// The instance that fills and rearranges this memory.
    #[inline]
    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    /// The allocator.
    #[inline]
    pub fn allocator(&self) -> &dyn Allocator {
        &*self.allocator
    }

    pub(crate) fn allocate(&self, label: &str, layout: Layout) -> Result<Allocation> {
        self.instance.context().admit("allocate", label)?;
        let address = match layout.size() {
            0 => layout.dangling_ptr(),
            bytes => self.allocator.allocate(layout)?.ok_or_else(|| Error::OutOfMemory {
                label: label.to_owned(),
                memory: self.allocator.name().to_owned(),
                bytes,
            })?,
        };
        let allocation = Allocation { memory: self.clone(), label: label.into(), address, layout };
        self.instance.context().tools().allocated(&allocation.as_buffer());
        Ok(allocation)
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.allocator.name())
    }
}

/// Labelled bytes in a memory space, freed on drop.
#[derive(Debug)]
pub struct Allocation {
    memory: Memory,
    label: Arc<str>,
    address: NonNull<u8>,
    layout: Layout,
}

// SAFETY: an allocation owns its bytes and gives no access to them, and its allocator is `Send + Sync`.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// The label that errors and tools show.
    #[inline]
    pub fn label(&self) -> &Arc<str> {
        &self.label
    }

    /// The memory that the bytes came from.
    #[inline]
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The first byte, which only code that reaches the memory may use.
    #[inline]
    pub fn address(&self) -> NonNull<u8> {
        self.address
    }

    /// The size in bytes.
    pub fn bytes(&self) -> usize {
        self.layout.size()
    }

    pub(crate) fn as_buffer(&self) -> Buffer<'_> {
        Buffer {
            memory: self.memory.allocator.name(),
            label: &self.label,
            address: self.address.addr().get(),
            bytes: self.bytes(),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.memory.instance.context().tools().deallocated(&self.as_buffer());
        if self.bytes() > 0 {
            // SAFETY: `Memory::allocate` got this address for this layout, and its only owner is going away.
            unsafe { self.memory.allocator.free(self.address, self.layout) }
        }
    }
}

/// Makes the compiler take host memory for initialised, with whatever values it has.
///
/// # Safety
///
/// The caller has the bytes to itself.
#[allow(unused_variables, reason = "only some targets need the length")]
pub(crate) unsafe fn freeze(start: *mut u8, bytes: usize) {
    cfg_select! {
        all(not(miri), any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64")) => {
            // SAFETY: it does nothing, which is one way of writing to each byte the value that it has.
            unsafe { std::arch::asm!("/* {0} */", in(reg) start, options(nostack, preserves_flags)) }
        }
        _ => {
            // SAFETY: the caller's promise.
            unsafe { start.write_bytes(0, bytes) }
        }
    }
}
