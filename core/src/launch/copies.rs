//! Strided copies and fills by a device.
//!
//! The kernels move plain words, so a few of them serve every element type.

use std::sync::LazyLock;

use super::parallel_for;
use crate::backend::Instance;
use crate::backend::device::MAX_RANK;
use crate::backend::strided::{FEW_LOOPS, Loop, Plan, Strided, offsets, turns};
use crate::storage::{Owner, RawView, Storage};
use crate::{DeviceCopy, Result, Tuned, ViewMut, ViewRef, kernel};

/// What every device gives for [`Device::strided`](crate::backend::device::Device::strided).
pub static STRIDED: Strided = Strided { copy, fill };

/// # Safety
///
/// The instance reaches both sides, which do not overlap, and the caller has booked them on it.
unsafe fn copy(instance: &Instance, plan: Plan) -> Result<()> {
    // SAFETY: the caller's promise, and the word divides every address.
    unsafe {
        match plan.word() {
            1 => copy_words::<u8>(instance, plan),
            2 => copy_words::<u16>(instance, plan),
            4 => copy_words::<u32>(instance, plan),
            _ => copy_words::<u64>(instance, plan),
        }
    }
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
            let all = Tuned::of_copy(to.extents().map(|extent| 0..extent));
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

/// Queues setting each element to the low bytes of `value`.
///
/// # Safety
///
/// An element is one word, and the loops are few. The instance reaches the destination, which is booked there.
unsafe fn fill(instance: &Instance, plan: &Plan, value: u64) -> Result<()> {
    /// # Safety
    ///
    /// As for [`fill`], and the elements are as large as `W`.
    unsafe fn fill_words<W: DeviceCopy>(instance: &Instance, plan: &Plan, value: W) -> Result<()> {
        // SAFETY: the caller's promise.
        let mut to = unsafe { ViewMut::<W, 3>::from_raw(words(plan.to, &plan.loops, |each| each.to)) };
        let all = Tuned::of_copy(to.extents().map(|extent| 0..extent));
        parallel_for(instance, "einkorn::fill", all, kernel!(|at: [usize; 3]| to[at] = value))
    }
    // SAFETY: the caller's promise.
    unsafe {
        match plan.element {
            1 => fill_words(instance, plan, value as u8),
            2 => fill_words(instance, plan, value as u16),
            4 => fill_words(instance, plan, value as u32),
            _ => fill_words(instance, plan, value),
        }
    }
}
