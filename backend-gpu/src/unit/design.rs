//! Chooses how a kernel is built: how far it is unrolled, how large its blocks may be, and what its parameters are.

use einkorn_core::backend::device::MAX_RANK;
use einkorn_core::ir::{FunctionId, Program, ViewKind, weights};

use super::variant::{Pattern, Variant};
use crate::driver::{NARROWEST_WARP, WIDEST_WARP};
use crate::print::asks_proven;
use crate::team::arena::ARENA_WORDS;
use crate::tunables::*;

/// The words of `ek::Launch`.
pub(crate) const LAUNCH_WORDS: usize = 7;
/// The words of `ek::Axis`.
const AXIS_WORDS: usize = 8;
/// The most words that `ek::Launch`, `ek::Domain` and `ek::Arena` have together.
const FIXED_WORDS: usize = LAUNCH_WORDS + MAX_RANK * AXIS_WORDS + 3 + ARENA_WORDS;
/// The most views that get a `__restrict__` parameter.
const RESTRICTED_VIEWS: usize = 128;

/// Each thread holds a few values, in memory that the driver reserves for every thread that the device can run.
const LARGEST_VALUE_BYTES: usize = 32 << 10;
/// The shared memory that every device gives a block unasked.
pub(crate) const SHARED_BYTES: usize = 48 << 10;

/// What the source of a kernel and its launches must agree on.
#[derive(Clone, Debug)]
pub(crate) struct Design {
    /// The items that a thread takes at once.
    pub(crate) items: u32,
    /// The distance between them, in a sweep.
    pub(crate) spacing: u32,
    /// How many of them are unrolled, in tiles.
    pub(crate) batch: u32,
    /// Whether the body is compiled a second time, proven or unrolled.
    pub(crate) two_copies: bool,
    /// The most threads in a block.
    pub(crate) threads: u32,
    /// The threads along x, in a box.
    pub(crate) row_threads: u32,
    /// The size of the reducer's value in Rust.
    pub(crate) value_bytes: usize,
    /// The positions in `Program::views` of those that have a `__restrict__` parameter.
    pub(crate) restricted: Vec<usize>,
    /// The words of the parameter block.
    pub(crate) capture_words: usize,
    /// Whether the captures are too large for parameters, and so lie in device memory.
    pub(crate) staged: bool,
    /// Whether it needs the device's lock array.
    pub(crate) locks: bool,
}

impl Design {
    /// Fails, with the reason, if no kernel can be built.
    pub(crate) fn new(program: &Program, variant: &Variant, parameter_bytes: usize) -> Result<Self, String> {
        let value = program.reduction.as_ref().map(|code| program.functions[code.identity.0].result());
        let value_bytes = value.map_or(0, |value| value.layout().size);
        if value_bytes > LARGEST_VALUE_BYTES {
            return Err(format!(
                "its reducer's value needs {value_bytes} bytes, but {LARGEST_VALUE_BYTES} are available on a GPU"
            ));
        }
        let entries = || [Some(&program.body), program.receiver.as_ref()].into_iter().flatten();
        let weights = weights(&program.functions);
        let reducer = program.reduction.iter().flat_map(|code| [code.lift, code.combine]);
        let weight =
            |ids: &mut dyn Iterator<Item = FunctionId>| ids.map(|id| weights[id.0]).max().unwrap_or(0);
        let weight = weight(&mut entries().map(|entry| entry.function)).max(weight(&mut { reducer }));
        let light = weight <= LIGHT_WEIGHT && value_bytes <= SMALL_VALUE_BYTES;
        let tiny = light && weight <= TINY_WEIGHT;

        // Like a reduction, a kernel with private copies has few blocks, each of which ends by handing over sums.
        let gathers = variant.pattern == Pattern::Reduce || variant.copied.any();
        let usual = match variant.pattern {
            _ if gathers && light => REDUCTION_THREADS,
            pattern if pattern.is_tiled() => TILE_THREADS,
            _ => THREADS,
        };
        // The lanes of a team read what others have written, and a compiler may move a restricted access past a barrier.
        let is_alone = |view: &usize| match program.views[*view].kind {
            ViewKind::Write => program.team.is_none(),
            kind => kind == ViewKind::Read,
        };
        let restricted: Vec<_> = specialised_views(program).filter(is_alone).take(RESTRICTED_VIEWS).collect();
        let crossed = super::crossing::crosses(program, variant);
        let capture_words = capture_words(program);
        let mut design = Self {
            items: 1,
            spacing: match variant.dimensions() {
                1 => SPACING,
                2 if crossed => THREADS / CROSSED_ROW_THREADS,
                _ => 1,
            },
            batch: 1,
            two_copies: entries().any(|entry| asks_proven(&program.functions[entry.function.0])),
            threads: variant.threads.unwrap_or(usual),
            row_threads: if crossed { CROSSED_ROW_THREADS } else { ROW_THREADS },
            value_bytes,
            capture_words,
            staged: 8 * (FIXED_WORDS + restricted.len() + capture_words) > parameter_bytes,
            restricted,
            locks: crate::locks::are_needed(program),
        };
        if variant.pattern.is_tiled() {
            design.fit_tiles(variant, light, tiny);
        } else if light && !variant.single && !variant.pattern.has_teams() {
            let longer = gathers && variant.rank == 1 && tiny;
            design.items = if longer { REDUCTION_ITEMS } else { ITEMS };
            design.two_copies = true;
        }
        let shared = |design: &Self| design.shared_bytes(variant.pattern, design.threads, NARROWEST_WARP);
        while shared(&design) > SHARED_BYTES {
            if variant.threads.is_some() {
                let (threads, bytes) = (design.threads, shared(&design));
                return Err(format!(
                    "{threads} threads need {bytes} bytes of shared memory for its reducer's values, \
                     but {SHARED_BYTES} are available"
                ));
            }
            design.threads /= 2;
        }
        Ok(design)
    }

    fn fit_tiles(&mut self, variant: &Variant, light: bool, tiny: bool) {
        self.threads = 1 << self.threads.ilog2();
        let longest = match (tiny, variant.rank) {
            (true, 1) => ROW_ITEMS,
            _ if light => BOX_ROW_ITEMS,
            _ => ITEMS,
        };
        self.items = 1 << ((ROW_BYTES / self.value_size()) as u32).clamp(1, longest).ilog2();
        let threads = self.threads.max(WIDEST_WARP);
        while self.items > 1 && self.shared_bytes(variant.pattern, threads, NARROWEST_WARP) > SHARED_BYTES {
            self.items /= 2;
        }
        self.batch = match (tiny, light) {
            (true, _) => self.items,
            (_, true) => self.items.min(ITEMS),
            _ => 1,
        };
        self.two_copies |= self.batch > 1;
    }

    pub(crate) fn value_size(&self) -> usize {
        value_size(self.value_bytes)
    }

    /// The words that a posted value takes.
    pub(crate) fn posted_words(&self) -> usize {
        self.value_size() / 4
    }

    /// The shared memory of a block of `threads`.
    pub(crate) fn shared_bytes(&self, pattern: Pattern, threads: u32, warp: u32) -> usize {
        let warps = threads.div_ceil(warp) as usize;
        let rows = if self.items > 1 { (threads * (self.items + 1)) as usize } else { 0 };
        match pattern {
            Pattern::For | Pattern::Teams | Pattern::TeamReduce => 0,
            Pattern::Reduce => warps * self.value_size(),
            Pattern::OrderedReduce | Pattern::Scan => 8 + (warps + rows) * self.value_size(),
        }
    }
}

/// The size of `ek::Value`, which is whole words and never empty, for a Rust value of this size.
pub(crate) fn value_size(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(4)
}

/// The positions in `Program::views` of those that a kernel patches, in a copy of their capture.
pub(crate) fn specialised_views(program: &Program) -> impl Iterator<Item = usize> {
    let bytes = |view: usize| program.captures[program.views[view].capture].ty.layout().size;
    (0..program.views.len()).filter(move |&view| bytes(view) <= COPIED_CAPTURE_BYTES)
}

fn capture_words(program: &Program) -> usize {
    program.captures.last().map_or(0, |last| last.word + last.ty.layout().size.div_ceil(8))
}
