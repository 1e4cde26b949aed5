//! Where reports go.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use einkorn_core::{Error, Result, Settings};
use parking_lot::Mutex;

/// The name of one tool's file.
pub(crate) struct ReportPath {
    tool: &'static str,
    path: PathBuf,
    announce: bool,
}

impl ReportPath {
    /// Creates `einkorn-TOOL[.rankR][.N].EXTENSION`, where N counts this process's runtimes from the second.
    pub(crate) fn create(tool: &'static str, extension: &str, settings: &Settings) -> Result<(Self, File)> {
        static TAKEN: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());

        let directory = settings.get_profile_dir().unwrap_or(Path::new("."));
        let failed = |action: &str, path: &Path, error: io::Error| {
            crate::error(tool, format!("cannot {action} {}: {error}", path.display()))
        };
        let canonical = fs::create_dir_all(directory)
            .and_then(|()| directory.canonicalize())
            .map_err(|error| failed("create the directory", directory, error))?;

        let mut stem = format!("einkorn-{tool}");
        if let Some(rank) = settings.mpi_rank() {
            stem += &format!(".rank{rank}");
        }
        let number = *TAKEN.lock().entry(canonical.join(&stem)).and_modify(|taken| *taken += 1).or_insert(1);
        if number > 1 {
            stem += &format!(".{number}");
        }
        let path = directory.join(format!("{stem}.{extension}"));
        let file = File::create(&path).map_err(|error| failed("create", &path, error))?;
        let announce = !settings.get_disable_warnings() && settings.mpi_rank().unwrap_or(0) == 0;
        Ok((Self { tool, path, announce }, file))
    }

    /// Tells the user where the file is, or returns why it is incomplete.
    pub(crate) fn conclude(&self, written: io::Result<()>) -> Result<()> {
        written.map_err(|error| self.error(&error))?;
        if self.announce {
            _ = writeln!(io::stderr(), "einkorn: wrote {}", self.path.display());
        }
        Ok(())
    }

    fn error(&self, error: &io::Error) -> Error {
        crate::error(self.tool, format!("cannot write {}: {error}", self.path.display()))
    }
}

/// Where a text report goes: a file under MPI or if a directory was given, and otherwise stderr.
pub(crate) struct TextReport(Option<(ReportPath, File)>);

impl TextReport {
    pub(crate) fn new(tool: &'static str, settings: &Settings) -> Result<Self> {
        let to_file = settings.get_profile_dir().is_some() || settings.mpi_rank().is_some();
        Ok(Self(to_file.then(|| ReportPath::create(tool, "txt", settings)).transpose()?))
    }

    /// If the file cannot be written, the report goes to stderr and the error is returned.
    pub(crate) fn write(&self, text: &str) -> Result<()> {
        let written = self.0.as_ref().map(|(path, file)| path.conclude((&*file).write_all(text.as_bytes())));
        if !matches!(written, Some(Ok(()))) {
            // There is nowhere left to report that stderr is closed.
            _ = io::stderr().write_all(text.as_bytes());
        }
        written.unwrap_or(Ok(()))
    }
}
