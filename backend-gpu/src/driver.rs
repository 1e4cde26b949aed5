//! The thin, unsafe layer that each vendor implements. Everything is validated once, above it.

use std::any::Any;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use einkorn_core::Settings;
use einkorn_core::backend::SpaceKind;

pub(crate) const NARROWEST_WARP: u32 = 32;
pub(crate) const WIDEST_WARP: u32 = 64;

/// The result of a driver call.
pub type DriverResult<T> = Result<T, DriverError>;

/// Why a driver call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DriverError {
    /// A library, device or compiler is missing. The text says what to install.
    #[error("{0}")]
    Unavailable(String),
    /// There is no room. The device still works.
    #[error("out of memory")]
    OutOfMemory,
    /// The compiler refused generated source. The text is its log.
    #[error("the device compiler refused the generated source, which is a bug in einkorn:\n{0}")]
    Compile(String),
    /// Any other failure.
    #[error("{call} failed: {message}")]
    Call {
        /// The vendor's function.
        call: &'static str,
        /// The vendor's name and description of the error.
        message: String,
    },
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(pub *mut c_void);
        // SAFETY: a handle is only a name, and drivers accept their handles on any thread.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}
    )*};
}

handles! {
    /// A queue of device work that does not synchronise with the vendor's default stream.
    Stream
    /// A point in a stream.
    Event
    /// Loaded machine code.
    Module
    /// The kernel in a module.
    Function
    /// A chain of launches that is queued as one.
    Graph
}

/// The kinds of memory that a driver allocates. Each has one address, on the host and on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryKind {
    /// On the device; the host cannot reach it.
    Device,
    /// Page-locked on the host and coherent: the host sees a kernel's store after a system fence.
    PageLocked,
    /// Migrates between the two.
    Unified,
}

/// What a device is and what it allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Properties {
    /// The product name.
    pub name: String,
    /// The instruction set, such as `sm_90` or `gfx942`.
    pub architecture: String,
    /// Multiprocessors or compute units.
    pub units: u32,
    /// Lanes in a warp: 32 or 64.
    pub warp: u32,
    /// Threads that one unit can hold.
    pub threads_per_unit: u32,
    /// Threads that one block can hold.
    pub threads_per_block: u32,
    /// The largest block along x, y and z.
    pub max_block: [u32; 3],
    /// The largest grid along x, y and z, in blocks.
    pub max_grid: [u32; 3],
    /// Bytes of shared memory that a block can have, after [`Driver::allow_shared`].
    pub shared_per_block: usize,
    /// Bytes of shared memory in a unit.
    pub shared_per_unit: usize,
    /// Bytes of parameters that a kernel can take.
    pub parameter_bytes: usize,
    /// Bytes of device memory.
    pub memory_bytes: usize,
    /// Leaves room for more fields. The drivers are in other crates, which `#[non_exhaustive]` would shut out.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// The geometry of one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory for each block.
    pub shared_bytes: u32,
}

/// One launch of a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node<'a> {
    /// The kernel.
    pub function: Function,
    /// Its geometry.
    pub shape: Shape,
    /// Its arguments, as for [`Driver::launch`].
    pub parameters: &'a [u64],
}

/// How generated source is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CompileOptions {
    /// Whether `a * b + c` may be fused.
    pub fuse: bool,
    /// Whether to optimise.
    pub optimize: bool,
}

impl Default for CompileOptions {
    fn default() -> Self {
        Self { fuse: true, optimize: true }
    }
}

/// Turns C++17 into machine code for one architecture. It needs no device.
pub trait Compiler: Send + Sync {
    /// Everything besides source and options that decides the output: compiler, version, architecture, flags.
    fn identity(&self) -> String;

    /// The header that goes before all other source. `device/dialect.md` lists what it defines.
    fn dialect(&self) -> &str;

    /// Compiles a whole translation unit, dialect included, into an image for [`Driver::load`].
    fn compile(&self, source: &str, options: CompileOptions) -> DriverResult<Vec<u8>>;
}

/// A vendor's library, before a device is chosen.
pub trait Platform {
    /// The execution space's name.
    const NAME: &'static str;
    /// The execution space's family.
    const KIND: SpaceKind;

    /// The name of a kind of memory, in Kokkos's spelling where it has one.
    fn memory_name(kind: MemoryKind) -> &'static str;

    /// Loads the library and counts the devices. None at all is [`DriverError::Unavailable`].
    fn device_count() -> DriverResult<u32>;

    /// Opens the device with the vendor's ordinal `device`, and touches no other.
    fn open(device: u32, settings: &Settings) -> DriverResult<Arc<dyn Driver>>;
}

/// One open device. Dropping it releases the device.
///
/// Any thread may call any method at any time, so each call makes the device current for itself.
///
/// # Safety
///
/// Each method must do what it says, and a stream must run its work in order.
///
/// Callers of the `unsafe` methods promise that handles came from this driver and have not been destroyed,
/// that memory stays valid until the work that uses it has finished, and that calls on one graph take turns.
#[allow(clippy::missing_safety_doc, reason = "one contract, stated above, covers every method")]
pub unsafe trait Driver: Any + Send + Sync {
    /// What the device is and what it allows.
    fn properties(&self) -> &Properties;

    /// The compiler for this device.
    fn compiler(&self) -> &dyn Compiler;

    /// Allocates a nonzero number of bytes, aligned to 256.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> DriverResult<NonNull<u8>>;

    /// Frees an allocation that no pending work uses.
    unsafe fn free(&self, kind: MemoryKind, address: NonNull<u8>) -> DriverResult<()>;

    /// Queues a copy between any two kinds of memory, pageable host memory included.
    unsafe fn copy(
        &self,
        stream: Stream,
        to: NonNull<u8>,
        from: NonNull<u8>,
        bytes: usize,
    ) -> DriverResult<()>;

    /// Queues setting bytes of the driver's memory to zero.
    unsafe fn zero(&self, stream: Stream, address: NonNull<u8>, bytes: usize) -> DriverResult<()>;

    /// Creates a stream.
    fn create_stream(&self) -> DriverResult<Stream>;

    /// Destroys an idle stream.
    unsafe fn destroy_stream(&self, stream: Stream) -> DriverResult<()>;

    /// Waits until a stream is idle.
    unsafe fn wait_stream(&self, stream: Stream) -> DriverResult<()>;

    /// Whether a stream is idle.
    unsafe fn is_idle(&self, stream: Stream) -> DriverResult<bool>;

    /// Creates an event. Only a `timed` one can be given to [`elapsed`](Self::elapsed).
    fn create_event(&self, timed: bool) -> DriverResult<Event>;

    /// Destroys an event. Waits that are already queued on it are unaffected.
    unsafe fn destroy_event(&self, event: Event) -> DriverResult<()>;

    /// Moves an event to the present end of a stream.
    unsafe fn record(&self, stream: Stream, event: Event) -> DriverResult<()>;

    /// Makes a stream's later work wait for the point where an event now is.
    unsafe fn queue_wait(&self, stream: Stream, event: Event) -> DriverResult<()>;

    /// Waits until an event has been reached.
    unsafe fn wait_event(&self, event: Event) -> DriverResult<()>;

    /// Whether an event has been reached.
    unsafe fn is_reached(&self, event: Event) -> DriverResult<bool>;

    /// The time between two events that have been reached.
    unsafe fn elapsed(&self, start: Event, end: Event) -> DriverResult<Duration>;

    /// Loads an image from this driver's compiler, and finds the kernel called `name` in it.
    unsafe fn load(&self, image: &[u8], name: &str) -> DriverResult<(Module, Function)>;

    /// Unloads a module that no pending work uses.
    unsafe fn unload(&self, module: Module) -> DriverResult<()>;

    /// Lets a kernel be launched with up to `bytes` of dynamic shared memory.
    unsafe fn allow_shared(&self, function: Function, bytes: u32) -> DriverResult<()>;

    /// The occupancy calculator's block size for a kernel: at most `limit`, and a multiple of the warp.
    unsafe fn best_block(&self, function: Function, shared_bytes: u32, limit: u32) -> DriverResult<u32>;

    /// How many blocks of `threads` threads one unit can hold at once; 0 if such a block cannot be launched.
    unsafe fn blocks_per_unit(
        &self,
        function: Function,
        threads: u32,
        shared_bytes: u32,
    ) -> DriverResult<u32>;

    /// Queues a kernel. `parameters` holds its arguments back to back and is copied before this returns;
    /// every argument's size is a multiple of 8 and its alignment is 8.
    unsafe fn launch(
        &self,
        stream: Stream,
        function: Function,
        shape: &Shape,
        parameters: &[u64],
    ) -> DriverResult<()>;

    /// Builds a graph of at least one node, in which each starts when the one before has finished. The parameters
    /// are copied, and the memory that they name need be valid only for launches of the graph.
    unsafe fn create_graph(&self, nodes: &[Node<'_>]) -> DriverResult<Graph>;

    /// Gives the node at `position` another shape and other parameters, for the same kernel. Launches of the graph
    /// that are already queued keep the old ones.
    unsafe fn update_graph(&self, graph: Graph, position: usize, node: &Node<'_>) -> DriverResult<()>;

    /// Queues all the nodes of a graph.
    unsafe fn launch_graph(&self, stream: Stream, graph: Graph) -> DriverResult<()>;

    /// Destroys a graph of which no launch is pending, before its kernels are unloaded.
    unsafe fn destroy_graph(&self, graph: Graph) -> DriverResult<()>;
}
