//! Policies: the indices of a loop, and how it is to be run.

mod index;
mod interval;
mod list;
mod plan;
mod tuned;

pub use index::{Integer, LoopIndex};
pub use list::IndexList;
pub(crate) use plan::{Cutting, Plan};
pub use tuned::{Schedule, Tuned};

use crate::Result;
use crate::storage::Binder;

/// The indices of a parallel loop. It yields each index once, and so it is sealed.
///
/// | Policy | Index |
/// |---|---|
/// | `a..b`, `a..=b`, of any integer type to 64 bits | that type |
/// | `(a..b).step_by(s)` | that type |
/// | `[a..b, c..d]`: a box of up to 8 such ranges | `[T; RANK]` |
/// | [`&IndexList`](IndexList) | the list's type |
/// | [`Teams`](crate::Teams), over a range or a box | the same, after a [`Team`](crate::Team) |
/// | [`Tuned`], around any of these | the same |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a launch policy",
    note = "a policy is a range such as `0..n`, an array of ranges, `(0..n).step_by(s)`, an `&IndexList`, or a `Tuned` one"
)]
pub trait Policy: sealed::Sealed {
    /// What a kernel receives.
    type Index: LoopIndex;

    /// What a kernel receives beside its index.
    #[doc(hidden)]
    type Extra: sealed::Extra;

    /// Describes the loop, and readies any memory that the description points at.
    #[doc(hidden)]
    fn __plan(&self, plan: &mut Plan<'_>, binder: &mut Binder<'_>) -> Result<()>;
}

pub(crate) mod sealed {
    pub trait Sealed {}

    /// What a policy gives each item beside its index.
    pub trait Extra: Copy + Sync {
        fn on_host(reproducible: bool) -> Self;
    }

    impl Extra for () {
        #[inline(always)]
        fn on_host(_reproducible: bool) {}
    }
}
