//! The work that may be pending on one allocation.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Access;
use crate::Result;
use crate::backend::queue::{Point, Queue};
use crate::storage::Span;

/// How many entries may gather before finished ones are looked for.
const TIDY: usize = 8;
/// How many unfinished entries one queue may have before they are merged into one for the whole allocation.
const CROWDED: usize = 64;

const IDLE: u8 = 0;
const READ: u8 = 1;
const WRITTEN: u8 = 2;

pub(crate) struct Ledger {
    /// The queue in whose order the memory was allocated and will be freed.
    home: Arc<Queue>,
    /// Whether the home queue may write anywhere without making an entry.
    private: bool,
    whole: Span,
    /// The strongest access among the entries.
    state: AtomicU8,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    list: Vec<Entry>,
    count: u64,
}

/// Work that has been queued.
struct Entry {
    serial: u64,
    queue: Arc<Queue>,
    /// With none, the queue's cover stands in.
    point: Option<Point>,
    span: Span,
    access: Access,
}

impl Entry {
    fn point(&self) -> Result<Point> {
        self.point.clone().map_or_else(|| self.queue.cover(), Ok)
    }

    /// An entry whose queue has failed stays, so that whoever uses the memory next hears of it.
    fn is_finished(&self) -> bool {
        self.point().is_ok_and(|point| point.is_reached()) && !self.queue.has_failed()
    }

    /// Whether waiting for this entry also waits for `other`.
    fn follows(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.queue, &other.queue)
            && match (&self.point, &other.point) {
                (Some(mine), Some(theirs)) => mine.number >= theirs.number,
                (None, None) => true,
                _ => false,
            }
    }
}

/// Something to wait for, and the serial number of its entry if it has one.
type Conflict = (Arc<Queue>, Point, Option<u64>);

impl Ledger {
    pub(crate) fn new(home: Arc<Queue>, private: bool, whole: Span) -> Arc<Self> {
        Arc::new(Self { home, private, whole, state: AtomicU8::new(IDLE), entries: Mutex::default() })
    }

    /// Whether `queue` may use the memory with neither a wait nor an entry.
    #[inline]
    pub(super) fn is_private_to(&self, queue: &Arc<Queue>) -> bool {
        self.private && Arc::ptr_eq(&self.home, queue) && self.state.load(Ordering::Acquire) == IDLE
    }

    /// Whether the host has nothing to wait for, wherever it goes.
    #[inline]
    pub(crate) fn is_clear_for(&self, access: Access) -> bool {
        let allowed = if access == Access::Read { READ } else { IDLE };
        !self.private && self.state.load(Ordering::Acquire) <= allowed
    }

    /// The pending uses that conflict, leaving out those of `own`.
    fn conflicts(
        &self,
        own: Option<&Arc<Queue>>,
        span: &Span,
        access: Access,
    ) -> Result<SmallVec<[Conflict; 4]>> {
        let is_foreign = |queue| own.is_none_or(|own| !Arc::ptr_eq(own, queue));
        let mut found = SmallVec::new();
        if self.private && is_foreign(&self.home) {
            found.push((self.home.clone(), self.home.cover()?, None));
        }
        let entries = self.entries.lock();
        for entry in &entries.list {
            let clash = access == Access::Write || entry.access == Access::Write;
            if clash && is_foreign(&entry.queue) && entry.span.may_overlap(span) {
                found.push((entry.queue.clone(), entry.point()?, Some(entry.serial)));
            }
        }
        Ok(found)
    }

    /// Holds the later work of `queue` until the uses that conflict have finished.
    pub(super) fn hold(&self, queue: &Arc<Queue>, span: &Span, access: Access) -> Result<()> {
        for (other, point, _) in self.conflicts(Some(queue), span, access)? {
            queue.hold_for(&other, &point)?;
        }
        if self.private && queue.is_alone() {
            // The home queue gets its private use back once the entries have gone.
            self.retain(&mut self.entries.lock(), |entry| {
                let covered = entry.point.is_none() && Arc::ptr_eq(&entry.queue, &self.home);
                !covered && !entry.is_finished()
            });
        }
        Ok(())
    }

    /// Holds the home queue until every use has finished, so that the memory can be freed in its order.
    pub(crate) fn hold_home(&self) -> Result<()> {
        if self.state.load(Ordering::Acquire) == IDLE {
            return Ok(());
        }
        let conflicts = self.conflicts(Some(&self.home), &self.whole, Access::Write)?;
        conflicts.iter().try_for_each(|(other, point, _)| self.home.hold_for(other, point))
    }

    /// Blocks until the uses that conflict have finished, and leaves their failures where they are.
    pub(crate) fn wait(&self, span: &Span, access: Access) -> Result<SmallVec<[Arc<Queue>; 4]>> {
        if span.bytes() == 0 || self.is_clear_for(access) {
            return Ok(SmallVec::new());
        }
        let conflicts = self.conflicts(None, span, access)?;
        conflicts.iter().try_for_each(|(_, point, _)| point.wait())?;
        self.retain(&mut self.entries.lock(), |entry| {
            let waited = conflicts.iter().any(|(.., serial)| *serial == Some(entry.serial));
            if waited { entry.queue.has_failed() } else { !entry.is_finished() }
        });
        Ok(conflicts.into_iter().map(|(queue, ..)| queue).collect())
    }

    /// Blocks until the uses that conflict have finished, and returns a failure among them.
    pub(crate) fn wait_and_report(&self, span: &Span, access: Access) -> Result<()> {
        self.wait(span, access)?.iter().try_for_each(|queue| queue.failure())
    }

    /// Blocks until every use has finished.
    pub(crate) fn wait_for_all(&self) -> Result<()> {
        self.wait(&self.whole, Access::Write).map(drop)
    }

    /// Notes work that has been queued.
    pub(super) fn enter(&self, queue: &Arc<Queue>, point: Option<Point>, span: Span, access: Access) {
        if self.private && point.is_none() && Arc::ptr_eq(queue, &self.home) {
            return;
        }
        let mut entries = self.entries.lock();
        entries.count += 1;
        let mut new = Entry { serial: entries.count, queue: queue.clone(), point, span, access };
        let is_replaced = |new: &Entry, old: &Entry| {
            new.follows(old)
                && (new.access == Access::Write || old.access == Access::Read)
                && new.span.contains(&old.span)
        };
        let before = entries.list.len();
        entries.list.retain(|old| !is_replaced(&new, old));
        if entries.list.len() == before && before > 0 && before.is_multiple_of(TIDY) {
            entries.list.retain(|old| old.point.is_none() || !old.is_finished());
        }
        if entries.list.iter().filter(|old| new.follows(old)).count() >= CROWDED {
            new.span = self.whole;
            if entries.list.iter().any(|old| new.follows(old) && old.access == Access::Write) {
                new.access = Access::Write;
            }
            entries.list.retain(|old| !new.follows(old));
        }
        entries.list.push(new);
        self.retain(&mut entries, |_| true);
    }

    fn retain(&self, entries: &mut Entries, keep: impl FnMut(&Entry) -> bool) {
        entries.list.retain(keep);
        let states =
            entries.list.iter().map(|entry| if entry.access == Access::Write { WRITTEN } else { READ });
        self.state.store(states.max().unwrap_or(IDLE), Ordering::Release);
    }
}
