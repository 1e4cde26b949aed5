//! What `view[index]` becomes in device code that runs on the host.
//!
//! A captured view has been bound to the launch, so it is indexed through methods that only an item can call.
//! Any other is indexed by [`At`], which checks that the host may touch it: a `#[device]` function is also an
//! ordinary function, and can be handed a view of a GPU's memory.

use std::ops::{Deref, Index, IndexMut};

use super::{Form, Known};
use crate::failure::fail_index;
use crate::storage::RawView;
use crate::{ViewIndex, ViewMut, ViewRef};

/// The rank of a row.
pub struct Rank<const RANK: usize>;

impl<'a, T, const RANK: usize> RawView<'a, T, RANK> {
    /// The address of an element, after checking the axes that are not known to be in bounds.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn item_element(&self, index: [usize; RANK], known: Known) -> *mut T {
        let (mut offset, mut axis) = (0_usize, 0);
        while axis < RANK {
            if known.in_bounds >> axis & 1 == 0 && index[axis] >= self.extents[axis] {
                fail_index(self.label(), axis, index[axis], self.extents[axis]);
            }
            let stride = match known.form {
                Form::RowMajor if axis + 1 == RANK => 1,
                Form::ColumnMajor if axis == 0 => 1,
                _ => self.strides[axis],
            };
            offset = offset.wrapping_add(index[axis].wrapping_mul(stride));
            axis += 1;
        }
        // SAFETY: every axis is in bounds, so by the invariant this is an element.
        unsafe { self.pointer.add(offset) }
    }

    /// The address of an element, for code that may be running outside any launch.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn reached_element(&self, index: [usize; RANK]) -> *mut T {
        if !self.on_host {
            out_of_reach(self.label());
        }
        self.item_element(index, Known::NOTHING)
    }

    /// The view that is left when the axes that have an index are fixed.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn item_row<const ROW: usize>(&self, axes: [Option<usize>; RANK]) -> RawView<'a, T, ROW> {
        let (mut pointer, mut extents, mut strides, mut kept) = (self.pointer, [0; ROW], [0; ROW], 0);
        for (axis, index) in axes.into_iter().enumerate() {
            match index {
                Some(index) if index >= self.extents[axis] => {
                    fail_index(self.label(), axis, index, self.extents[axis])
                }
                Some(index) => pointer = pointer.wrapping_add(index.wrapping_mul(self.strides[axis])),
                None => {
                    (extents[kept], strides[kept]) = (self.extents[axis], self.strides[axis]);
                    kept += 1;
                }
            }
        }
        RawView { pointer, extents, strides, owner: self.owner, on_host: self.on_host }
    }
}

#[cold]
#[track_caller]
fn out_of_reach(view: &str) -> ! {
    panic!("host code cannot reach view `{view}` here: call this `#[device]` function from a kernel")
}

/// What a kernel can index.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot index `{Self}` by `{I}`",
    note = "an array takes a `usize`, and a view of rank R takes `[usize; R]`; convert other integers with `as usize`"
)]
pub trait Elements<I> {
    type Element;
    type Borrowed<'a>: Deref<Target = Self::Element>
    where
        Self: 'a;

    #[track_caller]
    fn element(&self, index: I, known: Known) -> Self::Borrowed<'_>;
}

/// Reads an element of a capture. Every type has this method, so the receiver is never dereferenced into some
/// view that the safe box has not seen.
pub trait ReadElement {
    #[inline(always)]
    #[track_caller]
    fn __at<I>(&self, index: I, known: Known) -> Self::Borrowed<'_>
    where
        Self: Elements<I>,
    {
        self.element(index, known)
    }
}

impl<T: ?Sized> ReadElement for T {}

macro_rules! arrays {
    ($([$($generics:tt)*] $array:ty;)*) => {$(
        impl<$($generics)*> Elements<usize> for $array {
            type Element = T;
            type Borrowed<'a>
                = &'a T
            where
                T: 'a;

            #[inline(always)]
            fn element(&self, index: usize, _known: Known) -> &T {
                &self[index]
            }
        }
    )*};
}

// No kernel can capture the last two. They are here so that this is the only error that it gets.
arrays! {
    [T, const N: usize] [T; N];
    [T] [T];
    [T] Vec<T>;
}

macro_rules! readable {
    ($($view:ident),*) => {$(
        impl<T, const RANK: usize, M, I: ViewIndex<RANK>> Elements<I> for $view<'_, T, RANK, M> {
            type Element = T;
            type Borrowed<'a>
                = &'a T
            where
                Self: 'a;

            #[inline(always)]
            fn element(&self, index: I, known: Known) -> &T {
                // SAFETY: only an item has a `Known`, and its launch has bound this view to the host.
                unsafe { &*self.raw.item_element(index.axes(), known) }
            }
        }

        #[doc(hidden)]
        impl<T, const RANK: usize, M, I: ViewIndex<RANK>> Index<At<I>> for $view<'_, T, RANK, M> {
            type Output = T;

            #[inline(always)]
            fn index(&self, index: At<I>) -> &T {
                // SAFETY: the host reaches the element, and `self` is borrowed.
                unsafe { &*self.raw.reached_element(index.0.axes()) }
            }
        }

        impl<T, const RANK: usize, M> $view<'_, T, RANK, M> {
            #[doc(hidden)]
            #[inline(always)]
            #[track_caller]
            pub fn __row<const ROW: usize>(&self, axes: [Option<usize>; RANK], _: Rank<ROW>) -> ViewRef<'_, T, ROW, M> {
                // SAFETY: the row's elements are among those of `self`, which is borrowed.
                unsafe { ViewRef::from_raw(self.raw.item_row(axes)) }
            }

            /// In device code, reads an element without checking the index.
            ///
            /// # Safety
            ///
            /// The index is in bounds, and the caller is a work item or the view is in host memory.
            #[inline(always)]
            pub unsafe fn get_unchecked(&self, index: impl ViewIndex<RANK>) -> &T {
                // SAFETY: the caller's promise.
                unsafe { &*self.raw.item_element(index.axes(), UNCHECKED) }
            }
        }
    )*};
}

readable!(ViewRef, ViewMut);

pub(crate) const UNCHECKED: Known = Known { in_bounds: u8::MAX, form: Form::Checked };

macro_rules! writers {
    ($($method:ident)*) => {$(
        #[doc(hidden)]
        #[inline(always)]
        #[track_caller]
        pub fn $method(&mut self, index: impl ViewIndex<RANK>, known: Known) -> &mut T {
            // SAFETY: only an item has a `Known`, its launch has bound this view, and `self` is borrowed.
            unsafe { &mut *self.raw.item_element(index.axes(), known) }
        }
    )*};
}

impl<T, const RANK: usize, M> ViewMut<'_, T, RANK, M> {
    writers!(__set __update __lend);

    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn __row_mut<const ROW: usize>(
        &mut self,
        axes: [Option<usize>; RANK],
        _: Rank<ROW>,
    ) -> ViewMut<'_, T, ROW, M> {
        // SAFETY: the row's elements are among those of `self`, which is borrowed exclusively.
        unsafe { ViewMut::from_raw(self.raw.item_row(axes)) }
    }

    /// In device code, borrows an element of a row without checking the index.
    ///
    /// # Safety
    ///
    /// The index is in bounds, and the caller is a work item or the view is in host memory.
    #[inline(always)]
    pub unsafe fn get_unchecked_mut(&mut self, index: impl ViewIndex<RANK>) -> &mut T {
        // SAFETY: the caller's promise, and `self` is borrowed exclusively.
        unsafe { &mut *self.raw.item_element(index.axes(), UNCHECKED) }
    }
}

/// An index into an array or a view that is not a capture.
pub struct At<I>(pub I);

#[doc(hidden)]
impl<T, const RANK: usize, M, I: ViewIndex<RANK>> IndexMut<At<I>> for ViewMut<'_, T, RANK, M> {
    #[inline(always)]
    fn index_mut(&mut self, index: At<I>) -> &mut T {
        // SAFETY: the host reaches the element, and `self` is borrowed exclusively.
        unsafe { &mut *self.raw.reached_element(index.0.axes()) }
    }
}

impl<T> Index<At<usize>> for [T] {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: At<usize>) -> &T {
        &self[index.0]
    }
}

impl<T> IndexMut<At<usize>> for [T] {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: At<usize>) -> &mut T {
        &mut self[index.0]
    }
}
