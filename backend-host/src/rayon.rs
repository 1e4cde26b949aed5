//! The backend that runs on a pool of threads.

use std::fmt;
use std::sync::{Arc, Weak};

use einkorn_core::Backend;
use einkorn_core::backend::{Context, Identity, SpaceKind};
use einkorn_core::{ExecutionSpace, HostMemory, Result};
use parking_lot::Mutex;

use crate::executor::register;
use crate::placement::{Placement, available_cpus};
use crate::pool::Pool;
use crate::shares::shares;

/// Runs kernels on the thread that launches them and on a Rayon pool of its own.
///
/// Any thread may launch, a job of the program's own Rayon pool included. A launch that finds the workers
/// busy begins on its caller. Workers stay awake for a millisecond after a launch, offering their CPUs to
/// any other thread that wants them, and then sleep.
#[derive(Clone)]
pub struct Rayon {
    memory: HostMemory,
    pool: Arc<Pool>,
    family: Arc<Mutex<Family>>,
}

/// The default instance and every partition made from it.
#[derive(Default)]
struct Family {
    pools: Vec<Weak<Pool>>,
    last_id: u32,
}

impl Rayon {
    /// Divides this instance's threads into new instances, in proportion to `weights`.
    ///
    /// The instances share no worker and, when threads are bound, keep to their own CPUs. Each counts the
    /// thread that launches on it as one of its own, so launch on each from a different thread. Every
    /// instance gets at least that one. This instance stays usable, but competes with them for CPUs.
    ///
    /// ```
    /// # use einkorn_backend_host::Rayon;
    /// # use einkorn_core::Backend;
    /// # use einkorn_core::backend::{Context};
    /// # use einkorn_core::{ExecutionSpace, Settings};
    /// # let space = Rayon::initialize(&Context::new(Settings::new().num_threads(4))?)?;
    /// assert_eq!(space.concurrency(), 4);
    /// let parts = space.partition([3, 1])?;
    /// assert_eq!([parts[0].concurrency(), parts[1].concurrency()], [3, 1]);
    /// # Ok::<(), einkorn_core::Error>(())
    /// ```
    pub fn partition(&self, weights: impl IntoIterator<Item = impl Into<f64>>) -> Result<Vec<Self>> {
        let weights: Vec<f64> = weights.into_iter().map(Into::into).collect();
        let mut first = 0;
        let start = |threads| {
            let placement = self.pool.placement().share(first..first + threads);
            first += threads;
            Self::start(self.instance().context(), &self.family, threads, placement)
        };
        shares(self.concurrency(), &weights)?.into_iter().map(start).collect()
    }

    fn start(
        context: &Context,
        family: &Arc<Mutex<Family>>,
        threads: usize,
        placement: Placement,
    ) -> Result<Self> {
        // Under the lock, a pool is either refused or known to `finalize`.
        let mut known = family.lock();
        context.admit("start an instance of", Self::NAME)?;
        let pool = Arc::new(Pool::start(threads, placement)?);
        known.pools.retain(|pool| pool.strong_count() > 0);
        known.pools.push(Arc::downgrade(&pool));
        known.last_id += 1;
        let identity = Identity::new(Self::NAME, SpaceKind::Threads, 0, known.last_id);
        Ok(Self { memory: register(context, identity, &pool), pool, family: Arc::clone(family) })
    }
}

impl fmt::Debug for Rayon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rayon")
            .field("instance", &self.instance_id())
            .field("threads", &self.concurrency())
            .finish()
    }
}

// SAFETY: the memory is a field that never changes.
unsafe impl ExecutionSpace for Rayon {
    type Memory = HostMemory;

    #[inline]
    fn memory(&self) -> &HostMemory {
        &self.memory
    }
}

impl Backend for Rayon {
    const NAME: &'static str = "Rayon";

    fn initialize(context: &Context) -> Result<Self> {
        let threads = context.settings().get_num_threads().unwrap_or_else(available_cpus);
        let placement = Placement::new(context.settings().get_bind(), threads)?;
        Self::start(context, &Arc::default(), threads, placement)
    }

    fn finalize(&self) -> Result<()> {
        let pools = std::mem::take(&mut self.family.lock().pools);
        pools.iter().filter_map(Weak::upgrade).for_each(|pool| pool.stop());
        Ok(())
    }
}
