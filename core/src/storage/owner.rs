//! What stands behind a view's elements.

use std::sync::{Arc, LazyLock, OnceLock};

use super::managed::{Destination, Sides};
use super::{Access, Block, Span};
use crate::backend::{Accessibility, Context, Instance};
use crate::reentry::refuse_inside_kernel;
use crate::{Error, Result};

/// A label, and the memory that goes by it.
pub(crate) struct Owner {
    pub(crate) label: Arc<str>,
    pub(crate) storage: Storage,
    lent: OnceLock<Box<Owner>>,
}

#[allow(clippy::large_enum_variant, reason = "an owner is always boxed")]
pub(crate) enum Storage {
    /// Host memory that is borrowed. Nothing is pending on it, and no device may use it.
    Borrowed,
    /// Memory that the caller has checked and booked for the launch that it is making. Only launches see it.
    Booked,
    /// One block.
    Fixed(Block),
    /// A block in each memory that the elements have visited.
    Managed(Sides),
}

impl Owner {
    pub(crate) fn new(label: Arc<str>, storage: Storage) -> Self {
        Self { label, storage, lent: OnceLock::new() }
    }

    pub(crate) fn of_block(block: Block) -> Box<Self> {
        Box::new(Self::new(block.label.clone(), Storage::Fixed(block)))
    }

    /// The owner of every slice and array that is borrowed as a view.
    pub(crate) fn of_slices() -> &'static Self {
        static SLICES: LazyLock<Owner> = LazyLock::new(|| Owner::new("borrowed".into(), Storage::Borrowed));
        &SLICES
    }

    /// The owner of these elements while host code has them.
    pub(crate) fn lent(&self) -> &Self {
        match self.storage {
            Storage::Borrowed => self,
            _ => self.lent.get_or_init(|| Box::new(Self::new(self.label.clone(), Storage::Borrowed))),
        }
    }

    pub(crate) fn block(&self) -> Option<&Block> {
        match &self.storage {
            Storage::Fixed(block) => Some(block),
            _ => None,
        }
    }

    /// The instance that the view was made on.
    pub(crate) fn instance(&self) -> Option<&Instance> {
        match &self.storage {
            Storage::Borrowed | Storage::Booked => None,
            Storage::Fixed(block) => Some(block.memory.instance()),
            Storage::Managed(sides) => Some(sides.instance()),
        }
    }

    pub(crate) fn context(&self) -> Option<&Context> {
        self.instance().map(Instance::context)
    }

    /// Where the elements are, for people.
    pub(crate) fn memory_name(&self) -> &'static str {
        match &self.storage {
            Storage::Borrowed => "Host",
            Storage::Booked => "Device",
            Storage::Fixed(block) => block.memory.allocator().name(),
            Storage::Managed(_) => "Managed",
        }
    }

    /// Fails unless the runtime is open and the caller is not a work item.
    pub(crate) fn admit(&self, operation: &'static str) -> Result<()> {
        self.context()
            .map_or_else(|| refuse_inside_kernel(operation), |context| context.admit(operation, &self.label))
    }

    /// Makes `span` ready for host code, and returns where it now starts.
    pub(crate) fn bring_to_host(&self, span: Span, access: Access) -> Result<*mut u8> {
        match &self.storage {
            Storage::Borrowed => Ok(span.start),
            Storage::Booked => unreachable!("booked memory is never lent"),
            Storage::Fixed(block) if block.accessibility == Accessibility::Device => Err(Error::view(
                "lend",
                &self.label,
                format!("the host cannot reach {:?} memory", block.memory),
            )),
            Storage::Fixed(block) => block.wait(&span, access).map(|()| span.start),
            Storage::Managed(sides) => {
                let (block, span) = sides.place(span, Destination::Host, access.into())?;
                block.wait(&span, access).map(|()| span.start)
            }
        }
    }
}
