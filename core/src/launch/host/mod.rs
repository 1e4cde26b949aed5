//! Runs the native closure on host threads.
//!
//! The items are numbered in loop order. A [`crew`] of threads shares [`pieces`] of the numbers,
//! [`walk`] turns a piece into rectangular patches that lie wholly inside or outside the kernel's safe box, and
//! [`loops`] runs a patch. Only that last step holds copies of the kernel's body; the first two are not generic.

mod crew;
mod loops;
mod pieces;
mod reduce;
mod relay;
mod scan;
mod simd;
mod slots;
mod walk;

pub(super) use reduce::reduce;
pub(super) use scan::scan;

use self::crew::Crew;
use self::loops::Step;
use self::pieces::Pieces;
use self::walk::{Patch, Walk};
use crate::backend::Threads;
use crate::backend::device::MAX_RANK;
use crate::kernel::{KernelInfo, Proof, SafeBox};
use crate::policy::sealed::Extra;
use crate::policy::{Cutting, LoopIndex, Plan};
use crate::{Kernel, Result};

/// The items in a tile that einkorn chooses, and the most rows that it has.
const TILE_ITEMS: u64 = 4096;
const TILE_ROWS: u64 = 256;

/// The fewest operations that are worth a piece of their own.
const WORTH_A_PIECE: u64 = 16_384;

/// Runs an item for its effects.
struct Call<E>(E);

impl<I, E: Extra, K: Kernel<I, E, Output = ()>> Step<I, K> for Call<E> {
    type State = ();
    /// A loop that scatters cannot vectorise, and LLVM does not unroll one that has a bounds check. Left so, a histogram
    /// is a fifth slower, and takes twice as long if its few instructions straddle a cache line.
    const GROUP: u64 = if K::SCATTERS { 4 } else { 1 };

    #[inline(always)]
    unsafe fn item(&self, kernel: &K, proof: Proof, index: I, _place: usize, (): ()) {
        // SAFETY: the caller's promise.
        unsafe { kernel.call(proof, index, self.0) }
    }
}

/// Runs every item.
///
/// # Safety
///
/// The kernel is bound to a host instance and has not run, `safe` is its own, and the plan is that of a policy over `I`.
pub(super) unsafe fn for_each<I: LoopIndex, E: Extra, K: Kernel<I, E, Output = ()>>(
    threads: &dyn Threads,
    plan: &Plan<'_>,
    safe: &SafeBox,
    kernel: &K,
    extra: E,
) -> Result<()> {
    for_each_patch(threads, plan, safe, kernel.info(), &|patch| {
        // SAFETY: the pieces, and the patches of each, hold every index once.
        unsafe { loops::run(kernel, &Call(extra), patch, ()) }
    })
}

fn for_each_patch(
    threads: &dyn Threads,
    plan: &Plan<'_>,
    safe: &SafeBox,
    info: &KernelInfo,
    run: &(dyn Fn(&Patch<'_>) + Sync),
) -> Result<()> {
    if plan.items == 0 {
        return Ok(());
    }
    let crew = Crew::new(threads, plan, info.weight);
    let walk = Walk::new(plan, safe);
    let cut = |total| Pieces::new(crew.demand, total, WORTH_A_PIECE, u64::MAX);
    match &plan.tuning.tile.or_else(|| crossing_tile(plan, safe)) {
        None => crew.share(&cut(plan.items), info, &|_, numbers| {
            walk.patches(numbers, &mut |patch| run(patch));
        }),
        Some(tile) => crew.share(&cut(walk.tiles(tile)), info, &|_, tiles| {
            for number in tiles {
                let (walk, items) = walk.tile(tile, number);
                walk.patches(0..items, &mut |patch| run(patch));
            }
        }),
    }
    crew.finish()
}

/// A tile for a loop whose rows cut across those of a view, as in a transpose. Without one, each item would fetch a line
/// of the cache and use one element of it.
fn crossing_tile(plan: &Plan<'_>, safe: &SafeBox) -> Option<[u32; MAX_RANK]> {
    let inner = plan.domain.order[plan.domain.rank - 1];
    let others = safe.adjacent & !(1 << inner);
    let crosses = others != 0 && safe.apart >> inner & 1 == 1;
    (crosses && plan.cutting == Cutting::default()).then(|| {
        let (mut tile, outer) = ([1; MAX_RANK], others.ilog2() as usize);
        let rows = plan.domain.axes[outer].count.clamp(1, TILE_ROWS);
        [tile[outer], tile[usize::from(inner)]] = [rows, TILE_ITEMS / rows].map(|size| size as u32);
        tile
    })
}
