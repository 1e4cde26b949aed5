//! How a shadow finds the code of what it calls.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::never;
use super::slots::Seen;
use crate::lower::{Callee, Code, Slots};

/// A type that stands for a callee.
pub trait Describe {
    const CALLEE: Callee;
}

impl<F: Fn(&mut Slots)> Describe for F {
    const CALLEE: Callee = Callee(Code::Function(|slots| conjure::<F>()(slots)));
}

/// What a companion returns: the function's result type `R`, and the type `D` that describes the function.
pub struct Call<R, D>(PhantomData<fn() -> (R, D)>);

impl<R, D: Fn(&mut Slots)> Call<R, D> {
    pub fn new(_describe: D) -> Self {
        Self(PhantomData)
    }
}

pub fn called<R, D>(_slot: Seen<D>, _call: Call<R, D>) -> R {
    never()
}

/// The callee of the companion that `call` would call.
pub(crate) fn callee_of<R, D: Describe>(_call: impl FnOnce() -> Call<R, D>) -> Callee {
    D::CALLEE
}

/// The one value of a closure that holds no data.
pub(crate) fn conjure<F>() -> F {
    const { assert!(size_of::<F>() == 0, "a description must not depend on a variable") };
    // SAFETY: it has no bytes, and all that the macros' closures capture is `PhantomData`.
    unsafe { std::mem::zeroed() }
}

/// A method's receiver. The standard library's methods are found on this wrapper, and the user's on what it
/// dereferences to, so an inherent method such as `f64::sqrt` wins over a trait's, as it does on the host.
pub struct Receiver<T: ?Sized>(PhantomData<T>);

pub fn receiver<T: ?Sized>(_value: &T) -> Receiver<T> {
    never()
}

impl<T: ?Sized> Deref for Receiver<T> {
    type Target = T;

    fn deref(&self) -> &T {
        never()
    }
}

impl<T: ?Sized> DerefMut for Receiver<T> {
    fn deref_mut(&mut self) -> &mut T {
        never()
    }
}

/// Declares a family of methods that `$lower` translates.
macro_rules! family {
    ($name:ident: $lower:path) => {
        pub struct $name;

        impl Describe for $name {
            const CALLEE: Callee = Callee(Code::Builtin($lower));
        }
    };
}

/// Declares companions in a family.
///
/// Those of unsafe methods are unsafe too. Otherwise a user's safe method of the same name could stand in for one on
/// the host, and give safe code the unsafe one on a device.
macro_rules! companions {
    ($family:ident: $(unsafe fn $name:ident($($parameter:ty),*) -> $result:ty;)+) => {$(
        #[allow(clippy::missing_safety_doc, reason = "it is never called")]
        unsafe fn $name(self, $(_: $parameter),*) -> Call<$result, $family> {
            never()
        }
    )+};
    ($family:ident: $(fn $name:ident($($parameter:ty),*) -> $result:ty;)*) => {$(
        fn $name(self, $(_: $parameter),*) -> Call<$result, $family> {
            never()
        }
    )*};
}

pub(crate) use {companions, family};
