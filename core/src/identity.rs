//! How errors and tools name an instance.

/// The family that an execution space belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpaceKind {
    /// The calling thread.
    Serial,
    /// A pool of host threads.
    Threads,
    /// An NVIDIA GPU.
    Cuda,
    /// An AMD GPU.
    Hip,
    /// Anything else.
    Other,
}

/// Which instance of which backend an executor is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Identity {
    /// The space's name, such as `Rayon` or `Cuda`.
    pub name: &'static str,
    /// The space's family.
    pub kind: SpaceKind,
    /// The vendor's ordinal of the device, and 0 on the host.
    pub device: u32,
    /// The instance's number, counted from 1 within its backend.
    pub instance: u32,
}

impl Identity {
    /// The instance numbered `instance` of a backend, on one of its devices.
    pub const fn new(name: &'static str, kind: SpaceKind, device: u32, instance: u32) -> Self {
        Self { name, kind, device, instance }
    }
}
