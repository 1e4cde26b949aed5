//! Translates each kernel once, on every backend, so that what a GPU would refuse is refused on a laptop too.

use std::sync::OnceLock;

use super::Kernel;
use crate::ir::Program;
use crate::lower::{self, KernelSource, ReductionSource};
use crate::shadow::{any, callee_of};
use crate::{DeviceType, Error, Reduction, Result, SourceLocation};

/// What is known of a kernel from its text, and the programs made of it so far.
pub struct KernelInfo {
    /// The first line.
    pub(crate) location: SourceLocation,
    /// A guess at the operations in one item. It is large if the body has a loop or a call.
    pub(crate) weight: u32,
    programs: OnceLock<Box<Translated>>,
}

/// A link of a list that only grows. A kernel in a generic function has one for each set of generic arguments.
struct Translated {
    key: [usize; 3],
    program: Result<Program, String>,
    next: OnceLock<Box<Self>>,
}

/// The functions that describe a launch's code. Two that share an address give the same description.
#[derive(Clone, Copy)]
struct Sources {
    body: fn() -> KernelSource,
    receiver: Option<fn() -> KernelSource>,
    reduction: Option<fn() -> ReductionSource>,
}

impl KernelInfo {
    pub const fn new(file: &'static str, line: u32, weight: u32) -> Self {
        Self { location: SourceLocation { file, line }, weight, programs: OnceLock::new() }
    }

    fn program(&'static self, label: &str, sources: Sources) -> Result<&'static Program> {
        let Sources { body, receiver, reduction } = sources;
        let key = [body as usize, receiver.map_or(0, |f| f as usize), reduction.map_or(0, |f| f as usize)];
        let mut link = &self.programs;
        loop {
            let known = link.get_or_init(|| {
                let program =
                    lower::program(self.location, body(), receiver.map(|f| f()), reduction.map(|f| f()));
                Box::new(Translated { key, program, next: OnceLock::new() })
            });
            if known.key == key {
                let refuse =
                    |reason: &String| Error::Launch { kernel: label.to_owned(), reason: reason.clone() };
                return known.program.as_ref().map_err(refuse);
            }
            link = &known.next;
        }
    }
}

pub(crate) fn reduction_source<R: Reduction<Item, I>, Item, I>() -> ReductionSource {
    ReductionSource {
        ty: <R as DeviceType>::describe(),
        value: R::Value::describe(),
        identity: callee_of(|| any::<&R>().__device_identity()),
        lift: callee_of(|| any::<&R>().__device_lift(any(), any())),
        combine: callee_of(|| any::<&R>().__device_combine(any(), any())),
        commutes: R::COMMUTES,
    }
}

#[inline]
pub(crate) fn translate_for<I, E, K: Kernel<I, E>>(label: &str, kernel: &K) -> Result<&'static Program> {
    kernel.info().program(label, Sources { body: K::source, receiver: None, reduction: None })
}

#[inline]
pub(crate) fn translate_reduce<I, E, K: Kernel<I, E>, R: Reduction<K::Output, I>>(
    label: &str,
    kernel: &K,
    _reduction: &R,
) -> Result<&'static Program> {
    let reduction = Some(reduction_source::<R, K::Output, I> as fn() -> _);
    kernel.info().program(label, Sources { body: K::source, receiver: None, reduction })
}

#[inline]
pub(crate) fn translate_scan<I, A: Kernel<I>, B: Kernel<I, R::Value>, R: Reduction<A::Output, I>>(
    label: &str,
    first: &A,
    _second: &B,
    _reduction: &R,
) -> Result<&'static Program> {
    let reduction = Some(reduction_source::<R, A::Output, I> as fn() -> _);
    first.info().program(label, Sources { body: A::source, receiver: Some(B::source), reduction })
}
