//! An instance as ordering sees it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Engine, Executor, Marker};
use crate::{Error, Result};

/// A place in a queue. Of two, the one with the larger number is not reached first.
#[derive(Clone, Default)]
pub(crate) struct Point {
    pub(crate) number: u64,
    marker: Option<Arc<dyn Marker>>,
}

impl Point {
    pub(crate) fn is_reached(&self) -> bool {
        self.marker.as_ref().is_none_or(|marker| marker.is_reached().unwrap_or(false))
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.marker.as_ref().map_or(Ok(()), |marker| marker.wait())
    }
}

/// An executor's points, and the other queues that its work depends on.
pub(crate) struct Queue {
    executor: Arc<dyn Executor>,
    asynchronous: bool,
    /// Every live instance on the same device holds a strong reference.
    device: Weak<()>,
    /// The replays under way. A point after each launch would cut one into pieces.
    pub(crate) replays: AtomicUsize,
    /// Whether work has been booked with no point since the cover was marked.
    unmarked: AtomicBool,
    points: Mutex<Points>,
    /// Whether `debts` may hold anything.
    indebted: AtomicBool,
    debts: Mutex<Debts>,
}

#[derive(Default)]
struct Points {
    count: u64,
    cover: Point,
}

/// What whoever waits for the queue must be told, besides its executor's own failure.
#[derive(Default)]
struct Debts {
    /// The queues that this one has waited for since it was last drained, each with the latest point's number.
    upstream: Vec<(Weak<Queue>, u64)>,
    /// A failure that was met by a call with no way to return it.
    kept: Option<Error>,
}

impl Debts {
    fn number_of(&mut self, queue: &Weak<Queue>) -> &mut u64 {
        let found = self.upstream.iter().position(|(known, _)| known.ptr_eq(queue));
        let at = found.unwrap_or_else(|| {
            self.upstream.retain(|(known, _)| known.strong_count() > 0);
            self.upstream.push((queue.clone(), 0));
            self.upstream.len() - 1
        });
        &mut self.upstream[at].1
    }
}

impl Queue {
    pub(crate) fn new(executor: Arc<dyn Executor>, device: &Arc<()>) -> Arc<Self> {
        Arc::new(Self {
            asynchronous: !matches!(executor.engine(), Engine::Host(_)),
            executor,
            device: Arc::downgrade(device),
            replays: AtomicUsize::new(0),
            unmarked: AtomicBool::new(false),
            points: Mutex::default(),
            indebted: AtomicBool::new(false),
            debts: Mutex::default(),
        })
    }

    /// Whether work may still be running when the call that queued it returns.
    #[inline]
    pub(crate) fn is_asynchronous(&self) -> bool {
        self.asynchronous
    }

    /// Whether work is booked as if the instance had its device to itself.
    #[inline]
    pub(crate) fn is_alone(&self) -> bool {
        self.device.strong_count() <= 1 || self.replays.load(Ordering::Relaxed) > 0
    }

    /// Says that work has been queued, with no point after it.
    #[inline]
    pub(crate) fn note_unmarked(&self) {
        self.unmarked.store(true, Ordering::Release);
    }

    /// The present end of the queue.
    pub(crate) fn mark(&self) -> Result<Point> {
        self.mark_in(&mut self.points.lock())
    }

    fn mark_in(&self, points: &mut Points) -> Result<Point> {
        points.count += 1;
        Ok(Point { number: points.count, marker: self.executor.marker()? })
    }

    /// A point after all the work that was booked without one.
    pub(crate) fn cover(&self) -> Result<Point> {
        let mut points = self.points.lock();
        if self.unmarked.swap(false, Ordering::AcqRel) {
            points.cover = self.mark_in(&mut points).inspect_err(|_| self.note_unmarked())?;
        }
        Ok(points.cover.clone())
    }

    /// Holds this queue's later work until `other` has reached `point`.
    pub(crate) fn hold_for(&self, other: &Arc<Self>, point: &Point) -> Result<()> {
        let Some(marker) = &point.marker else { return Ok(()) };
        let inherited = other.upstream();
        let mut debts = self.debts.lock();
        self.indebted.store(true, Ordering::Release);
        let waited = debts.number_of(&Arc::downgrade(other));
        if *waited < point.number {
            self.executor.queue_wait(&**marker)?;
            *waited = point.number;
            for queue in inherited.iter().filter(|queue| !std::ptr::eq(&***queue, self)) {
                debts.number_of(&Arc::downgrade(queue));
            }
        }
        Ok(())
    }

    fn upstream(&self) -> Vec<Arc<Self>> {
        self.debts.lock().upstream.iter().filter_map(|(queue, _)| queue.upgrade()).collect()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.executor.has_failed()
    }

    fn own_failure(&self) -> Result<()> {
        if self.has_failed() { self.executor.wait() } else { Ok(()) }
    }

    /// Returns a failure that finished work has left here, or on a queue whose results this one used.
    pub(crate) fn failure(&self) -> Result<()> {
        self.inherited_failure().and_then(|()| self.own_failure())
    }

    /// Returns a failure that finished work has left on a queue whose results this one used.
    #[inline]
    pub(crate) fn inherited_failure(&self) -> Result<()> {
        if self.indebted.load(Ordering::Acquire) { self.collect_debts() } else { Ok(()) }
    }

    #[cold]
    fn collect_debts(&self) -> Result<()> {
        let kept = self.debts.lock().kept.take();
        kept.map_or(Ok(()), Err)?;
        self.upstream().iter().try_for_each(|queue| queue.own_failure())
    }

    /// Runs `wait`, which drains the executor, and adds the failures that its work inherited.
    pub(crate) fn drain(&self, wait: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.indebted.load(Ordering::Acquire) {
            return wait();
        }
        let before = self.debts.lock().upstream.clone();
        wait()?;
        self.collect_debts()?;
        let mut debts = self.debts.lock();
        debts.upstream.retain(|now| !before.iter().any(|then| then.0.ptr_eq(&now.0) && then.1 == now.1));
        self.indebted.store(!debts.upstream.is_empty() || debts.kept.is_some(), Ordering::Release);
        Ok(())
    }

    /// Keeps a failure for the next call that can return it.
    pub(crate) fn keep(&self, failure: Error) {
        let mut debts = self.debts.lock();
        debts.kept.get_or_insert(failure);
        self.indebted.store(true, Ordering::Release);
    }
}
