//! Knows whether this thread is running a work item, so that waiting for work items can be refused.

use std::cell::Cell;

use crate::{Error, Result};

thread_local! {
    static INSIDE_KERNEL: Cell<bool> = const { Cell::new(false) };
}

/// Marks the thread as running work items until it is dropped.
pub(crate) struct InsideKernel {
    before: bool,
}

impl InsideKernel {
    pub(crate) fn enter() -> Self {
        Self { before: INSIDE_KERNEL.replace(true) }
    }
}

impl Drop for InsideKernel {
    fn drop(&mut self) {
        INSIDE_KERNEL.set(self.before);
    }
}

pub(crate) fn is_inside_kernel() -> bool {
    INSIDE_KERNEL.get()
}

/// Fails if a work item is asking for `operation`.
pub(crate) fn refuse_inside_kernel(operation: &'static str) -> Result<()> {
    if is_inside_kernel() { Err(Error::InsideKernel { operation }) } else { Ok(()) }
}
