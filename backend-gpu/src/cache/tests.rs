use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use tempfile::tempdir;

use super::store::{Digest, FOLDER, SMALLEST_FILE, SUBFOLDERS, Store, UNFINISHED};
use super::{CAPACITY_BYTES, key, load_or_compile};
use crate::driver::{CompileOptions, Compiler, DriverError, DriverResult};

/// A compiler whose image spells out everything that went into it.
struct Echo(&'static str);

impl Compiler for Echo {
    fn identity(&self) -> String {
        self.0.to_owned()
    }

    fn dialect(&self) -> &str {
        ""
    }

    fn compile(&self, source: &str, options: CompileOptions) -> DriverResult<Vec<u8>> {
        if source == "wrong" {
            return Err(DriverError::Compile("line 1".to_owned()));
        }
        Ok(format!("{}|{options:?}|{source}\n", self.0).repeat(200).into_bytes())
    }
}

const ECHO: Echo = Echo("echo 1.0 sm_90");
const OPTIONS: CompileOptions = CompileOptions { fuse: true, optimize: true };

/// Checks that the cache returns the right image, and tells whether it had to compile.
fn compiles_with(compiler: &Echo, source: &str, options: CompileOptions, directory: &Path) -> bool {
    let image = load_or_compile(compiler, source, options, Some(directory)).unwrap();
    assert!(image.bytes == compiler.compile(source, options).unwrap(), "wrong image for {source}");
    image.compiled
}

fn compiles(source: &str, directory: &Path) -> bool {
    compiles_with(&ECHO, source, OPTIONS, directory)
}

fn path(store: &Store, key: &Digest) -> PathBuf {
    let (subfolder, name) = store.place(key);
    subfolder.join(name)
}

fn entry(source: &str, directory: &Path) -> PathBuf {
    path(&Store::open(directory, CAPACITY_BYTES).unwrap(), &key(&ECHO, source, OPTIONS))
}

fn age(path: &Path, hours: u64) {
    let then = SystemTime::now() - Duration::from_secs(3600 * hours);
    File::options().write(true).open(path).unwrap().set_modified(then).unwrap();
}

#[test]
fn a_change_of_source_options_or_compiler_is_a_new_entry() {
    let directory = tempdir().unwrap();
    let cases = [
        (ECHO, "x * 2", OPTIONS),
        (ECHO, "x + 100", OPTIONS),
        (ECHO, "x * 2", CompileOptions { fuse: false, ..OPTIONS }),
        (ECHO, "x * 2", CompileOptions { optimize: false, ..OPTIONS }),
        (Echo("echo 1.1 sm_90"), "x * 2", OPTIONS),
        (Echo("echo 1.0 sm_80"), "x * 2", OPTIONS),
        (Echo("echo 1.0 sm_9"), "0x * 2", OPTIONS),
    ];
    for first_run in [true, false] {
        for (compiler, source, options) in &cases {
            assert_eq!(compiles_with(compiler, source, *options, directory.path()), first_run);
        }
    }
}

#[test]
fn a_compile_error_is_returned_and_not_stored() {
    let directory = tempdir().unwrap();
    let error = load_or_compile(&ECHO, "wrong", OPTIONS, Some(directory.path())).unwrap_err();
    assert!(matches!(error, DriverError::Compile(log) if log == "line 1"));
    assert!(!entry("wrong", directory.path()).exists());
}

#[test]
fn a_damaged_entry_is_compiled_again_and_repaired() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    assert!(compiles("a", directory) && compiles("b", directory));
    let sound = fs::read(entry("a", directory)).unwrap();
    let mut flipped = sound.clone();
    flipped[100] ^= 1;
    let another_kernel = fs::read(entry("b", directory)).unwrap();
    let longer = [&sound[..], b"x"].concat();
    for damaged in [&[][..], &sound[..31], &sound[..sound.len() - 1], &flipped, &another_kernel, &longer] {
        fs::write(entry("a", directory), damaged).unwrap();
        assert!(compiles("a", directory));
        assert!(!compiles("a", directory));
    }
}

#[test]
fn a_cache_that_cannot_be_read_or_written_costs_only_a_compile() {
    let directory = tempdir().unwrap();
    let file = directory.path().join("file");
    fs::write(&file, "kept").unwrap();
    fs::create_dir_all(entry("a", directory.path())).unwrap();
    for unusable in [&file, &file.join("below"), directory.path()] {
        assert!(compiles("a", unusable) && compiles("a", unusable));
    }
    assert_eq!(fs::read(&file).unwrap(), b"kept");
    assert_eq!(fs::read_dir(entry("a", directory.path()).parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn the_entries_unused_for_longest_make_room() {
    let directory = tempdir().unwrap();
    let store = Store::open(directory.path(), 3 * SMALLEST_FILE * SUBFOLDERS).unwrap();
    // These keys all start with the hex digit 0, and so share a subfolder.
    let present = || (0..6).filter(|&n| path(&store, &[n; 32]).exists()).collect::<Vec<u8>>();
    for n in 0..3 {
        store.write(&[n; 32], b"image").unwrap();
        age(&path(&store, &[n; 32]), 10 - u64::from(n));
    }
    let notes = path(&store, &[0; 32]).with_file_name("notes.txt");
    fs::write(&notes, "not ours").unwrap();
    age(&notes, 100);

    store.read(&[0; 32]).unwrap();
    store.write(&[3; 32], b"image").unwrap();
    assert_eq!(present(), [0, 2, 3]);
    store.write(&[4; 32], &vec![0; 3 * SMALLEST_FILE as usize]).unwrap_err();
    assert_eq!(present(), [0, 2, 3]);
    store.write(&[5; 32], &vec![0; 2 * SMALLEST_FILE as usize]).unwrap();
    assert_eq!(present(), [5]);
    assert!(notes.exists());
}

#[test]
fn what_a_killed_writer_left_is_ignored_and_later_removed() {
    let directory = tempdir().unwrap();
    let store = Store::open(directory.path(), CAPACITY_BYTES).unwrap();
    store.write(&[0; 32], b"image").unwrap();
    let [abandoned, active] = ["a", "b"].map(|n| store.place(&[0; 32]).0.join(format!("{UNFINISHED}{n}")));
    fs::write(&abandoned, "ima").unwrap();
    fs::write(&active, "ima").unwrap();
    age(&abandoned, 2);
    store.write(&[1; 32], b"other").unwrap();
    assert_eq!(store.read(&[0; 32]).unwrap(), b"image");
    assert!(!abandoned.exists() && active.exists());
}

/// Set, to the cache directory, in a process that a test has started to play its other part.
const CHILD: &str = "EINKORN_TEST_CACHE_CHILD";

fn child(test: &str, directory: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("cache::tests::{test}")]).env(CHILD, directory);
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    command
}

#[test]
fn sixteen_processes_share_an_empty_cache() {
    let sources = || (0..20).map(|n| format!("kernel {n}"));
    if let Some(directory) = std::env::var_os(CHILD) {
        // All start when the parent closes their input.
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        for source in sources() {
            compiles(&source, directory.as_ref());
            assert!(!compiles(&source, directory.as_ref()));
        }
        return;
    }
    let parent = tempdir().unwrap();
    let directory = parent.path().join("not/there yet");
    let mut children: Vec<_> = (0..16)
        .map(|_| child("sixteen_processes_share_an_empty_cache", &directory).spawn().unwrap())
        .collect();
    children.iter_mut().for_each(|child| drop(child.stdin.take()));
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    assert!(sources().all(|source| !compiles(&source, &directory)));
}

#[test]
fn a_writer_that_is_killed_leaves_a_whole_entry() {
    let image = vec![7; 1 << 16];
    if let Some(directory) = std::env::var_os(CHILD) {
        let store = Store::open(directory.as_ref(), CAPACITY_BYTES).unwrap();
        return (0..100_000).for_each(|_| store.write(&[0; 32], &image).unwrap());
    }
    let directory = tempdir().unwrap();
    let store = Store::open(directory.path(), CAPACITY_BYTES).unwrap();
    let mut writer = child("a_writer_that_is_killed_leaves_a_whole_entry", directory.path()).spawn().unwrap();
    while !path(&store, &[0; 32]).exists() {
        assert!(writer.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    let whole_meanwhile = (0..20).all(|_| store.read(&[0; 32]).is_ok_and(|read| read == image));
    writer.kill().unwrap();
    writer.wait().unwrap();
    assert!(whole_meanwhile && store.read(&[0; 32]).unwrap() == image);
}

#[cfg(unix)]
mod permissions {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn what_the_cache_creates_is_closed_to_others() {
        let parent = tempdir().unwrap();
        let directory = parent.path().join("cache");
        assert!(compiles("a", &directory));
        for path in entry("a", &directory).ancestors().take(4) {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }

    #[test]
    fn a_directory_that_others_can_write_is_neither_read_nor_written() {
        for (below, mode) in [("", 0o777), ("", 0o1777), (FOLDER, 0o770), (FOLDER, 0o707)] {
            let directory = tempdir().unwrap();
            let directory = directory.path();
            assert!(compiles("a", directory));
            let unwritten = entry("b", directory);
            set_mode(&directory.join(below), mode);
            assert!(compiles("a", directory) && compiles("b", directory));
            assert!(!unwritten.exists());
        }
    }

    #[test]
    fn an_entry_that_others_can_write_is_replaced() {
        let directory = tempdir().unwrap();
        assert!(compiles("a", directory.path()));
        set_mode(&entry("a", directory.path()), 0o666);
        assert!(compiles("a", directory.path()));
        assert!(!compiles("a", directory.path()));
    }

    #[test]
    fn a_read_only_cache_still_serves_its_entries() {
        let directory = tempdir().unwrap();
        assert!(compiles("a", directory.path()));
        let entry = entry("a", directory.path());
        age(&entry, 2);
        entry.ancestors().take(4).for_each(|path| set_mode(path, 0o500));
        assert!(!compiles("a", directory.path()));
        assert!(compiles("b", directory.path()));
        entry.ancestors().take(4).for_each(|path| set_mode(path, 0o700));
    }
}
