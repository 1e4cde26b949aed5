//! Memory spaces.

use std::alloc::Layout;
use std::fmt::Debug;

use crate::Result;
use crate::backend::{Accessibility, Allocation, Memory, Transfer};

/// Where a view's elements live. The type says what is known at compile time; the handle does the work.
///
/// # Safety
///
/// [`handle`](Self::handle) must return the same memory every time.
pub unsafe trait MemorySpace:
    Placement<Target = Self> + Clone + Debug + Send + Sync + 'static
{
    /// The allocator behind this space.
    fn handle(&self) -> &Memory;

    /// The space's name, such as `Host` or `Cuda`.
    fn name(&self) -> &'static str {
        self.handle().allocator().name()
    }

    /// Who can load and store this memory.
    fn accessibility(&self) -> Accessibility {
        self.handle().allocator().accessibility()
    }

    /// Allocates uninitialised bytes under a label, which errors and tools show.
    fn allocate(&self, label: &str, layout: Layout) -> Result<Allocation> {
        self.handle().allocate(label, layout)
    }

    /// Copies bytes within this space, or between it and the host. Programs use `deep_copy` on views.
    ///
    /// # Safety
    ///
    /// As for [`Allocator::copy`](crate::backend::Allocator::copy).
    unsafe fn copy(&self, transfer: Transfer) -> Result<()> {
        self.handle().instance().context().admit("copy in", self.name())?;
        // SAFETY: the caller's promise.
        unsafe { self.handle().allocator().copy(transfer) }
    }
}

/// A memory space whose views host code can index.
///
/// # Safety
///
/// The space's accessibility must [include the host](Accessibility::includes_host).
#[diagnostic::on_unimplemented(
    message = "host code cannot index a view in `{Self}`, which may be on a GPU",
    note = "read it in a kernel, or copy it to the host with `to_vec` or `deep_copy`",
    note = "a `#[device]` function takes a `ViewRef`, which a kernel passes as `view.view()`"
)]
pub unsafe trait HostAccessible: MemorySpace {}

/// The memory of the default space, which is chosen at run time. Host code never indexes it.
#[derive(Clone, Debug)]
pub struct DefaultMemory(pub(crate) Memory);

// SAFETY: the handle is a field that never changes.
unsafe impl MemorySpace for DefaultMemory {
    #[inline]
    fn handle(&self) -> &Memory {
        &self.0
    }
}

/// Ordinary host memory.
#[derive(Clone, Debug)]
pub struct HostMemory(Memory);

impl HostMemory {
    /// Wraps `memory`, or returns `None` if it is not host memory.
    pub fn new(memory: Memory) -> Option<Self> {
        (memory.allocator().accessibility() == Accessibility::Host).then_some(Self(memory))
    }
}

// SAFETY: the handle is a field that never changes.
unsafe impl MemorySpace for HostMemory {
    #[inline]
    fn handle(&self) -> &Memory {
        &self.0
    }
}

// SAFETY: `new` checked the accessibility.
unsafe impl HostAccessible for HostMemory {}

/// Where a new view goes: an execution space, which stands for its memory, or a memory space.
#[diagnostic::on_unimplemented(
    message = "a view cannot be allocated in `{Self}`",
    note = "pass a reference to an execution space or a memory space"
)]
pub trait Placement {
    /// The type of the memory.
    type Target: MemorySpace;

    /// The memory.
    fn target(&self) -> &Self::Target;
}
