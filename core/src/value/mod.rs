//! The values that kernels can hold, capture and store.

mod any_bits;
pub(crate) mod derived;
mod encoder;
mod primitives;
mod result;
mod stream;

pub use any_bits::AnyBits;
pub use encoder::Encoder;
pub use stream::Stream;

use crate::Result;
use crate::ir::{Layout, Type};
use crate::storage::Binder;

/// A type that has a counterpart on devices. `#[derive(Capture)]` and `#[derive(DeviceCopy)]` implement it.
///
/// # Safety
///
/// Only the derives may implement this trait: the description must be true of the type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used inside a kernel",
    note = "give a struct or enum of your own `#[derive(Capture)]`, or `#[derive(DeviceCopy)]` if views hold it",
    note = "device code borrows views: for a `View`, write `ViewRef`"
)]
pub unsafe trait DeviceType {
    /// The layout of the description.
    #[doc(hidden)]
    const LAYOUT: Layout;

    #[doc(hidden)]
    fn describe() -> Type;
}

/// A value that a kernel can take from the code around it: numbers, borrowed views, handles, and arrays,
/// tuples, structs and enums of them. Derive it for a type of your own.
///
/// # Safety
///
/// Only the derives may implement this trait: a launch copies the value's bytes, and shares the copy between
/// threads.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture `{Self}`",
    label = "the work items would have to reach this",
    note = "a `Vec`, slice or `String` lives in host memory: copy it into a `View`, or read what you need before the kernel",
    note = "give a struct of values and borrowed views `#[derive(Capture)]`"
)]
pub unsafe trait Capture: DeviceType + Sync {
    // The prelude has this trait and users' types implement it, so its members have names that theirs will not.

    /// Whether it is a scatter view. It affects only speed.
    #[doc(hidden)]
    const __SCATTERS: bool = false;

    /// Readies the views inside for a launch.
    #[doc(hidden)]
    #[inline]
    fn __bind(&mut self, _binder: &mut Binder<'_>) -> Result<()> {
        Ok(())
    }

    /// Writes the value in its device layout, starting at byte `at`.
    #[doc(hidden)]
    fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize);

    /// The value, if it is a `usize`.
    #[doc(hidden)]
    #[inline]
    fn __as_offset(&self) -> Option<usize> {
        None
    }

    /// The extents and the strides, if it is a view.
    #[doc(hidden)]
    #[inline]
    fn __shape(&self) -> Option<(&[usize], &[usize])> {
        None
    }

    /// Its elements, if it is a view that has one axis, of stride 1.
    #[doc(hidden)]
    #[inline]
    fn __stream(&self) -> Option<Stream> {
        None
    }
}

/// A type that views can hold: it has one layout on the host and on devices, and all zeros is a valid value.
///
/// Derive it for a `#[repr(C)]` struct of such types, or for an enum without data that has an integer `repr`.
///
/// # Safety
///
/// Only the derive may implement this trait.
#[diagnostic::on_unimplemented(
    message = "a view cannot hold `{Self}`",
    note = "give a `#[repr(C)]` struct `#[derive(Clone, Copy, DeviceCopy)]`; a tuple has no fixed layout, so use an array or a struct"
)]
pub unsafe trait DeviceCopy: Capture + Copy + Send + 'static {
    /// Fails to compile if the two layouts differ.
    #[doc(hidden)]
    const __CHECK: () = ();
}
