//! Copies and fills by a device: with the driver's own copy where that will do, and otherwise with a kernel.

use std::ptr::NonNull;

use crate::Result;
use crate::backend::strided::{FEW_LOOPS, Plan, Strided, offsets, turns};
use crate::backend::{Engine, Instance};
use crate::storage::Span;

/// The driver copies this many stretches of bytes sooner than a kernel starts.
const FEW_RUNS: usize = 2;

fn kernels(instance: &Instance) -> &'static Strided {
    let Engine::Device(device) = instance.executor().engine() else {
        unreachable!("the route leads to a device")
    };
    device.strided()
}

/// Queues a copy.
///
/// # Safety
///
/// The instance reaches both spans, which do not overlap, and the caller has booked them on it.
pub(super) unsafe fn copy(instance: &Instance, plan: Plan) -> Result<()> {
    let (outer, bytes) = match plan.loops.split_last() {
        Some((inner, outer)) if inner.to == plan.element && inner.from == plan.element => {
            (outer, plan.element * inner.extent)
        }
        _ => (&plan.loops[..], plan.element),
    };
    // SAFETY: the caller's promise. A span that is not empty has an address.
    unsafe {
        if turns(outer) <= FEW_RUNS {
            return (0..turns(outer)).map(|number| offsets(outer, number)).try_for_each(|(to, from)| {
                let (to, from) = (plan.to.add(to), plan.from.add(from).cast_mut());
                instance.executor().queue_copy(
                    NonNull::new_unchecked(to),
                    NonNull::new_unchecked(from),
                    bytes,
                )
            });
        }
        (kernels(instance).copy)(instance, plan)
    }
}

/// Whether an element is one word, which can go to the device as a parameter, and the loops are few.
pub(super) fn can_fill(span: &Span) -> bool {
    let plan = span.plan(span);
    plan.word() == span.element && plan.loops.len() <= FEW_LOOPS
}

/// Queues setting each element to the low bytes of `value`.
///
/// # Safety
///
/// [`can_fill`] is true of the span. The instance reaches it, and the caller has booked it there.
pub(super) unsafe fn fill(instance: &Instance, span: &Span, value: u64) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { (kernels(instance).fill)(instance, &span.plan(span), value) }
}
