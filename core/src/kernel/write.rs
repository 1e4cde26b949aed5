//! How a kernel holds what it writes. The macro has checked the indices; the types here finish the write rule.

use super::Proof;
use super::capture::{Held, device_view};
use crate::ir::{Layout, Type, ViewKind};
use crate::shadow::never;
use crate::storage::{Access, Binder, RawView};
use crate::value::Encoder;
use crate::{Capture, DeviceCopy, DeviceType, Integer, Result, View, ViewMut, ViewRef};

/// A view that a launch has to itself, and whose elements are shared out among the items by index.
pub struct Owned<'a, T, const RANK: usize, M> {
    raw: RawView<'a, T, RANK>,
    marker: std::marker::PhantomData<ViewMut<'a, T, RANK, M>>,
}

device_view!(Owned, DeviceCopy, ViewKind::Write, Access::Write);

impl<'a, T, const RANK: usize, M> Owned<'a, T, RANK, M> {
    #[inline(always)]
    pub(crate) fn new(view: ViewMut<'a, T, RANK, M>) -> Self {
        Self { raw: view.raw, marker: std::marker::PhantomData }
    }

    /// The item's handle. The borrow checker keeps the item's own uses of it apart.
    #[inline(always)]
    pub fn own(&self, _proof: Proof) -> ViewMut<'_, T, RANK, M> {
        // SAFETY: the body only indexes the handle, in ways that the write rule confines to this item's elements.
        unsafe { ViewMut::from_raw(self.raw) }
    }
}

/// A handle whose copies any item may write through.
pub struct Anywhere<H>(pub(crate) H);

impl<H: Copy> Anywhere<H> {
    #[inline(always)]
    pub fn own(&self, _proof: Proof) -> H {
        self.0
    }
}

impl<T: DeviceCopy, const RANK: usize, M> Held for Owned<'_, T, RANK, M> {
    type Stored = Self;

    #[inline(always)]
    fn stored(&self) -> &Self {
        self
    }

    #[inline(always)]
    fn stored_mut(&mut self) -> &mut Self {
        self
    }
}

impl<H: Capture> Held for Anywhere<H> {
    type Stored = H;

    #[inline(always)]
    fn stored(&self) -> &H {
        &self.0
    }

    #[inline(always)]
    fn stored_mut(&mut self) -> &mut H {
        &mut self.0
    }
}

/// Takes a written view. It is a method so that a `&mut View` is reborrowed, as a closure would reborrow it.
pub trait WriteView<T, const RANK: usize, M> {
    fn __write(&mut self) -> Owned<'_, T, RANK, M>;
}

impl<T, const RANK: usize, M> WriteView<T, RANK, M> for View<T, RANK, M> {
    #[inline(always)]
    fn __write(&mut self) -> Owned<'_, T, RANK, M> {
        Owned::new(self.view_mut())
    }
}

impl<T, const RANK: usize, M> WriteView<T, RANK, M> for ViewMut<'_, T, RANK, M> {
    #[inline(always)]
    fn __write(&mut self) -> Owned<'_, T, RANK, M> {
        Owned::new(self.view_mut())
    }
}

/// Nothing implements this. It carries the message for a write to something that is not a writable view.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to `{Self}`",
    note = "a kernel writes a `View` or a `ViewMut`; a `Vec` or an array around the kernel is host memory"
)]
pub trait Writable {}

/// Gives the likely mistakes a `__write` that is refused in words.
pub trait RefuseWrite<T, const RANK: usize> {
    fn __write<'a>(&self) -> Owned<'a, T, RANK, ()>
    where
        Self: Writable,
    {
        never()
    }
}

impl<T> RefuseWrite<T, 1> for [T] {}
impl<T, const RANK: usize, M> RefuseWrite<T, RANK> for ViewRef<'_, T, RANK, M> {}

/// What may be written at indices that the write rule cannot vouch for.
#[diagnostic::on_unimplemented(
    message = "two work items may reach the same element of this view, which the kernel writes",
    label = "this access is not tied to the work item",
    note = "every access to a written view must hold every parallel index, in the same positions and with the same offsets: `y[i]`, `m[[i + 1, k]]`, `&mut m[[i, ..]]`",
    note = "to read neighbours, read one view and write another",
    note = "if collisions are meant, use `view.atomic()`; if the items write different elements, use `view.shared()`"
)]
pub trait WritableAnywhere {}

impl<H> WritableAnywhere for Anywhere<H> {}

#[inline(always)]
pub fn anywhere<H: WritableAnywhere>(held: H) -> H {
    held
}

/// A term of a written index's offset. An overloaded `+` could send two items to one element.
#[diagnostic::on_unimplemented(
    message = "the offset of a written index must be made of integers, not `{Self}`"
)]
pub trait Term {}

impl<T: Integer> Term for T {}
impl Term for &usize {}
impl Term for f64 {}
impl Term for f32 {}
impl Term for bool {}

#[inline(always)]
pub fn integer(_term: &impl Term) {}
