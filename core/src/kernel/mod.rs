//! What `kernel!` makes, as a launch sees it.

pub(crate) mod capture;
pub(crate) mod index;
mod parts;
pub(crate) mod pick;
mod proof;
mod translate;
pub(crate) mod write;

pub use parts::Parts;
pub use proof::{Form, Known, Offset, Proof, SafeBox, Sweep};
pub use translate::KernelInfo;
pub(crate) use translate::{reduction_source, translate_for, translate_reduce, translate_scan};

use crate::Result;
use crate::lower::KernelSource;
use crate::storage::Binder;
use crate::value::Encoder;

/// The body of a parallel loop, made by `kernel!`. `I` is its index, and `E` its second parameter, if any.
///
/// # Safety
///
/// Only `kernel!` may implement this trait: it has checked that items with different indices do not race.
#[diagnostic::on_unimplemented(
    message = "this is not a kernel for indices of type `{I}`",
    note = "wrap the closure in `kernel!(..)`; its index is a `usize` unless annotated, and `[i, j]` for a box"
)]
pub unsafe trait Kernel<I, E = ()>: Sync {
    /// What one item yields.
    type Output;

    /// Whether one of its captures is a scatter view.
    #[doc(hidden)]
    const SCATTERS: bool = false;

    #[doc(hidden)]
    fn info(&self) -> &'static KernelInfo;

    /// Readies the captured views. It comes before everything below.
    #[doc(hidden)]
    fn bind(&mut self, binder: &mut Binder<'_>) -> Result<()>;

    /// The indices at which the proven form may run.
    #[doc(hidden)]
    fn safe_box(&self) -> SafeBox;

    /// The memory that a host thread needs for the kernel's scratch.
    #[doc(hidden)]
    fn scratch_bytes(&self) -> usize;

    /// Runs one item, always inlined. The form is a constant at each call, so the forms compile apart.
    ///
    /// # Safety
    ///
    /// The kernel has been bound to a host instance, and no other call has this index. For a proven form, the
    /// index lies in the safe box, which says that the views have the unit stride that the form assumes. The
    /// scratch is large enough, and nothing else uses it.
    #[doc(hidden)]
    unsafe fn call(&self, proof: Proof, index: I, extra: E) -> Self::Output;

    /// Appends the captures to a parameter block.
    #[doc(hidden)]
    fn encode<'a>(&'a self, to: &mut Encoder<'a>);

    /// What the translator needs.
    #[doc(hidden)]
    fn source() -> KernelSource;
}
