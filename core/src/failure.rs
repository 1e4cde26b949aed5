//! How a work item on the host fails.

use std::any::Any;
use std::sync::Arc;

use crate::Cause;
use crate::reentry::is_inside_kernel;

/// Fails the item, or panics outside a kernel, because `index` is out of bounds.
#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn fail_index(view: &Arc<str>, axis: usize, index: usize, extent: usize) -> ! {
    fail(Cause::Index { view: view.to_string(), axis, index, extent })
}

/// The same for an offset view, whose index is `distance` from the `lower` bound.
#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn fail_offset_index(
    view: &Arc<str>,
    axis: usize,
    distance: usize,
    extent: usize,
    lower: i64,
) -> ! {
    fail(Cause::offset_index(view.to_string(), axis, distance, extent, lower))
}

#[track_caller]
fn fail(cause: Cause) -> ! {
    assert!(is_inside_kernel(), "{cause}");
    let caller = std::panic::Location::caller();
    let location = crate::SourceLocation { file: caller.file(), line: caller.line() };
    std::panic::resume_unwind(Box::new((location, cause)))
}

/// Explains the payload that an item unwound with, and says where it failed if that is known.
pub(crate) fn failure_cause(payload: Box<dyn Any + Send>) -> (Option<crate::SourceLocation>, Cause) {
    match payload.downcast::<(crate::SourceLocation, Cause)>() {
        Ok(known) => (Some(known.0), known.1),
        Err(other) => (None, Cause::Panic(panic_text(&*other).unwrap_or("the item panicked").to_owned())),
    }
}

pub(crate) fn panic_text(payload: &(dyn Any + Send)) -> Option<&str> {
    payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str))
}
