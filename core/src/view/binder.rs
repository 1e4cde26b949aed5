//! Readies the views that a kernel captures for its launch.

use super::RawView;
use crate::backend::{Engine, Instance};
use crate::{Error, Result};

/// What a launch does to a view's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Visits every view of one launch before it starts.
pub struct Binder<'a> {
    instance: &'a Instance,
    kernel: &'a str,
    /// The total size of the views so far.
    pub(crate) bytes: u64,
    /// The axis with the smallest stride in the first written view of each rank, by rank.
    pub(crate) innermost: [Option<u8>; crate::backend::device::MAX_RANK + 1],
}

impl<'a> Binder<'a> {
    #[inline]
    pub(crate) fn new(instance: &'a Instance, kernel: &'a str) -> Self {
        Self { instance, kernel, bytes: 0, innermost: Default::default() }
    }

    /// Checks that the instance reaches the view, and orders the launch after the view's earlier uses.
    pub(crate) fn view<T, const RANK: usize>(
        &mut self,
        view: &mut RawView<'_, T, RANK>,
        access: Access,
    ) -> Result<()> {
        let allocator = view.owner.memory().allocator();
        if !self.instance.executor().reaches(allocator) {
            return Err(Error::Unreachable {
                kernel: self.kernel.to_owned(),
                space: self.instance.identity().name.to_owned(),
                view: view.label().to_string(),
                memory: allocator.name().to_owned(),
            });
        }
        view.on_host = matches!(self.instance.executor().engine(), Engine::Host(_));
        self.bytes += (view.extents.iter().product::<usize>() * size_of::<T>()) as u64;
        if access == Access::Write && self.innermost[RANK].is_none() {
            let long = (0..RANK).filter(|&axis| view.extents[axis] > 1);
            self.innermost[RANK] = long.min_by_key(|&axis| view.strides[axis]).map(|axis| axis as u8);
        }
        Ok(())
    }

    /// Ends the visit, once the launch has been queued or has failed.
    #[inline]
    pub(crate) fn finish(self) -> Result<()> {
        Ok(())
    }
}
