//! Raw pointers for other libraries.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use crate::backend::Instance;
use crate::storage::{Access, Binder, RawView, Span, Storage};
use crate::view::{View, ViewMut, ViewRef};
use crate::{Error, ExecutionSpace, Result};

/// A view's address, on loan to another library. `P` is `*const T` or `*mut T`.
///
/// The view stays borrowed while the loan lives. Work on the pointer is covered if it has finished, or has been
/// queued on [`stream`](Self::stream), by the time the loan is dropped. A library that writes must leave valid
/// elements.
#[must_use = "the pointer may be used only while the loan lives"]
pub struct Loan<'a, P> {
    pointer: P,
    stream: *mut c_void,
    /// Dropping it enters the library's work among the view's pending uses.
    _binder: Option<Binder<'a>>,
    view: PhantomData<&'a ()>,
}

impl<P: Copy> Loan<'_, P> {
    /// The address of the first element. The view's `strides` lead to the others.
    pub fn pointer(&self) -> P {
        self.pointer
    }

    /// The `CUstream` or `hipStream_t` on which to queue work. It is null unless the loan was made on a device.
    pub fn stream(&self) -> *mut c_void {
        self.stream
    }
}

impl<P: fmt::Debug> fmt::Debug for Loan<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loan").field("pointer", &self.pointer).field("stream", &self.stream).finish()
    }
}

impl<'a, T, const RANK: usize> RawView<'a, T, RANK> {
    fn lend<P>(
        mut self,
        on: Option<&'a Instance>,
        access: Access,
        cast: fn(*mut T) -> P,
    ) -> Result<Loan<'a, P>> {
        self.owner.admit("lend")?;
        let mut binder = on.map(|instance| Binder::new(instance, "a loan"));
        match (&mut binder, &self.owner.storage) {
            (Some(binder), _) => binder.view(&mut self, access).map_err(|error| match error {
                Error::Unreachable { space, view, memory, .. } => {
                    Error::view("lend", &view, format!("{space} cannot reach {memory} memory"))
                }
                other => other,
            })?,
            (None, Storage::Fixed(block)) => block.wait(&Span::of(&self), access)?,
            (None, _) => self.pointer = self.owner.bring_to_host(Span::of(&self), access)?.cast(),
        }
        let stream = on.and_then(|instance| instance.executor().raw_stream());
        let stream = stream.map_or(std::ptr::null_mut(), |stream| stream.as_ptr());
        Ok(Loan { pointer: cast(self.pointer), stream, _binder: binder, view: PhantomData })
    }
}

macro_rules! shared_loans {
    ($($view:ty),*) => {$(
        impl<T, const RANK: usize, M> $view {
            /// Waits for the launches that write the elements, and lends their address for reading. It suits a library
            /// that knows no streams, such as MPI. A managed view is lent on the host.
            pub fn lend(&self) -> Result<Loan<'_, *const T>> {
                self.view().raw.lend(None, Access::Read, <*mut T>::cast_const)
            }

            /// Lends the address for reading by work that is queued on the stream of `space`, as if that were a launch.
            /// The stream waits for what conflicts, and the host does not.
            pub fn lend_on<'s>(&'s self, space: &'s impl ExecutionSpace) -> Result<Loan<'s, *const T>> {
                self.view().raw.lend(Some(space.instance()), Access::Read, <*mut T>::cast_const)
            }
        }
    )*};
}

shared_loans!(View<T, RANK, M>, ViewRef<'_, T, RANK, M>, ViewMut<'_, T, RANK, M>);

macro_rules! exclusive_loans {
    ($($view:ty),*) => {$(
        impl<T, const RANK: usize, M> $view {
            /// As [`lend`](Self::lend), for writing too. It waits for every launch that uses the elements.
            pub fn lend_mut(&mut self) -> Result<Loan<'_, *mut T>> {
                self.view_mut().raw.lend(None, Access::Write, std::convert::identity)
            }

            /// As [`lend_on`](Self::lend_on), for writing too.
            pub fn lend_mut_on<'s>(&'s mut self, space: &'s impl ExecutionSpace) -> Result<Loan<'s, *mut T>> {
                self.view_mut().raw.lend(Some(space.instance()), Access::Write, std::convert::identity)
            }
        }
    )*};
}

exclusive_loans!(View<T, RANK, M>, ViewMut<'_, T, RANK, M>);
