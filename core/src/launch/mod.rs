//! The way from a policy and a kernel to running items.
//!
//! Every launch is admitted, planned, bound, translated and shown to tools in the same way. Then [`host`] runs the
//! native closure, or [`device`] hands the translated program to a GPU.

mod copies;
mod device;
mod host;
#[cfg(test)]
mod tests;

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use crate::backend::device::Destination;
use crate::backend::{Engine, Instance};
use crate::kernel::{SafeBox, translate_for, translate_reduce, translate_scan};
use crate::policy::sealed::Extra;
use crate::policy::{LoopIndex, Plan, Policy};
use crate::storage::{Access, Binder, RawView};
use crate::tools::{KernelEvent, Pattern, Tools};
use crate::value::Encoder;
use crate::{Kernel, Reduction, Result};
pub use copies::STRIDED;

/// One launch, from its admission to its end.
struct Launch<'a> {
    instance: &'a Instance,
    plan: Plan<'a>,
    binder: Binder<'a>,
}

impl<'a> Launch<'a> {
    /// Admits and plans a launch, and leaves the rest to `body`.
    #[inline]
    fn make<P: Policy, T>(
        instance: &'a Instance,
        label: &'a str,
        policy: &P,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        instance.context().admit("launch", label)?;
        let plan = Plan::new::<P::Index>(label, instance);
        let mut launch = Self { instance, plan, binder: Binder::new(instance, label) };
        let result = policy.__plan(&mut launch.plan, &mut launch.binder).and_then(|()| body(&mut launch));
        let finished = launch.binder.finish();
        result.and_then(|value| finished.map(|()| value))
    }

    fn is_reproducible(&self) -> bool {
        self.instance.context().settings().get_reproducible()
    }

    /// Nests the loops as the user asked, or else as a view lies in memory: a written one, if there is any.
    fn reorder(&mut self) {
        let [written, read] = self.binder.innermost[self.plan.domain.rank];
        self.plan.reorder(written.or(read));
    }

    /// Runs the items between the tools' events.
    #[inline]
    fn run(&self, pattern: Pattern, items: impl FnOnce(Engine<'_>) -> Result<()>) -> Result<()> {
        let event = || KernelEvent {
            label: self.plan.label,
            pattern,
            instance: self.instance.identity(),
            items: self.plan.items,
            view_bytes: self.binder.bytes,
        };
        let is_dry =
            || matches!(self.instance.executor().engine(), Engine::Device(device) if device.is_dry_run());
        let tools = self.instance.context().tools();
        // Tools hear nothing of a launch that will not run.
        let tools =
            if tools.any() && !self.plan.tuning.is_copy && is_dry() { const { &Tools::NONE } } else { tools };
        tools.kernel(event, || {
            let engine = self.instance.executor().engine();
            let copies = self.binder.scattered.copies(&engine, self.plan.items);
            items(copies.as_ref().map_or(engine, |threads| Engine::Host(threads)))
        })
    }
}

/// Where the value of a reduction or a scan goes.
pub(crate) trait Sink<V> {
    /// Readies the place, which has room for a `V` and which nothing else uses during the launch.
    fn bind(&mut self, plan: &Plan<'_>, binder: &mut Binder<'_>) -> Result<Destination>;
}

impl<V> Sink<V> for MaybeUninit<V> {
    #[inline]
    fn bind(&mut self, _plan: &Plan<'_>, _binder: &mut Binder<'_>) -> Result<Destination> {
        Ok(Destination::Host(NonNull::from(self).cast()))
    }
}

/// The inside of a `ViewMut`.
impl<V, const RANK: usize> Sink<V> for RawView<'_, V, RANK> {
    fn bind(&mut self, plan: &Plan<'_>, binder: &mut Binder<'_>) -> Result<Destination> {
        if self.extents != [1; RANK] {
            let (label, extents) = (self.label(), self.extents);
            return Err(plan.refuse(format!(
                "its result needs a view of one element, but `{label}` has extents {extents:?}"
            )));
        }
        binder.view(self, Access::Write)?;
        Ok(NonNull::new(self.pointer.cast()).map_or(Destination::Nowhere, Destination::Device))
    }
}

/// Stores the value that the host has found.
///
/// # Safety
///
/// `destination` came from a `Sink<V>` that was bound to a host instance.
#[inline]
unsafe fn deliver<V>(value: V, destination: Destination) {
    if let Destination::Host(place) | Destination::Device(place) = destination {
        // SAFETY: the sink has room, and the binder has checked that the host reaches it.
        unsafe { place.cast().write(value) }
    }
}

pub(crate) fn parallel_for<P, K>(instance: &Instance, label: &str, policy: P, mut kernel: K) -> Result<()>
where
    P: Policy,
    K: Kernel<P::Index, P::Extra, Output = ()>,
{
    Launch::make(instance, label, &policy, |launch| {
        kernel.bind(&mut launch.binder)?;
        launch.reorder();
        let (plan, safe) = (&launch.plan, kernel.safe_box());
        let program = translate_for(label, &kernel)?;
        launch.run(Pattern::For, |engine| match engine {
            // SAFETY: the kernel is bound to this instance, and the plan is that of a policy over its index.
            Engine::Host(threads) => unsafe {
                host::for_each(threads, plan, &safe, &kernel, P::Extra::on_host(launch.is_reproducible()))
            },
            Engine::Device(device) => {
                let mut parameters = Encoder::default();
                kernel.encode(&mut parameters);
                // SAFETY: as above, and the program, the parameters and the safe box are this kernel's.
                unsafe { device::launch(device, program, &parameters, plan, &safe, Destination::Nowhere) }
            }
        })
    })
}

/// Fills `sink`, unless it fails. The reducer is only borrowed, so that the caller can finish the value.
pub(crate) fn parallel_reduce<P, R, K>(
    instance: &Instance,
    label: &str,
    policy: P,
    reduction: &mut R,
    mut kernel: K,
    sink: &mut impl Sink<R::Value>,
) -> Result<()>
where
    P: Policy,
    K: Kernel<P::Index, P::Extra, Output: Copy>,
    R: Reduction<K::Output, P::Index>,
{
    Launch::make(instance, label, &policy, |launch| {
        kernel.bind(&mut launch.binder)?;
        reduction.__bind(&mut launch.binder)?;
        let destination = sink.bind(&launch.plan, &mut launch.binder)?;
        let reproducible = launch.is_reproducible();
        if P::Index::RANK > 1 && R::COMMUTES && !reproducible {
            launch.reorder();
        }
        let (plan, safe, reduction) = (&launch.plan, kernel.safe_box(), &*reduction);
        let program = translate_reduce(label, &kernel, reduction)?;
        launch.run(Pattern::Reduce, |engine| match engine {
            // SAFETY: the kernel and the sink are bound to this instance, and the plan is that of a policy over
            // the kernel's index.
            Engine::Host(threads) => unsafe {
                let value = host::reduce(threads, plan, &safe, &kernel, reduction, reproducible)?;
                deliver(value, destination);
                Ok(())
            },
            Engine::Device(device) => {
                let mut parameters = Encoder::default();
                kernel.encode(&mut parameters);
                parameters.push(reduction);
                // SAFETY: as above, and the program, the parameters and the safe box are this kernel's.
                unsafe { device::launch(device, program, &parameters, plan, &safe, destination) }
            }
        })
    })
}

/// Fills `sink` with the total, unless it fails.
pub(crate) fn parallel_scan<P, R, A, B>(
    instance: &Instance,
    label: &str,
    policy: P,
    reduction: &mut R,
    (mut first, mut second): (A, B),
    sink: &mut impl Sink<R::Value>,
) -> Result<()>
where
    P: Policy<Extra = ()>,
    A: Kernel<P::Index>,
    R: Reduction<A::Output, P::Index>,
    B: Kernel<P::Index, R::Value, Output = ()>,
{
    Launch::make(instance, label, &policy, |launch| {
        first.bind(&mut launch.binder)?;
        second.bind(&mut launch.binder)?;
        reduction.__bind(&mut launch.binder)?;
        let destination = sink.bind(&launch.plan, &mut launch.binder)?;
        let (plan, safe, reduction) =
            (&launch.plan, overlap(first.safe_box(), &second.safe_box()), &*reduction);
        let program = translate_scan(label, &first, &second, reduction)?;
        launch.run(Pattern::Scan, |engine| match engine {
            // SAFETY: the kernels and the sink are bound to this instance, the plan is that of a policy over their
            // index, and the box is safe for both.
            Engine::Host(threads) => unsafe {
                let total =
                    host::scan(threads, plan, &safe, (&first, &second), reduction, launch.is_reproducible())?;
                deliver(total, destination);
                Ok(())
            },
            Engine::Device(device) => {
                let mut parameters = Encoder::default();
                first.encode(&mut parameters);
                second.encode(&mut parameters);
                parameters.push(reduction);
                // SAFETY: as above, and the program and the parameters are these kernels'.
                unsafe { device::launch(device, program, &parameters, plan, &safe, destination) }
            }
        })
    })
}

/// The box of a scan, from those of its two kernels.
fn overlap(mut one: SafeBox, other: &SafeBox) -> SafeBox {
    for (one, other) in one.axes.iter_mut().zip(&other.axes) {
        *one = one.start.max(other.start)..one.end.min(other.end);
    }
    one.unit_first &= other.unit_first;
    one.unit_last &= other.unit_last;
    one.stream = other.stream;
    one
}
