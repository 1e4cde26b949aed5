//! A kernel captures a managed view as the borrow that its use of it calls for.

use std::mem::ManuallyDrop;

use crate::kernel::capture::{AsView, Direct, Readable};
use crate::kernel::pick::{OnDevice, Source};
use crate::kernel::write::{Owned, WriteView};
use crate::{DefaultMemory, DeviceCopy, ManagedView, ViewRef};

impl<'a, T: DeviceCopy, const RANK: usize> Readable<'a, AsView> for ManagedView<T, RANK> {
    type Stored = ViewRef<'a, T, RANK>;
    type Mode = Direct;

    #[inline(always)]
    fn store(&'a self) -> ManuallyDrop<Self::Stored> {
        ManuallyDrop::new(self.view())
    }
}

impl<'a, T: DeviceCopy, const RANK: usize> Source<'a> for ManagedView<T, RANK> {
    type Picker = OnDevice<ViewRef<'a, T, RANK>>;

    #[inline(always)]
    fn __source(&'a self) -> Self::Picker {
        OnDevice(self.view())
    }
}

impl<T, const RANK: usize> WriteView<T, RANK, DefaultMemory> for ManagedView<T, RANK> {
    #[inline(always)]
    fn __write(&mut self) -> Owned<'_, T, RANK, DefaultMemory> {
        Owned::new(self.view_mut())
    }
}
