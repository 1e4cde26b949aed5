//! Compiled kernels, kept on disk from one run to the next.
//!
//! The cache only ever saves time. Whatever goes wrong with it, the kernel is compiled afresh. It takes no
//! locks: an entry appears whole, by a rename, so processes that start together at worst all compile.

mod store;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use sha2::{Digest as _, Sha256};

use crate::driver::{CompileOptions, Compiler, DriverResult};
use store::{Digest, Store};

/// The most that one cache directory holds. The entries that have gone unused for longest make room.
const CAPACITY_BYTES: u64 = 512 << 20;

/// Machine code for [`Driver::load`](crate::driver::Driver::load).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    /// What the compiler returned, now or in an earlier run.
    pub bytes: Vec<u8>,
    /// Whether the compiler had to run.
    pub compiled: bool,
}

/// Returns the image of `source`, a whole translation unit: from the cache, or else compiled and stored.
///
/// The cache is in `directory`, by default `einkorn` in the user's cache directory. Images get executed, so
/// a directory that other users can write is left alone, and one line on stderr says so.
///
/// # Errors
///
/// Only the compiler's.
pub fn load_or_compile(
    compiler: &dyn Compiler,
    source: &str,
    options: CompileOptions,
    directory: Option<&Path>,
) -> DriverResult<Image> {
    let key = key(compiler, source, options);
    let directory = directory.map(Path::to_path_buf).or_else(default_directory);
    let store = directory.and_then(|directory| Store::open(&directory, CAPACITY_BYTES).ok());
    if let Some(bytes) = store.as_ref().and_then(|store| store.read(&key).ok()) {
        return Ok(Image { bytes, compiled: false });
    }
    let bytes = compiler.compile(source, options)?;
    if let Some(store) = store {
        // A full or read-only disk costs the next run a compile, and this one nothing.
        let _ = store.write(&key, &bytes);
    }
    Ok(Image { bytes, compiled: true })
}

fn default_directory() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("einkorn"))
}

fn key(compiler: &dyn Compiler, source: &str, options: CompileOptions) -> Digest {
    // No `..` here, so that a new option cannot be left out of the key.
    let CompileOptions { fuse, optimize } = options;
    let identity = compiler.identity();
    Sha256::new()
        .chain_update([u8::from(fuse), u8::from(optimize)])
        .chain_update((identity.len() as u64).to_le_bytes())
        .chain_update(identity)
        .chain_update(source)
        .finalize()
        .into()
}
