//! Orders conflicting uses of memory, so that a program needs no fence.
//!
//! The borrow checker has already put conflicting uses in sequence on the host. What remains is that a device's
//! work outlives the call that queued it. So each allocation has a [`Ledger`] of the work that may be pending on
//! it, and each instance a [`Queue`] whose points can be waited for. Whoever is about to use memory opens a
//! [`Booking`], which waits for what conflicts and, once the work is queued, enters it in the ledgers.
//!
//! Marking a point costs a driver call, so an instance that has its device to itself marks nothing. It only notes
//! that it has *unmarked* work, and whoever needs that work asks for its [`cover`](Queue::cover). In device memory
//! of its own it makes no entry either: every stranger to that memory waits for the cover regardless. Whether an
//! instance is alone decides only the cost; either way of booking is right at any time.

mod ledger;
#[cfg(test)]
mod mock;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use ledger::Ledger;
use smallvec::SmallVec;

use super::Span;
use crate::Result;
use crate::backend::queue::Queue;

/// What is done to a view's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// The memory that one piece of work uses. Dropping it says that the work has been queued, or never will be.
pub(crate) struct Booking<'a> {
    queue: &'a Arc<Queue>,
    alone: bool,
    entries: SmallVec<[(Arc<Ledger>, Span, Access); 6]>,
}

impl<'a> Booking<'a> {
    #[inline]
    pub(crate) fn new(queue: &'a Arc<Queue>) -> Self {
        Self { queue, alone: queue.is_alone(), entries: SmallVec::new() }
    }

    /// Puts the work after the pending uses that conflict with it.
    #[inline]
    pub(crate) fn add(
        &mut self,
        ledger: &Arc<Ledger>,
        span: impl FnOnce() -> Span,
        access: Access,
    ) -> Result<()> {
        if self.alone && ledger.is_private_to(self.queue) {
            return Ok(());
        }
        self.add_entry(ledger, span(), access)
    }

    fn add_entry(&mut self, ledger: &Arc<Ledger>, span: Span, access: Access) -> Result<()> {
        if span.bytes() == 0 {
            return Ok(());
        }
        if !self.queue.is_asynchronous() {
            return ledger.wait_and_report(&span, access);
        }
        if !self.alone && self.entries.is_empty() {
            // A cover that was marked later would take in this work as well, and hold up those who need not wait.
            self.queue.cover()?;
        }
        ledger.hold(self.queue, &span, access)?;
        self.entries.push((ledger.clone(), span, access));
        Ok(())
    }

    fn enter(&mut self) {
        let point = if self.alone { None } else { self.queue.mark().ok() };
        if point.is_none() {
            self.queue.note_unmarked();
        }
        for (ledger, span, access) in self.entries.drain(..) {
            ledger.enter(self.queue, point.clone(), span, access);
        }
    }
}

impl Drop for Booking<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.entries.is_empty() {
            self.enter();
        } else if self.alone && self.queue.is_asynchronous() {
            self.queue.note_unmarked();
        }
    }
}
