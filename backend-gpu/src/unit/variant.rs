//! The classes of a launch that its kernel is specialised on. They are never values, or each size would compile.

use einkorn_core::backend::device::{Domain, Launch, MAX_RANK};
use einkorn_core::ir::{CapturedView, Program, view_field};
use smallvec::SmallVec;

use super::scatter::Copied;
use crate::driver::Properties;
use crate::team::TeamShape;
use crate::tunables::THREADS;

/// HIP refuses a launch of 2^32 threads, and the device library numbers threads in 32 bits.
pub(crate) const MOST_THREADS: u64 = u32::MAX as u64;
/// Numbers below this are narrow: the sum of two fits 32 bits.
const NARROW: u64 = 1 << 31;

/// How a kernel deals out its items and what it does with their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    For,
    /// A reduction in any fixed order.
    Reduce,
    /// A reduction over the tree of neighbours, which keeps the items' order.
    OrderedReduce,
    Scan,
    /// A loop over teams.
    Teams,
    /// A reduction over teams, which keeps their order.
    TeamReduce,
}

impl Pattern {
    pub(crate) fn of(program: &Program, reproducible: bool) -> Self {
        match (&program.receiver, &program.reduction) {
            (_, None) if program.team.is_some() => Self::Teams,
            _ if program.team.is_some() => Self::TeamReduce,
            (Some(_), _) => Self::Scan,
            (None, Some(reduction)) if reduction.commutes && !reproducible => Self::Reduce,
            (None, Some(_)) => Self::OrderedReduce,
            (None, None) => Self::For,
        }
    }

    /// Whether it takes the items in tiles, in row-major order, rather than in a sweep.
    pub(crate) fn is_tiled(self) -> bool {
        matches!(self, Self::OrderedReduce | Self::Scan)
    }

    /// Whether each item is a team's, and so a whole block's.
    pub(crate) fn has_teams(self) -> bool {
        matches!(self, Self::Teams | Self::TeamReduce)
    }

    /// Whether it finds an item from its number, rather than along x, y and z.
    pub(crate) fn is_numbered(self) -> bool {
        self.is_tiled() || self.has_teams()
    }

    /// The domain's axes, from the innermost loop outwards.
    pub(crate) fn loop_order(self, domain: &Domain) -> [u8; MAX_RANK] {
        std::array::from_fn(|depth| match domain.rank.checked_sub(depth + 1) {
            Some(outer) if self.is_tiled() || self == Self::TeamReduce => outer as u8,
            Some(outer) => domain.order[outer],
            None => 0,
        })
    }
}

/// Everything besides the program that decides a kernel's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variant {
    pub(crate) pattern: Pattern,
    pub(crate) rank: usize,
    /// The domain's axes, from the innermost loop outwards.
    pub(crate) order: [u8; MAX_RANK],
    pub(crate) listed: bool,
    pub(crate) stepped: bool,
    /// Whether the number of items, every index, and every view's extents and strides are narrow.
    pub(crate) narrow: bool,
    /// Whether the grid may be too small to cover the domain at once. Without that loop a kernel needs fewer registers.
    pub(crate) strides: bool,
    /// The threads of a block, if the user has fixed them.
    pub(crate) threads: Option<u32>,
    /// Whether a thread takes one item at a time, because the user has said what a block takes.
    pub(crate) single: bool,
    /// The scatter views of which each block has a copy.
    pub(crate) copied: Copied,
    /// For each of the program's views, an axis whose stride is 1.
    pub(crate) unit_axes: SmallVec<[Option<u8>; 32]>,
    pub(crate) team: Option<TeamShape>,
    /// Whether it is a league that lies wholly in the safe box. A team's body is too large to be compiled twice.
    pub(crate) proven_league: bool,
}

impl Variant {
    pub(crate) fn of(
        launch: &Launch<'_>,
        pattern: Pattern,
        block: Option<[u32; 3]>,
        team: Option<TeamShape>,
        device: &Properties,
    ) -> Self {
        let domain = launch.domain;
        let axes = &domain.axes[..domain.rank];
        // Narrow numbers have only low bits, so their union is narrow too.
        let mut widest = item_count(domain);
        for axis in axes {
            widest |= axis.step | axis.count.saturating_mul(axis.step).saturating_add(axis.start);
        }
        let mut unit_axes = SmallVec::new();
        for view in &launch.program.views {
            let (extents, strides) = shape_of(view, launch.parameters);
            widest = extents.iter().chain(strides).fold(widest, |widest, number| widest | number);
            // The last axis comes first, so that an extent of 1 does not change a row-major view's class.
            let mut candidates = view.rank.checked_sub(1).into_iter().chain(0..view.rank);
            unit_axes.push(candidates.find(|&axis| strides[axis] == 1).map(|axis| axis as u8));
        }
        let copied = Copied::of(launch, pattern);
        Self {
            pattern,
            rank: domain.rank,
            order: pattern.loop_order(domain),
            listed: domain.list.is_some(),
            stepped: axes.iter().any(|axis| axis.step != 1),
            narrow: widest < NARROW,
            strides: match (pattern, &team) {
                (Pattern::For, _) => copied.any() || !is_covered(launch, block, device),
                (Pattern::Teams, Some(team)) => !covers_league(launch, team, device),
                _ => true,
            },
            threads: block.map(|block| product(block) as u32),
            single: launch.tuning.tile.is_some(),
            copied,
            unit_axes,
            proven_league: team.is_some()
                && launch.proven.iter().cloned().eq(axes.iter().map(|axis| 0..axis.count)),
            team,
        }
    }

    /// How many of x, y and z the kernel uses.
    pub(crate) fn dimensions(&self) -> usize {
        dimensions(self.pattern, self.rank)
    }
}

pub(crate) fn dimensions(pattern: Pattern, rank: usize) -> usize {
    if pattern.is_numbered() { 1 } else { rank.clamp(1, 3) }
}

pub(crate) fn item_count(domain: &Domain) -> u64 {
    // The product fits, but with an empty axis a partial one might not.
    domain.axes[..domain.rank].iter().fold(1, |items, axis| axis.count.wrapping_mul(items))
}

fn shape_of<'a>(view: &CapturedView, parameters: &'a [u64]) -> (&'a [u64], &'a [u64]) {
    parameters[view.word + view_field::EXTENTS..][..2 * view.rank].split_at(view.rank)
}

/// Whether a loop's grid is sure to have a thread for every slot, whatever its kernel's design.
fn is_covered(launch: &Launch<'_>, block: Option<[u32; 3]>, device: &Properties) -> bool {
    let domain = launch.domain;
    let mut counts = [1_u64; 3];
    for (depth, &axis) in Pattern::For.loop_order(domain)[..domain.rank].iter().enumerate() {
        counts[depth.min(2)] = counts[depth.min(2)].saturating_mul(domain.axes[usize::from(axis)].count);
    }
    // In a box, a block that is not fixed is no larger than the domain along any dimension.
    let spare = |at: usize| match block {
        Some(block) => u64::from(block[at]),
        None if domain.rank > 1 => counts[at].min(THREADS.into()),
        None => THREADS.into(),
    };
    let threads = (0..dimensions(Pattern::For, domain.rank)).map(|at| counts[at].saturating_add(spare(at)));
    launch.tuning.blocks.is_none()
        && threads.fold(1, u64::saturating_mul) <= MOST_THREADS
        && counts.iter().zip(device.max_grid).all(|(&count, most)| count <= most.into())
}

/// Whether a loop's grid is sure to have a block for every team.
fn covers_league(launch: &Launch<'_>, team: &TeamShape, device: &Properties) -> bool {
    let most = u64::from(device.max_grid[0]).min(MOST_THREADS / u64::from(team.threads()));
    launch.tuning.blocks.is_none() && !team.uses_arena() && item_count(launch.domain) <= most
}

pub(crate) fn product(sizes: [u32; 3]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size.into()))
}
