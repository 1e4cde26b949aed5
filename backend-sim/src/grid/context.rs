//! What a running kernel sees, and the functions that it calls back.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::path::Path;
use std::ptr;

use corosensei::Yielder;

use super::{Launch, coordinates};
use crate::races::{Races, Sync, Thread};

/// The ways in which threads wait for each other. Mirrors `ek::sim::Meeting`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[allow(dead_code, reason = "only the kernel makes these")]
pub(super) enum Meeting {
    Barrier,
    BarrierOr,
    GroupBarrier,
    Shuffle,
    Ballot,
}

/// One thread's call of a barrier, a shuffle or a ballot.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) meeting: Meeting,
    pub(super) width: u32,
    pub(super) value: u32,
    pub(super) lane: u32,
    pub(super) line: u32,
}

/// Why a thread has stopped before its end.
pub(super) enum Request {
    Meet(Arrival),
    Pause,
    Undefined(String),
}

/// The state of the thread that is running. The scheduler rewrites it on every switch.
///
/// The fields down to `track_sync` mirror `ek::sim::Context`.
#[repr(C)]
pub(crate) struct Context {
    thread_index: Cell<[u32; 3]>,
    block_size: [u32; 3],
    block_index: Cell<[u32; 3]>,
    grid_size: [u32; 3],
    shared: Cell<*mut u8>,
    parameters: *const u64,
    meet: extern "C" fn(&Context, Meeting, u32, u32, u32, u32) -> u64,
    pause: extern "C" fn(&Context),
    undefined: unsafe extern "C" fn(&Context, *const c_char, *const c_char, u32),
    track_item: extern "C" fn(&Context, u64),
    track_access: unsafe extern "C" fn(&Context, *const c_void, u32, bool, *mut u64) -> bool,
    track_sync: extern "C" fn(&Context, *const c_void, Sync),

    run: unsafe extern "C" fn(*const Context),
    shared_bytes: usize,
    /// The coordinates of each thread of a block.
    thread_indices: Vec<[u32; 3]>,
    thread: Cell<Thread>,
    /// The threads of the present block that have not begun.
    pub(super) unstarted: Cell<(usize, usize)>,
    yielder: Cell<*const Yielder<u64, Request>>,
    pub(super) races: RefCell<Races>,
}

impl Context {
    pub(super) fn new(launch: &Launch) -> Self {
        let shape = &launch.shape;
        let threads = shape.block.iter().product();
        Self {
            thread_index: Cell::default(),
            block_size: shape.block,
            block_index: Cell::default(),
            grid_size: shape.grid,
            shared: Cell::new(ptr::null_mut()),
            parameters: launch.parameters.as_ptr(),
            meet,
            pause,
            undefined,
            track_item,
            track_access,
            track_sync,
            run: launch.kernel.run,
            shared_bytes: shape.shared_bytes as usize,
            thread_indices: (0..threads).map(|number| coordinates(number, shape.block)).collect(),
            thread: Cell::default(),
            unstarted: Cell::default(),
            yielder: Cell::new(ptr::null()),
            races: RefCell::new(Races::new(threads as usize)),
        }
    }

    pub(super) fn threads(&self) -> usize {
        self.thread_indices.len()
    }

    pub(super) fn thread(&self) -> Thread {
        self.thread.get()
    }

    pub(super) fn switch_block(&self, block: u32, slot: usize, shared: *mut u8, unstarted: Range<usize>) {
        self.block_index.set(coordinates(block, self.grid_size));
        self.shared.set(shared);
        self.unstarted.set((unstarted.start, unstarted.end));
        self.thread.set(Thread { block, slot, number: 0 });
    }

    pub(super) fn switch_thread(&self, number: usize) {
        self.thread_index.set(self.thread_indices[number]);
        self.thread.set(Thread { number, ..self.thread.get() });
    }

    /// The body of a fiber: runs threads that have not begun, one after another, until there are none.
    /// So a block whose threads never wait needs one fiber and one switch.
    ///
    /// # Safety
    ///
    /// As for [`Launch::run`], and `yielder` belongs to the calling fiber.
    pub(super) unsafe fn run_threads(&self, yielder: &Yielder<u64, Request>) {
        self.yielder.set(yielder);
        while let (start, end) = self.unstarted.get()
            && start < end
        {
            // Odd blocks go backwards, which exposes code that counts on an order among threads.
            let backwards = self.thread.get().block % 2 == 1;
            self.unstarted.set(if backwards { (start, end - 1) } else { (start + 1, end) });
            self.switch_thread(if backwards { end - 1 } else { start });
            // SAFETY: the launch keeps the kernel loaded, and the caller vouches for its parameters.
            unsafe { (self.run)(self) };
        }
    }

    fn suspend(&self, request: Request) -> u64 {
        let yielder = self.yielder.get();
        // SAFETY: only a kernel calls this, and each fiber stores its own yielder when it starts or resumes.
        let reply = unsafe { &*yielder }.suspend(request);
        self.yielder.set(yielder);
        reply
    }

    /// Blocks take over each other's shared memory, so an address in it is qualified by the block.
    fn place(&self, address: *const c_void) -> (Option<u32>, usize) {
        let is_shared = address.addr().wrapping_sub(self.shared.get().addr()) < self.shared_bytes;
        (is_shared.then(|| self.thread().block), address.addr())
    }
}

extern "C" fn meet(context: &Context, meeting: Meeting, width: u32, value: u32, lane: u32, line: u32) -> u64 {
    context.suspend(Request::Meet(Arrival { meeting, width, value, lane, line }))
}

extern "C" fn pause(context: &Context) {
    context.suspend(Request::Pause);
}

/// The scheduler never resumes the thread that calls this.
unsafe extern "C" fn undefined(context: &Context, what: *const c_char, file: *const c_char, line: u32) {
    let report = {
        let [what, file] = [what, file].map(|text| {
            // SAFETY: the dialect passes a string literal and, unless null, the compiler's name for the file.
            if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } }
        });
        let file = file.to_string_lossy();
        let file = if Path::new(&*file).ends_with("kernel.cpp") { "kernel.cpp" } else { &file };
        format!("undefined behaviour at {file}:{line}: {}", what.to_string_lossy())
    };
    context.suspend(Request::Undefined(report));
}

extern "C" fn track_item(context: &Context, item: u64) {
    context.races.borrow_mut().begin_item(context.thread(), item);
}

unsafe extern "C" fn track_access(
    context: &Context,
    address: *const c_void,
    bytes: u32,
    write: bool,
    other_item: *mut u64,
) -> bool {
    let (thread, place) = (context.thread(), context.place(address));
    let conflict = context.races.borrow_mut().access(thread, place, bytes as usize, write);
    // SAFETY: the dialect's contract has the kernel pass a place for the item.
    conflict.inspect(|item| unsafe { other_item.write(*item) }).is_some()
}

extern "C" fn track_sync(context: &Context, address: *const c_void, sync: Sync) {
    let atomic = (!address.is_null()).then(|| context.place(address));
    context.races.borrow_mut().synchronise(context.thread(), atomic, sync);
}
