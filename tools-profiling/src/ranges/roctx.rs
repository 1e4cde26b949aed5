//! Finds ROCTx, which is an ordinary library.

use std::path::PathBuf;

use super::Functions;
use crate::library::Library;

/// rocprofv3's library, and then the one of the profilers before it.
const NAMES: [&str; 5] = [
    "librocprofiler-sdk-roctx.so",
    "librocprofiler-sdk-roctx.so.1",
    "librocprofiler-sdk-roctx.so.0",
    "libroctx64.so",
    "libroctx64.so.4",
];

pub(super) fn find() -> Option<Functions> {
    let rocm =
        std::env::var_os("ROCM_PATH").filter(|path| !path.is_empty()).unwrap_or_else(|| "/opt/rocm".into());
    // An empty directory leaves the search to the loader.
    let directories = [PathBuf::new(), PathBuf::from(rocm).join("lib")];
    let mut paths =
        NAMES.iter().flat_map(|name| directories.iter().map(move |directory| directory.join(name)));
    // SAFETY: these are the names of AMD's libraries, where the user's system keeps them.
    let library = paths.find_map(|path| unsafe { Library::open(path.as_os_str()) }.ok())?;
    // SAFETY: roctx.h declares these functions with the types of these fields.
    Some(unsafe {
        Functions {
            mark: library.function("roctxMarkA"),
            push: library.function("roctxRangePushA"),
            pop: library.function("roctxRangePop"),
            start: library.function("roctxRangeStartA"),
            stop: library.function("roctxRangeStop"),
        }
    })
}
