//! Teams: a league of them, their nested loops, and their scratch.
//!
//! On the host a team is one thread, and the methods here are its plain loops. For devices the macro hands the same
//! calls to the translator, in `lower::team`.

mod policy;
mod range;
mod scratch;
pub(crate) mod support;

pub use policy::{League, Teams};
pub use range::NestedRange;
pub use scratch::{PerTeam, PerThread, Scratch, ScratchHandle};

use einkorn_tree::Level;

use crate::ir::{Layout, Type};
use crate::lower::member_type;
use crate::reduce::fold;
use crate::{DeviceType, LoopIndex, Reduction};

/// From this many items on, a host reduction is split into lanes, so that it vectorises.
const WORTH_LANES: u64 = 64;

/// The threads that run one index of a league. It is the first parameter of a kernel over [`Teams`].
///
/// Code outside a nested loop behaves as if it ran once. A nested loop shares its items among the threads, and
/// everything before it has happened when it begins, and all its items when it ends. Its range and its closure are
/// written in place. The closure may take a [`Thread`] before its index, for a further level of loops.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Result, Scratch, Sum, Team, Teams, View, kernel};
///
/// fn differences<S: ExecutionSpace>(
///     space: &S,
///     u: &View<f64, 2, S::Memory>,
///     flux: &mut View<f64, 2, S::Memory>,
///     total: &mut View<f64, 1, S::Memory>,
/// ) -> Result<()> {
///     let [rows, n] = u.extents();
///     let mut line = Scratch::<f64, 1>::per_team([n]);
///     space.parallel_for("flux", Teams::new(rows), kernel!(|team: Team, m| {
///         team.for_each(0..n, |i| line[i] = u[[m, i]]);
///         team.for_each(1..n, |i| flux[[m, i]] = line[i] - line[i - 1]);
///         total[m] = team.reduce(0..n, Sum, |i| line[i]);
///     }))
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Team {
    /// Whether reductions must fold from the left, as reproducible mode has every backend do.
    in_order: bool,
}

/// One thread of a [`Team`], whose loops are shared among its vector lanes.
///
/// Code outside those loops behaves as if it ran once for the thread.
#[derive(Clone, Copy, Debug)]
pub struct Thread {
    in_order: bool,
}

impl Team {
    /// How many threads the team has. On the host it is 1.
    #[inline(always)]
    pub fn size(self) -> usize {
        1
    }
}

impl crate::policy::sealed::Extra for Team {
    #[inline(always)]
    fn on_host(reproducible: bool) -> Self {
        Self { in_order: reproducible }
    }
}

macro_rules! levels {
    ($($level:ident: $shares:ident),*) => {$(
        impl $level {
            /// How many vector lanes a thread has. On the host it is 1.
            #[inline(always)]
            pub fn vector_length(self) -> usize {
                1
            }

            /// Runs `body` once for each index of `range`, in any order.
            #[inline(always)]
            pub fn for_each<N: NestedRange>(self, range: N, body: impl Fn(N::Index)) {
                range.fold((), #[inline(always)] |(), index| body(index));
            }

            /// Returns what `reducer` makes of the items' values. The order of combining never depends on timing.
            #[inline(always)]
            pub fn reduce<N: NestedRange, T, R: Reduction<T, N::Index>>(
                self,
                range: N,
                reducer: R,
                values: impl Fn(N::Index) -> T,
            ) -> R::Output {
                reduce(self.in_order, range, reducer, values)
            }

            /// For each index, `values` yields a value, and `receiver` then gets the combination of the values of all
            /// earlier items. It returns the combination of all values. The write rule takes the two as one loop.
            #[inline(always)]
            pub fn scan<N: NestedRange, T, R: Reduction<T, N::Index>>(
                self,
                range: N,
                reducer: R,
                values: impl Fn(N::Index) -> T,
                receiver: impl Fn(N::Index, R::Value),
            ) -> R::Output {
                reducer.finish(range.fold(reducer.identity(), #[inline(always)] |before, index| {
                    let own = reducer.lift(values(index), index);
                    receiver(index, before);
                    reducer.combine(before, own)
                }))
            }
        }

        // SAFETY: on a device it has no bytes.
        unsafe impl DeviceType for $level {
            const LAYOUT: Layout = Layout::of::<()>();

            fn describe() -> Type {
                member_type(Level::$shares)
            }
        }
    )*};
}

levels!(Team: Team, Thread: Vector);

#[inline(always)]
fn reduce<N: NestedRange, T, R: Reduction<T, N::Index>>(
    in_order: bool,
    range: N,
    reducer: R,
    values: impl Fn(N::Index) -> T,
) -> R::Output {
    let identity = reducer.identity();
    let total = match range.line() {
        Some((first, count)) if R::COMMUTES && count >= WORTH_LANES && !in_order => fold::commuting(
            identity,
            count as usize,
            #[inline(always)]
            |place| lifted(&reducer, &values, first.wrapping_add(place as u64)),
            #[inline(always)]
            |a, b| reducer.combine(a, b),
        ),
        // LLVM does not unroll a loop that has bounds checks. In fours, only every fourth item waits for the total.
        Some((mut next, count)) => {
            let (mut total, end) = (identity, next.wrapping_add(count));
            while !in_order && end.wrapping_sub(next) >= 4 {
                let (first, second) =
                    (pair(&reducer, &values, next), pair(&reducer, &values, next.wrapping_add(2)));
                total = reducer.combine(total, reducer.combine(first, second));
                next = next.wrapping_add(4);
            }
            while next != end {
                total = reducer.combine(total, lifted(&reducer, &values, next));
                next = next.wrapping_add(1);
            }
            total
        }
        None => range.fold(
            identity,
            #[inline(always)]
            |so_far, index| reducer.combine(so_far, reducer.lift(values(index), index)),
        ),
    };
    reducer.finish(total)
}

/// The value of the item whose index, of one axis, has these bits.
#[inline(always)]
fn lifted<I: LoopIndex, T, R: Reduction<T, I>>(reducer: &R, values: &impl Fn(I) -> T, bits: u64) -> R::Value {
    let index = I::from_axes(|_| bits);
    reducer.lift(values(index), index)
}

/// The combination of that item and the next.
#[inline(always)]
fn pair<I: LoopIndex, T, R: Reduction<T, I>>(reducer: &R, values: &impl Fn(I) -> T, bits: u64) -> R::Value {
    reducer.combine(lifted(reducer, values, bits), lifted(reducer, values, bits.wrapping_add(1)))
}
