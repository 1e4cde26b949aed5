//! What the expansion of a nested loop uses. The macro has checked the indices; the types here finish the write rule.

#![allow(missing_docs, reason = "it is public only to the macros")]

use super::scratch::Reserved;
use super::{PerTeam, PerThread, Team, Thread};
use crate::kernel::reduction_source;
use crate::kernel::write::{Anywhere, Owned};
use crate::lower::{self, Callee, Code, Slot, Slots};
use crate::shadow::{Call, Describe, Seen, never};
use crate::{DeviceType, Reduction, Shared, SharedUnchecked, ViewMut};

/// The one thread of a host team.
#[inline(always)]
pub fn thread(team: Team) -> Thread {
    Thread { in_order: team.in_order }
}

/// A view that a nested loop has borrowed, and whose elements are shared out among its items by index.
pub struct Fork<H>(H);

impl<H> Fork<H> {
    /// An item's handle.
    ///
    /// # Safety
    ///
    /// The item only indexes the handle, in ways that the write rule confines to its own elements.
    #[inline(always)]
    pub unsafe fn handle(&self) -> H {
        // SAFETY: a handle owns nothing, and the caller keeps its copies apart.
        unsafe { std::ptr::read(&self.0) }
    }
}

#[doc(hidden)]
impl<T, const RANK: usize, M> ViewMut<'_, T, RANK, M> {
    #[inline(always)]
    pub fn __fork(&mut self) -> Fork<ViewMut<'_, T, RANK, M>> {
        Fork(self.view_mut())
    }
}

macro_rules! copied {
    ($($handle:ident)*) => {$(
        #[doc(hidden)]
        impl<T, const RANK: usize, M> $handle<'_, T, RANK, M> {
            #[inline(always)]
            pub fn __fork(&self) -> Fork<Self> {
                Fork(*self)
            }
        }
    )*};
}

copied!(Shared SharedUnchecked);

/// Nothing implements this. It carries the message for a write to an outer array.
#[diagnostic::on_unimplemented(
    message = "the items of a nested loop run at once, so they cannot change an array from outside it",
    note = "an array that a team's threads fill together is `Scratch::per_team`"
)]
pub trait Forkable {}

/// Gives an array a `__fork` that is refused in words.
pub trait RefuseFork: Sized {
    fn __fork(&self) -> Fork<Self>
    where
        Self: Forkable,
    {
        never()
    }
}

impl<T, const N: usize> RefuseFork for [T; N] {}

/// Declares what may be written where the rule fails at some level: what is private to it, and every shared view.
macro_rules! guards {
    ($($(#[$message:meta])* $guard:ident: $allowed:ident $(, $scope:ty)*;)*) => {$(
        $(#[$message])*
        pub trait $allowed {}

        impl<H> $allowed for Anywhere<H> {}
        impl<T, const RANK: usize> $allowed for Reserved<'_, T, RANK, PerTeam, Shared<'_, T, RANK>> {}
        $(impl<T, const RANK: usize> $allowed for Reserved<'_, T, RANK, $scope, ViewMut<'_, T, RANK>> {})*

        #[inline(always)]
        pub fn $guard<H: $allowed>(held: H) -> H {
            held
        }
    )*};
}

guards! {
    #[diagnostic::on_unimplemented(
        message = "two teams may reach the same element of this view, which the kernel writes",
        label = "this access is not tied to the team",
        note = "every access to a written view must hold every index of the league, in the same positions and with the same offsets",
        note = "memory of the team's own is `Scratch::per_team`; if collisions are meant, use `view.atomic()`; if the teams write different elements, use `view.shared()`"
    )]
    across_teams: WritableAcrossTeams, PerTeam, PerThread;

    #[diagnostic::on_unimplemented(
        message = "two threads of a team may reach the same element here, and their loop writes it",
        label = "this access is not tied to the item of the team's loop",
        note = "within a loop that writes a view or scratch, every access to it must hold the loop's index, in the same position and with the same offset",
        note = "read neighbours in a later loop; memory of a thread's own is `Scratch::per_thread`; for computed indices, use `atomic()` or `shared()`"
    )]
    across_threads: WritableAcrossThreads, PerThread;

    #[diagnostic::on_unimplemented(
        message = "two lanes of a thread may reach the same element here, and their loop writes it",
        label = "this access is not tied to the item of the vector loop",
        note = "within a loop that writes a view or scratch, every access to it must hold the loop's index, in the same position and with the same offset",
        note = "read neighbours in a later loop; for computed indices, use `atomic()` or `shared()`"
    )]
    across_lanes: WritableAcrossLanes;
}

/// What is the same memory for all the threads of a team.
#[diagnostic::on_unimplemented(
    message = "scratch per thread can be used only inside a team's loop",
    label = "this is the whole team's code",
    note = "move this into `team.for_each(..)`, or use `Scratch::per_team`"
)]
pub trait TeamWide {}

impl<H> TeamWide for Anywhere<H> {}
impl<T, const RANK: usize, M> TeamWide for Owned<'_, T, RANK, M> {}
impl<T, const RANK: usize, H> TeamWide for Reserved<'_, T, RANK, PerTeam, H> {}

#[inline(always)]
pub fn team_wide(_held: &impl TeamWide) {}

impl Slots {
    pub fn reduction<R: Reduction<T, I, Output: DeviceType>, T, I>(&mut self) -> Seen<(R, T, I)> {
        self.push(Slot::Reduction(reduction_source::<R, T, I>(), R::Output::describe()))
    }
}

pub fn reduces<R, T, I>(_slot: Seen<(R, T, I)>, reducer: R) -> R {
    reducer
}

pub fn yields<R, T, I, F: Fn(I) -> T>(_slot: Seen<(R, T, I)>, values: F) -> F {
    values
}

/// The methods that ask for a team's shape.
pub struct Sizes;

impl Describe for Sizes {
    const CALLEE: Callee = Callee(Code::Builtin(lower::team_method));
}

macro_rules! sizes {
    ($($owner:ident $method:ident),*) => {$(
        #[doc(hidden)]
        impl $owner {
            pub fn $method(self) -> Call<usize, Sizes> {
                never()
            }
        }
    )*};
}

sizes!(Team __device_size, Team __device_vector_length, Thread __device_vector_length);
