//! The signatures of this module's methods, as shadows call them.

#![allow(missing_docs, reason = "what the macros call is public only to them")]

use std::marker::PhantomData;

use super::{Atomic, MemoryOrder, Scatter, Tokens};
use crate::ViewIndex;
use crate::lower::{self, Callee, Code};
use crate::shadow::{Call, Describe, Receiver, family, never};
use crate::standard::ViewMethods;

/// The operations that have the order `O`.
pub struct Atomics<O>(PhantomData<O>);

impl<O: MemoryOrder> Describe for Atomics<O> {
    const CALLEE: Callee = Callee(Code::Builtin(|builder, call| {
        lower::atomic_method(builder, call, [O::ACQUIRES, O::RELEASES])
    }));
}

family!(Outcomes: lower::outcome_method);
family!(Scatters: lower::scatter_method);
family!(Holdings: lower::tokens_method);

macro_rules! companions {
    ($family:ty: $(fn $name:ident($($parameter:ty),*) -> $result:ty;)*) => {$(
        fn $name(self, $(_: $parameter),*) -> Call<$result, $family> {
            never()
        }
    )*};
}

/// Lets a trait on `Receiver<T>` also be found on `Receiver<&T>` and `Receiver<&mut T>`.
macro_rules! through_references {
    ([$($generics:tt)*] $methods:path) => {
        impl<$($generics)* P> $methods for Receiver<&P> where Receiver<P>: $methods {}
        impl<$($generics)* P> $methods for Receiver<&mut P> where Receiver<P>: $methods {}
    };
}

pub trait AtomicMethods<'a, T, const RANK: usize, M, O>: Sized {
    fn __device_ordered<P>(self, _: P) -> Call<Atomic<'a, T, RANK, M, P>, Atomics<O>> {
        never()
    }

    companions! { Atomics<O>:
        fn __device_load(impl ViewIndex<RANK>) -> T;
        fn __device_store(impl ViewIndex<RANK>, T) -> ();
        fn __device_swap(impl ViewIndex<RANK>, T) -> T;
        fn __device_compare_exchange(impl ViewIndex<RANK>, T, T) -> Result<T, T>;
        fn __device_update(impl ViewIndex<RANK>, impl FnMut(T) -> T) -> T;
        fn __device_fetch_add(impl ViewIndex<RANK>, T) -> T;
        fn __device_fetch_sub(impl ViewIndex<RANK>, T) -> T;
        fn __device_fetch_min(impl ViewIndex<RANK>, T) -> T;
        fn __device_fetch_max(impl ViewIndex<RANK>, T) -> T;
        fn __device_fetch_and(impl ViewIndex<RANK>, T) -> T;
        fn __device_fetch_or(impl ViewIndex<RANK>, T) -> T;
        fn __device_fetch_xor(impl ViewIndex<RANK>, T) -> T;
    }
}

impl<'a, T, const RANK: usize, M, O> AtomicMethods<'a, T, RANK, M, O>
    for Receiver<Atomic<'a, T, RANK, M, O>>
{
}
impl<T: 'static, const RANK: usize, M, O> ViewMethods<T, RANK, M> for Receiver<Atomic<'_, T, RANK, M, O>> {}
through_references!(['a, T, const RANK: usize, M, O,] AtomicMethods<'a, T, RANK, M, O>);

pub trait ScatterMethods<T, const RANK: usize>: Sized {
    companions! { Scatters:
        fn __device_add(impl ViewIndex<RANK>, T) -> ();
        fn __device_sub(impl ViewIndex<RANK>, T) -> ();
    }
}

impl<T, const RANK: usize, M> ScatterMethods<T, RANK> for Receiver<Scatter<'_, T, RANK, M>> {}
impl<T: 'static, const RANK: usize, M> ViewMethods<T, RANK, M> for Receiver<Scatter<'_, T, RANK, M>> {}
through_references!([T, const RANK: usize,] ScatterMethods<T, RANK>);

pub trait TokensMethods: Sized {
    fn __device_with<R>(self, _: impl FnOnce(usize) -> R) -> Call<R, Holdings> {
        never()
    }
}

impl<M> TokensMethods for Receiver<Tokens<'_, M>> {}
impl<M> ViewMethods<u32, 1, M> for Receiver<Tokens<'_, M>> {}
through_references!([] TokensMethods);

pub trait OrderMethods<O>: Sized {
    companions! { Atomics<O>:
        fn __device_order_accesses() -> ();
    }
}

impl<O: MemoryOrder> OrderMethods<O> for Receiver<O> {}

pub trait OutcomeMethods: Sized {
    companions! { Outcomes:
        fn __device_is_ok() -> bool;
        fn __device_is_err() -> bool;
    }
}

impl<T, E> OutcomeMethods for Receiver<Result<T, E>> {}
through_references!([] OutcomeMethods);
