//! The names that most programs use: `use einkorn::prelude::*;`.

pub use crate::atomic::{Atomic, Scatter};
pub use crate::{All, Any, Max, MaxLoc, Min, MinLoc, Prod, Reducer, Sum};
pub use crate::{Capture, DeviceCopy, device, kernel};
pub use crate::{ExecutionSpace, MemorySpace, Policy, Settings};
pub use crate::{ManagedView, Shape, Shared, View, ViewMut, ViewRef, deep_copy};
pub use crate::{Number, Real};
pub use crate::{Scratch, Team, Teams, Thread};
