//! Spaces that a runtime starts and stops.

use super::ExecutionSpace;
use crate::Result;
use crate::backend::Context;

/// An execution space that a runtime can start and stop.
pub trait Backend: ExecutionSpace {
    /// The name by which errors refer to the backend.
    const NAME: &'static str;

    /// Starts the backend and returns its default instance.
    fn initialize(context: &Context) -> Result<Self>;

    /// Gives back all that the backend took, except what surviving views still own.
    ///
    /// The runtime has fenced, and refuses new work, by the time it calls this.
    fn finalize(&self) -> Result<()>;
}
