//! Delivers events to a runtime's tools: never after finalization, and never letting a panic out.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RecursiveRwLock, RecursiveRwLockReadGuard};

use super::annotations::Open;
use super::{Fencer, LaunchId, Needs, Tool};
use crate::failure::panic_text;
use crate::{Error, Result};

thread_local! {
    /// How many [`Pass`]es this thread holds.
    static PASSES: Cell<usize> = const { Cell::new(0) };
}

/// A number that no other launch, region or section in the process has.
pub(super) fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// One or more started tools.
pub(super) struct Attached {
    slots: Vec<Slot>,
    /// True until finalization. Every event is delivered under the read lock, which is recursive because
    /// events nest, and shared so that no thread's events wait for another's kernel.
    live: RecursiveRwLock<bool>,
    pub(super) needs: Needs,
    pub(super) fencer: Fencer,
    pub(super) open: Mutex<Open>,
}

struct Slot {
    tool: Arc<dyn Tool>,
    name: String,
    needs: Needs,
    panic: OnceLock<Error>,
}

impl Slot {
    /// Calls the tool, unless it has panicked before.
    fn call<T>(&self, method: impl FnOnce(&dyn Tool) -> T) -> Result<T, &Error> {
        if let Some(error) = self.panic.get() {
            return Err(error);
        }
        // Whatever a panic leaves broken is the tool's own state, which is not used again.
        catch_unwind(AssertUnwindSafe(|| method(&*self.tool))).map_err(|payload| {
            let message =
                format!("it panicked, and was detached: {}", panic_text(&*payload).unwrap_or("no message"));
            self.panic.get_or_init(|| Error::Tool { tool: self.name.clone(), message })
        })
    }

    fn try_call<T>(&self, method: impl FnOnce(&dyn Tool) -> Result<T>) -> Result<T> {
        self.call(method).map_err(Error::clone)?
    }
}

impl Attached {
    /// Starts each tool in turn. If one fails, those before it are finalized.
    pub(super) fn start(tools: &[Arc<dyn Tool>], fencer: Fencer) -> Result<Self> {
        let mut attached = Self {
            slots: Vec::new(),
            live: RecursiveRwLock::new(true),
            needs: Needs::default(),
            fencer,
            open: Mutex::default(),
        };
        for tool in tools {
            // A tool that is listed twice would be told to finalize after it had been finalized.
            if attached.slots.iter().any(|slot| Arc::ptr_eq(&slot.tool, tool)) {
                continue;
            }
            let (name, needs) = (tool.name().to_owned(), Needs::default());
            let mut slot = Slot { tool: tool.clone(), name, needs, panic: OnceLock::new() };
            slot.needs = slot.try_call(|tool| tool.start(&attached.fencer))?;
            attached.needs = attached.needs.union(slot.needs);
            attached.slots.push(slot);
        }
        Ok(attached)
    }

    /// The right to deliver events, unless the tools have been finalized.
    pub(super) fn pass(&self) -> Option<Pass<'_>> {
        let live = self.live.read();
        live.then(|| Pass::new(self, live))
    }

    /// Asks the tools that time kernels about a launch that is under way, and so holds a pass.
    pub(super) fn wants_device_time(&self, id: LaunchId) -> bool {
        let mut timing = self.slots.iter().filter(|slot| slot.needs.kernel_times);
        timing.any(|slot| slot.call(|tool| tool.wants_device_time(id)).unwrap_or(false))
    }

    /// Delivers one event.
    #[cold]
    pub(super) fn tell(&self, event: impl Fn(&dyn Tool)) {
        if let Some(pass) = self.pass() {
            pass.tell(event);
        }
    }

    pub(super) fn finalize(&self) -> Result<()> {
        if PASSES.get() > 0 {
            return Err(Error::Tool {
                tool: self.slots.iter().map(|slot| &*slot.name).collect::<Vec<_>>().join(", "),
                message: "a runtime cannot be finalized from inside a tool's callback".to_owned(),
            });
        }
        let was_live = std::mem::take(&mut *self.live.write());
        if was_live { self.wind_up() } else { Ok(()) }
    }

    /// Delivers the last events. The caller has just cleared `live`, so no others are under way.
    fn wind_up(&self) -> Result<()> {
        let pass = Pass::new(self, self.live.read());
        let open = std::mem::take(&mut *self.open.lock());
        open.close(&pass);
        let results = self.slots.iter().rev().map(|slot| slot.try_call(|tool| tool.finalize()));
        results.fold(self.fencer.outcome(), Result::and)
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        if std::mem::take(self.live.get_mut())
            && let Err(error) = self.wind_up()
        {
            eprintln!("einkorn: {error}");
        }
    }
}

/// Holds off finalization while events are delivered.
pub(super) struct Pass<'a> {
    attached: &'a Attached,
    _live: RecursiveRwLockReadGuard<'a, bool>,
}

impl<'a> Pass<'a> {
    fn new(attached: &'a Attached, live: RecursiveRwLockReadGuard<'a, bool>) -> Self {
        PASSES.set(PASSES.get() + 1);
        Self { attached, _live: live }
    }

    pub(super) fn tell(&self, event: impl Fn(&dyn Tool)) {
        for slot in &self.attached.slots {
            _ = slot.call(&event);
        }
    }

    pub(super) fn tell_in_reverse(&self, event: impl Fn(&dyn Tool)) {
        for slot in self.attached.slots.iter().rev() {
            _ = slot.call(&event);
        }
    }

    /// Runs `work` between two events. The second is delivered even if `work` unwinds.
    pub(super) fn around<T>(
        &self,
        begin: impl Fn(&dyn Tool),
        end: impl Fn(&dyn Tool),
        work: impl FnOnce() -> T,
    ) -> T {
        self.tell(begin);
        let _end = OnDrop(|| self.tell_in_reverse(&end));
        work()
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        PASSES.set(PASSES.get() - 1);
    }
}

pub(super) struct OnDrop<F: FnMut()>(pub(super) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
