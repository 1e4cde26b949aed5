//! The state that one runtime shares with its spaces and views.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::instance::{Instance, Shared};
use super::{Accessibility, Memory};
use crate::reentry::refuse_inside_kernel;
use crate::tools::{Fencer, Tools};
use crate::{Error, Result, Settings};

/// One runtime's settings, tools and instances. Clones refer to the same runtime.
#[derive(Clone)]
pub struct Context(Arc<State>);

struct State {
    settings: Settings,
    tools: Tools,
    open: AtomicBool,
    instances: Arc<Instances>,
}

type Instances = Mutex<Vec<Weak<Shared>>>;

fn alive(instances: &Instances) -> Vec<Instance> {
    instances.lock().iter().filter_map(Instance::upgrade).collect()
}

/// Unlike an executor's own wait, a marker's leaves a failure where the program will find it.
fn fence_for_tools(instances: &Instances) -> Result<()> {
    let is_admitted = |instance: &Instance| instance.context().admit("fence", Fencer::LABEL).is_ok();
    let fence = |instance: Instance| {
        let wait = || instance.executor().marker()?.map_or(Ok(()), |marker| marker.wait());
        instance.context().tools().own_fence(instance.identity(), wait)
    };
    alive(instances).into_iter().take_while(is_admitted).map(fence).fold(Ok(()), Result::and)
}

impl Context {
    /// Opens a context with no instances, and starts the tools in `settings`.
    #[doc(hidden)]
    pub fn new(settings: Settings) -> Result<Self> {
        refuse_inside_kernel("initialize")?;
        settings.check()?;
        let instances = Arc::<Instances>::default();
        let known = instances.clone();
        let tools = Tools::start(settings.get_tools(), move || fence_for_tools(&known))?;
        Ok(Self(Arc::new(State { settings, tools, open: AtomicBool::new(true), instances })))
    }

    /// The settings that the runtime was started with.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The attached tools.
    #[inline]
    #[doc(hidden)]
    pub fn tools(&self) -> &Tools {
        &self.0.tools
    }

    /// Waits for every instance, and returns the first error among them.
    pub fn fence(&self, label: &str) -> Result<()> {
        self.admit("fence", label)?;
        alive(&self.0.instances).iter().map(|instance| instance.fence(label)).fold(Ok(()), Result::and)
    }

    /// Refuses all further work.
    fn close(&self) {
        self.0.open.store(false, Ordering::Release);
    }

    /// Waits for all work, refuses more, and finalizes the tools. It returns the first error among those steps.
    ///
    /// From inside a kernel it does none of them, and returns [`Error::InsideKernel`].
    #[doc(hidden)]
    pub fn finalize(&self) -> Result<()> {
        refuse_inside_kernel("finalize")?;
        let fenced = self.fence("einkorn::finalize");
        self.close();
        // Another thread may have launched between the fence and the close.
        let waited =
            alive(&self.0.instances).iter().map(|late| late.executor().wait()).fold(fenced, Result::and);
        self.instances().iter().for_each(|instance| _ = instance.scratch().release());
        waited.and(self.0.tools.finalize())
    }

    /// Fails unless the runtime is open and the caller is not a work item.
    #[inline]
    pub fn admit(&self, operation: &'static str, label: &str) -> Result<()> {
        refuse_inside_kernel(operation)?;
        if self.0.open.load(Ordering::Acquire) {
            Ok(())
        } else {
            Err(Error::Finalized { operation, label: label.to_owned() })
        }
    }

    /// Whether `other` is the same runtime.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn instances(&self) -> Vec<Instance> {
        alive(&self.0.instances)
    }

    /// The memory of the oldest host instance among those with the most threads.
    pub(crate) fn host_memory(&self) -> Result<Memory> {
        let memories = self.instances().into_iter().rev().filter_map(|instance| instance.memory());
        let on_host = memories.filter(|memory| memory.allocator().accessibility() == Accessibility::Host);
        on_host.max_by_key(|memory| memory.instance().executor().concurrency()).ok_or_else(|| {
            Error::Unavailable {
                backend: "host".to_owned(),
                reason: "the runtime has no host space".to_owned(),
            }
        })
    }

    pub(super) fn register(&self, instance: Weak<Shared>) {
        let mut instances = self.0.instances.lock();
        instances.retain(|known| known.strong_count() > 0);
        instances.push(instance);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reentry::InsideKernel;

    #[test]
    fn a_work_item_cannot_initialize_fence_or_finalize() {
        let context = Context::new(Settings::new()).unwrap();
        let inside = InsideKernel::enter();
        let attempts = [
            ("initialize", Context::new(Settings::new()).map(drop)),
            ("fence", context.fence("inside")),
            ("finalize", context.finalize()),
        ];
        drop(inside);
        for (operation, result) in attempts {
            assert_eq!(result.unwrap_err().to_string(), format!("cannot {operation} from inside a kernel"));
        }
        context.finalize().unwrap();
    }
}
