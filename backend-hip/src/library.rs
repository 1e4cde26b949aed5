//! Finding ROCm's libraries at run time.

use std::error::Error;
use std::path::PathBuf;

use libloading::Library;

pub(crate) const INSTALL: &str = "install ROCm 6 or later, and set ROCM_PATH if it is not in /opt/rocm";

/// Where to look, in order. The empty path stands for the dynamic loader's own search.
pub(crate) fn folders() -> Vec<PathBuf> {
    let root =
        std::env::var_os("ROCM_PATH").map(|root| root.to_str().map_or(root.clone(), |s| s.trim().into()));
    let root = root.filter(|root| !root.is_empty()).map(PathBuf::from);
    let named = root.iter().flat_map(|root| [root.join("lib"), root.join("lib64")]);
    named.chain([PathBuf::new(), "/opt/rocm/lib".into()]).collect()
}

/// Loads the first of `files` in the first folder that has one, for the life of the process, and names that folder.
pub(crate) fn open(folders: &[PathBuf], files: &[&str]) -> Result<(&'static Library, PathBuf), String> {
    let mut missing = None;
    for folder in folders {
        for file in files {
            let path = folder.join(file);
            // SAFETY: ROCm's libraries may be loaded at any time, and this one is never unloaded.
            let error = match unsafe { Library::new(path.as_os_str()) } {
                Ok(library) => return Ok((Box::leak(Box::new(library)), folder.clone())),
                Err(error) => error.source().unwrap_or(&error).to_string(),
            };
            if path.has_root() && path.exists() {
                // Going on could pick another ROCm than the one that the user meant.
                return Err(format!("{} cannot be loaded: {error}", path.display()));
            }
            // The loader's message starts with the file that it lacks, which may be a dependency.
            if !error.starts_with(&*path.to_string_lossy()) {
                missing.get_or_insert(format!(" ({error})"));
            }
        }
    }
    let places: Vec<_> =
        folders
            .iter()
            .map(|folder| {
                if folder.as_os_str().is_empty() {
                    "the library path".into()
                } else {
                    folder.to_string_lossy()
                }
            })
            .collect();
    let name = files[0].split('.').next().unwrap_or_default();
    Err(format!("{name} was not found in {}{}; {INSTALL}", places.join(" or "), missing.unwrap_or_default()))
}

/// Declares a table of functions, from one of the lists in [`abi`](crate::abi).
macro_rules! table {
    (struct $table:ident; $(fn $name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case, reason = "the library's own names")]
        pub(crate) struct $table {
            $(pub(crate) $name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl $table {
            /// Fails with the first symbol that the library lacks.
            #[cfg_attr(einkorn_link_hip, allow(dead_code, reason = "the linker fills one of the tables"))]
            fn resolve(library: &'static libloading::Library) -> Result<Self, &'static str> {
                // SAFETY: the library stays loaded, and these are its signatures in ROCm 6 and 7.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name)).or(Err(stringify!($name)))?,)* }) }
            }
        }
    };
}
pub(crate) use table;
