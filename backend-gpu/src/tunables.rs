//! Every number that trades one kind of speed for another. None changes a result's correctness.

/// The most operations that a body may have and still be unrolled.
pub(crate) const LIGHT_WEIGHT: u64 = 400;
/// The most operations that a body may have and be unrolled further, in a reduction or a scan.
pub(crate) const TINY_WEIGHT: u64 = 60;

/// The items that a thread takes at once from a light body.
pub(crate) const ITEMS: u32 = 4;
/// The same, for a tiny body in a reduction over one axis, which has only loads to hide latency with.
pub(crate) const REDUCTION_ITEMS: u32 = 8;
/// Threads take their items singly in a loop that fills at most this fraction of the device.
pub(crate) const SHORT_FRACTION: u64 = 2;
/// The largest value of a reducer that is kept in registers several times over.
pub(crate) const SMALL_VALUE_BYTES: usize = 64;
/// The largest capture that each thread copies, in order to specialise the views in it.
pub(crate) const COPIED_CAPTURE_BYTES: usize = 2048;
/// The distance between a thread's items over one axis. In a box they are neighbours.
pub(crate) const SPACING: u32 = 128;

/// The largest block that the occupancy calculator is offered.
pub(crate) const THREADS: u32 = 256;
/// The same, for a light reduction: larger blocks leave fewer values for the last one to fold.
pub(crate) const REDUCTION_THREADS: u32 = 512;
/// The block of a scan, a power of two.
pub(crate) const TILE_THREADS: u32 = 128;
/// The smallest block that a short loop is cut into, to reach more of the device's units.
pub(crate) const FEWEST_THREADS: u32 = 128;
/// The threads along the innermost axis of a box.
pub(crate) const ROW_THREADS: u32 = 64;
/// The same, when another view is contiguous along the next axis, as in a transpose.
pub(crate) const CROSSED_ROW_THREADS: u32 = 8;

/// A reduction's grid, as a multiple of the blocks that the device holds at once.
pub(crate) const REDUCTION_WAVES: u64 = 4;
/// A light reduction stays in one block, and so waits for no other, up to this many slots a thread.
pub(crate) const ONE_BLOCK_SLOTS: u64 = 2;

/// The bytes of values that a thread of a scan takes at once.
pub(crate) const ROW_BYTES: usize = 256;
/// The most values in such a row. It divides the narrowest warp.
pub(crate) const ROW_ITEMS: u32 = 32;
/// The same, in a box, where each item is located by a multiplication.
pub(crate) const BOX_ROW_ITEMS: u32 = 8;

/// The lanes of a team whose size is left to the backend.
pub(crate) const TEAM_LANES: u32 = 128;
/// The lanes of a thread, in a kernel that has vector loops and asks for no length.
pub(crate) const VECTOR_LENGTH: u32 = 4;
/// An instance's arena for scratch takes at most this fraction of the device's memory.
pub(crate) const ARENA_FRACTION: usize = 2;

/// How long the host watches for a reduction's result before it asks the driver to wait.
pub(crate) const POLLING: std::time::Duration = std::time::Duration::from_micros(200);
/// An instance remembers between one and two times this many unfinished launches, and then waits for the oldest.
pub(crate) const LOGGED_LAUNCHES: usize = 2048;

/// The most launches in a graph. The device starts on these while the host records the next.
pub(crate) const GRAPH_NODES: usize = 64;
/// The recordings that an instance remembers, and so the most graphs that it has.
pub(crate) const RECORDINGS: usize = 32;
/// A graph is built anew after this many updates, since HIP keeps the arguments of each for the graph's life.
pub(crate) const GRAPH_UPDATES: usize = 1 << 14;
/// The workspaces that an instance keeps. A launch that needs more borrows it, and stays out of graphs.
pub(crate) const KEPT_WORKSPACE_BYTES: usize = 256 << 10;

/// The pool keeps at most this fraction of the device's memory, for each kind, when it has to allocate.
pub(crate) const POOL_FRACTION: usize = 4;
/// The pool has this many sizes between one power of two and the next.
pub(crate) const POOL_SIZES: usize = 8;
/// The pool never rounds a size up to more than a multiple of this.
pub(crate) const POOL_GRAIN: usize = 2 << 20;
/// The pool waits for host-reachable blocks of one size, rather than allocate, once this much is still in use.
pub(crate) const POOL_BUSY_BYTES: usize = 64 << 20;
