//! Strided copies and fills by a device.
//!
//! The kernels move plain words, so a few of them serve every element type.

use std::ptr::NonNull;
use std::sync::LazyLock;

use super::plan::{Loop, Plan, offsets, turns};
use crate::backend::Instance;
use crate::backend::device::MAX_RANK;
use crate::launch::parallel_for;
use crate::view::{Owner, RawView, Span, Storage};
use crate::{DeviceCopy, Result, ViewMut, ViewRef, kernel};

/// The driver copies this many stretches of bytes sooner than a kernel starts.
const FEW_RUNS: usize = 2;
/// Most copies need no more loops than this, and get a kernel that has no more.
const FEW_LOOPS: usize = 3;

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
    // SAFETY: the caller's promise. A span that is not empty has an address, and `word` divides every address.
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
        match word(&plan) {
            1 => copy_words::<u8>(instance, plan),
            2 => copy_words::<u16>(instance, plan),
            4 => copy_words::<u32>(instance, plan),
            _ => copy_words::<u64>(instance, plan),
        }
    }
}

/// The size of the widest word that tiles every element. No scalar is wider, so none is copied in halves.
fn word(plan: &Plan) -> usize {
    let sizes = plan.loops.iter().flat_map(|each| [each.to, each.from]);
    1 << sizes
        .fold(8 | plan.element | plan.to.addr() | plan.from.addr(), |all, size| all | size)
        .trailing_zeros()
}

/// A view of the words that the innermost `RANK` of `loops` visit.
fn words<W, const RANK: usize>(
    start: *const u8,
    loops: &[Loop],
    stride: fn(&Loop) -> usize,
) -> RawView<'static, W, RANK> {
    static BOOKED: LazyLock<Owner> = LazyLock::new(|| Owner::new("words".into(), Storage::Booked));
    let at = |axis: usize| (loops.len() + axis).checked_sub(RANK).map_or(Loop::ONCE, |at| loops[at]);
    RawView {
        pointer: start.cast_mut().cast(),
        extents: std::array::from_fn(|axis| at(axis).extent),
        strides: std::array::from_fn(|axis| stride(&at(axis)) / size_of::<W>()),
        owner: &BOOKED,
        on_host: false,
    }
}

/// # Safety
///
/// As for [`copy`], and words of this type tile the elements.
unsafe fn copy_words<W: DeviceCopy>(instance: &Instance, plan: Plan) -> Result<()> {
    let plan = plan.in_words(size_of::<W>());
    let outer = &plan.loops[..plan.loops.len().saturating_sub(MAX_RANK)];
    macro_rules! launch {
        ($rank:literal, $to:expr, $from:expr) => {{
            // SAFETY: the caller's promise. Only a device runs the kernel, so padding is never read as a Rust number.
            let (mut to, from) = unsafe {
                (
                    ViewMut::<W, $rank>::from_raw(words($to, &plan.loops, |each| each.to)),
                    ViewRef::<W, $rank>::from_raw(words($from, &plan.loops, |each| each.from)),
                )
            };
            let all = to.extents().map(|extent| 0..extent);
            parallel_for(instance, "einkorn::deep_copy", all, kernel!(|at: [usize; $rank]| to[at] = from[at]))
        }};
    }
    if plan.loops.len() <= FEW_LOOPS {
        return launch!(3, plan.to, plan.from);
    }
    (0..turns(outer))
        .map(|number| offsets(outer, number))
        .try_for_each(|(to, from)| launch!(8, plan.to.wrapping_add(to), plan.from.wrapping_add(from)))
}

/// Whether an element is one word, which can go to the device as a parameter, and the loops are few.
pub(super) fn can_fill(span: &Span) -> bool {
    let plan = Plan::new(span, span);
    word(&plan) == span.element && plan.loops.len() <= FEW_LOOPS
}

/// Queues setting each element to the low bytes of `value`.
///
/// # Safety
///
/// [`can_fill`] is true of the span. The instance reaches it, and the caller has booked it there.
pub(super) unsafe fn fill(instance: &Instance, span: &Span, value: u64) -> Result<()> {
    /// # Safety
    ///
    /// As for [`fill`], and the elements are as large as `W`.
    unsafe fn fill_words<W: DeviceCopy>(instance: &Instance, plan: &Plan, value: W) -> Result<()> {
        // SAFETY: the caller's promise.
        let mut to = unsafe { ViewMut::<W, 3>::from_raw(words(plan.to, &plan.loops, |each| each.to)) };
        let all = to.extents().map(|extent| 0..extent);
        parallel_for(instance, "einkorn::fill", all, kernel!(|at: [usize; 3]| to[at] = value))
    }
    let plan = Plan::new(span, span);
    // SAFETY: the caller's promise.
    unsafe {
        match span.element {
            1 => fill_words(instance, &plan, value as u8),
            2 => fill_words(instance, &plan, value as u16),
            4 => fill_words(instance, &plan, value as u32),
            _ => fill_words(instance, &plan, value),
        }
    }
}
