//! What a kernel takes from around it, and the rule that keeps its writes apart.

mod access;
mod capture;
mod form;
mod host;
mod nest;
mod sweep;
mod write_rule;

pub(crate) use capture::Captures;
pub(crate) use nest::Nest;
pub(crate) use sweep::Sweep;
