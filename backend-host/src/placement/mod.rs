//! Which CPUs the threads run on.

#[cfg(feature = "hwloc")]
mod bound;
#[cfg(feature = "hwloc")]
mod hwloc;
#[cfg(any(feature = "hwloc", test))]
mod plan;
#[cfg(not(feature = "hwloc"))]
mod unbound;

#[cfg(feature = "hwloc")]
pub(crate) use bound::Placement;
#[cfg(not(feature = "hwloc"))]
pub(crate) use unbound::Placement;

/// How many CPUs this thread may use, within its affinity mask and its container's quota.
pub(crate) fn available_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
