//! The copies of a managed array, and which bytes of each are current.
//!
//! Currency is kept byte by byte, because the disjoint parts of a split may be written in different memories at once.
//! A byte that is current nowhere has never been written. Every copy starts as zeros, so it needs no transfer.

use std::alloc::Layout;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Transfers;
use super::ranges::Ranges;
use super::writers::{Writers, Writing};
use crate::backend::{Context, Instance, Memory};
use crate::storage::copy::{Manner, Operand, transfer};
use crate::storage::{Access, Block, Span};
use crate::{Error, Result};

/// Until it is placed, a managed view's address is this plus its offset. No allocation lies so high.
pub(crate) const NOWHERE: usize = 1 << 63;

/// How many placements are remembered, so that repeating one costs no look at its bytes.
const REMEMBERED: usize = 8;

/// Where elements are wanted.
#[derive(Clone, Copy)]
pub(crate) enum Destination<'a> {
    Host,
    Instance(&'a Instance),
    /// Wherever the first of them is current.
    Anywhere,
}

/// What will be done to elements once they are placed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    Read,
    Write,
    /// They are written, and their old values are not needed.
    Overwrite,
}

impl From<Access> for Intent {
    fn from(access: Access) -> Self {
        if access == Access::Read { Self::Read } else { Self::Write }
    }
}

pub(crate) struct Sides {
    label: Arc<str>,
    /// The memory of the space that the array was made on.
    home: Memory,
    state: Mutex<State>,
    writers: Writers,
}

struct State {
    layout: Layout,
    /// A side goes away only through `&mut Sides`, so it outlives every view that was placed in it.
    sides: Vec<Side>,
    /// The bytes whose next write needs no old values.
    disposable: Ranges,
    /// Placements that would change nothing if they were made again.
    settled: SmallVec<[(usize, Span, Intent); 2]>,
    transfers: Transfers,
}

struct Side {
    block: Arc<Block>,
    current: Ranges,
}

impl Side {
    /// `offsets` has offsets for addresses.
    fn at(&self, offsets: Span) -> Span {
        Span { start: self.block.whole.start.wrapping_add(offsets.start.addr()), ..offsets }
    }

    fn operand(&self, offsets: Span) -> Operand<'_> {
        Operand { label: &self.block.label, block: Some(&self.block), span: self.at(offsets) }
    }

    fn is_on_host(&self) -> bool {
        self.block.accessibility.includes_host()
    }
}

fn stretch(range: Range<usize>) -> Span {
    Span::bytes_at(std::ptr::without_provenance_mut(range.start), range.len())
}

impl Sides {
    /// An array of zeros, which has no memory until it is first placed.
    pub(crate) fn new(home: &Memory, label: Arc<str>, layout: Layout) -> Self {
        let (disposable, settled, transfers) = Default::default();
        let state = Mutex::new(State { layout, sides: Vec::new(), disposable, settled, transfers });
        Self { label, home: home.clone(), state, writers: Writers::default() }
    }

    pub(crate) fn instance(&self) -> &Instance {
        self.home.instance()
    }

    pub(crate) fn context(&self) -> &Context {
        self.instance().context()
    }

    pub(crate) fn transfers(&self) -> Transfers {
        self.state.lock().transfers
    }

    /// Makes the bytes of `span` current at `destination`, and returns their block and place there.
    pub(crate) fn place(
        &self,
        span: Span,
        destination: Destination<'_>,
        intent: Intent,
    ) -> Result<(Arc<Block>, Span)> {
        self.place_if(span, destination, intent, |_, _| Ok(()))
    }

    /// As [`place`](Self::place), for a launch, which keeps its claim on what it writes in `claims`.
    pub(crate) fn place_for_launch(
        &self,
        span: Span,
        instance: &Instance,
        access: Access,
        claims: &mut impl Extend<Writing>,
    ) -> Result<(Arc<Block>, Span)> {
        self.place_if(span, Destination::Instance(instance), access.into(), |side, offsets| {
            if access == Access::Write && span.bytes() > 0 {
                let reason = "a launch on another thread is writing the same elements in another memory";
                let claim = self.writers.admit(side, offsets);
                claims.extend([claim.ok_or_else(|| Error::view("move", &self.label, reason))?]);
            }
            Ok(())
        })
    }

    fn place_if(
        &self,
        span: Span,
        destination: Destination<'_>,
        intent: Intent,
        admit: impl FnOnce(usize, Span) -> Result<()>,
    ) -> Result<(Arc<Block>, Span)> {
        let state = &mut *self.state.lock();
        let offsets =
            Span { start: std::ptr::without_provenance_mut(state.offset_of(span.start.addr())), ..span };
        let here = self.side_for(state, destination, offsets.start.addr())?;
        admit(here, offsets)?;
        if span.bytes() > 0 && !state.settled.contains(&(here, offsets, intent)) {
            state.update(self.context(), here, offsets, intent)?;
        }
        let side = &state.sides[here];
        Ok((side.block.clone(), side.at(offsets)))
    }

    /// Finds or allocates the side at `destination`.
    fn side_for(&self, state: &mut State, destination: Destination<'_>, offset: usize) -> Result<usize> {
        let find = |wanted: &dyn Fn(&Side) -> bool| state.sides.iter().position(wanted);
        let has_first = |side: &Side| side.current.contains(offset..offset + 1);
        let found = match destination {
            Destination::Host => find(&Side::is_on_host),
            Destination::Instance(instance) => find(&|side| side.block.is_reached_by(instance)),
            Destination::Anywhere => find(&|side| has_first(side) && side.is_on_host())
                .or_else(|| find(&has_first))
                .or_else(|| find(&|_| true)),
        };
        if let Some(found) = found {
            return Ok(found);
        }
        let memory = match destination {
            Destination::Host if !self.home.allocator().accessibility().includes_host() => {
                self.context().host_memory()?
            }
            Destination::Instance(instance) if !self.home.is_reached_by(instance) => {
                instance.memory().ok_or_else(|| {
                    Error::view("move", &self.label, format!("{} has no memory", instance.identity().name))
                })?
            }
            _ => self.home.clone(),
        };
        let block = Arc::new(Block::zeroed(&memory, &self.label, state.layout)?);
        state.sides.push(Side { block, current: Ranges::default() });
        Ok(state.sides.len() - 1)
    }

    /// Says whether the next write to each byte may go without its old value.
    pub(crate) fn set_disposable(&mut self, disposable: bool) {
        let state = self.state.get_mut();
        if disposable {
            state.disposable.insert(0..state.layout.size());
            state.settled.clear();
        } else if !state.disposable.is_empty() {
            state.disposable = Ranges::default();
        }
    }

    /// Frees the side that `instance` uses, after moving what is current only there. The last side stays, unless
    /// it is on a device and the host can take over.
    pub(crate) fn evict(&mut self, instance: &Instance) -> Result<()> {
        let mut state = self.state.lock();
        let Some(leaving) = state.sides.iter().position(|side| side.block.is_reached_by(instance)) else {
            return Ok(());
        };
        let on_host = state.sides[leaving].is_on_host();
        if on_host && state.sides.len() == 1 {
            return Ok(());
        }
        let mut only_here = state.sides[leaving].current.clone();
        let others = state.sides.iter().enumerate().filter(|(at, _)| *at != leaving);
        others.for_each(|(_, side)| only_here.subtract(&side.current));
        if !only_here.is_empty() {
            let heir = if on_host {
                usize::from(leaving == 0)
            } else {
                self.side_for(&mut state, Destination::Host, 0)?
            };
            for range in only_here.iter() {
                state.carry(self.context(), heir, leaving, stretch(range))?;
            }
        }
        state.sides.remove(leaving);
        state.settled.clear();
        Ok(())
    }

    /// Changes the size. Each side keeps what is current in it, so nothing crosses between memories. On an error
    /// nothing has changed.
    pub(crate) fn resize(&mut self, layout: Layout) -> Result<()> {
        let state = self.state.get_mut();
        let mut sides = Vec::new();
        for old in &state.sides {
            let block = Arc::new(Block::zeroed(&old.block.memory, &self.label, layout)?);
            let new = Side { block, current: old.current.within(0..layout.size()).collect() };
            for kept in new.current.iter().map(stretch) {
                // SAFETY: the bytes lie in both blocks, and `&mut self` keeps everyone else from them.
                unsafe { transfer(new.operand(kept), old.operand(kept), Manner::Ordered(None))? };
            }
            sides.push(new);
        }
        (state.layout, state.sides, state.disposable) = (layout, sides, Ranges::default());
        state.settled.clear();
        Ok(())
    }
}

impl State {
    /// The offset in the array of an address that has been placed, or not yet.
    fn offset_of(&self, address: usize) -> usize {
        let starts = self.sides.iter().map(|side| side.block.whole.start.addr()).chain([NOWHERE]);
        let offset = starts.filter_map(|start| address.checked_sub(start)).min();
        offset.expect("a managed view's address is in one of its sides, or nowhere")
    }

    fn update(&mut self, context: &Context, here: usize, offsets: Span, intent: Intent) -> Result<()> {
        let wanted: Ranges = offsets.runs().collect();
        let mut missing = if intent == Intent::Overwrite { Ranges::default() } else { wanted.clone() };
        missing.subtract(&self.sides[here].current);
        if intent == Intent::Write {
            missing.subtract(&self.disposable);
        }
        for source in 0..self.sides.len() {
            let offered = missing.intersection(&self.sides[source].current);
            if offered.iter().eq(wanted.iter()) {
                self.carry(context, here, source, offsets)?;
            } else {
                offered.iter().try_for_each(|range| self.carry(context, here, source, stretch(range)))?;
            }
            missing.subtract(&offered);
        }
        if intent != Intent::Read {
            self.mark_written(context, here, &wanted, offsets);
        }
        if self.settled.len() == REMEMBERED {
            self.settled.remove(0);
        }
        self.settled.push((here, offsets, intent));
        Ok(())
    }

    fn mark_written(&mut self, context: &Context, here: usize, written: &Ranges, offsets: Span) {
        let mut outdated = false;
        for range in written.iter() {
            self.disposable.remove(range.clone());
            for (at, side) in self.sides.iter_mut().enumerate() {
                if at == here {
                    side.current.insert(range.clone())
                } else {
                    outdated |= side.current.remove(range.clone())
                }
            }
        }
        self.settled.retain(|(side, ..)| *side == here);
        if outdated {
            context.tools().managed_modified(&self.sides[here].operand(offsets).buffer());
        }
    }

    /// Copies bytes that are current in one side and stale in another.
    fn carry(&mut self, context: &Context, to: usize, from: usize, offsets: Span) -> Result<()> {
        let (destination, source) = (self.sides[to].operand(offsets), self.sides[from].operand(offsets));
        // SAFETY: whoever asked for the bytes has borrowed them, so nothing writes them on any side. Nothing reads them
        // in the destination either, since a reader would have made them current there.
        unsafe { transfer(destination, source, Manner::Ordered(None))? };
        context.tools().managed_transfer(&destination.buffer(), &source.buffer());
        self.transfers.count += 1;
        self.transfers.bytes += offsets.bytes() as u64;
        offsets.runs().for_each(|run| self.sides[to].current.insert(run));
        // The next write anywhere else has this copy to outdate.
        self.settled.retain(|(side, _, intent)| *side == to || *intent == Intent::Read);
        Ok(())
    }
}
