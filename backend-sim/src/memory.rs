//! The simulator's memory: poisoned when fresh, fenced by margins, and remembered for a while once freed.

use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use einkorn_backend_gpu::driver::MemoryKind;
use parking_lot::Mutex;

/// The byte that fresh memory holds. Repeated, it is a huge number of any type, and no valid `bool`.
pub const POISON: u8 = 0x7b;

/// Bytes of poison on each side of a buffer, and its alignment.
const MARGIN: usize = 256;

/// How many freed allocations, and bytes of them, a device keeps so that their addresses stay recognisable.
const QUARANTINE: (usize, usize) = (256, 32 << 20);

/// The allocations of every device in the process, by the address of their lower margin.
static ALLOCATIONS: Mutex<BTreeMap<usize, Entry>> = Mutex::new(BTreeMap::new());

pub(crate) fn describe(kind: MemoryKind) -> &'static str {
    match kind {
        MemoryKind::Device => "device",
        MemoryKind::PageLocked => "page-locked",
        MemoryKind::Unified => "unified",
    }
}

/// Poisoned bytes between two margins.
pub(crate) struct Buffer {
    base: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a buffer owns its bytes, and lends them only as raw pointers.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub(crate) fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.checked_add(2 * MARGIN)?, MARGIN).ok()?;
        // SAFETY: the margins make the size nonzero.
        let mut buffer = Self { base: NonNull::new(unsafe { alloc::alloc(layout) })?, layout };
        buffer.poison();
        Some(buffer)
    }

    pub(crate) fn poison(&mut self) {
        // SAFETY: these are the bytes that `new` allocated.
        unsafe { self.base.write_bytes(POISON, self.layout.size()) };
    }

    pub(crate) fn start(&self) -> NonNull<u8> {
        // SAFETY: the lower margin is part of the allocation.
        unsafe { self.base.add(MARGIN) }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.layout.size() - 2 * MARGIN
    }

    /// Whether both margins still hold poison.
    pub(crate) fn is_intact(&self) -> bool {
        [0, MARGIN + self.bytes()].into_iter().all(|offset| {
            // SAFETY: a margin is inside the allocation, and was initialised by `new`.
            unsafe { self.base.add(offset).cast::<[u8; MARGIN]>().read() == [POISON; MARGIN] }
        })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: `new` allocated `base` with this layout.
        unsafe { alloc::dealloc(self.base.as_ptr(), self.layout) };
    }
}

struct Entry {
    /// Queued work holds a clone for each allocation that it names, so the count shows whether there is any.
    buffer: Arc<Buffer>,
    kind: MemoryKind,
    owner: u64,
    device: u32,
    freed: bool,
}

impl Entry {
    fn describe(&self) -> String {
        let (bytes, kind) = (self.buffer.bytes(), describe(self.kind));
        format!("the {bytes} bytes of {kind} memory at {:p}", self.buffer.start())
    }
}

/// The allocation that holds `address`, margins included.
fn find(all: &BTreeMap<usize, Entry>, address: usize) -> Option<&Entry> {
    let (base, entry) = all.range(..=address).next_back()?;
    (address - base < entry.buffer.layout.size()).then_some(entry)
}

#[derive(Default)]
struct Accounts {
    /// Bytes allocated, for each kind.
    used: [usize; 3],
    /// The key and size of each freed allocation, oldest first.
    freed: VecDeque<(usize, usize)>,
    freed_bytes: usize,
}

/// The memory of one open device.
pub(crate) struct Memory {
    owner: u64,
    device: u32,
    capacity: usize,
    accounts: Mutex<Accounts>,
}

/// An allocation that has been freed, and what was wrong with it.
pub(crate) struct Freed {
    pub(crate) bytes: usize,
    pub(crate) fault: Option<String>,
}

impl Memory {
    pub(crate) fn new(device: u32, capacity: usize) -> Self {
        static OWNERS: AtomicU64 = AtomicU64::new(0);
        Self { owner: OWNERS.fetch_add(1, Relaxed), device, capacity, accounts: Mutex::default() }
    }

    pub(crate) fn allocate(&self, kind: MemoryKind, bytes: usize) -> Option<NonNull<u8>> {
        let used = &mut self.accounts.lock().used[kind as usize];
        let total = used.checked_add(bytes).filter(|total| *total <= self.capacity)?;
        let buffer = Arc::new(Buffer::new(bytes)?);
        *used = total;
        let (key, start) = (buffer.base.addr().get(), buffer.start());
        let entry = Entry { buffer, kind, owner: self.owner, device: self.device, freed: false };
        ALLOCATIONS.lock().insert(key, entry);
        Some(start)
    }

    pub(crate) fn free(&self, kind: MemoryKind, address: NonNull<u8>) -> Result<Freed, String> {
        let mut accounts = self.accounts.lock();
        let mut all = ALLOCATIONS.lock();
        let key = address.addr().get().wrapping_sub(MARGIN);
        let Some(entry) = all.get_mut(&key).filter(|entry| entry.owner == self.owner) else {
            return Err(format!("{address:p} is not the start of an allocation of this device"));
        };
        if entry.freed {
            return Err(format!("{} have been freed already", entry.describe()));
        }
        if entry.kind != kind {
            return Err(format!("{} were freed as {} memory", entry.describe(), describe(kind)));
        }
        let fault = match Arc::get_mut(&mut entry.buffer) {
            None => Some("queued work still uses"),
            Some(buffer) if !buffer.is_intact() => Some("something wrote just outside"),
            Some(buffer) => {
                buffer.poison();
                None
            }
        };
        let freed = Freed {
            bytes: entry.buffer.bytes(),
            fault: fault.map(|what| format!("{what} {}", entry.describe())),
        };
        entry.freed = true;

        accounts.used[kind as usize] -= freed.bytes;
        while (accounts.freed.len() >= QUARANTINE.0 || accounts.freed_bytes + freed.bytes > QUARANTINE.1)
            && let Some((oldest, bytes)) = accounts.freed.pop_front()
        {
            accounts.freed_bytes -= bytes;
            all.remove(&oldest);
        }
        accounts.freed.push_back((key, freed.bytes));
        accounts.freed_bytes += freed.bytes;
        Ok(freed)
    }

    /// The allocation that holds a range, or `None` for ordinary host memory. A copy reaches every device.
    pub(crate) fn locate(
        address: NonNull<u8>,
        bytes: usize,
    ) -> Result<Option<(MemoryKind, Arc<Buffer>)>, String> {
        let all = ALLOCATIONS.lock();
        let Some(entry) = find(&all, address.addr().get()) else { return Ok(None) };
        if entry.freed {
            return Err(format!("{} have been freed", entry.describe()));
        }
        let offset = address.addr().get().checked_sub(entry.buffer.start().addr().get());
        if offset.and_then(|offset| offset.checked_add(bytes)).is_none_or(|end| end > entry.buffer.bytes()) {
            return Err(format!("{bytes} bytes at {address:p} do not lie within {}", entry.describe()));
        }
        Ok(Some((entry.kind, entry.buffer.clone())))
    }

    /// The allocations that a kernel's parameters point into. Any word that could be an address is taken as one.
    pub(crate) fn named_by(&self, parameters: &[u64]) -> Result<Vec<Arc<Buffer>>, String> {
        let all = ALLOCATIONS.lock();
        let mut buffers = Vec::new();
        for (index, word) in parameters.iter().enumerate() {
            let Some(entry) = usize::try_from(*word).ok().and_then(|address| find(&all, address)) else {
                continue;
            };
            let wrong = |why: &str| format!("parameter word {index} points into {}, {why}", entry.describe());
            if entry.freed {
                return Err(wrong("which have been freed"));
            }
            if entry.kind == MemoryKind::Device && entry.device != self.device {
                return Err(wrong(&format!("which are on device {} and not {}", entry.device, self.device)));
            }
            buffers.push(entry.buffer.clone());
        }
        Ok(buffers)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        ALLOCATIONS.lock().retain(|_, entry| entry.owner != self.owner);
    }
}
