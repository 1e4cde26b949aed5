//! Readies the views that a kernel captures for its launch.

use smallvec::SmallVec;

use super::managed::{Sides, Writing};
use super::order::Booking;
use super::{Access, Owner, RawView, Scattered, Span, Storage, check_runtime};
use crate::backend::{Engine, Instance};
use crate::{Error, Result};

/// Visits every view of one launch before it starts.
pub struct Binder<'a> {
    instance: &'a Instance,
    kernel: &'a str,
    booking: Booking<'a>,
    /// Dropped after the booking, so that whoever comes next is ordered after this launch.
    claims: SmallVec<[Writing; 2]>,
    pub(crate) scattered: Scattered,
    /// The total size of the views so far.
    pub(crate) bytes: u64,
    /// By rank, the axis with the smallest stride in the first written view, and in the first of the others.
    pub(crate) innermost: [[Option<u8>; 2]; crate::backend::device::MAX_RANK + 1],
    /// Where the scratch so far ends in a host thread's memory, and its size at each level.
    pub(crate) scratch_end: usize,
    pub(crate) scratch_bytes: [usize; 2],
}

impl<'a> Binder<'a> {
    #[inline]
    pub(crate) fn new(instance: &'a Instance, kernel: &'a str) -> Self {
        let booking = Booking::new(instance.queue());
        Self {
            instance,
            kernel,
            booking,
            claims: SmallVec::new(),
            scattered: Scattered::default(),
            bytes: 0,
            innermost: Default::default(),
            scratch_end: 0,
            scratch_bytes: [0; 2],
        }
    }

    pub(crate) fn engine(&self) -> Engine<'a> {
        self.instance.executor().engine()
    }

    #[cold]
    pub(crate) fn refuse(&self, reason: String) -> Error {
        Error::Launch { kernel: self.kernel.to_owned(), reason }
    }

    /// Checks that the instance reaches the view, and orders the launch after the view's earlier uses. A managed
    /// view moves, and is pointed at its new place.
    #[inline]
    pub(crate) fn view<T, const RANK: usize>(
        &mut self,
        view: &mut RawView<'_, T, RANK>,
        access: Access,
    ) -> Result<()> {
        let on_host = !self.instance.queue().is_asynchronous();
        match &view.owner.storage {
            Storage::Booked => {}
            Storage::Borrowed if on_host => {}
            Storage::Borrowed => return Err(self.unreachable(view.owner)),
            Storage::Fixed(block) => {
                check_runtime(block.context(), self.instance.context(), "use", &block.label)?;
                if !block.is_reached_by(self.instance) {
                    return Err(self.unreachable(view.owner));
                }
                block.book(&mut self.booking, || Span::of(view), access)?;
            }
            Storage::Managed(sides) => {
                view.pointer = self.place(view.owner, sides, Span::of(view), access)?.cast();
            }
        }
        view.on_host = on_host;
        self.bytes = self.bytes.saturating_add((view.len() * size_of::<T>()) as u64);
        let innermost = &mut self.innermost[RANK][usize::from(access != Access::Write)];
        if RANK > 1 && innermost.is_none() {
            let long = (0..RANK).filter(|&axis| view.extents[axis] > 1);
            *innermost = long.min_by_key(|&axis| view.strides[axis]).map(|axis| axis as u8);
        }
        Ok(())
    }

    fn place(&mut self, owner: &Owner, sides: &Sides, span: Span, access: Access) -> Result<*mut u8> {
        check_runtime(sides.context(), self.instance.context(), "use", &owner.label)?;
        let (block, span) = sides.place_for_launch(span, self.instance, access, &mut self.claims)?;
        block.book(&mut self.booking, || span, access)?;
        Ok(span.start)
    }

    #[cold]
    fn unreachable(&self, owner: &Owner) -> Error {
        Error::Unreachable {
            kernel: self.kernel.to_owned(),
            space: self.instance.identity().name.to_owned(),
            view: owner.label.to_string(),
            memory: owner.memory_name().to_owned(),
        }
    }

    /// Ends the visit, once the launch has been queued or has failed. It returns the failure of another
    /// instance's kernel whose results this instance has used.
    #[inline]
    pub(crate) fn finish(self) -> Result<()> {
        let instance = self.instance;
        drop(self);
        instance.queue().inherited_failure()
    }
}
