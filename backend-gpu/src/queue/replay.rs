//! Holds back the launches of a replay, and queues them as one graph.
//!
//! A held launch has been checked, numbered and logged like any other, and only the driver has not seen it. Whatever
//! else uses the stream, on any thread, first queues what is held. So the stream gets the same work in the same order
//! as without a replay, and no memory returns to the pool before the launches that use it have been queued.
//!
//! A launch's number would change a graph's arguments every time, so a node is told its position instead. When one
//! fails, the device counts the graphs that it skips after it, and the log works out the number from the two.

use std::sync::atomic::Ordering;

use einkorn_core::Result;

use super::graphs::{Graphs, Recording};
use super::launch::SEQUENCE;
use super::line::{Line, State};
use super::log::REPLAYED;
use crate::driver::{DriverResult, Graph, MemoryKind, Node, Stream};
use crate::errors::report;
use crate::geometry::Words;
use crate::handles::Block;
use crate::tunables::{GRAPH_NODES, KEPT_WORKSPACE_BYTES};

/// What an instance keeps for replays.
#[derive(Default)]
pub(super) struct Replays {
    /// The launches with the latest numbers, which have not been queued.
    held: Recording,
    graphs: Graphs,
    /// Whether the driver has refused a graph. It is then asked for no other.
    refused: bool,
    /// Held launches run in turn, so they share one workspace, whose address never changes.
    pub(super) workspace: Option<Block>,
}

/// A number that is not 0, and that no other running thread has.
#[inline]
fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| std::ptr::from_ref(place).addr())
}

impl Line {
    /// Starts holding this thread's launches, and says whether it did. One replay at a time does.
    pub(super) fn begin_replay(&self) -> bool {
        // Tools time each kernel, and name it by the range that it is queued in.
        !self.gpu.family.context.tools().any()
            && self.replayer.compare_exchange(0, this_thread(), Ordering::Relaxed, Ordering::Relaxed).is_ok()
    }

    pub(super) fn end_replay(&self) {
        self.replayer.store(0, Ordering::Relaxed);
        self.flush();
    }

    #[inline]
    pub(super) fn is_replaying(&self) -> bool {
        self.replayer.load(Ordering::Relaxed) == this_thread()
    }

    /// The stream, with every launch so far on it. It is live until `self` is dropped.
    #[inline]
    pub(crate) fn stream(&self) -> Stream {
        self.flush();
        self.stream
    }

    /// The address of the workspace of held launches.
    pub(super) fn held_workspace(&self, state: &mut State, label: &str) -> Result<u64> {
        Ok(match &mut state.replays.workspace {
            Some(block) => block.word(),
            none => none.insert(self.take(label, MemoryKind::Device, KEPT_WORKSPACE_BYTES)?).word(),
        })
    }

    /// Holds the launch that has the latest number.
    ///
    /// # Safety
    ///
    /// The node could be launched now. Its memory is freed only in the order of [`stream`](Self::stream).
    pub(super) unsafe fn hold(&self, state: &mut State, node: Node<'_>) {
        state.replays.held.push(node);
        self.holds.store(true, Ordering::Release);
        if state.replays.held.len() >= GRAPH_NODES {
            self.queue_held(state);
        }
    }

    /// What the next held launch is told in place of its number.
    pub(super) fn next_position(state: &State) -> u64 {
        REPLAYED + state.replays.held.len() as u64
    }

    #[inline]
    pub(super) fn flush(&self) {
        if self.holds.load(Ordering::Acquire) {
            self.queue_held(&mut self.state.lock());
        }
    }

    /// Queues the held launches. If the driver refuses them, the instance fails as it would for an item.
    #[inline]
    pub(super) fn queue_held(&self, state: &mut State) {
        if state.replays.held.len() == 0 {
            return;
        }
        // After a failure each would return at once.
        if !self.has_failed()
            && let Err(error) = self.submit(state)
        {
            self.fail(state, report(self.gpu.family.name, error));
        }
        state.replays.held.clear();
        self.holds.store(false, Ordering::Release);
    }

    fn submit(&self, state: &mut State) -> DriverResult<()> {
        let first = state.sequence + 1 - state.replays.held.len() as u64;
        if let Some(graph) = self.graph(&mut state.replays) {
            // SAFETY: the graph's nodes are the held launches, which are valid, and the lock guards it.
            unsafe { self.driver().launch_graph(self.stream, graph) }?;
            state.log.push_graph(first..=state.sequence);
        } else {
            for (sequence, node) in (first..).zip(state.replays.held.nodes()) {
                let mut words = Words::from_slice(node.parameters);
                words[SEQUENCE] = sequence;
                // SAFETY: the stream is live, and held launches are valid.
                unsafe { self.driver().launch(self.stream, node.function, &node.shape, &words) }?;
            }
        }
        self.bound_log(state)
    }

    fn graph(&self, replays: &mut Replays) -> Option<Graph> {
        // `ek::is_skipped` needs another launch between two that have the same position.
        if replays.held.len() < 2 || replays.refused {
            return None;
        }
        // SAFETY: held launches are valid, and a device keeps its kernels until its lines have been dropped.
        unsafe { replays.graphs.of(self, &replays.held) }.unwrap_or_else(|error| {
            let settings = self.gpu.family.context.settings();
            settings.warn(&format!("replays will launch their kernels singly, for want of a graph: {error}"));
            // This fails only on a ruined device, which runs nothing, and which the launches will report.
            let _ = self.drain_queued();
            (replays.graphs, replays.refused) = (Graphs::default(), true);
            None
        })
    }
}
