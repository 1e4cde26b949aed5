//! Memory whose uses are ordered.

use std::alloc::Layout;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;

use super::order::{Booking, Ledger};
use super::{Access, Span};
use crate::backend::{Accessibility, Allocation, Context, Instance, Memory};
use crate::{Error, Result};

/// Adjacent bytes in one memory space, and the work that may be pending on them.
pub(crate) struct Block {
    pub(crate) label: Arc<str>,
    pub(crate) memory: Memory,
    pub(crate) accessibility: Accessibility,
    pub(crate) whole: Span,
    /// Plain host memory has none, since no use of it is ever pending.
    pub(crate) ledger: Option<Arc<Ledger>>,
    /// Another library's memory has none.
    allocation: Option<ManuallyDrop<Allocation>>,
}

impl Block {
    /// Allocates uninitialised bytes.
    pub(crate) fn allocate(memory: &Memory, label: &str, layout: Layout) -> Result<Self> {
        let allocation = memory.allocate(label, layout)?;
        let mut block = Self::over(memory, allocation.label().clone(), allocation.address(), layout.size())?;
        block.allocation = Some(ManuallyDrop::new(allocation));
        Ok(block)
    }

    /// Describes bytes that are ready in the order of the memory's instance, and that somebody else will free.
    pub(crate) fn over(memory: &Memory, label: Arc<str>, address: NonNull<u8>, bytes: usize) -> Result<Self> {
        let accessibility = memory.allocator().accessibility();
        let whole = Span::bytes_at(address.as_ptr(), bytes);
        let ledger = (accessibility != Accessibility::Host).then(|| {
            Ledger::new(memory.instance().queue().clone(), accessibility == Accessibility::Device, whole)
        });
        let block = Self { label, memory: memory.clone(), accessibility, whole, ledger, allocation: None };
        // A pool hands out memory on which earlier work of the instance may be pending.
        drop(block.book_at_home(&whole, Access::Write)?);
        Ok(block)
    }

    pub(crate) fn zeroed(memory: &Memory, label: &str, layout: Layout) -> Result<Self> {
        let block = Self::allocate(memory, label, layout)?;
        // SAFETY: nobody else has seen the block.
        unsafe { block.zero(&block.whole)? };
        Ok(block)
    }

    /// # Safety
    ///
    /// The span is packed and lies in the block, and the caller has it to itself.
    pub(crate) unsafe fn zero(&self, span: &Span) -> Result<()> {
        let (Some(start), bytes @ 1..) = (NonNull::new(span.start), span.bytes()) else { return Ok(()) };
        let _booking = self.book_at_home(span, Access::Write)?;
        // SAFETY: the caller's promise, and the booking puts this after other instances' uses.
        unsafe { self.memory.allocator().zero(start, bytes) }
    }

    #[inline]
    pub(crate) fn context(&self) -> &Context {
        self.memory.instance().context()
    }

    /// Whether the work items of `instance` can use the block.
    #[inline]
    pub(crate) fn is_reached_by(&self, instance: &Instance) -> bool {
        self.memory.is_reached_by(instance)
    }

    /// Adds a use of `span` to the work that `booking` stands for.
    #[inline]
    pub(crate) fn book(
        &self,
        booking: &mut Booking<'_>,
        span: impl FnOnce() -> Span,
        access: Access,
    ) -> Result<()> {
        self.ledger.as_ref().map_or(Ok(()), |ledger| booking.add(ledger, span, access))
    }

    /// Books a use of `span` by the block's allocator.
    pub(crate) fn book_at_home(&self, span: &Span, access: Access) -> Result<Booking<'_>> {
        let mut booking = Booking::new(self.memory.instance().queue());
        self.book(&mut booking, || *span, access)?;
        Ok(booking)
    }

    /// Blocks until the host may use `span`, and returns the failure of the work that it waited for.
    pub(crate) fn wait(&self, span: &Span, access: Access) -> Result<()> {
        self.ledger.as_ref().map_or(Ok(()), |ledger| ledger.wait_and_report(span, access))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Some(allocation) = self.allocation.take() else {
            // The owner may free the memory as soon as this returns.
            if let Some(Err(error)) = self.ledger.as_ref().map(|ledger| ledger.wait_for_all()) {
                self.memory.instance().queue().keep(error);
            }
            return;
        };
        if let Some(ledger) = &self.ledger
            && let Err(error) = ledger.hold_home()
        {
            self.memory.instance().queue().keep(error);
            if ledger.wait_for_all().is_err() {
                // Another instance may still be using the memory, so it is never freed.
                return;
            }
        }
        drop(ManuallyDrop::into_inner(allocation));
    }
}

/// Fails unless `operation` may be done now to a view of `context`, on behalf of the runtime `user`.
#[inline]
pub(crate) fn check_runtime(
    context: &Context,
    user: &Context,
    operation: &'static str,
    view: &str,
) -> Result<()> {
    if context.is(user) {
        return Ok(());
    }
    context.admit(operation, view)?;
    Err(Error::view(operation, view, "it belongs to another runtime; carry its elements over with `to_vec`"))
}
