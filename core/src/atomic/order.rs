//! Memory orders. They are types, so that device code knows them when it is compiled.

use std::sync::atomic::Ordering;

use crate::{Capture, device};

/// How an atomic operation orders the item's other accesses: [`Relaxed`], [`Acquire`], [`Release`] or [`AcqRel`].
///
/// They mean what they do in [`std::sync::atomic`], among the items of one device. An operation takes the half
/// that applies to it, so a load never releases and a store never acquires. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not one of einkorn's memory orders",
    note = "use `Relaxed`, `Acquire`, `Release` or `AcqRel` from `einkorn::atomic`"
)]
pub trait MemoryOrder: Capture + Copy + Send + 'static + sealed::Sealed {
    #[doc(hidden)]
    const ACQUIRES: bool;
    #[doc(hidden)]
    const RELEASES: bool;
    #[doc(hidden)]
    const LOAD: Ordering = if Self::ACQUIRES { Ordering::Acquire } else { Ordering::Relaxed };
    #[doc(hidden)]
    const STORE: Ordering = if Self::RELEASES { Ordering::Release } else { Ordering::Relaxed };
    #[doc(hidden)]
    const UPDATE: Ordering = match (Self::ACQUIRES, Self::RELEASES) {
        (true, true) => Ordering::AcqRel,
        (true, false) => Self::LOAD,
        (false, _) => Self::STORE,
    };

    #[doc(hidden)]
    #[inline(always)]
    fn order_accesses(self) {
        if Self::ACQUIRES || Self::RELEASES {
            std::sync::atomic::fence(Self::UPDATE);
        }
    }
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! orders {
    ($($(#[$doc:meta])* $name:ident: $acquires:literal, $releases:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Capture)]
        pub struct $name;

        impl sealed::Sealed for $name {}

        impl MemoryOrder for $name {
            const ACQUIRES: bool = $acquires;
            const RELEASES: bool = $releases;
        }
    )*};
}

orders! {
    /// The operation is atomic, and orders nothing else. This is the default.
    Relaxed: false, false;
    /// After reading a value, the item sees all that came before the release that wrote it.
    Acquire: true, false;
    /// An item that acquires the written value sees all of this item's earlier accesses.
    Release: false, true;
    /// Both [`Acquire`] and [`Release`].
    AcqRel: true, true;
}

/// Gives an order to the relaxed operations around it, as [`std::sync::atomic::fence`] does.
///
/// A [`Release`] fence comes before the atomic write that publishes, and an [`Acquire`] fence after the atomic
/// read that finds it. A [`Relaxed`] fence does nothing.
#[device]
pub fn fence<O: MemoryOrder>(order: O) {
    order.order_accesses();
}
