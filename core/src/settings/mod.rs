//! How a runtime is configured.

/// The choices that a runtime starts with.
#[derive(Clone, Debug, Default)]
pub struct Settings {}
