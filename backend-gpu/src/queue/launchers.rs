//! Which threads a failure concerns. Only one wait finds it, but every thread whose launch was spoiled must hear of it.

use std::thread::{self, ThreadId};

use einkorn_core::{Error, Result};
use smallvec::SmallVec;

/// The most threads that are remembered in each list. Those that have ended never wait, so the oldest make room.
const MOST_THREADS: usize = 4096;

#[derive(Default)]
pub(super) struct Launchers {
    /// Each thread that has a launch which may not have finished, with the number of its latest.
    latest: SmallVec<[(ThreadId, u64); 4]>,
    unheard: Vec<(ThreadId, Error)>,
}

#[inline]
fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = thread::current().id());
    ID.with(|id| *id)
}

impl Launchers {
    /// Notes this thread's launch, which has this number, or would have had if it were not skipped.
    #[inline]
    pub(super) fn note(&mut self, sequence: u64) {
        let own = this_thread();
        match self.latest.iter_mut().find(|(thread, _)| *thread == own) {
            Some((_, latest)) => *latest = sequence,
            None => {
                self.latest.drain(..usize::from(self.latest.len() == MOST_THREADS));
                self.latest.push((own, sequence));
            }
        }
    }

    /// Forgets the launches up to and including number `finished`, which have succeeded.
    pub(super) fn forget(&mut self, finished: u64) {
        self.latest.retain(|(_, latest)| *latest > finished);
    }

    pub(super) fn has_others(&self) -> bool {
        self.latest.iter().any(|(thread, _)| *thread != this_thread())
    }

    /// Leaves `error`, which this thread is about to return, for the others that have launched from number `failed` on.
    pub(super) fn spoil(&mut self, failed: u64, error: &Error) {
        let own = this_thread();
        self.unheard.retain(|(thread, _)| *thread != own);
        for (thread, latest) in self.latest.drain(..) {
            if thread != own && latest >= failed && self.unheard.iter().all(|(other, _)| *other != thread) {
                self.unheard.push((thread, error.clone()));
            }
        }
        self.unheard.drain(..self.unheard.len().saturating_sub(MOST_THREADS));
    }

    pub(super) fn is_unheard(&self) -> bool {
        self.unheard.iter().any(|(thread, _)| *thread == this_thread())
    }

    /// Takes the failure that has been left for this thread, if any.
    pub(super) fn hear(&mut self) -> Result<()> {
        let own = self.unheard.iter().position(|(thread, _)| *thread == this_thread());
        own.map_or(Ok(()), |at| Err(self.unheard.remove(at).1))
    }
}
