//! What tools are told.

use std::fmt;
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use crate::identity::Identity;

/// Bytes that are allocated, freed or copied.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Buffer<'a> {
    /// The memory space's name.
    pub memory: &'static str,
    /// The view's label.
    pub label: &'a str,
    /// The address of the first byte.
    pub address: usize,
    /// The size in bytes.
    pub bytes: usize,
}

impl<'a> Buffer<'a> {
    /// `bytes` bytes at `address` in the memory space named `memory`.
    #[doc(hidden)]
    pub fn new(memory: &'static str, label: &'a str, address: usize, bytes: usize) -> Self {
        Self { memory, label, address, bytes }
    }

    /// Whether the bytes are in ordinary host memory.
    pub fn is_host(&self) -> bool {
        self.memory == "Host"
    }
}

/// The parallel pattern of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pattern {
    /// `parallel_for`.
    For,
    /// `parallel_reduce`.
    Reduce,
    /// `parallel_scan`.
    Scan,
}

impl Pattern {
    /// `for`, `reduce` or `scan`.
    pub fn name(self) -> &'static str {
        match self {
            Self::For => "for",
            Self::Reduce => "reduce",
            Self::Scan => "scan",
        }
    }
}

/// One launch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KernelEvent<'a> {
    /// The launch's label.
    pub label: &'a str,
    /// Its pattern.
    pub pattern: Pattern,
    /// The instance that it runs on.
    pub instance: Identity,
    /// How many work items it has.
    pub items: u64,
    /// The total size of the views that it captures.
    pub view_bytes: u64,
}

impl<'a> KernelEvent<'a> {
    /// A launch of `items` work items that captures no views.
    #[doc(hidden)]
    pub fn new(label: &'a str, pattern: Pattern, instance: Identity, items: u64) -> Self {
        Self { label, pattern, instance, items, view_bytes: 0 }
    }

    /// Sets the total size of the captured views.
    #[must_use]
    #[doc(hidden)]
    pub fn view_bytes(self, view_bytes: u64) -> Self {
        Self { view_bytes, ..self }
    }
}

/// Tells one launch from every other in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaunchId(pub(super) u64);

/// How a device divided a launch among its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchShape {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The dynamic shared memory of a block, in bytes.
    pub shared_bytes: u32,
}

impl LaunchShape {
    /// A grid of blocks.
    #[doc(hidden)]
    pub fn new(grid: [u32; 3], block: [u32; 3], shared_bytes: u32) -> Self {
        Self { grid, block, shared_bytes }
    }
}

/// Prints `64x2 blocks of 128`, leaving out trailing axes of 1.
impl fmt::Display for LaunchShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = |f: &mut fmt::Formatter<'_>, extents: [u32; 3]| match extents {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x}x{y}"),
            [x, y, z] => write!(f, "{x}x{y}x{z}"),
        };
        axes(f, self.grid)?;
        f.write_str(" blocks of ")?;
        axes(f, self.block)?;
        match self.shared_bytes {
            0 => Ok(()),
            bytes => write!(f, ", {bytes} B shared"),
        }
    }
}

/// When a launch ran, and for how long.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KernelTiming {
    /// When it began to run.
    pub start: Instant,
    /// How long it ran.
    pub duration: Duration,
    /// Whether a device measured this. Otherwise it is the time that the launching thread spent.
    pub on_device: bool,
    /// Its shape, where it ran on a device.
    pub shape: Option<LaunchShape>,
    /// How long the launching thread waited for it to compile.
    pub compile_time: Duration,
}

/// A kernel was compiled for a device, or loaded from the disk cache.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Compilation<'a> {
    /// The label of the launch that needed it.
    pub label: &'a str,
    /// The instance that it was compiled for.
    pub instance: Identity,
    /// When the work began.
    pub start: Instant,
    /// How long it took.
    pub duration: Duration,
    /// Whether the disk cache had it.
    pub cached: bool,
}

impl<'a> Compilation<'a> {
    /// A compilation that began at `start` and has just ended.
    #[doc(hidden)]
    pub fn since(start: Instant, label: &'a str, instance: Identity, cached: bool) -> Self {
        Self { label, instance, start, duration: start.elapsed(), cached }
    }
}

/// A [`Region`](super::Region).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RegionEvent<'a> {
    /// Its label.
    pub label: &'a str,
    /// The thread that opened it. One thread's regions nest.
    pub thread: ThreadId,
}

/// A [`Section`](super::Section).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SectionEvent<'a> {
    /// Its label.
    pub label: &'a str,
    /// Tells it from every other section in the process.
    pub id: u64,
}
