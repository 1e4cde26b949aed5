//! The signatures of the methods that the translator knows by name.

use crate::lower::{self, Callee, Code};
use crate::shadow::{Call, Describe, Primitive, Receiver, companions, family, never};
use crate::{Shared, SharedUnchecked, ViewIndex, ViewMut, ViewRef};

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
    }
}

pub trait ReadMethods<T: 'static, const RANK: usize, M>: Sized {
    companions! { Views:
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
        fn __device_fetch_after(usize) -> ();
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
    ReadMethods: ViewRef ViewMut;
    RowMethods: ViewMut;
    SharedMethods: Shared SharedUnchecked;
}

/// They are found on the slice, as the host's are, and so after the methods that a trait gives an array.
pub trait ArrayMethods {
    fn __device_len(&self) -> Call<usize, Arrays> {
        never()
    }

    fn __device_is_empty(&self) -> Call<bool, Arrays> {
        never()
    }

    fn __device_swap(&self, _: usize, _: usize) -> Call<(), Arrays> {
        never()
    }
}

impl<T> ArrayMethods for [T] {}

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
