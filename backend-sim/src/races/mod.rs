//! Finding two work items of a launch that touch one place, one of them writing, with nothing to order them.

mod order;

use std::collections::HashMap;
use std::mem;
use std::ops::Range;

use self::order::{Order, Set};

/// A thread of a launch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Thread {
    pub(crate) block: u32,
    /// The place that the block occupies while it is resident.
    pub(crate) slot: usize,
    pub(crate) number: usize,
}

/// What a thread does to an atomic. Mirrors `ek::sim::Sync`.
#[derive(Clone, Copy)]
#[repr(u32)]
#[allow(dead_code, reason = "only the kernel makes these")]
pub(crate) enum Sync {
    Release,
    Acquire,
    Read,
    Write,
}

/// An address, with its block if it is in shared memory.
type Place = (Option<u32>, usize);

/// What is ordered before a thread's next access.
#[derive(Clone, Copy, Default)]
struct Knowledge {
    block: u32,
    item: u64,
    /// The item's accesses since it last published any, or empty.
    recent: Set,
    /// All else that is ordered before the item.
    before: Set,
    /// What barriers have ordered before the thread, which its later items inherit.
    inherited: Set,
    /// The thread's earlier items, which only a barrier publishes.
    earlier_items: Set,
    /// What the item's last release fence gives to the atomics that it writes.
    fenced: Set,
    /// What the item's next acquire fence takes from the atomics that it has touched.
    observed: Set,
}

impl Knowledge {
    /// Everything up to now, which later accesses are not part of.
    fn publish(&mut self, order: &mut Order) -> Set {
        self.before = order.union(self.before, mem::take(&mut self.recent));
        self.before
    }
}

/// An access to some bytes of an aligned 8-byte word, in a list of such.
#[derive(Clone, Copy)]
struct Access {
    item: u64,
    leaf: Set,
    bytes: u8,
    next: Option<usize>,
}

/// The accesses to a word that a later one could conflict with, newest first.
#[derive(Clone, Copy, Default)]
struct Word {
    reads: Option<usize>,
    writes: Option<usize>,
}

pub(crate) struct Races {
    threads_per_block: usize,
    threads: Vec<Knowledge>,
    order: Order,
    /// What has been released to each atomic.
    atomics: HashMap<Place, Set>,
    words: HashMap<Place, Word>,
    accesses: Vec<Access>,
}

impl Races {
    pub(crate) fn new(threads_per_block: usize) -> Self {
        Self {
            threads_per_block,
            threads: Vec::new(),
            order: Order::new(),
            atomics: HashMap::new(),
            words: HashMap::new(),
            accesses: Vec::new(),
        }
    }

    fn knowledge(&mut self, thread: Thread) -> (&mut Knowledge, &mut Order) {
        let index = thread.slot * self.threads_per_block + thread.number;
        if index >= self.threads.len() {
            self.threads.resize(index + 1, Knowledge::default());
        }
        let known = &mut self.threads[index];
        if known.block != thread.block {
            *known = Knowledge { block: thread.block, ..Knowledge::default() };
        }
        (known, &mut self.order)
    }

    pub(crate) fn begin_item(&mut self, thread: Thread, item: u64) {
        let (known, order) = self.knowledge(thread);
        if known.item != item {
            let finished = known.publish(order);
            *known = Knowledge {
                block: known.block,
                item,
                before: known.inherited,
                inherited: known.inherited,
                earlier_items: order.union(known.earlier_items, finished),
                ..Knowledge::default()
            };
        }
    }

    /// Orders all that the threads `numbers` of `member`'s block have done before all that they will do.
    pub(crate) fn barrier(&mut self, member: Thread, numbers: Range<usize>) {
        if self.order.is_empty() {
            return;
        }
        let mut all = Set::EMPTY;
        for number in numbers.clone() {
            let (known, order) = self.knowledge(Thread { number, ..member });
            for part in [known.publish(order), mem::take(&mut known.earlier_items)] {
                all = order.union(all, part);
            }
        }
        for number in numbers {
            let (known, _) = self.knowledge(Thread { number, ..member });
            (known.before, known.inherited) = (all, all);
        }
    }

    /// An operation on an atomic, or a fence if there is no atomic.
    pub(crate) fn synchronise(&mut self, thread: Thread, atomic: Option<Place>, sync: Sync) {
        let held = atomic.and_then(|atomic| self.atomics.get(&atomic).copied()).unwrap_or_default();
        let (known, order) = self.knowledge(thread);
        known.observed = order.union(known.observed, held);
        let given = match (sync, atomic) {
            (Sync::Release, Some(_)) => known.publish(order),
            (Sync::Write, _) => known.fenced,
            (Sync::Release, None) => {
                known.fenced = known.publish(order);
                return;
            }
            (Sync::Acquire, _) => {
                let taken = if atomic.is_some() { held } else { known.observed };
                known.before = order.union(known.before, taken);
                return;
            }
            (Sync::Read, _) => return,
        };
        if let Some(atomic) = atomic.filter(|_| given != Set::EMPTY) {
            let held = order.union(held, given);
            self.atomics.insert(atomic, held);
        }
    }

    /// Returns the item that an access conflicts with, or records the access.
    pub(crate) fn access(&mut self, thread: Thread, place: Place, bytes: usize, write: bool) -> Option<u64> {
        let (known, order) = self.knowledge(thread);
        if known.recent == Set::EMPTY {
            known.recent = order.leaf();
        }
        let known = *known;
        for (key, bytes) in words(place, bytes) {
            let word = self.words.get(&key).copied().unwrap_or_default();
            for mut next in [word.writes, word.reads.filter(|_| write)] {
                while let Some(other) = next.map(|index| self.accesses[index]) {
                    if other.bytes & bytes != 0
                        && other.item != known.item
                        && !self.order.contains(known.before, other.leaf)
                    {
                        return Some(other.item);
                    }
                    next = other.next;
                }
            }
        }
        for (key, bytes) in words(place, bytes) {
            let word = self.words.entry(key).or_default();
            let list = if write { &mut word.writes } else { &mut word.reads };
            let latest = list.map(|index| &mut self.accesses[index]);
            if let Some(latest) = latest.filter(|latest| latest.leaf == known.recent) {
                latest.bytes |= bytes;
            } else {
                self.accesses.push(Access { item: known.item, leaf: known.recent, bytes, next: *list });
                *list = Some(self.accesses.len() - 1);
            }
            if write && let Some(own) = word.writes {
                // Whatever conflicts with an access that this write follows also conflicts with the write.
                word.reads = forget(&mut self.accesses, word.reads, bytes);
                let older = self.accesses[own].next;
                self.accesses[own].next = forget(&mut self.accesses, older, bytes);
            }
        }
        None
    }
}

/// The words that a range touches, each with a mask of the bytes touched.
fn words((block, start): Place, bytes: usize) -> impl Iterator<Item = (Place, u8)> {
    let end = start + bytes;
    (start / 8..end.div_ceil(8)).map(move |word| {
        let below = |address: usize| (1_u16 << address.saturating_sub(word * 8).min(8)) - 1;
        ((block, word), (below(end) & !below(start)) as u8)
    })
}

/// Takes `bytes` out of every access in a list, and returns the list of those that have any left.
fn forget(accesses: &mut [Access], mut next: Option<usize>, bytes: u8) -> Option<usize> {
    let mut kept = None;
    while let Some(index) = next {
        let access = &mut accesses[index];
        next = access.next;
        access.bytes &= !bytes;
        if access.bytes != 0 {
            access.next = kept.replace(index);
        }
    }
    kept
}
