//! Gives each way of indexing a handle a compile error that says what to write instead.

use std::ops::{Index, IndexMut};

use super::{Atomic, Scatter};
use crate::kernel::Known;
use crate::kernel::index::Elements;
use crate::kernel::pick::{OnDevice, Source};
use crate::kernel::write::Anywhere;
use crate::shadow::never;

/// Nothing implements this, and nothing outside can name it.
#[diagnostic::on_unimplemented(
    message = "an atomic view cannot be indexed",
    label = "this does not say which atomic operation is meant",
    note = "write `view.load(i)`, `view.store(i, x)`, `view.fetch_add(i, x)` or `view.update(i, |old| ..)`"
)]
pub trait IndexesAtomic {}

/// The same, for a scatter view.
#[diagnostic::on_unimplemented(
    message = "a scatter view cannot be indexed",
    label = "its elements are complete only when the launch ends",
    note = "write `view.add(i, x)` or `view.sub(i, x)`; to read elements as well, use `atomic()` in place of `scatter()`"
)]
pub trait IndexesScatter {}

macro_rules! refuse_indexing {
    ($handle:ident $(<$order:ident>)?: $refusal:ident) => {
        impl<T, const RANK: usize, M, $($order,)? I: $refusal> Elements<I> for $handle<'_, T, RANK, M, $($order)?> {
            type Element = T;
            type Borrowed<'a>
                = &'a T
            where
                Self: 'a;

            fn element(&self, _index: I, _known: Known) -> &T {
                never()
            }
        }

        #[doc(hidden)]
        impl<T, const RANK: usize, M, $($order,)? I: $refusal> Index<I> for $handle<'_, T, RANK, M, $($order)?> {
            type Output = T;

            fn index(&self, _index: I) -> &T {
                never()
            }
        }

        #[doc(hidden)]
        impl<T, const RANK: usize, M, $($order,)? I: $refusal> IndexMut<I> for $handle<'_, T, RANK, M, $($order)?> {
            fn index_mut(&mut self, _index: I) -> &mut T {
                never()
            }
        }

        impl<'a, T, const RANK: usize, M, $($order)?> Source<'a> for $handle<'_, T, RANK, M, $($order)?> {
            type Picker = OnDevice<Self>;

            fn __source(&'a self) -> OnDevice<Self> {
                OnDevice(*self)
            }
        }

        #[doc(hidden)]
        impl<T, const RANK: usize, M, $($order)?> $handle<'_, T, RANK, M, $($order)?> {
            pub fn __write(&self) -> Anywhere<Self> {
                Anywhere(*self)
            }

            pub fn __set<I: $refusal>(&mut self, _index: I, _known: Known) -> &mut T {
                never()
            }

            pub fn __update<I: $refusal>(&mut self, _index: I, _known: Known) -> &mut T {
                never()
            }

            pub fn __lend<I: $refusal>(&mut self, _index: I, _known: Known) -> &mut T {
                never()
            }
        }
    };
}

refuse_indexing!(Atomic<O>: IndexesAtomic);
refuse_indexing!(Scatter: IndexesScatter);
