//! The points at which profiling tools see the runtime's work.
//!
//! * A program annotates itself with a [`Region`], a [`Section`], marks and metadata.
//! * A profiler implements [`Tool`], and is attached through the runtime's settings.
//! * A backend reports to [`Tools`], which passes each event on. A backend whose launches return before they
//!   have run also reads [`DeviceTimer`].

mod annotations;
mod attached;
mod events;
mod fencing;
mod hooks;
mod launch;
mod tool;

pub use annotations::{Region, Section};
pub use events::{
    Buffer, Compilation, KernelEvent, KernelTiming, LaunchId, LaunchShape, Pattern, RegionEvent, SectionEvent,
};
pub use fencing::Fencer;
pub use hooks::Tools;
pub use launch::DeviceTimer;
pub use tool::{Needs, Tool};
