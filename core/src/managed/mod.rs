//! Arrays that go where their kernels run.

mod capture;

use std::fmt;
use std::marker::PhantomData;

use crate::storage::managed::{Destination, Intent, NOWHERE, Sides, Transfers};
use crate::storage::{Access, Owner, RawView, Span, Storage, check_runtime};
use crate::view::format;
use crate::view::select::sealed::Rank;
use crate::{
    AsView, AsViewMut, DefaultMemory, DeviceCopy, ExecutionSpace, HostMemory, Result, Selection, Shape,
    ViewIndex, ViewMut, ViewRef,
};

/// A row-major array that moves to the memory of each kernel that captures it.
///
/// It keeps a copy in each memory that it has visited, and moves only the elements that are wanted and stale. A read
/// leaves both copies current, and a write only one. While only host spaces use it, it is one allocation and never
/// copies. Its borrows are ordinary views, so any function that takes a [`ViewRef`] or a [`ViewMut`] takes them.
///
/// ```
/// use einkorn_core::{ExecutionSpace, ManagedView, Result};
///
/// fn total<S: ExecutionSpace>(space: &S) -> Result<u64> {
///     let mut counts = ManagedView::from_slice(space, "counts", &[1, 2, 3])?;
///     counts.write()?[0] = 10;
///     counts.prefetch(space)?;
///     Ok(counts.read()?.iter().sum()) // the host's copy is still current
/// }
/// ```
pub struct ManagedView<T, const RANK: usize> {
    owner: Box<Owner>,
    extents: [usize; RANK],
    strides: [usize; RANK],
    marker: PhantomData<T>,
}

impl<T: DeviceCopy, const RANK: usize> ManagedView<T, RANK> {
    /// Makes an array of zeros. It takes memory only where it is used, and zeros need no transfer.
    pub fn zeros(space: &impl ExecutionSpace, label: &str, extents: [usize; RANK]) -> Result<Self> {
        space.instance().context().admit("allocate", label)?;
        let geometry = Shape::row_major(extents).geometry(label, size_of::<T>())?;
        let label = std::sync::Arc::<str>::from(label);
        let sides =
            Sides::new(crate::MemorySpace::handle(space.memory()), label.clone(), geometry.layout::<T>());
        let owner = Box::new(Owner::new(label, Storage::Managed(sides)));
        Ok(Self { owner, extents, strides: geometry.strides, marker: PhantomData })
    }

    /// Makes an array whose elements are all `value`, in the memory of `space`.
    pub fn full(space: &impl ExecutionSpace, label: &str, extents: [usize; RANK], value: T) -> Result<Self> {
        let mut array = Self::zeros(space, label, extents)?;
        array.fill(value)?;
        Ok(array)
    }

    /// Makes an array that holds a copy of `elements`, which are in row-major order. It starts on the host.
    pub fn from_shape_slice(
        space: &impl ExecutionSpace,
        label: &str,
        extents: [usize; RANK],
        elements: &[T],
    ) -> Result<Self> {
        let mut array = Self::zeros(space, label, extents)?;
        array.sides().place(Span::of(&array.raw()), Destination::Host, Intent::Read)?;
        array.copy_from_slice(elements)?;
        Ok(array)
    }

    /// Brings the elements to the host, and copies them out.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.view().to_vec()
    }

    /// Copies one element from wherever it is current. Nothing moves.
    pub fn get(&self, index: impl ViewIndex<RANK>) -> Result<T> {
        self.view().get(index)
    }

    /// Sets one element wherever it is current. Nothing moves.
    pub fn set(&mut self, index: impl ViewIndex<RANK>, value: T) -> Result<()> {
        self.view_mut().set(index, value)
    }

    /// Sets every element to `value`. Nothing moves.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.view_mut().fill(value)
    }

    /// Sets the elements from a slice that has one for each, in row-major order.
    pub fn copy_from_slice(&mut self, elements: &[T]) -> Result<()> {
        self.view_mut().copy_from_slice(elements)
    }

    /// Changes the extents, of which only the first may differ, and adds zeros if it grows. Nothing moves between
    /// memories. On an error the array is unchanged.
    pub fn resize(&mut self, extents: [usize; RANK]) -> Result<()> {
        self.owner.admit("resize")?;
        if extents.get(1..) != self.extents.get(1..) {
            let reason = format!(
                "it is managed, so only the first of its extents {:?} can change, but {extents:?} were asked for",
                self.extents
            );
            return Err(crate::Error::view("resize", self.label(), reason));
        }
        if extents != self.extents {
            let geometry = Shape::row_major(extents).geometry(self.label(), size_of::<T>())?;
            self.sides_mut().resize(geometry.layout::<T>())?;
            self.extents = extents;
        }
        Ok(())
    }
}

impl<T: DeviceCopy> ManagedView<T, 1> {
    /// Makes an array that holds a copy of `elements`. It starts on the host.
    pub fn from_slice(space: &impl ExecutionSpace, label: &str, elements: &[T]) -> Result<Self> {
        Self::from_shape_slice(space, label, [elements.len()], elements)
    }
}

impl<T, const RANK: usize> ManagedView<T, RANK> {
    /// Borrows the elements for reading. They move when a launch or a copy uses the borrow.
    #[inline]
    pub fn view(&self) -> ViewRef<'_, T, RANK> {
        // SAFETY: every side starts as zeros, and writing needs `&mut self`.
        unsafe { ViewRef::from_raw(self.raw()) }
    }

    /// Borrows the elements for writing. They move when a launch or a copy uses the borrow.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, RANK> {
        self.borrow_mut(false)
    }

    /// As [`view_mut`](Self::view_mut), but the first launch to write each part of the borrow goes without its old
    /// values, and so needs no transfer. What that launch captures and does not write is valid but unspecified.
    pub fn overwrite(&mut self) -> ViewMut<'_, T, RANK> {
        self.borrow_mut(true)
    }

    /// Borrows a part for reading. Only that part moves.
    pub fn subview<const KEPT: usize>(
        &self,
        selection: impl Selection<RANK, Kept = Rank<KEPT>>,
    ) -> Result<ViewRef<'_, T, KEPT>> {
        self.view().subview(selection)
    }

    /// Borrows a part for writing. Only that part moves, and only it goes stale elsewhere.
    pub fn subview_mut<const KEPT: usize>(
        &mut self,
        selection: impl Selection<RANK, Kept = Rank<KEPT>>,
    ) -> Result<ViewMut<'_, T, KEPT>> {
        self.view_mut().into_subview(selection)
    }

    /// Brings the elements to the host, and lends them. Copies elsewhere stay current.
    pub fn read(&self) -> Result<&[T]> {
        // SAFETY: the host's copy is current with no write pending, and the borrow lets none begin.
        self.raw().host_slice(Access::Read).map(|slice| unsafe { &*slice })
    }

    /// Brings the elements to the host, and lends them for writing. Copies elsewhere go stale.
    pub fn write(&mut self) -> Result<&mut [T]> {
        // SAFETY: the host's copy is the only current one, with no use pending, and the borrow lets none begin.
        self.view_mut().raw.host_slice(Access::Write).map(|slice| unsafe { &mut *slice })
    }

    /// As [`read`](Self::read), for a part, which it lends as a host view.
    pub fn read_part<const KEPT: usize>(
        &self,
        selection: impl Selection<RANK, Kept = Rank<KEPT>>,
    ) -> Result<ViewRef<'_, T, KEPT, HostMemory>> {
        // SAFETY: as in `read`.
        self.subview(selection)?.raw.lend_to_host(Access::Read).map(|raw| unsafe { ViewRef::from_raw(raw) })
    }

    /// As [`write`](Self::write), for a part, which it lends as a host view.
    pub fn write_part<const KEPT: usize>(
        &mut self,
        selection: impl Selection<RANK, Kept = Rank<KEPT>>,
    ) -> Result<ViewMut<'_, T, KEPT, HostMemory>> {
        // SAFETY: as in `write`.
        self.subview_mut(selection)?
            .raw
            .lend_to_host(Access::Write)
            .map(|raw| unsafe { ViewMut::from_raw(raw) })
    }

    /// Makes the copy that `space` uses current now, so that a later launch need not.
    pub fn prefetch(&self, space: &impl ExecutionSpace) -> Result<()> {
        self.admit(space, "prefetch")?;
        self.sides()
            .place(Span::of(&self.raw()), Destination::Instance(space.instance()), Intent::Read)
            .map(drop)
    }

    /// Frees the copy that `space` uses, after moving what is current only there. A copy on the host stays if it is
    /// the only one.
    pub fn evict(&mut self, space: &impl ExecutionSpace) -> Result<()> {
        self.admit(space, "evict")?;
        self.sides_mut().evict(space.instance())
    }

    /// How much has moved between the copies so far.
    pub fn transfers(&self) -> Transfers {
        self.sides().transfers()
    }

    /// The label that errors and tools show.
    pub fn label(&self) -> &str {
        &self.owner.label
    }

    /// The number of indices along each axis.
    pub fn extents(&self) -> [usize; RANK] {
        self.extents
    }

    /// The number of indices along `axis`. It panics unless `axis < RANK`.
    pub fn extent(&self, axis: usize) -> usize {
        self.extents[axis]
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.extents.iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn admit(&self, space: &impl ExecutionSpace, operation: &'static str) -> Result<()> {
        self.owner.admit(operation)?;
        check_runtime(self.sides().context(), space.instance().context(), operation, self.label())
    }

    fn borrow_mut(&mut self, disposable: bool) -> ViewMut<'_, T, RANK> {
        self.sides_mut().set_disposable(disposable);
        // SAFETY: every side starts as zeros, a row-major layout never overlaps, and `self` is borrowed.
        unsafe { ViewMut::from_raw(self.raw()) }
    }

    fn sides(&self) -> &Sides {
        let Storage::Managed(sides) = &self.owner.storage else { unreachable!("`zeros` made the storage") };
        sides
    }

    fn sides_mut(&mut self) -> &mut Sides {
        let Storage::Managed(sides) = &mut self.owner.storage else {
            unreachable!("`zeros` made the storage")
        };
        sides
    }

    #[inline]
    fn raw(&self) -> RawView<'_, T, RANK> {
        let pointer = std::ptr::without_provenance_mut(NOWHERE);
        RawView { pointer, extents: self.extents, strides: self.strides, owner: &self.owner, on_host: false }
    }
}

impl<T, const RANK: usize> AsView<T, RANK> for ManagedView<T, RANK> {
    type Memory = DefaultMemory;

    fn as_view(&self) -> ViewRef<'_, T, RANK> {
        self.view()
    }
}

impl<T, const RANK: usize> AsViewMut<T, RANK> for ManagedView<T, RANK> {
    fn as_view_mut(&mut self) -> ViewMut<'_, T, RANK> {
        self.view_mut()
    }
}

/// Shows the label, extents and strides. It never waits or copies.
impl<T, const RANK: usize> fmt::Debug for ManagedView<T, RANK> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        format::describe("ManagedView", self.raw(), f)
    }
}

/// Shows the elements as a view does, and brings those to the host.
impl<T: DeviceCopy + fmt::Display, const RANK: usize> fmt::Display for ManagedView<T, RANK> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        format::show(self.view(), f)
    }
}
