//! A Kokkos tool keeps its state in globals and takes no locks, so this state is the whole process's.

use std::cell::Cell;
use std::collections::BTreeMap;

use einkorn_core::tools::Fencer;
use parking_lot::{Mutex, ReentrantMutex};

/// Held for each call into a library, with that library's identity.
static CALL: ReentrantMutex<Cell<usize>> = ReentrantMutex::new(Cell::new(0));

/// Held from the beginning of a kernel or copy to its end, since tools count on those nesting. It is apart from
/// `CALL` so that a work item can free memory or set a mark. It is always taken before `CALL`.
static TURN: ReentrantMutex<()> = ReentrantMutex::new(());

/// The libraries that are initialized, by identity. Changed only under `CALL`.
pub(super) static RUNNING: Mutex<BTreeMap<usize, Running>> = Mutex::new(BTreeMap::new());

pub(super) struct Running {
    pub(super) requires_fencing: bool,
    /// The runtimes that share the library. The last to leave finalizes it.
    pub(super) runtimes: BTreeMap<usize, Fencer>,
}

/// Runs `call` while no other thread is in any library.
pub(super) fn exclusively<T>(library: usize, call: impl FnOnce() -> T) -> T {
    let current = CALL.lock();
    let outer = current.replace(library);
    let result = call();
    current.set(outer);
    result
}

pub(super) fn take_turn() {
    std::mem::forget(TURN.lock());
}

pub(super) fn end_turn() {
    if TURN.is_owned_by_current_thread() {
        // SAFETY: this thread holds the lock, and `take_turn`, which alone takes it, forgets every guard.
        unsafe { TURN.force_unlock() }
    }
}

/// The fence that tools are given. Like Kokkos's, it waits for every device.
pub(super) extern "C" fn fence(_device: u32) {
    // A call from a thread of the tool's own does not say which library it comes from.
    let caller = CALL.is_owned_by_current_thread().then(|| CALL.lock().get());
    let fencers: Vec<Fencer> = (RUNNING.lock().iter())
        .filter(|&(&library, _)| caller.is_none_or(|caller| caller == library))
        .flat_map(|(_, running)| running.runtimes.values().cloned())
        .collect();
    fencers.iter().for_each(Fencer::fence);
}
