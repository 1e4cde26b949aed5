//! Which accesses are ordered before which.
//!
//! Vector clocks need an entry for each of millions of work items. Here a set of accesses is one node of a
//! graph: a leaf stands for a run of accesses by one item, and any other node for the union of two older
//! nodes. So a release or an acquire costs one node, and the graph is searched only when two items have
//! touched one place, and only as far back as the earlier access.

use std::collections::BinaryHeap;

/// A set of accesses. Nodes are numbered in order of creation, and the default is the empty set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Set(usize);

impl Set {
    pub(super) const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Default)]
struct Node {
    parts: [Set; 2],
    /// The latest search that got here.
    search: u64,
}

pub(super) struct Order {
    nodes: Vec<Node>,
    /// The latest search is kept, and goes on from its frontier if the next question is about the same set.
    root: Set,
    search: u64,
    frontier: BinaryHeap<Set>,
}

impl Order {
    pub(super) fn new() -> Self {
        Self { nodes: vec![Node::default()], root: Set::EMPTY, search: 1, frontier: BinaryHeap::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.nodes.len() == 1
    }

    pub(super) fn leaf(&mut self) -> Set {
        self.push([Set::EMPTY; 2])
    }

    pub(super) fn union(&mut self, a: Set, b: Set) -> Set {
        let (old, new) = (a.min(b), a.max(b));
        if old == Set::EMPTY || old == new || self.nodes[new.0].parts.contains(&old) {
            return new;
        }
        self.push([old, new])
    }

    pub(super) fn contains(&mut self, set: Set, leaf: Set) -> bool {
        if set != self.root {
            self.root = set;
            self.search += 1;
            self.frontier.clear();
            self.visit(set);
        }
        while self.nodes[leaf.0].search != self.search
            && let Some(&newest) = self.frontier.peek()
            && newest > leaf
        {
            self.frontier.pop();
            self.nodes[newest.0].parts.into_iter().for_each(|part| self.visit(part));
        }
        self.nodes[leaf.0].search == self.search
    }

    fn push(&mut self, parts: [Set; 2]) -> Set {
        self.nodes.push(Node { parts, search: 0 });
        Set(self.nodes.len() - 1)
    }

    fn visit(&mut self, set: Set) {
        if std::mem::replace(&mut self.nodes[set.0].search, self.search) != self.search {
            self.frontier.push(set);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_bit_sets() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut order = Order::new();
            let mut sets = vec![(Set::EMPTY, 0_u64)];
            let mut leaves = Vec::new();
            for bit in 0..64 {
                leaves.push(order.leaf());
                sets.push((leaves[bit], 1 << bit));
                for _ in 0..4 {
                    let [a, b] = [(); 2].map(|()| sets[random.usize(..sets.len())]);
                    sets.push((order.union(a.0, b.0), a.1 | b.1));
                    for asked in [(); 8].map(|()| random.usize(..=bit)) {
                        assert_eq!(order.contains(a.0, leaves[asked]), a.1 >> asked & 1 == 1, "seed {seed}");
                    }
                }
            }
        }
    }
}
