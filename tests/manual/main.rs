//! What the manual promises, tried from a crate that sees only the public API.

mod backend;
mod programs;
mod samples;
