//! Reads of `place[index].fields` whose index is the same for every item.
//!
//! Of a view, the device reads the element. Of a `Vec`, slice or array, the host does, and the kernel captures
//! only the result. The macro cannot tell them apart, so it writes one text that both of these understand.

use std::marker::PhantomData;

use super::capture::{Held, Loaded, Mode, Read, Readable, read};
use super::index::Elements;
use super::{Known, Proof};
use crate::{Capture, DeviceCopy, View, ViewMut, ViewRef};

/// What can stand before an invariant index.
pub trait Source<'a> {
    type Picker;

    fn __source(&'a self) -> Self::Picker;
}

impl<'a, E: 'a> Source<'a> for [E] {
    type Picker = OnHost<'a, E>;

    #[inline(always)]
    fn __source(&'a self) -> OnHost<'a, E> {
        OnHost(self)
    }
}

macro_rules! views {
    ($($view:ty),*) => {$(
        impl<'a, T: DeviceCopy, const RANK: usize, M> Source<'a> for $view {
            type Picker = OnDevice<ViewRef<'a, T, RANK, M>>;

            #[inline(always)]
            fn __source(&'a self) -> Self::Picker {
                OnDevice(self.view())
            }
        }
    )*};
}

views!(View<T, RANK, M>, ViewRef<'_, T, RANK, M>, ViewMut<'_, T, RANK, M>);

pub struct OnHost<'a, E>(&'a [E]);

impl<'a, E> OnHost<'a, E> {
    #[inline(always)]
    #[track_caller]
    pub fn pick<How, F: Readable<'a, How> + ?Sized + 'a>(
        self,
        index: impl FnOnce() -> usize,
        fields: impl FnOnce(&E) -> &F,
    ) -> Picked<E, F, F::Stored, F::Mode> {
        Picked(read(fields(&self.0[index()])), PhantomData)
    }
}

/// The field `F` of an element `E`, which the host has read.
pub struct Picked<E, F: ?Sized, S, D>(Read<S, D>, PhantomData<fn(&E, &F)>);

impl<E, F: ?Sized, S, D: Mode<S>> Picked<E, F, S, D> {
    #[inline(always)]
    pub fn __picked(&self, proof: Proof, _index: usize, _fields: impl FnOnce(&E) -> &F) -> D::Lent<'_> {
        self.0.lend(proof)
    }
}

impl<E, F: ?Sized, S: Capture, D: Mode<S>> Held for Picked<E, F, S, D> {
    type Stored = S;
    const BY_REFERENCE: bool = D::BY_REFERENCE;
    const PICKED: bool = true;

    #[inline(always)]
    fn stored(&self) -> &S {
        self.0.stored()
    }

    #[inline(always)]
    fn stored_mut(&mut self) -> &mut S {
        self.0.stored_mut()
    }
}

/// A view, which the items index themselves.
pub struct OnDevice<V>(pub(crate) V);

impl<V> OnDevice<V> {
    #[inline(always)]
    pub fn pick<I, F>(self, _index: impl FnOnce() -> I, _fields: impl FnOnce(&V::Element) -> &F) -> Self
    where
        V: Elements<I>,
    {
        self
    }

    #[inline(always)]
    #[track_caller]
    pub fn __picked<I, F: Copy>(
        &self,
        _proof: Proof,
        index: I,
        fields: impl FnOnce(&V::Element) -> &F,
    ) -> Loaded<F>
    where
        V: Elements<I>,
    {
        Loaded(*fields(&self.0.element(index, Known::NOTHING)))
    }
}

impl<V: Capture> Held for OnDevice<V> {
    type Stored = V;

    #[inline(always)]
    fn stored(&self) -> &V {
        &self.0
    }

    #[inline(always)]
    fn stored_mut(&mut self) -> &mut V {
        &mut self.0
    }
}
