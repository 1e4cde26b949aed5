//! The errors that the program sees.

use einkorn_core::Error;
use einkorn_core::backend::device::Launch;

use crate::driver::DriverError;

/// A driver's error, as the program sees it.
pub(crate) fn report(backend: &str, error: DriverError) -> Error {
    match error {
        DriverError::Unavailable(reason) => Error::Unavailable { backend: backend.to_owned(), reason },
        other => Error::Backend { backend: backend.to_owned(), message: other.to_string() },
    }
}

pub(crate) fn refused(launch: &Launch<'_>, reason: String) -> Error {
    Error::Launch { kernel: launch.label.to_owned(), reason }
}
