//! The value that `kernel!` evaluates to.

use std::marker::PhantomData;

use super::capture::HeldList;
use super::{Kernel, KernelInfo, Proof, SafeBox};
use crate::lower::{KernelSource, Slots};
use crate::shadow::{conjure, never};
use crate::storage::Binder;
use crate::value::Encoder;
use crate::{DeviceType, Result};

/// Lets a kernel's shadow name the types of its native closure.
pub struct Types<C, E, R>(PhantomData<fn(C, E, R)>);

impl<C, E, R> Types<C, E, R> {
    pub fn captures<'a>(&self) -> (&'a C, Proof) {
        never()
    }

    pub fn extra(&self) -> E {
        never()
    }

    pub fn result(&self, _result: R) {}
}

/// A kernel's captures `C`, and closures for its body `N`, its safe box `B` and its description `D`.
pub struct Parts<C, N, B, D> {
    info: &'static KernelInfo,
    captures: C,
    native: N,
    bounds: B,
    describe: PhantomData<fn() -> D>,
}

impl<C, N, B, D> Parts<C, N, B, D> {
    #[inline(always)]
    pub fn new<I, E, R>(info: &'static KernelInfo, captures: C, native: N, bounds: B, _describe: D) -> Self
    where
        N: Fn(&C, Proof, I, E) -> R,
        B: Fn(&C, &mut SafeBox),
        D: Fn(&mut Slots, Types<C, E, R>),
    {
        const {
            assert!(
                size_of::<C>() <= 64 << 10,
                "a kernel captures at most 64 KiB; put large arrays in a view"
            )
        };
        Self { info, captures, native, bounds, describe: PhantomData }
    }

    /// # Safety
    ///
    /// The closures are the ones that `kernel!` writes for one body.
    #[inline(always)]
    pub unsafe fn checked(self) -> Closure<C, N, B, D> {
        Closure { parts: self, scratch_bytes: 0 }
    }
}

/// A kernel.
#[must_use = "a kernel does nothing until it is launched"]
pub struct Closure<C, N, B, D> {
    parts: Parts<C, N, B, D>,
    scratch_bytes: usize,
}

// SAFETY: `Parts::checked` was promised that `kernel!` made the parts.
unsafe impl<I, E, R, C, N, B, D> Kernel<I, E> for Closure<C, N, B, D>
where
    I: DeviceType,
    E: DeviceType,
    R: DeviceType,
    C: HeldList,
    N: Fn(&C, Proof, I, E) -> R + Sync,
    B: Fn(&C, &mut SafeBox) + Sync,
    D: Fn(&mut Slots, Types<C, E, R>),
{
    type Output = R;
    const SCATTERS: bool = C::SCATTERS;

    #[inline]
    fn info(&self) -> &'static KernelInfo {
        self.parts.info
    }

    #[inline]
    fn bind(&mut self, binder: &mut Binder<'_>) -> Result<()> {
        self.parts.captures.bind(binder)?;
        self.scratch_bytes = binder.scratch_end;
        binder.scattered.bound(self, self.parts.info.weight);
        Ok(())
    }

    #[inline]
    fn safe_box(&self) -> SafeBox {
        let mut safe = SafeBox::everything();
        (self.parts.bounds)(&self.parts.captures, &mut safe);
        safe
    }

    #[inline]
    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    #[inline(always)]
    unsafe fn call(&self, proof: Proof, index: I, extra: E) -> R {
        (self.parts.native)(&self.parts.captures, proof, index, extra)
    }

    #[inline]
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) {
        self.parts.captures.encode(to);
    }

    fn source() -> KernelSource {
        let mut captures = Vec::new();
        C::describe(&mut captures);
        KernelSource {
            describe: |slots| conjure::<D>()(slots, Types(PhantomData)),
            captures,
            parameters: [I::describe(), E::describe()],
            result: R::describe(),
        }
    }
}
