//! The signatures of the methods that the translator knows by name.

use super::call::Code;
use super::{Call, Callee, Describe, Primitive, Receiver, never};
use crate::{Shared, SharedUnchecked, ViewIndex, ViewMut, ViewRef, lower};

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

pub(super) use {companions, family};

/// Lets a trait on `Receiver<T>` also be found on `Receiver<&T>` and `Receiver<&mut T>`.
macro_rules! through_references {
    ($name:ident [$($generics:tt)*] [$($arguments:tt)*]) => {
        impl<$($generics)* P: ?Sized> $name<$($arguments)*> for Receiver<&P> where Receiver<P>: $name<$($arguments)*> {}
        impl<$($generics)* P: ?Sized> $name<$($arguments)*> for Receiver<&mut P> where Receiver<P>: $name<$($arguments)*> {}
    };
}

family!(Views: lower::view_method);
family!(Arrays: lower::array_method);

pub trait ViewMethods<T: 'static, const RANK: usize, M>: Sized {
    companions! { Views:
        fn __device_extent(usize) -> usize;
        fn __device_extents() -> [usize; RANK];
        fn __device_len() -> usize;
        fn __device_is_empty() -> bool;
        fn __device_view() -> ViewRef<'static, T, RANK, M>;
    }
    companions! { Views:
        unsafe fn __device_get_unchecked(impl ViewIndex<RANK>) -> &'static T;
    }
}

pub trait RowMethods<T: 'static, const RANK: usize, M>: Sized {
    companions! { Views:
        fn __device_view_mut() -> ViewMut<'static, T, RANK, M>;
    }
    companions! { Views:
        unsafe fn __device_get_unchecked_mut(impl ViewIndex<RANK>) -> &'static mut T;
    }
}

pub trait SharedMethods<T, const RANK: usize, M>: Sized {
    companions! { Views:
        fn __device_load(impl ViewIndex<RANK>) -> T;
        fn __device_store(impl ViewIndex<RANK>, T) -> ();
    }
    companions! { Views:
        unsafe fn __device_load_unchecked(impl ViewIndex<RANK>) -> T;
        unsafe fn __device_store_unchecked(impl ViewIndex<RANK>, T) -> ();
    }
}

macro_rules! views {
    ($($methods:ident: $($view:ident)*;)*) => {$(
        $(impl<T: 'static, const RANK: usize, M> $methods<T, RANK, M> for Receiver<$view<'_, T, RANK, M>> {})*
        through_references!($methods [T: 'static, const RANK: usize, M,] [T, RANK, M]);
    )*};
}

views! {
    ViewMethods: ViewRef ViewMut Shared SharedUnchecked;
    RowMethods: ViewMut;
    SharedMethods: Shared SharedUnchecked;
}

pub trait ArrayMethods<T>: Sized {
    companions! { Arrays:
        fn __device_len() -> usize;
        fn __device_is_empty() -> bool;
        fn __device_swap(usize, usize) -> ();
    }
}

impl<T, const N: usize> ArrayMethods<T> for Receiver<[T; N]> {}
impl<T> ArrayMethods<T> for Receiver<[T]> {}
through_references!(ArrayMethods [T,] [T]);

/// What a `for` loop can run over, besides ranges.
#[diagnostic::on_unimplemented(
    message = "a `for` loop in device code cannot run over `{Self}`",
    note = "write a range, such as `0..view.len()`, or loop over a fixed array"
)]
pub trait Iterable {}

impl<T, const N: usize> Iterable for [T; N] {}
impl<T> Iterable for [T] {}
impl<A: Iterable + ?Sized> Iterable for &A {}
impl<A: Iterable + ?Sized> Iterable for &mut A {}

pub fn iterable<A: Iterable>(array: A) -> A {
    array
}

/// What device code can print.
#[diagnostic::on_unimplemented(message = "device code prints numbers and `bool`s, not `{Self}`")]
pub trait Printable {}

#[diagnostic::do_not_recommend]
impl<T: Primitive> Printable for T {}

pub fn printable<T: Printable>(value: T) -> T {
    value
}
