//! Recorded launches, and the graphs that an instance keeps of the latest ones.
//!
//! Building a graph costs far more than launching its kernels once, and updating a node about a third of a launch. So:
//!
//! - kernels that have not been seen in this order get no graph;
//! - new arguments for known kernels take over the graph of theirs that has gone unused for longest;
//! - a recording that comes again word for word gets a graph of its own, so a loop that swaps views settles on two.

use std::collections::VecDeque;
use std::sync::Arc;

use super::line::Line;
use crate::driver::{Driver, DriverResult, Function, Graph, Node, Shape};
use crate::tunables::{GRAPH_UPDATES, RECORDINGS};

/// Launches in order. Once grown it allocates no more.
#[derive(Default, PartialEq)]
pub(super) struct Recording {
    /// Each with the start and the end of its words.
    launches: Vec<(Function, Shape, [usize; 2])>,
    words: Vec<u64>,
}

impl Recording {
    pub(super) fn len(&self) -> usize {
        self.launches.len()
    }

    pub(super) fn push(&mut self, node: Node<'_>) {
        let start = self.words.len();
        self.words.extend_from_slice(node.parameters);
        self.launches.push((node.function, node.shape, [start, self.words.len()]));
    }

    pub(super) fn clear(&mut self) {
        self.launches.clear();
        self.words.clear();
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let launches = self.launches.iter();
        launches.map(|&(function, shape, [start, end])| Node {
            function,
            shape,
            parameters: &self.words[start..end],
        })
    }

    fn has_kernels_of(&self, other: &Self) -> bool {
        self.len() == other.len() && self.launches.iter().zip(&other.launches).all(|(a, b)| a.0 == b.0)
    }
}

/// A graph, destroyed on drop. Its stream is drained first.
struct Built {
    driver: Arc<dyn Driver>,
    graph: Graph,
    updates: usize,
}

impl Drop for Built {
    fn drop(&mut self) {
        // SAFETY: no launch of it is pending. This fails only on a ruined device, which other calls report.
        let _ = unsafe { self.driver.destroy_graph(self.graph) };
    }
}

#[derive(Default)]
struct Known {
    recording: Recording,
    /// Its nodes are the recording's.
    built: Option<Built>,
}

/// The recordings of one instance, the latest first. It is dropped only when the stream is idle.
#[derive(Default)]
pub(super) struct Graphs(VecDeque<Known>);

impl Graphs {
    /// The graph of exactly these launches, unless they are not worth one yet. After an error, drop `self`.
    ///
    /// # Safety
    ///
    /// Each launch is valid on the line's device, whose kernels stay loaded for as long as `self` lives.
    pub(super) unsafe fn of(&mut self, line: &Line, recording: &Recording) -> DriverResult<Option<Graph>> {
        let same = self.0.iter().position(|known| known.recording == *recording);
        let recurs = match same.and_then(|at| self.0.remove(at)) {
            Some(known) => {
                self.0.push_front(known);
                true
            }
            // SAFETY: the caller's promise.
            None => unsafe { self.add(line, recording) }?,
        };
        let built = &mut self.0[0].built;
        if recurs && built.is_none() {
            let nodes: Vec<_> = recording.nodes().collect();
            // SAFETY: the caller's promise.
            let graph = unsafe { line.driver().create_graph(&nodes) }?;
            *built = Some(Built { driver: line.gpu.driver.clone(), graph, updates: 0 });
        }
        Ok(built.as_ref().map(|built| built.graph))
    }

    /// Puts a new recording first, with a graph if one can be taken over. Says whether its kernels were known.
    ///
    /// # Safety
    ///
    /// As for [`of`](Self::of).
    unsafe fn add(&mut self, line: &Line, recording: &Recording) -> DriverResult<bool> {
        if self.0.len() < RECORDINGS {
            self.0.push_back(Known::default());
        }
        self.0.rotate_right(1);
        let mut all = self.0.iter_mut();
        let new = all.next().expect("there is at least one");
        new.retire(line)?;
        new.recording.launches.clone_from(&recording.launches);
        new.recording.words.clone_from(&recording.words);

        let mut alike = all.rev().filter(|old| old.recording.has_kernels_of(recording)).peekable();
        let recurs = alike.peek().is_some();
        let Some(old) = alike.find(|old| old.built.is_some()) else { return Ok(recurs) };
        if old.built.as_ref().is_some_and(|built| built.updates >= GRAPH_UPDATES) {
            old.retire(line)?;
        }
        new.built = old.built.take();
        if let Some(built) = &mut new.built {
            let pairs = recording.nodes().zip(old.recording.nodes()).enumerate();
            for (position, (node, _)) in pairs.filter(|(_, (new, old))| new != old) {
                // SAFETY: the graph has this kernel at this position, and the caller vouches for the rest.
                unsafe { line.driver().update_graph(built.graph, position, &node) }?;
                built.updates += 1;
            }
        }
        Ok(true)
    }
}

impl Known {
    fn retire(&mut self, line: &Line) -> DriverResult<()> {
        if self.built.is_some() {
            line.drain_queued()?;
            self.built = None;
        }
        Ok(())
    }
}
