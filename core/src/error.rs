//! The one error type.

use std::fmt;
use std::ops::Range;

/// The result of anything in einkorn that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, with the labels and values involved.
///
/// `Debug` prints the same text as `Display`, so an error returned from `main` reads as a sentence.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has a value that it does not accept.
    #[error("{name} is {value:?}, but it accepts {accepted}")]
    Setting {
        /// The variable, flag or builder method.
        name: String,
        /// The value as it was given.
        value: String,
        /// What the setting accepts.
        accepted: String,
    },
    /// A backend cannot be used on this machine or in this build.
    #[error("the {backend} backend is not available: {reason}")]
    Unavailable {
        /// The backend's name.
        backend: String,
        /// What is missing, and what to install.
        reason: String,
    },
    /// A space or view was used after its runtime was finalized.
    #[error("cannot {operation} `{label}`: the runtime has been finalized")]
    Finalized {
        /// What was attempted.
        operation: &'static str,
        /// The label of the kernel, view or fence.
        label: String,
    },
    /// Something waited for a launch that [`precompile`](crate::ExecutionSpace::precompile) had skipped.
    #[error(
        "there is no result to wait for: inside `precompile`, kernel `{kernel}` and those after it do not run"
    )]
    NotRun {
        /// The label of the first launch that was skipped.
        kernel: String,
    },
    /// A work item tried something that waits for work items.
    #[error("cannot {operation} from inside a kernel")]
    #[non_exhaustive]
    InsideKernel {
        /// What was attempted.
        operation: &'static str,
    },
    /// A view's extents describe more bytes than an address can span.
    #[error("view `{label}` is too large: extents {extents:?} of {element_bytes}-byte elements overflow")]
    #[non_exhaustive]
    ExtentOverflow {
        /// The view's label.
        label: String,
        /// The extents asked for.
        extents: Vec<usize>,
        /// The size of one element.
        element_bytes: usize,
    },
    /// Two arrays that must have the same shape do not.
    #[error(
        "`{destination}` has extents {destination_extents:?}, but `{source_label}` has {source_extents:?}"
    )]
    #[non_exhaustive]
    ShapeMismatch {
        /// The label of the array to be written.
        destination: String,
        /// Its extents.
        destination_extents: Vec<usize>,
        /// The label of the array to be read.
        source_label: String,
        /// Its extents.
        source_extents: Vec<usize>,
    },
    /// A view cannot be made, cut, reshaped, lent or used as asked. It is unchanged.
    #[error("cannot {operation} view `{view}`: {reason}")]
    View {
        /// What was attempted.
        operation: &'static str,
        /// The view's label.
        view: String,
        /// Why, with the indices and extents involved.
        reason: String,
    },
    /// A memory space has no room for an allocation. The space still works.
    #[error("out of {memory} memory: `{label}` needs {bytes} bytes")]
    OutOfMemory {
        /// The allocation's label.
        label: String,
        /// The memory space's name.
        memory: String,
        /// The size asked for.
        bytes: usize,
    },
    /// A kernel captures a view that the space it was launched on cannot reach.
    #[error("kernel `{kernel}` on {space} cannot reach view `{view}`, which is in {memory} memory")]
    #[non_exhaustive]
    Unreachable {
        /// The kernel's label.
        kernel: String,
        /// The execution space's name.
        space: String,
        /// The view's label.
        view: String,
        /// The memory space's name.
        memory: String,
    },
    /// An index list holds an index twice, so two work items would race.
    #[error("index list `{label}` has {index} at both place {} and place {}", places[0], places[1])]
    #[non_exhaustive]
    DuplicateIndex {
        /// The list's label.
        label: String,
        /// The least index that is listed twice.
        index: i128,
        /// Its first two places in the list.
        places: [usize; 2],
    },
    /// A launch was refused before any item ran.
    #[error("cannot launch kernel `{kernel}`: {reason}")]
    Launch {
        /// The kernel's label.
        kernel: String,
        /// Why, with the sizes or the place in the source.
        reason: String,
    },
    /// A work item failed. The kernel's outputs are valid but unspecified, and the space still works.
    #[error(transparent)]
    Kernel(Box<KernelFailure>),
    /// A profiling tool could not be loaded, could not write its report, or panicked.
    #[error("tool `{tool}`: {message}")]
    Tool {
        /// The tool's name, or the path of its library.
        tool: String,
        /// What failed, and why.
        message: String,
    },
    /// A backend's own machinery, such as a vendor library, reported an error.
    #[error("{backend}: {message}")]
    Backend {
        /// The backend's name.
        backend: String,
        /// The call that failed, and why.
        message: String,
    },
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The failure of one work item.
#[derive(Clone, Debug, thiserror::Error)]
#[error("kernel `{kernel}` failed at {location}: {cause}")]
#[non_exhaustive]
pub struct KernelFailure {
    /// The kernel's label.
    pub kernel: String,
    /// The line that failed where the backend knows it, and otherwise the kernel's first line.
    pub location: SourceLocation,
    /// What the item did.
    pub cause: Cause,
}

impl Error {
    pub(crate) fn view(operation: &'static str, view: &str, reason: impl Into<String>) -> Self {
        Self::View { operation, view: view.to_owned(), reason: reason.into() }
    }

    /// The error that a backend returns when an item of `kernel` has failed.
    #[doc(hidden)]
    pub fn kernel(kernel: &str, location: SourceLocation, cause: Cause) -> Self {
        Self::Kernel(Box::new(KernelFailure { kernel: kernel.to_owned(), location, cause }))
    }
}

/// Why a work item failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It indexed a view out of bounds.
    #[error("index {index} is out of bounds for axis {axis} of view `{view}`, whose extent is {extent}")]
    Index {
        /// The view's label.
        view: String,
        /// The first axis whose index is too large.
        axis: usize,
        /// The index along that axis.
        index: usize,
        /// The extent of that axis.
        extent: usize,
    },
    /// It indexed an [`OffsetView`](crate::OffsetView) out of bounds.
    #[error("index {index} is out of bounds for axis {axis} of view `{view}`, whose indices are {range:?}")]
    OffsetIndex {
        /// The view's label.
        view: String,
        /// The first axis whose index is outside its range.
        axis: usize,
        /// The index along that axis.
        index: i64,
        /// The indices that the axis has.
        range: Range<i64>,
    },
    /// It and another item used one element of a shared view, and one of them wrote. The simulator finds these.
    #[error("items {:?} and {:?} race on one element of shared view `{view}`", items[0], items[1])]
    Race {
        /// The view's label.
        view: String,
        /// The indices of the two items.
        items: [Vec<i128>; 2],
    },
    /// It did what panics in Rust: a failed assertion, a division by zero, a bad index into an array.
    #[error("{0}")]
    Panic(String),
}

impl Cause {
    /// A bad index into an offset view, given by its wrapped `distance` from the `lower` bound.
    pub(crate) fn offset_index(
        view: String,
        axis: usize,
        distance: usize,
        extent: usize,
        lower: i64,
    ) -> Self {
        let range = lower..lower.saturating_add_unsigned(extent as u64);
        Self::OffsetIndex { view, axis, index: lower.wrapping_add_unsigned(distance as u64), range }
    }
}

/// A line of Rust source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceLocation {
    /// The file, as `file!()` gives it.
    pub file: &'static str,
    /// The line, counted from 1.
    pub line: u32,
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
