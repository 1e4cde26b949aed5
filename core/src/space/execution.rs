//! Execution spaces.

use std::fmt::Debug;
use std::mem::MaybeUninit;

use super::Event;
use super::replay::Replay;
use crate::backend::{Instance, Memory};
use crate::tools::{Region, Section};
use crate::{AsViewMut, DefaultMemory, Kernel, MemorySpace, Policy, Reduction, Result, launch};

/// Where kernels run. A value is one instance: a queue whose launches take effect in order.
///
/// # Safety
///
/// [`memory`](Self::memory) must return the same memory every time. The provided methods must keep their
/// meaning: the write rule rests on each index being run once.
pub unsafe trait ExecutionSpace: Clone + Debug + Send + Sync + 'static {
    /// The memory that views made on this space live in.
    type Memory: MemorySpace;

    /// The memory that views made on this space live in.
    fn memory(&self) -> &Self::Memory;

    /// The executor behind this space.
    #[inline]
    fn instance(&self) -> &Instance {
        self.memory().handle().instance()
    }

    /// The space's name, such as `Rayon` or `Cuda`.
    fn name(&self) -> &'static str {
        self.instance().identity().name
    }

    /// How many work items can run at once.
    fn concurrency(&self) -> usize {
        self.instance().executor().concurrency()
    }

    /// The instance's number, counted from 1 within its backend.
    fn instance_id(&self) -> u32 {
        self.instance().identity().instance
    }

    /// The hardware and how it is used, as lines of text.
    fn configuration(&self) -> String {
        let entries = self.instance().executor().configuration();
        let lines: String = entries.iter().map(|(name, value)| format!("  {name}: {value}\n")).collect();
        format!("{}:\n{lines}", self.name())
    }

    /// Runs `kernel` once for each index of `policy`, in any order and on any threads.
    ///
    /// On a GPU it returns before the items have run, and a failure comes from the next call that waits for them.
    #[inline]
    fn parallel_for<P, K>(&self, label: &str, policy: P, kernel: K) -> Result<()>
    where
        P: Policy,
        K: Kernel<P::Index, P::Extra, Output = ()>,
    {
        launch::parallel_for(self.instance(), label, policy, kernel)
    }

    /// Runs `kernel` once for each index of `policy`, waits, and returns what `reducer` makes of the items' values.
    ///
    /// The order of combining never depends on timing, so a run repeats bit for bit. With no items the result is
    /// the reducer's identity.
    #[inline]
    fn parallel_reduce<P, R, K>(&self, label: &str, policy: P, mut reducer: R, kernel: K) -> Result<R::Output>
    where
        P: Policy,
        K: Kernel<P::Index, P::Extra, Output: Copy>,
        R: Reduction<K::Output, P::Index>,
    {
        let mut value = MaybeUninit::uninit();
        launch::parallel_reduce(self.instance(), label, policy, &mut reducer, kernel, &mut value)?;
        // SAFETY: a launch that succeeds has filled its sink.
        Ok(reducer.finish(unsafe { value.assume_init() }))
    }

    /// Like [`parallel_reduce`](Self::parallel_reduce), but it leaves the value in a view of one element, for later
    /// kernels to read, and does not wait.
    #[inline]
    fn parallel_reduce_into<P, R, K, const RANK: usize>(
        &self,
        label: &str,
        policy: P,
        mut reducer: R,
        kernel: K,
        mut result: impl AsViewMut<R::Value, RANK>,
    ) -> Result<()>
    where
        P: Policy,
        K: Kernel<P::Index, P::Extra, Output: Copy>,
        R: Reduction<K::Output, P::Index>,
    {
        launch::parallel_reduce(
            self.instance(),
            label,
            policy,
            &mut reducer,
            kernel,
            &mut result.as_view_mut().raw,
        )
    }

    /// For each index of `policy`, `values` yields a value, and `receiver` then gets the combination of the values of
    /// all earlier items. It waits, and returns the combination of all values.
    ///
    /// Each kernel runs once an item. The items of a box are in row-major order, and those of a list in its own. The
    /// reducer need not commute.
    #[inline]
    fn parallel_scan<P, R, A, B>(
        &self,
        label: &str,
        policy: P,
        mut reducer: R,
        values: A,
        receiver: B,
    ) -> Result<R::Output>
    where
        P: Policy<Extra = ()>,
        A: Kernel<P::Index>,
        R: Reduction<A::Output, P::Index>,
        B: Kernel<P::Index, R::Value, Output = ()>,
    {
        let mut total = MaybeUninit::uninit();
        launch::parallel_scan(self.instance(), label, policy, &mut reducer, (values, receiver), &mut total)?;
        // SAFETY: a launch that succeeds has filled its sink.
        Ok(reducer.finish(unsafe { total.assume_init() }))
    }

    /// Like [`parallel_scan`](Self::parallel_scan), but it leaves the total in a view of one element, for later
    /// kernels to read, and does not wait.
    #[inline]
    fn parallel_scan_into<P, R, A, B, const RANK: usize>(
        &self,
        label: &str,
        policy: P,
        mut reducer: R,
        values: A,
        receiver: B,
        mut total: impl AsViewMut<R::Value, RANK>,
    ) -> Result<()>
    where
        P: Policy<Extra = ()>,
        A: Kernel<P::Index>,
        R: Reduction<A::Output, P::Index>,
        B: Kernel<P::Index, R::Value, Output = ()>,
    {
        let total = &mut total.as_view_mut().raw;
        launch::parallel_scan(self.instance(), label, policy, &mut reducer, (values, receiver), total)
    }

    /// Calls `launches`, and on a GPU queues the launches that it makes on this instance as one graph.
    ///
    /// It changes only the cost. The closure runs every time and may do anything, so values and views can differ from
    /// one call to the next: the instance keeps the graphs of recent calls, and updates the arguments that have
    /// changed. A call that waits, copies or frees ends one graph and begins the next. On the host it only calls the
    /// closure. Profiling tools see a region called `label`.
    ///
    /// ```
    /// # use einkorn_core::{ExecutionSpace, Result, View, kernel};
    /// fn decay<S: ExecutionSpace>(space: &S, u: &mut View<f64, 1, S::Memory>, steps: &[f64]) -> Result<()> {
    ///     let mut rate = View::<f64, 1, _>::zeros(space, "rate", u.extents())?;
    ///     for &dt in steps {
    ///         space.replay("step", || {
    ///             space.parallel_for("rate", 0..u.len(), kernel!(|i| rate[i] = -u[i] * u[i]))?;
    ///             space.parallel_for("advance", 0..u.len(), kernel!(|i| u[i] += dt * rate[i]))
    ///         })?;
    ///     }
    ///     Ok(())
    /// }
    /// ```
    #[inline]
    fn replay<T>(&self, label: &str, launches: impl FnOnce() -> Result<T>) -> Result<T> {
        self.instance().context().admit("replay", label)?;
        let _region = self.region(label);
        let _replay = Replay::begin(self.instance());
        launches()
    }

    /// Compiles the kernels of some launches ahead of time, on all the host's threads, and returns how many there are.
    ///
    /// On a GPU it calls `launches` as a dry run, in which this thread's launches on this instance are checked but do
    /// not run. Everything else in the closure does happen, so the views that it writes are left with unspecified
    /// values. Once a launch has been skipped, whatever waits for the instance returns [`Error::NotRun`]. The closure
    /// may make up a value and go on, or return that error, which only ends the dry run.
    ///
    /// On the host there is nothing to compile, and the closure is not called.
    ///
    /// ```
    /// # use einkorn_core::{ExecutionSpace, Max, Result, View, kernel};
    /// fn speed<S: ExecutionSpace>(space: &S, u: &View<f64, 1, S::Memory>) -> Result<f64> {
    ///     space.parallel_reduce("speed", 0..u.len(), Max, kernel!(|i| u[i]))
    /// }
    ///
    /// fn advance<S: ExecutionSpace>(space: &S, u: &mut View<f64, 1, S::Memory>, dt: f64) -> Result<()> {
    ///     space.parallel_for("advance", 0..u.len(), kernel!(|i| u[i] -= dt * u[i]))
    /// }
    ///
    /// fn prepare<S: ExecutionSpace>(space: &S, u: &mut View<f64, 1, S::Memory>) -> Result<usize> {
    ///     space.precompile(|| {
    ///         let dt = 0.5 / speed(space, u).unwrap_or(1.0);
    ///         advance(space, u, dt)
    ///     })
    /// }
    /// ```
    ///
    /// [`Error::NotRun`]: crate::Error::NotRun
    fn precompile(&self, launches: impl FnOnce() -> Result<()>) -> Result<usize> {
        super::precompile::precompile(self.instance(), launches)
    }

    /// Frees the memory that this instance has kept for [`Scratch`](crate::Scratch), and returns its bytes. On a GPU
    /// that is the arena of level 1. It does not wait, and a later launch allocates what it needs again.
    fn release_scratch(&self) -> Result<usize> {
        self.instance().release_scratch()
    }

    /// Waits for the work launched on this instance, and returns the failure that it left, if any.
    ///
    /// A program needs no fence to be right. It needs one to time a kernel, or to hear of a failure early.
    fn fence(&self, label: &str) -> Result<()> {
        self.instance().fence(label)
    }

    /// Waits for every instance of this space's runtime.
    fn fence_all(&self, label: &str) -> Result<()> {
        self.instance().context().fence(label)
    }

    /// Marks the present end of this instance's queue, without waiting for a GPU.
    fn event(&self) -> Result<Event> {
        Event::at_end(self.instance())
    }

    /// Holds this instance's later work until `event` has been reached. Within one device the host does not wait.
    fn wait_for(&self, event: &Event) -> Result<()> {
        event.hold(self.instance())
    }

    /// Begins a region for profiling tools, which ends when the guard is dropped.
    #[inline]
    fn region(&self, label: &str) -> Region {
        self.instance().context().tools().region(label)
    }

    /// Creates a section, a stopwatch that profiling tools report.
    #[inline]
    fn section(&self, label: &str) -> Section {
        self.instance().context().tools().section(label)
    }

    /// Marks this moment for profiling tools.
    #[inline]
    fn mark(&self, label: &str) {
        self.instance().context().tools().mark(label);
    }

    /// Tells profiling tools a fact about the run, such as the size of the problem.
    #[inline]
    fn metadata(&self, key: &str, value: &str) {
        self.instance().context().tools().metadata(key, value);
    }
}

/// The space that the runtime chose from its settings and the hardware.
#[derive(Clone, Debug)]
pub struct DefaultSpace(DefaultMemory);

impl DefaultSpace {
    /// The same instance as `space`, with its type forgotten.
    pub fn from_space(space: &impl ExecutionSpace) -> Self {
        Self::from_memory(space.memory().handle().clone())
    }

    /// On a GPU, another instance on the same device, whose work may overlap with this one's. On the host, where
    /// launches return only when they have run, this instance again.
    pub fn new_instance(&self) -> Result<Self> {
        let instance = self.instance();
        instance.context().admit("add an instance to", self.name())?;
        Ok(instance.executor().new_instance()?.map_or_else(|| self.clone(), Self::from_memory))
    }

    pub(crate) fn from_memory(memory: Memory) -> Self {
        Self(DefaultMemory(memory))
    }
}

// SAFETY: the memory is a field that never changes.
unsafe impl ExecutionSpace for DefaultSpace {
    type Memory = DefaultMemory;

    #[inline]
    fn memory(&self) -> &DefaultMemory {
        &self.0
    }
}
