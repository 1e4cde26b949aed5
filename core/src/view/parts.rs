//! Subviews, splits, and the same elements under other indices.

use super::select::sealed::Rank;
use super::{Selection, View, ViewMut, ViewRef};
use crate::storage::RawView;
use crate::{Error, Result, Shape};

/// Each function gives elements of `self`, and gives none twice unless `self` does.
impl<'a, T, const RANK: usize> RawView<'a, T, RANK> {
    fn with<const NEW: usize>(
        self,
        offset: usize,
        extents: [usize; NEW],
        strides: [usize; NEW],
    ) -> RawView<'a, T, NEW> {
        let pointer = self.pointer.wrapping_add(if extents.contains(&0) { 0 } else { offset });
        RawView { pointer, extents, strides, owner: self.owner, on_host: self.on_host }
    }

    pub(crate) fn select<const KEPT: usize>(
        self,
        selection: impl Selection<RANK, Kept = Rank<KEPT>>,
    ) -> Result<RawView<'a, T, KEPT>> {
        let (mut offset, mut extents, mut strides, mut kept) = (0_usize, [0; KEPT], [0; KEPT], 0);
        for (axis, pick) in selection.picks(self.extents).into_iter().enumerate() {
            let pick = pick.map_err(|what| {
                let reason =
                    format!("{what} does not fit axis {axis}, whose extent is {}", self.extents[axis]);
                Error::view("take part of", self.label(), reason)
            })?;
            // It wraps only if the part is empty, and is then unused.
            offset = offset.wrapping_add(pick.start.wrapping_mul(self.strides[axis]));
            if pick.kept {
                (extents[kept], strides[kept]) = (pick.count, self.strides[axis] * pick.step);
                kept += 1;
            }
        }
        Ok(self.with(offset, extents, strides))
    }

    /// `count` indices from `start` along `axis`, which has that many.
    fn narrow(self, axis: usize, start: usize, count: usize) -> Self {
        let mut extents = self.extents;
        extents[axis] = count;
        self.with(start.wrapping_mul(self.strides[axis]), extents, self.strides)
    }

    fn extent_to_split(self, axis: usize) -> Result<usize> {
        let missing = || Error::view("split", self.label(), format!("it has rank {RANK}, so no axis {axis}"));
        self.extents.get(axis).copied().ok_or_else(missing)
    }

    /// The two parts share no index.
    fn split(self, axis: usize, at: usize) -> Result<(Self, Self)> {
        let extent = self.extent_to_split(axis)?;
        if at > extent {
            let reason = format!("index {at} is beyond axis {axis}, whose extent is {extent}");
            return Err(Error::view("split", self.label(), reason));
        }
        Ok((self.narrow(axis, 0, at), self.narrow(axis, at, extent - at)))
    }

    /// No two chunks share an index.
    fn chunks(self, axis: usize, size: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        let extent = self.extent_to_split(axis)?;
        if size == 0 {
            return Err(Error::view("split", self.label(), "the size of a chunk is 0"));
        }
        Ok((0..extent).step_by(size).map(move |start| self.narrow(axis, start, size.min(extent - start))))
    }

    fn permute(self, axes: [usize; RANK]) -> Result<Self> {
        if (0..RANK).any(|axis| !axes.contains(&axis)) {
            return Err(Error::view(
                "permute",
                self.label(),
                format!("{axes:?} must name each of its {RANK} axes once"),
            ));
        }
        Ok(self.with(0, axes.map(|axis| self.extents[axis]), axes.map(|axis| self.strides[axis])))
    }

    fn reshape<const NEW: usize>(self, shape: Shape<NEW>) -> Result<RawView<'a, T, NEW>> {
        let refuse = |reason: String| Err(Error::view("reshape", self.label(), reason));
        let on_device =
            self.owner.block().is_some_and(|block| block.memory.instance().queue().is_asynchronous());
        let shape = shape.settled(on_device);
        let new = shape.geometry(self.label(), size_of::<T>())?;
        let (extents, len) = (new.extents, new.extents.iter().product::<usize>());
        if len != self.len() {
            return refuse(format!(
                "extents {:?} have {} elements, but {extents:?} have {len}",
                self.extents,
                self.len()
            ));
        }
        // Below rank 2 the two orders are one shape, which then reads the view in row-major order.
        let (order, fits) = if shape == Shape::row_major(extents) {
            ("row-major", self.is_row_major())
        } else if shape == Shape::column_major(extents) {
            ("column-major", self.is_column_major())
        } else {
            return refuse("the new shape must be row-major or column-major".to_owned());
        };
        if !fits {
            let (extents, strides) = (self.extents, self.strides);
            return refuse(format!(
                "extents {extents:?} with strides {strides:?} are not contiguous in {order} order"
            ));
        }
        Ok(self.with(0, extents, new.strides))
    }
}

macro_rules! shared_parts {
    ($($view:ty => $life:lifetime),*) => {$(
        impl<'a, T, const RANK: usize, M> $view {
            /// Borrows a part: `(k, .., 1..n)` fixes the first index, and so has rank 2. See [`Selection`].
            pub fn subview<const KEPT: usize>(
                &self,
                selection: impl Selection<RANK, Kept = Rank<KEPT>>,
            ) -> Result<ViewRef<$life, T, KEPT, M>> {
                // SAFETY: the elements are among those of a shared borrow that lasts as long.
                self.view().raw.select(selection).map(|raw| unsafe { ViewRef::from_raw(raw) })
            }

            /// Borrows the same elements under other extents, without copying. The view must be contiguous in the
            /// order of `shape`, which is row-major for plain extents.
            pub fn reshape<const NEW: usize>(&self, shape: impl Into<Shape<NEW>>) -> Result<ViewRef<$life, T, NEW, M>> {
                // SAFETY: as in `subview`.
                self.view().raw.reshape(shape.into()).map(|raw| unsafe { ViewRef::from_raw(raw) })
            }

            /// Borrows the same elements with axis `i` standing for `axes[i]`, so `[1, 0]` transposes a matrix.
            pub fn permute(&self, axes: [usize; RANK]) -> Result<ViewRef<$life, T, RANK, M>> {
                // SAFETY: as in `subview`.
                self.view().raw.permute(axes).map(|raw| unsafe { ViewRef::from_raw(raw) })
            }
        }
    )*};
}

shared_parts!(View<T, RANK, M> => '_, ViewRef<'a, T, RANK, M> => 'a, ViewMut<'a, T, RANK, M> => '_);

macro_rules! exclusive_parts {
    ($($view:ty),*) => {$(
        impl<T, const RANK: usize, M> $view {
            /// As [`subview`](Self::subview), for writing.
            pub fn subview_mut<const KEPT: usize>(
                &mut self,
                selection: impl Selection<RANK, Kept = Rank<KEPT>>,
            ) -> Result<ViewMut<'_, T, KEPT, M>> {
                self.view_mut().into_subview(selection)
            }

            /// As [`reshape`](Self::reshape), for writing.
            pub fn reshape_mut<const NEW: usize>(&mut self, shape: impl Into<Shape<NEW>>) -> Result<ViewMut<'_, T, NEW, M>> {
                self.view_mut().into_reshaped(shape)
            }

            /// As [`permute`](Self::permute), for writing.
            pub fn permute_mut(&mut self, axes: [usize; RANK]) -> Result<ViewMut<'_, T, RANK, M>> {
                self.view_mut().into_permuted(axes)
            }

            /// Borrows the indices before `at` along `axis`, and those from it on. Launches on different instances
            /// may write the two at once.
            pub fn split_at_mut(
                &mut self,
                axis: usize,
                at: usize,
            ) -> Result<(ViewMut<'_, T, RANK, M>, ViewMut<'_, T, RANK, M>)> {
                self.view_mut().into_split(axis, at)
            }

            /// Borrows disjoint parts of `size` indices along `axis`. The last may be shorter.
            pub fn chunks_mut(
                &mut self,
                axis: usize,
                size: usize,
            ) -> Result<impl ExactSizeIterator<Item = ViewMut<'_, T, RANK, M>>> {
                // SAFETY: the chunks are disjoint parts of an exclusive borrow.
                Ok(self.view_mut().raw.chunks(axis, size)?.map(|raw| unsafe { ViewMut::from_raw(raw) }))
            }
        }
    )*};
}

exclusive_parts!(View<T, RANK, M>, ViewMut<'_, T, RANK, M>);

/// These give up the borrow, so their results last as long as it would have.
impl<'a, T, const RANK: usize, M> ViewMut<'a, T, RANK, M> {
    /// As [`subview_mut`](Self::subview_mut).
    pub fn into_subview<const KEPT: usize>(
        self,
        selection: impl Selection<RANK, Kept = Rank<KEPT>>,
    ) -> Result<ViewMut<'a, T, KEPT, M>> {
        // SAFETY: the elements are distinct ones of an exclusive borrow that ends here.
        self.raw.select(selection).map(|raw| unsafe { ViewMut::from_raw(raw) })
    }

    /// As [`reshape_mut`](Self::reshape_mut).
    pub fn into_reshaped<const NEW: usize>(
        self,
        shape: impl Into<Shape<NEW>>,
    ) -> Result<ViewMut<'a, T, NEW, M>> {
        // SAFETY: as in `into_subview`.
        self.raw.reshape(shape.into()).map(|raw| unsafe { ViewMut::from_raw(raw) })
    }

    /// As [`permute_mut`](Self::permute_mut).
    pub fn into_permuted(self, axes: [usize; RANK]) -> Result<Self> {
        // SAFETY: as in `into_subview`.
        self.raw.permute(axes).map(|raw| unsafe { Self::from_raw(raw) })
    }

    /// As [`split_at_mut`](Self::split_at_mut).
    pub fn into_split(self, axis: usize, at: usize) -> Result<(Self, Self)> {
        // SAFETY: the parts are disjoint, and the exclusive borrow of the whole ends here.
        self.raw.split(axis, at).map(|(low, high)| unsafe { (Self::from_raw(low), Self::from_raw(high)) })
    }
}
