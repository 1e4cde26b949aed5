//! What the macros' expansions use. None of it is part of the stable API.

pub use crate::ir::{Layout, Type};
pub use crate::kernel::capture::read;
pub use crate::kernel::index::{At, Rank};
pub use crate::kernel::write::{anywhere, integer};
pub use crate::kernel::{KernelInfo, Offset, Parts, Sweep};
pub use crate::lower::Overload;
pub use crate::shadow::{
    Call, Describe, DeviceFrom, Operator, any, called, constant, never, op, receiver, sides, type_of,
    value_of,
};
pub use crate::standard::{Standard, iterable, printable, same};
pub use crate::storage::Binder;
pub use crate::team::support::{
    across_lanes, across_teams, across_threads, reduces, team_wide, thread, yields,
};
pub use crate::team::{Team, Thread};
pub use crate::value::Encoder;
pub use crate::value::derived::{describe_enum, describe_struct, device_copy, encode_tag, same_layout};
pub use crate::{AnyBits, Capture, DeviceCopy, DeviceType, Result};

/// What all device code needs in scope.
pub mod native {
    pub use crate::__private as __ek;
    pub use crate::kernel::index::ReadElement as _;
    pub use crate::kernel::pick::Source as _;
    pub use crate::kernel::write::{RefuseWrite as _, WriteView as _};
    pub use crate::math::ComplexMethods as _;
    pub use crate::team::support::RefuseFork as _;
}

/// What only a shadow needs. rustc searches every trait in scope for every method call, and these are large.
pub mod companions {
    pub use crate::atomic::companions::{
        AtomicMethods as _, OrderMethods as _, OutcomeMethods as _, ScatterMethods as _, TokensMethods as _,
    };
    pub use crate::shadow::DeviceFrom as _;
    pub use crate::shadow::unmarked::{
        __callee0, __callee1, __callee2, __callee3, __callee4, __callee5, __callee6, __callee7, __callee8,
        __callee9, __callee10, __callee11, __callee12,
    };
    pub use crate::standard::{
        ArrayMethods as _, ReadMethods as _, RowMethods as _, SharedMethods as _, ViewMethods as _,
    };
    pub use crate::standard::{
        DefaultMethods as _, FloatMethods as _, IntegerMethods as _, IntoMethods as _, OptionMethods as _,
        OrderMethods as _, RealMethods as _, SignedMethods as _, UnsignedMethods as _,
    };
}
