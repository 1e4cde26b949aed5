//! The memories that go with an execution space, and where a new view may be placed.

use super::ExecutionSpace;
use crate::backend::{Accessibility, Memory};
use crate::{DefaultMemory, Error, HostAccessible, HostMemory, MemorySpace, Placement, Result};

macro_rules! shared_memories {
    ($($(#[$doc:meta])* $name:ident: $kind:ident, $words:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// Host code can index its views, and first waits for the launches that conflict.
        #[derive(Clone, Debug)]
        pub struct $name(Memory);

        impl $name {
            /// That memory for the device of `space`. For a host space it is the space's own memory, so a program
            /// that asks for it runs anywhere.
            pub fn of(space: &impl ExecutionSpace) -> Result<Self> {
                sibling(space.memory().handle(), Accessibility::$kind, $words).map(Self)
            }
        }

        // SAFETY: the handle is a field that never changes.
        unsafe impl MemorySpace for $name {
            #[inline]
            fn handle(&self) -> &Memory {
                &self.0
            }
        }

        // SAFETY: `sibling` checked the accessibility.
        unsafe impl HostAccessible for $name {}
    )*};
}

shared_memories! {
    /// Host memory that a GPU reaches over the bus. Copies to and from it run at the bus's full speed, and can
    /// overlap other work.
    PageLockedMemory: PageLocked, "page-locked";
    /// Memory whose pages the driver moves to the host or the GPU, whichever touches them.
    UnifiedMemory: Unified, "unified";
}

/// Memory for the same instance as `memory` that is of `kind`, or else is plain host memory.
fn sibling(memory: &Memory, kind: Accessibility, words: &str) -> Result<Memory> {
    if [kind, Accessibility::Host].contains(&memory.allocator().accessibility()) {
        return Ok(memory.clone());
    }
    match memory.allocator().sibling(kind).filter(|allocator| allocator.accessibility() == kind) {
        Some(allocator) => Ok(Memory::new(memory.instance().clone(), allocator)),
        None => Err(Error::Unavailable {
            backend: memory.instance().identity().name.to_owned(),
            reason: format!("it has no {words} memory"),
        }),
    }
}

impl<S: ExecutionSpace> Placement for S {
    type Target = S::Memory;

    fn target(&self) -> &S::Memory {
        self.memory()
    }
}

macro_rules! placements {
    ($($memory:ty),*) => {$(
        impl Placement for $memory {
            type Target = Self;

            fn target(&self) -> &Self {
                self
            }
        }
    )*};
}

placements!(DefaultMemory, HostMemory, PageLockedMemory, UnifiedMemory);
