//! Shared libraries that stay loaded. Tools leave threads and exit handlers behind, so none is ever closed.

use std::error::Error;
use std::ffi::OsStr;
use std::mem::ManuallyDrop;

pub(crate) struct Library(ManuallyDrop<libloading::Library>);

impl Library {
    /// Opens a library as Kokkos does, or returns the loader's reason.
    ///
    /// # Safety
    ///
    /// Opening runs the library's initializers, which the caller must have reason to trust.
    pub(crate) unsafe fn open(path: &OsStr) -> Result<Self, String> {
        #[cfg(unix)]
        // SAFETY: the caller's promise.
        let opened =
            unsafe { libloading::os::unix::Library::open(Some(path), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
        #[cfg(not(unix))]
        // SAFETY: the caller's promise.
        let opened = unsafe { libloading::Library::new(path) };
        match opened {
            Ok(library) => Ok(Self(ManuallyDrop::new(library.into()))),
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    /// Whether the process has loaded `path`.
    pub(crate) fn is_loaded(path: &str) -> bool {
        #[cfg(unix)]
        // SAFETY: with `RTLD_NOLOAD` nothing is loaded, so no code runs.
        return unsafe {
            libloading::os::unix::Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_NOLOAD)
        }
        .is_ok();
        #[cfg(not(unix))]
        return libloading::os::windows::Library::open_already_loaded(path).is_ok();
    }

    /// The function called `name`, if there is one. It stays valid, because the library stays loaded.
    ///
    /// # Safety
    ///
    /// `F` is that function's pointer type.
    pub(crate) unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller's promise.
        unsafe { self.0.get::<F>(name) }.ok().map(|symbol| *symbol)
    }
}
