//! The Kokkos Tools loader and the built-in profilers of einkorn.
//!
//! `einkorn::initialize` calls [`attach`], so a program chooses among them with `EINKORN_PROFILE` and
//! `KOKKOS_TOOLS_LIBS`, and need not name this crate.

#[cfg(feature = "tracing")]
mod bridge;
mod kokkos;
mod library;
mod memory;
mod output;
mod ranges;
mod summary;
mod text;
mod threads;
mod trace;

use std::sync::Arc;

#[cfg(feature = "tracing")]
pub use bridge::TracingBridge;
use einkorn_core::settings::Profile;
use einkorn_core::tools::Tool;
use einkorn_core::{Error, Result, Settings};

/// Adds the tools that `settings` asks for by name: the built-in ones, and a Kokkos Tools library.
///
/// It fails if a library cannot be loaded or a report's file cannot be created, so that a long run does not end
/// without its profile. If the settings ask for the library's help, it prints that and exits with status 0.
pub fn attach(mut settings: Settings) -> Result<Settings> {
    let library = kokkos::KokkosTool::load(&settings)?;
    if settings.get_tools_help() {
        kokkos::print_help(library.as_ref());
        std::process::exit(0);
    }
    let profiles = settings.get_profile().to_vec();
    for (at, &profile) in profiles.iter().enumerate() {
        if !profiles[..at].contains(&profile) {
            let tool = built_in(profile, &settings)?;
            settings = tool.into_iter().fold(settings, Settings::tool);
        }
    }
    // Last, so that its begin and end are the closest to the work and it does not time the other tools.
    Ok(match library {
        Some(library) => settings.tool(Arc::new(library)),
        None => settings,
    })
}

fn built_in(profile: Profile, settings: &Settings) -> Result<Vec<Arc<dyn Tool>>> {
    Ok(match profile {
        Profile::Summary => vec![Arc::new(summary::Summary::new(settings)?)],
        Profile::Trace => vec![Arc::new(trace::Trace::new(settings)?)],
        Profile::Memory => vec![Arc::new(memory::MemoryUse::new(settings)?)],
        Profile::Nvtx => ranges::find(settings)?,
        _ => return Err(error(profile, "this version of einkorn-tools-profiling does not have it")),
    })
}

fn error(tool: impl ToString, message: impl ToString) -> Error {
    Error::Tool { tool: tool.to_string(), message: message.to_string() }
}
