//! The loops into which a kernel's body is inlined.
//!
//! Users pay for each copy in build time. An optimised build has a checked one for any patch, a proven one for each
//! instruction set, and for a box one more that is proven for column-major views. A build with debug assertions has the
//! first alone.

use super::walk::Patch;
use crate::backend::scratch::Line;
use crate::kernel::{Form, Proof};
use crate::policy::LoopIndex;

/// What a pattern does with one item of kernel `K`.
pub(super) trait Step<I, K> {
    /// What one item hands to the next.
    type State: Copy;

    /// If places count modulo some power of two, that number.
    const PLACES: Option<usize> = None;

    /// How many items a proven loop takes at a time. Above 1 it costs a second copy of the body, for those left over.
    #[cfg_attr(debug_assertions, expect(dead_code, reason = "there is no proven loop"))]
    const GROUP: u64 = 1;

    /// Precedes such a group, whose first item is at `place`.
    #[cfg_attr(debug_assertions, expect(dead_code, reason = "there is no proven loop"))]
    #[inline(always)]
    fn begin_group(&self, _place: usize) {}

    /// Runs the item that is at `place` among those of one walk.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::call`](crate::Kernel::call), and any buffer in the step reaches to `place`.
    unsafe fn item(
        &self,
        kernel: &K,
        proof: Proof,
        index: I,
        place: usize,
        state: Self::State,
    ) -> Self::State;
}

/// Runs the items of a patch in order.
///
/// # Safety
///
/// The kernel is bound to the host, the patch comes from a walk over its index and safe box, no other call has
/// these items, and any buffer in the step reaches to the patch's last place.
#[inline]
pub(super) unsafe fn run<I: LoopIndex, E, K: crate::Kernel<I, E>, S: Step<I, K>>(
    kernel: &K,
    step: &S,
    patch: &Patch<'_>,
    mut state: S::State,
) -> S::State {
    // SAFETY: only this call uses it.
    let kernel = unsafe { crate::storage::scattered::for_this_thread(kernel) };
    // SAFETY: the caller's promise.
    let run = |scratch: &mut [Line], state| unsafe { run_with(kernel, step, patch, scratch, state) };
    match kernel.scratch_bytes() {
        0 => state = run(&mut [], state),
        bytes => patch.walk.scratch.with(bytes, &mut |scratch| state = run(scratch, state)),
    }
    state
}

/// The scratch goes to each loop as a parameter, which tells LLVM that it overlaps no view.
///
/// # Safety
///
/// As for [`run`], and the scratch is as large as the kernel needs.
#[inline]
unsafe fn run_with<I: LoopIndex, K, S: Step<I, K>>(
    kernel: &K,
    step: &S,
    patch: &Patch<'_>,
    scratch: &mut [Line],
    state: S::State,
) -> S::State {
    #[cfg(not(debug_assertions))]
    if patch.proven {
        if patch.walk.form == Form::RowMajor {
            // SAFETY: the caller's promise.
            return unsafe { row_major(patch.walk.level, kernel, step, patch, scratch, state) };
        }
        if const { I::RANK > 1 } && patch.walk.level.has_common() {
            // SAFETY: the caller's promise, the other proven form is the walk's, and the processor has the features.
            return unsafe { column_major(kernel, step, patch, scratch, state) };
        }
    }
    // SAFETY: the caller's promise.
    unsafe { general(kernel, step, patch, scratch, state) }
}

#[inline(never)]
unsafe fn general<I: LoopIndex, K, S: Step<I, K>>(
    kernel: &K,
    step: &S,
    patch: &Patch<'_>,
    scratch: &mut [Line],
    mut state: S::State,
) -> S::State {
    let (walk, mut place) = (patch.walk, patch.place);
    let (across, down, list) = (walk.across, walk.down, walk.list);
    let form = if cfg!(debug_assertions) && patch.proven { walk.form } else { Form::Checked };
    let proof = Proof { form, scratch: scratch.as_mut_ptr().cast() };
    for row in 0..if I::RANK == 1 { 1 } else { patch.rows } {
        for column in 0..patch.columns {
            let index = I::from_axes(|axis| {
                let offset = row.wrapping_mul(down[axis]).wrapping_add(column.wrapping_mul(across[axis]));
                let bits = patch.first[axis].wrapping_add(offset);
                match list {
                    Some(list) if I::RANK == 1 => list[bits as usize],
                    _ => bits,
                }
            });
            let place = place + column as usize;
            // SAFETY: the promise of `run`'s caller.
            state = unsafe {
                step.item(kernel, proof, index, S::PLACES.map_or(place, |most| place % most), state)
            };
        }
        place += patch.width as usize;
    }
    state
}

super::simd::multiversion! {
    #[cfg(not(debug_assertions))]
    unsafe fn row_major[I: LoopIndex, K, S: Step<I, K>](
        kernel: &K,
        step: &S,
        patch: &Patch<'_>,
        scratch: &mut [Line],
        state: S::State,
    ) -> S::State {
        // SAFETY: the promise of `run`'s caller, and this form is the walk's.
        unsafe { proven(Form::RowMajor, kernel, step, patch, scratch, state) }
    }
}

super::simd::common_version! {
    #[cfg(not(debug_assertions))]
    unsafe fn column_major<I: LoopIndex, K, S: Step<I, K>>(
        kernel: &K,
        step: &S,
        patch: &Patch<'_>,
        scratch: &mut [Line],
        state: S::State,
    ) -> S::State {
        // SAFETY: the promise of `run`'s caller, and this form is the walk's.
        unsafe { proven(Form::ColumnMajor, kernel, step, patch, scratch, state) }
    }
}

#[cfg(not(debug_assertions))]
#[inline(always)]
unsafe fn proven<I: LoopIndex, K, S: Step<I, K>>(
    form: Form,
    kernel: &K,
    step: &S,
    patch: &Patch<'_>,
    scratch: &mut [Line],
    mut state: S::State,
) -> S::State {
    let (inner, down) = (if form == Form::RowMajor { I::RANK - 1 } else { 0 }, patch.walk.down);
    let proof = Proof { form, scratch: scratch.as_mut_ptr().cast() };
    for row in 0..if I::RANK == 1 { 1 } else { patch.rows } {
        // The innermost loop ends where places wrap around, so that it has no modulo in it.
        let mut column = 0;
        while column < patch.columns {
            let (place, left) = (patch.place + (row * patch.width + column) as usize, patch.columns - column);
            let (place, count) = match S::PLACES {
                Some(most) => (place % most, left.min((most - place % most) as u64)),
                None => (place, left),
            };
            in_groups(
                step,
                place,
                count,
                #[inline(always)]
                |next| {
                    let index = I::from_axes(|axis| {
                        let offset = if axis == inner { column + next } else { row.wrapping_mul(down[axis]) };
                        patch.first[axis].wrapping_add(offset)
                    });
                    // SAFETY: the promise of `run`'s caller, and the patch lies in the safe box.
                    state = unsafe { step.item(kernel, proof, index, place + next as usize, state) };
                },
            );
            column += count;
        }
    }
    state
}

/// Calls `item` with each number below `count`, in order.
#[cfg(not(debug_assertions))]
#[inline(always)]
fn in_groups<I, K, S: Step<I, K>>(step: &S, place: usize, count: u64, mut item: impl FnMut(u64)) {
    let mut first = 0;
    if const { S::GROUP > 1 } {
        while count - first >= S::GROUP {
            step.begin_group(place + first as usize);
            for member in 0..S::GROUP {
                item(first + member);
            }
            first += S::GROUP;
        }
    }
    for next in first..count {
        item(next);
    }
}
