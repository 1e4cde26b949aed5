//! The names that most programs use: `use einkorn::prelude::*;`.

#[doc(no_inline)]
pub use crate::atomic::{Atomic, Scatter};
#[doc(no_inline)]
pub use crate::{All, Any, Max, MaxLoc, Min, MinLoc, Prod, Reducer, Sum};
#[doc(no_inline)]
pub use crate::{Capture, DeviceCopy, device, kernel};
#[doc(no_inline)]
pub use crate::{DefaultSpace, ExecutionSpace, MemorySpace, Policy, Settings};
#[doc(no_inline)]
pub use crate::{ManagedView, Shape, Shared, View, ViewMut, ViewRef, deep_copy};
#[doc(no_inline)]
pub use crate::{Number, Real};
#[doc(no_inline)]
pub use crate::{Scratch, Team, Teams, Thread};
