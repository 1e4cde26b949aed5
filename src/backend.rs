//! What a backend implements, and the handles that einkorn wraps around it.
//!
//! A backend supplies an [`Executor`], which runs work, and an [`Allocator`], which owns memory. It wraps
//! them in an [`Instance`] and a [`Memory`], which add what every backend needs: liveness, tool events and
//! the checks before a launch. Its space types hold those handles and implement
//! [`ExecutionSpace`](crate::ExecutionSpace) and [`MemorySpace`](crate::MemorySpace).

pub use einkorn_core::Backend;
pub use einkorn_core::backend::{
    Accessibility, Allocation, Allocator, Context, Engine, Executor, Identity, Instance, Marker, Memory,
    SpaceKind, Threads, Transfer,
};
