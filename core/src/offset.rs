//! Views whose indices start anywhere.

use std::ops::{Index, IndexMut, Range};

use crate::failure::fail_offset_index;
use crate::kernel::capture::{AsView as Borrowing, Direct, Held, Readable};
use crate::kernel::index::{At, Elements};
use crate::kernel::pick::{OnDevice, Source};
use crate::kernel::write::{Owned, WriteView};
use crate::kernel::{Known, Proof};
use crate::{AsView, Capture, DefaultMemory, DeviceCopy, ManagedView, View, ViewMut, ViewRef};

/// A view, owned or borrowed, whose indices are `i64`s that start at given lower bounds, as ghost cells like.
///
/// Kernels index it under the usual write rule. Each access is checked. For all else, such as copies, use the view
/// inside.
///
/// ```
/// use einkorn_core::{ExecutionSpace, OffsetView, Result, View, kernel};
///
/// fn differences<S: ExecutionSpace>(space: &S) -> Result<Vec<i64>> {
///     let u = OffsetView::new(View::from_slice(space, "u", &[1, 4, 9, 16])?, [-1]);
///     let mut du = OffsetView::new(View::zeros(space, "du", [2])?, [0]);
///     space.parallel_for("centred", du.ranges()[0].clone(), kernel!(|i: i64| du[i] = u[i + 1] - u[i - 1]))?;
///     du.inner().to_vec()
/// }
/// ```
#[derive(Clone, Copy, Debug, Capture)]
pub struct OffsetView<V, const RANK: usize> {
    // The lowering finds these two by name.
    view: V,
    lower: [i64; RANK],
}

/// An index into an [`OffsetView`] of `RANK` axes: `[i64; RANK]`, or a plain `i64` for one axis.
#[diagnostic::on_unimplemented(
    message = "an offset view of rank {RANK} cannot be indexed by `{Self}`",
    note = "an index is `[i64; {RANK}]`, or an `i64` for rank 1; annotate a kernel's index, as in `|[i, j]: [i64; 2]|`"
)]
pub trait OffsetIndex<const RANK: usize>: sealed::Sealed + Copy {
    /// The index along each axis.
    fn axes(self) -> [i64; RANK];
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for i64 {}
    impl<const RANK: usize> Sealed for [i64; RANK] {}
}

impl OffsetIndex<1> for i64 {
    #[inline(always)]
    fn axes(self) -> [i64; 1] {
        [self]
    }
}

impl<const RANK: usize> OffsetIndex<RANK> for [i64; RANK] {
    #[inline(always)]
    fn axes(self) -> [i64; RANK] {
        self
    }
}

impl<V, const RANK: usize> OffsetView<V, RANK> {
    /// Gives the first element of `view` the index `lower`.
    pub fn new<T>(view: V, lower: [i64; RANK]) -> Self
    where
        V: AsView<T, RANK>,
    {
        Self { view, lower }
    }

    /// The indices along each axis. As a policy, they visit every element.
    pub fn ranges<T>(&self) -> [Range<i64>; RANK]
    where
        V: AsView<T, RANK>,
    {
        let extents = self.view.as_view().extents();
        std::array::from_fn(|axis| {
            self.lower[axis]..self.lower[axis].saturating_add_unsigned(extents[axis] as u64)
        })
    }

    /// The view, whose indices start at zero.
    pub fn inner(&self) -> &V {
        &self.view
    }

    /// The view, whose indices start at zero.
    pub fn inner_mut(&mut self) -> &mut V {
        &mut self.view
    }

    /// The view, whose indices start at zero.
    pub fn into_inner(self) -> V {
        self.view
    }

    /// It maps different indices to different ones, so what the write rule has proved still holds.
    #[inline(always)]
    #[track_caller]
    fn shift<T>(&self, index: impl OffsetIndex<RANK>) -> [usize; RANK]
    where
        V: AsView<T, RANK>,
    {
        let (index, raw) = (index.axes(), self.view.as_view().raw);
        let shifted: [usize; RANK] =
            std::array::from_fn(|axis| index[axis].wrapping_sub(self.lower[axis]) as usize);
        for (axis, distance) in shifted.into_iter().enumerate() {
            if distance >= raw.extents[axis] {
                fail_offset_index(raw.label(), axis, distance, raw.extents[axis], self.lower[axis]);
            }
        }
        shifted
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __write<T, M>(&mut self) -> OffsetView<Owned<'_, T, RANK, M>, RANK>
    where
        V: WriteView<T, RANK, M>,
    {
        OffsetView { view: self.view.__write(), lower: self.lower }
    }
}

macro_rules! indices {
    ($($(#[$attribute:meta])* $outer:ty => $inner:ty, |$index:pat_param, $shifted:ident| $wrap:expr, $own:ident;)*) => {$(
        $(#[$attribute])*
        impl<T, V, const RANK: usize, I: OffsetIndex<RANK>> Index<$outer> for OffsetView<V, RANK>
        where
            V: Index<$inner, Output = T> + AsView<T, RANK>,
        {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, $index: $outer) -> &T {
                let $shifted = self.shift($own);
                &self.view[$wrap]
            }
        }

        $(#[$attribute])*
        impl<T, V, const RANK: usize, I: OffsetIndex<RANK>> IndexMut<$outer> for OffsetView<V, RANK>
        where
            V: IndexMut<$inner, Output = T> + AsView<T, RANK>,
        {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, $index: $outer) -> &mut T {
                let $shifted = self.shift($own);
                &mut self.view[$wrap]
            }
        }
    )*};
}

indices! {
    I => [usize; RANK], |index, shifted| shifted, index;
    #[doc(hidden)]
    At<I> => At<[usize; RANK]>, |At(index), shifted| At(shifted), index;
}

/// The safe box knows nothing of lower bounds, so no access takes anything for granted.
impl<T, V, const RANK: usize, I: OffsetIndex<RANK>> Elements<I> for OffsetView<V, RANK>
where
    V: Elements<[usize; RANK], Element = T> + AsView<T, RANK>,
{
    type Element = T;
    type Borrowed<'a>
        = V::Borrowed<'a>
    where
        V: 'a;

    #[inline(always)]
    fn element(&self, index: I, _known: Known) -> V::Borrowed<'_> {
        self.view.element(self.shift(index), Known::NOTHING)
    }
}

macro_rules! writers {
    ($($method:ident)*) => {$(
        #[inline(always)]
        #[track_caller]
        pub fn $method(&mut self, index: impl OffsetIndex<RANK>, _known: Known) -> &mut T {
            self.view.$method(self.shift(index), Known::NOTHING)
        }
    )*};
}

#[doc(hidden)]
impl<T, const RANK: usize, M> OffsetView<ViewMut<'_, T, RANK, M>, RANK> {
    writers!(__set __update __lend);
}

#[doc(hidden)]
impl<T, const RANK: usize, M> OffsetView<Owned<'_, T, RANK, M>, RANK> {
    #[inline(always)]
    pub fn own(&self, proof: Proof) -> OffsetView<ViewMut<'_, T, RANK, M>, RANK> {
        OffsetView { view: self.view.own(proof), lower: self.lower }
    }
}

impl<T: DeviceCopy, const RANK: usize, M> Held for OffsetView<Owned<'_, T, RANK, M>, RANK> {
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

macro_rules! sources {
    ($([$($generic:ident)?] $view:ty => $memory:ty),*) => {$(
        impl<'a, T: DeviceCopy, const RANK: usize, $($generic)?> Source<'a> for OffsetView<$view, RANK> {
            type Picker = OnDevice<OffsetView<ViewRef<'a, T, RANK, $memory>, RANK>>;

            #[inline(always)]
            fn __source(&'a self) -> Self::Picker {
                OnDevice(OffsetView { view: self.view.view(), lower: self.lower })
            }
        }
    )*};
}

macro_rules! borrowed {
    ($([$($generic:ident)?] $view:ty => $memory:ty),*) => {$(
        sources!([$($generic)?] $view => $memory);

        impl<'a, T: DeviceCopy, const RANK: usize, $($generic)?> Readable<'a, Borrowing> for OffsetView<$view, RANK> {
            type Stored = OffsetView<ViewRef<'a, T, RANK, $memory>, RANK>;
            type Mode = Direct;

            #[inline(always)]
            fn store(&'a self) -> std::mem::ManuallyDrop<Self::Stored> {
                std::mem::ManuallyDrop::new(self.__source().0)
            }
        }
    )*};
}

sources!([M] ViewRef<'_, T, RANK, M> => M);
borrowed!([M] View<T, RANK, M> => M, [M] ViewMut<'_, T, RANK, M> => M, [] ManagedView<T, RANK> => DefaultMemory);
