//! The view that items only add to.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;

use super::{AtomicNumber, Relaxed};
use crate::failure::fail_index;
use crate::ir::{Layout, Type, ViewKind};
use crate::storage::scattered::Target;
use crate::storage::{Access, Binder, RawView};
use crate::value::Encoder;
use crate::view::{InMemory, shape_and_copy};
use crate::{Capture, DefaultMemory, DeviceCopy, DeviceType, ManagedView, Result, View, ViewIndex, ViewMut};

/// A view that any item may add to, and none may read. Made by [`View::scatter`].
///
/// The sums are in the view when the launch ends. Until then they may gather in private copies, one for each host
/// thread or for each block of a GPU, which is much faster than [`Atomic`](super::Atomic) when many items meet in few
/// elements. The launch chooses, and falls back on atomic additions where copies would not pay or fit.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Result, View, kernel};
///
/// fn histogram<S: ExecutionSpace>(space: &S, bytes: &View<u8, 1, S::Memory>) -> Result<Vec<u32>> {
///     let mut bins = View::zeros(space, "bins", [256])?;
///     let counts = bins.scatter();
///     space.parallel_for("count", 0..bytes.len(), kernel!(|i| counts.add(bytes[i] as usize, 1)))?;
///     bins.to_vec()
/// }
/// ```
///
/// # Panics
///
/// As for [`Atomic`](super::Atomic).
pub struct Scatter<'a, T, const RANK: usize, M = DefaultMemory> {
    raw: RawView<'a, T, RANK>,
    /// Null, except in the kernel that [`scattered`](crate::storage::scattered) gives to one thread. There it is that thread's
    /// row-major copy of the elements.
    private: *mut T,
    marker: PhantomData<(&'a mut T, InMemory<M>)>,
}

// SAFETY: a handle with a private copy exists only in an item, and nothing that holds a view can leave one. Any other
// adds atomically.
unsafe impl<T: Send + Sync, const RANK: usize, M> Send for Scatter<'_, T, RANK, M> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send + Sync, const RANK: usize, M> Sync for Scatter<'_, T, RANK, M> {}

macro_rules! constructors {
    ($([$($generic:ident)?] $view:ty => $memory:ty),*) => {$(
        impl<T: DeviceCopy, const RANK: usize, $($generic)?> $view {
            /// Lets the items of a kernel add to the same elements, as in a histogram or a force loop.
            pub fn scatter(&mut self) -> Scatter<'_, T, RANK, $memory>
            where
                T: AtomicNumber,
            {
                Scatter { raw: self.view_mut().raw, private: std::ptr::null_mut(), marker: PhantomData }
            }
        }
    )*};
}

constructors!([M] View<T, RANK, M> => M, [M] ViewMut<'_, T, RANK, M> => M, [] ManagedView<T, RANK> => DefaultMemory);

impl<T: AtomicNumber, const RANK: usize, M> Scatter<'_, T, RANK, M> {
    /// Adds to an element. Integers wrap, and floats are added in no fixed order.
    #[inline(always)]
    #[track_caller]
    pub fn add(&self, index: impl ViewIndex<RANK>, value: T) {
        let index = index.axes();
        if self.private.is_null() {
            // SAFETY: the host reaches the element, and while the handle lives every use of it is atomic.
            unsafe { value.add_to::<Relaxed>(self.raw.reached_element(index)) };
            return;
        }
        let (mut offset, mut axis) = (0, 0);
        while axis < RANK {
            let extent = self.raw.extents[axis];
            if index[axis] >= extent {
                fail_index(self.raw.label(), axis, index[axis], extent);
            }
            offset = offset * extent + index[axis];
            axis += 1;
        }
        // SAFETY: the copy has an element for each index, and only this thread uses it.
        let sum = unsafe { &mut *self.private.add(offset) };
        *sum = sum.plus(value);
    }

    /// Subtracts from an element.
    #[inline(always)]
    #[track_caller]
    pub fn sub(&self, index: impl ViewIndex<RANK>, value: T) {
        self.add(index, value.negated());
    }
}

shape_and_copy!(Scatter);

// SAFETY: `RawView::encode` follows this description, and the type only adds.
unsafe impl<T: AtomicNumber, const RANK: usize, M> DeviceType for Scatter<'_, T, RANK, M> {
    const LAYOUT: Layout = RawView::<T, RANK>::DEVICE_LAYOUT;

    fn describe() -> Type {
        Type::view(ViewKind::Scatter, T::describe(), RANK)
    }
}

// SAFETY: it owns nothing, its copies may be used at once, and `bind` declares that they write.
unsafe impl<T: AtomicNumber, const RANK: usize, M> Capture for Scatter<'_, T, RANK, M> {
    const __SCATTERS: bool = true;

    #[inline]
    fn __bind(&mut self, binder: &mut Binder<'_>) -> Result<()> {
        binder.view(&mut self.raw, Access::Write)?;
        if self.raw.on_host {
            binder.scattered.note(&self.raw, &self.private, merge::<T>);
        }
        Ok(())
    }

    #[inline]
    fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize) {
        self.raw.encode(to, at);
    }
}

/// Adds the elements of `copies` that have these row-major numbers to the target's view.
///
/// # Safety
///
/// The target's elements are `T`s that the host reaches, and nothing else uses these numbers of its copies.
unsafe fn merge<T: AtomicNumber>(target: &Target, copies: &[NonNull<u8>], numbers: Range<usize>) {
    // SAFETY: the caller's promise.
    let stretch = |copy: &NonNull<u8>| unsafe {
        std::slice::from_raw_parts_mut(copy.cast::<T>().add(numbers.start).as_ptr(), numbers.len())
    };
    let mut stretches = copies.iter().map(stretch);
    let Some(sums) = stretches.next() else { return };
    for other in stretches {
        sums.iter_mut().zip(other).for_each(|(sum, other)| *sum = sum.plus(*other));
    }
    for (mut number, sum) in numbers.clone().zip(sums).filter(|(_, sum)| !sum.is_zero()) {
        let mut offset = 0;
        for &(extent, stride) in target.axes.iter().skip(1).rev() {
            offset += number % extent * stride;
            number /= extent;
        }
        offset += target.axes.first().map_or(0, |(_, stride)| number * stride);
        // SAFETY: the offset is that of an index in bounds, and every use of the view is atomic.
        unsafe { sum.add_to::<Relaxed>(target.elements.cast::<T>().add(offset)) };
    }
}
