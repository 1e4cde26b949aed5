//! Reducers: how the values that work items yield become one.
//!
//! `identity`, `lift` and `combine` also run on devices, so they and what they call keep to plain Rust.

mod builtin;
pub(crate) mod fold;
mod located;
pub(crate) mod operands;
pub(crate) mod order;
mod tuples;

pub use builtin::{All, Any, Max, Min, Prod, Sum};
pub use located::{Located, MaxLoc, MinLoc};
pub use operands::Summable;
pub use tuples::{Values2, Values3, Values4, Values5, Values6, Values7, Values8};

use crate::{Capture, DeviceCopy, device};

/// A reducer of your own: an associative operation and its identity.
///
/// Kernels yield its `Value`. Mark the `impl` with `#[device]`, so that GPUs can run it.
#[device]
pub trait Reducer: Capture {
    /// What items yield, and what the reduction returns.
    type Value: DeviceCopy;

    /// Whether `combine(a, b)` equals `combine(b, a)`. If not, earlier items are always on the left.
    const COMMUTES: bool;

    /// The value that changes nothing when it is combined with another.
    fn identity(&self) -> Self::Value;

    /// Combines two values. It must be associative, up to rounding.
    fn combine(&self, a: Self::Value, b: Self::Value) -> Self::Value;
}

/// What can reduce items of type `Item` from a loop over `Index`: [`Sum`], [`Prod`], [`Min`], [`Max`], [`All`],
/// [`Any`], [`MinLoc`], [`MaxLoc`], any [`Reducer`], and tuples of these. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot reduce items of type `{Item}`",
    note = "`Sum`, `Prod`, `Min` and `Max` take numbers and arrays of them, and `All` and `Any` take `bool`",
    note = "a tuple of up to 8 reducers takes a tuple of items; for a type of your own, implement `Summable` or `Reducer`"
)]
#[device]
pub trait Reduction<Item, Index>: Capture + sealed::Sealed<Item> {
    /// The combination of some items: what a scan's second kernel receives, and what a view of results holds.
    type Value: DeviceCopy;

    /// What the launch returns.
    type Output;

    /// Whether the order of `combine`'s operands does not matter.
    #[doc(hidden)]
    const COMMUTES: bool;

    /// Whether every order of combining gives the same bits, so that reproducible mode may use `fold`.
    #[doc(hidden)]
    const EXACT: bool = false;

    /// Whether the reducer has a `fold` of its own, which beats combining lifted values.
    #[doc(hidden)]
    const OWN_FOLD: bool = false;

    /// The combination of no items.
    #[doc(hidden)]
    fn identity(&self) -> Self::Value;

    /// The combination of one item.
    #[doc(hidden)]
    fn lift(&self, item: Item, index: Index) -> Self::Value;

    /// Combines two values, the earlier items in `a`.
    #[doc(hidden)]
    fn combine(&self, a: Self::Value, b: Self::Value) -> Self::Value;

    /// Turns the combination of all items into the result. Host only.
    #[doc(hidden)]
    #[host]
    fn finish(&self, value: Self::Value) -> Self::Output;

    /// Combines `so_far` with a block of `count` more items. It asks only for places below `count`, and
    /// asking for an index may be slow. If `ascending`, every item has a higher index than those before it. Host only.
    #[doc(hidden)]
    #[inline(always)]
    #[host]
    fn fold(
        &self,
        so_far: Self::Value,
        count: usize,
        _ascending: bool,
        item: impl Fn(usize) -> Item,
        index: impl Fn(usize) -> Index,
    ) -> Self::Value {
        let value = |place| self.lift(item(place), index(place));
        if Self::COMMUTES {
            self.combine(so_far, fold::commuting(self.identity(), count, value, |a, b| self.combine(a, b)))
        } else {
            (0..count).fold(so_far, |so_far, place| self.combine(so_far, value(place)))
        }
    }
}

pub(crate) mod sealed {
    pub trait Sealed<Item> {}
}

impl<R: Reducer> sealed::Sealed<R::Value> for R {}

#[device]
#[diagnostic::do_not_recommend]
impl<R: Reducer, I> Reduction<R::Value, I> for R {
    type Value = R::Value;
    type Output = R::Value;
    const COMMUTES: bool = R::COMMUTES;

    #[inline(always)]
    fn identity(&self) -> R::Value {
        Reducer::identity(self)
    }

    #[inline(always)]
    fn lift(&self, item: R::Value, _index: I) -> R::Value {
        item
    }

    #[inline(always)]
    fn combine(&self, a: R::Value, b: R::Value) -> R::Value {
        Reducer::combine(self, a, b)
    }

    #[inline]
    #[host]
    fn finish(&self, value: R::Value) -> R::Value {
        value
    }
}
