//! The cache's files: `kernels-v1/<first hex digit of the key>/<key>`.
//!
//! A file holds an image and then a checksum of key and image. That catches a file cut short by a crash, so
//! nothing is synced, and also a sound file under the wrong name.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, SystemTime};

use sha2::{Digest as _, Sha256};

pub(super) type Digest = [u8; 32];

/// Changes with the format of keys or files, so that releases can share a directory.
pub(super) const FOLDER: &str = "kernels-v1";
/// Starts the name of a file that is still being written.
pub(super) const UNFINISHED: &str = "unfinished-";
/// Each subfolder gets an equal share of the capacity, so that a write lists only its own.
pub(super) const SUBFOLDERS: u64 = 16;
/// A file counts as at least this many bytes, which bounds the number of files too.
pub(super) const SMALLEST_FILE: u64 = 16 << 10;
/// After this long a hit renews an entry's date, and an unfinished file is taken to have lost its writer.
const STALE: Duration = Duration::from_secs(3600);

/// A cache directory that belongs to this user.
pub(super) struct Store {
    folder: PathBuf,
    subfolder_bytes: u64,
}

impl Store {
    /// Creates the directory if need be, and refuses one that others can write.
    pub(super) fn open(directory: &Path, capacity_bytes: u64) -> io::Result<Self> {
        create_private(directory)?;
        // A umask of 002 lets the group write whatever a user creates. That is harmless up here, because
        // the folder below and each file in it must be the user's alone.
        if anyone_can_write(&fs::metadata(directory)?) {
            return Err(refuse(directory));
        }
        let folder = directory.join(FOLDER);
        create_private(&folder)?;
        if !is_private(&fs::metadata(&folder)?) {
            return Err(refuse(&folder));
        }
        Ok(Self { folder, subfolder_bytes: capacity_bytes / SUBFOLDERS })
    }

    pub(super) fn read(&self, key: &Digest) -> io::Result<Vec<u8>> {
        let (subfolder, name) = self.place(key);
        let mut file = File::open(subfolder.join(name))?;
        // The open file is checked, not its path, which could have been swapped since `open`.
        let metadata = file.metadata()?;
        if !is_private(&metadata) || metadata.len() > self.subfolder_bytes {
            return Err(ErrorKind::InvalidData.into());
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        match bytes.split_last_chunk() {
            Some((image, stored)) if *stored == checksum(key, image) => bytes.truncate(image.len()),
            _ => return Err(ErrorKind::InvalidData.into()),
        }
        if is_stale(metadata.modified()?) {
            // On a read-only disk the entry keeps its date, and is still good.
            let _ = file.set_modified(SystemTime::now());
        }
        Ok(bytes)
    }

    pub(super) fn write(&self, key: &Digest, image: &[u8]) -> io::Result<()> {
        let bytes = ((image.len() + size_of::<Digest>()) as u64).max(SMALLEST_FILE);
        let rest = self.subfolder_bytes.checked_sub(bytes).ok_or(ErrorKind::FileTooLarge)?;
        let (subfolder, name) = self.place(key);
        create_private(&subfolder)?;
        shrink(&subfolder, rest)?;
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(&subfolder)?;
        file.write_all(image)?;
        file.write_all(&checksum(key, image))?;
        file.persist(subfolder.join(name))?;
        Ok(())
    }

    /// An entry's subfolder and file name.
    pub(super) fn place(&self, key: &Digest) -> (PathBuf, String) {
        let name: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
        (self.folder.join(&name[..1]), name)
    }
}

fn checksum(key: &Digest, image: &[u8]) -> Digest {
    Sha256::new().chain_update(key).chain_update(image).finalize().into()
}

/// Removes abandoned files, and then the oldest entries until the rest fit in `bytes`.
///
/// Other processes do the same meanwhile, so any file may have gone already.
fn shrink(subfolder: &Path, bytes: u64) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(subfolder)?.flatten() {
        let (Ok(name), Ok(metadata)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
        let modified = metadata.modified()?;
        if name.starts_with(UNFINISHED) && is_stale(modified) {
            let _ = fs::remove_file(entry.path());
        } else if name.len() == 2 * size_of::<Digest>() && name.bytes().all(|c| c.is_ascii_hexdigit()) {
            entries.push((modified, metadata.len().max(SMALLEST_FILE), entry.path()));
        }
    }
    entries.sort_unstable();
    let mut kept = 0_u64;
    for (_, size, path) in entries.iter().rev() {
        kept = kept.saturating_add(*size);
        if kept > bytes {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

fn is_stale(modified: SystemTime) -> bool {
    modified.elapsed().is_ok_and(|age| age > STALE)
}

fn refuse(directory: &Path) -> io::Error {
    static WARNING: Once = Once::new();
    WARNING.call_once(|| {
        let _ = writeln!(
            io::stderr(),
            "einkorn: kernels are not cached in {}, because other users can write there",
            directory.display()
        );
    });
    ErrorKind::PermissionDenied.into()
}

fn create_private(directory: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory)
}

#[cfg(unix)]
fn anyone_can_write(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o002 != 0
}

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

// Windows has no mode bits: files inherit the access list of the user's profile.
#[cfg(not(unix))]
fn anyone_can_write(_: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}
