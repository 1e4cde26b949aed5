//! The points at which profiling tools see the runtime's work.

use crate::Result;
use crate::backend::Identity;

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

/// The tools attached to one runtime.
#[derive(Default)]
pub struct Tools {}

impl Tools {
    #[inline]
    pub(crate) fn kernel<'a, T>(
        &self,
        _event: impl FnOnce() -> KernelEvent<'a>,
        launch: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        launch()
    }

    #[inline]
    pub(crate) fn fence(
        &self,
        _label: &str,
        _instance: Identity,
        wait: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        wait()
    }

    #[inline]
    pub(crate) fn copy(
        &self,
        _to: &Buffer<'_>,
        _from: &Buffer<'_>,
        copy: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        copy()
    }

    #[inline]
    pub(crate) fn allocated(&self, _buffer: &Buffer<'_>) {}

    #[inline]
    pub(crate) fn deallocated(&self, _buffer: &Buffer<'_>) {}
}
