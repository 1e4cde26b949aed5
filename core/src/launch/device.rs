//! Hands a launch to a device.

use crate::Result;
use crate::backend::device::{Destination, Device, Launch};
use crate::ir::Program;
use crate::kernel::SafeBox;
use crate::policy::Plan;
use crate::value::Encoder;

/// Queues the launch.
///
/// # Safety
///
/// As for [`Device::launch`].
pub(super) unsafe fn launch(
    device: &dyn Device,
    program: &'static Program,
    parameters: &Encoder<'_>,
    plan: &Plan<'_>,
    safe: &SafeBox,
    result: Destination,
) -> Result<()> {
    let launch = Launch {
        label: plan.label,
        program,
        parameters: &parameters.words,
        view_labels: &parameters.labels,
        domain: &plan.domain,
        proven: &plan.positions_in(&safe.axes)[..plan.domain.rank],
        tuning: &plan.tuning,
        result,
    };
    // SAFETY: the caller's promise.
    unsafe { device.launch(&launch) }
}
