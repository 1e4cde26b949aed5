//! Views that own their elements.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{AsView, ViewMut, ViewRef, copy, unfilled};
use crate::backend::{Accessibility, Memory};
use crate::storage::copy::Manner;
use crate::storage::shape::Geometry;
use crate::storage::{Block, Owner, RawView};
use crate::{DefaultMemory, DeviceCopy, Error, HostMemory, MemorySpace, Placement, Result, Shape};

/// A labelled array of `RANK` axes, at most 8, in memory of type `M`.
///
/// Kernels index it wherever it is. Host code indexes it only if `M` is [`HostAccessible`](crate::HostAccessible),
/// and otherwise uses [`to_vec`](Self::to_vec), [`get`](Self::get) or [`deep_copy`](crate::deep_copy). No use of a
/// view needs a fence: each waits for the launches that conflict with it, and so does freeing its memory.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Result, Shape, View, deep_copy};
///
/// fn last_column<S: ExecutionSpace>(space: &S) -> Result<Vec<f64>> {
///     let mut matrix = View::zeros(space, "matrix", Shape::column_major([3, 4]))?;
///     let column = View::from_slice(space, "column", &[1.0, 2.0, 3.0])?;
///     deep_copy(matrix.subview_mut((.., 3))?, &column)?;
///     matrix.subview((.., 3))?.to_vec()
/// }
/// ```
pub struct View<T, const RANK: usize, M = DefaultMemory> {
    /// It is boxed so that a view has no interior mutability, and loops may keep its fields in registers.
    owner: Box<Owner>,
    pointer: NonNull<T>,
    extents: [usize; RANK],
    strides: [usize; RANK],
    on_host: bool,
    /// What was asked for, which says the order of the axes even where their strides tie.
    shape: Shape<RANK>,
    marker: PhantomData<(T, fn() -> M)>,
}

// SAFETY: a view owns its elements, as a `Vec` does.
unsafe impl<T: Send, const RANK: usize, M> Send for View<T, RANK, M> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, const RANK: usize, M> Sync for View<T, RANK, M> {}

impl<T: DeviceCopy, const RANK: usize, M: MemorySpace> View<T, RANK, M> {
    /// Allocates a view whose elements are all zero.
    pub fn zeros(
        place: &impl Placement<Target = M>,
        label: &str,
        shape: impl Into<Shape<RANK>>,
    ) -> Result<Self> {
        Self::allocate(place.target().handle(), label, shape.into(), true)
    }

    /// Allocates a view whose elements are all `value`.
    pub fn full(
        place: &impl Placement<Target = M>,
        label: &str,
        shape: impl Into<Shape<RANK>>,
        value: T,
    ) -> Result<Self> {
        let mut view = Self::unfilled_in(place.target().handle(), label, shape.into())?;
        view.fill(value)?;
        Ok(view)
    }

    /// Allocates a view and skips the fill, for a kernel or a copy to overwrite. Until then its elements have
    /// arbitrary values, perhaps those of a view that was dropped, and reading them is harmless.
    ///
    /// Elements that hold a `bool` or an enum have no value for some bit patterns, so they are zeroed after all.
    pub fn unfilled(
        place: &impl Placement<Target = M>,
        label: &str,
        shape: impl Into<Shape<RANK>>,
    ) -> Result<Self> {
        Self::unfilled_in(place.target().handle(), label, shape.into())
    }

    /// Allocates a view that holds a copy of `elements`, which are in row-major order whatever the layout.
    pub fn from_shape_slice(
        place: &impl Placement<Target = M>,
        label: &str,
        shape: impl Into<Shape<RANK>>,
        elements: &[T],
    ) -> Result<Self> {
        let shape = shape.into();
        let source = RawView::over_slice(label, NonNull::from(elements), shape.extents().into(), true)?;
        Self::copy_of(place.target().handle(), label, shape, source)
    }

    /// Allocates a view that holds a copy of `source`, with its axes in the same order in memory and no gaps.
    pub fn from_view(
        place: &impl Placement<Target = M>,
        label: &str,
        source: impl AsView<T, RANK>,
    ) -> Result<Self> {
        let source = source.as_view().raw;
        Self::copy_of(
            place.target().handle(),
            label,
            Shape::packed_like(source.extents, source.strides),
            source,
        )
    }

    /// Makes a view of memory that another library allocated. Dropping it waits for the launches that use it, and
    /// frees nothing.
    ///
    /// # Safety
    ///
    /// Until the view is dropped, `pointer` leads to valid elements of this shape, in memory of the same kind and
    /// device as `place`, and nothing else uses them except through [`lend`](Self::lend) and its relatives.
    /// Work that is still pending on them was queued on the stream of `place`.
    pub unsafe fn from_raw_parts(
        place: &impl Placement<Target = M>,
        label: &str,
        shape: impl Into<Shape<RANK>>,
        pointer: *mut T,
    ) -> Result<Self> {
        let memory = place.target().handle();
        memory.instance().context().admit("wrap", label)?;
        let (shape, geometry) = Self::plan(memory, label, shape.into())?;
        let Some(address) = NonNull::new(pointer).filter(|pointer| pointer.is_aligned()) else {
            let reason = format!("address {pointer:p} is null or not a multiple of {}", align_of::<T>());
            return Err(Error::view("wrap", label, reason));
        };
        let block = Block::over(memory, label.into(), address.cast(), geometry.layout::<T>().size())?;
        Ok(Self::around(block, shape, geometry))
    }
}

impl<T: DeviceCopy, M: MemorySpace> View<T, 1, M> {
    /// Allocates a view that holds a copy of `elements`.
    pub fn from_slice(place: &impl Placement<Target = M>, label: &str, elements: &[T]) -> Result<Self> {
        Self::from_shape_slice(place, label, [elements.len()], elements)
    }
}

impl<T: DeviceCopy, const RANK: usize, M> View<T, RANK, M> {
    /// Changes the extents. Elements whose indices are in both the old and the new extents keep their values, and
    /// the others are zero. The axes keep their order in memory. On an error the view is unchanged.
    pub fn resize(&mut self, extents: [usize; RANK]) -> Result<()> {
        self.owner.admit("resize")?;
        if extents != self.extents {
            let resized =
                Self::allocate(&self.block().memory, self.label(), self.shape.with_extents(extents), true)?;
            let common = std::array::from_fn(|axis| extents[axis].min(self.extents[axis]));
            let [to, from] = [resized.raw(), self.raw()].map(|raw| RawView { extents: common, ..raw });
            // SAFETY: both are corners of views that this function has to itself.
            unsafe { copy::views(to, from, Manner::Ordered(None))? };
            *self = resized;
        }
        Ok(())
    }

    /// Changes the extents and sets every element to zero. The axes keep their order in memory. On an error the
    /// view is unchanged, so the old memory is freed only once the new has been found.
    pub fn realloc(&mut self, extents: [usize; RANK]) -> Result<()> {
        if extents == self.extents {
            // SAFETY: `DeviceCopy` promises that all zeros is a value.
            return self.fill(unsafe { std::mem::zeroed() });
        }
        *self = Self::allocate(&self.block().memory, self.label(), self.shape.with_extents(extents), true)?;
        Ok(())
    }

    fn plan(memory: &Memory, label: &str, shape: Shape<RANK>) -> Result<(Shape<RANK>, Geometry<RANK>)> {
        let shape = shape.settled(memory.instance().queue().is_asynchronous());
        Ok((shape, shape.geometry(label, size_of::<T>())?))
    }

    /// Unless they are `zeroed`, the caller makes the elements valid before the view is seen.
    fn allocate(memory: &Memory, label: &str, shape: Shape<RANK>, zeroed: bool) -> Result<Self> {
        let (shape, geometry) = Self::plan(memory, label, shape)?;
        let allocate = if zeroed { Block::zeroed } else { Block::allocate };
        Ok(Self::around(allocate(memory, label, geometry.layout::<T>())?, shape, geometry))
    }

    fn unfilled_in(memory: &Memory, label: &str, shape: Shape<RANK>) -> Result<Self> {
        let any_bits = unfilled::takes_any_bits(&T::describe());
        let view = Self::allocate(memory, label, shape, !any_bits)?;
        if any_bits {
            unfilled::freeze(view.block());
        }
        Ok(view)
    }

    fn copy_of(
        memory: &Memory,
        label: &str,
        shape: Shape<RANK>,
        source: RawView<'_, T, RANK>,
    ) -> Result<Self> {
        // A device skips the kernel of a strided copy while an earlier failure is waiting to be heard.
        let view = match memory.allocator().accessibility() {
            Accessibility::Host => Self::allocate(memory, label, shape, false)?,
            _ => Self::unfilled_in(memory, label, shape)?,
        };
        // SAFETY: nobody else has seen the view, and the callers have borrowed the source.
        unsafe { copy::views(view.raw(), source, Manner::Ordered(None))? };
        Ok(view)
    }

    fn around(block: Block, shape: Shape<RANK>, geometry: Geometry<RANK>) -> Self {
        Self {
            pointer: NonNull::new(block.whole.start.cast()).expect("a block has an address"),
            on_host: block.accessibility == Accessibility::Host,
            owner: Owner::of_block(block),
            extents: geometry.extents,
            strides: geometry.strides,
            shape,
            marker: PhantomData,
        }
    }
}

impl<T: DeviceCopy, const RANK: usize> View<T, RANK, HostMemory> {
    pub(super) fn mirror_of(source: RawView<'_, T, RANK>) -> Result<Self> {
        let label = source.label();
        let Some(context) = source.owner.context() else {
            return Err(Error::view(
                "mirror",
                label,
                "it borrows host memory; copy it with `View::from_view`",
            ));
        };
        let shape = Shape::packed_like(source.extents, source.strides);
        Self::copy_of(&context.host_memory()?, &format!("{label}_mirror"), shape, source)
    }
}

impl<T, const RANK: usize, M> View<T, RANK, M> {
    /// Borrows the elements for reading.
    #[inline(always)]
    pub fn view(&self) -> ViewRef<'_, T, RANK, M> {
        // SAFETY: the constructors made every element valid, and writing needs `&mut self`.
        unsafe { ViewRef::from_raw(self.raw()) }
    }

    /// Borrows the elements for writing.
    #[inline(always)]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, RANK, M> {
        // SAFETY: the constructors made every element valid, a geometry never overlaps, and `self` is borrowed.
        unsafe { ViewMut::from_raw(self.raw()) }
    }

    /// The same view, typed as [`DefaultMemory`], which any memory can be. Host code can no longer index it.
    pub fn erase(self) -> View<T, RANK> {
        let Self { owner, pointer, extents, strides, on_host, shape, marker: _ } = self;
        View { owner, pointer, extents, strides, on_host, shape, marker: PhantomData }
    }

    fn block(&self) -> &Block {
        self.owner.block().expect("a view owns one block")
    }

    #[inline(always)]
    fn raw(&self) -> RawView<'_, T, RANK> {
        let Self { extents, strides, on_host, .. } = *self;
        RawView { pointer: self.pointer.as_ptr(), extents, strides, owner: &self.owner, on_host }
    }
}
