//! Hands a launch to a device.

use crate::backend::device::{Destination, Device, Launch};
use crate::ir::Program;
use crate::kernel::SafeBox;
use crate::policy::Plan;
use crate::value::Encoder;
use crate::{Kernel, Reduction, Result};

/// A kernel's device code, if it has any.
type Translation = Option<&'static Program>;

#[inline]
pub(super) fn program_for<I, E, K: Kernel<I, E>>(_label: &str, _kernel: &K) -> Result<Translation> {
    Ok(None)
}

#[inline]
pub(super) fn program_reduce<I, E, K: Kernel<I, E>, R: Reduction<K::Output, I>>(
    _label: &str,
    _kernel: &K,
    _reduction: &R,
) -> Result<Translation> {
    Ok(None)
}

#[inline]
pub(super) fn program_scan<I, A: Kernel<I>, B: Kernel<I, R::Value>, R: Reduction<A::Output, I>>(
    _label: &str,
    _first: &A,
    _second: &B,
    _reduction: &R,
) -> Result<Translation> {
    Ok(None)
}

/// Queues the launch.
///
/// # Safety
///
/// As for [`Device::launch`].
pub(super) unsafe fn launch(
    device: &dyn Device,
    program: Translation,
    parameters: &Encoder<'_>,
    plan: &Plan<'_>,
    safe: &SafeBox,
    result: Destination,
) -> Result<()> {
    let program = program.ok_or_else(|| plan.refuse("it has no device code".to_owned()))?;
    let launch = Launch {
        label: plan.label,
        program,
        parameters: &parameters.words,
        view_labels: &parameters.labels,
        domain: &plan.domain,
        proven: &plan.positions_in(safe)[..plan.domain.rank],
        tuning: &plan.tuning,
        result,
    };
    // SAFETY: the caller's promise.
    unsafe { device.launch(&launch) }
}
