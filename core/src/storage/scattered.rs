//! Gives each host thread its own copy of the views that a launch scatters into.
//!
//! A thread's loops should find its copy as they find any view: in the kernel's captures, which stay in registers.
//! So binding notes where each [`Scatter`](crate::atomic::Scatter) lies in the kernel, and each thread runs a duplicate of
//! the kernel whose handles point at its copies. A loop that never asks for the duplicate still adds, atomically.

use std::alloc::Layout;
use std::cell::{Cell, UnsafeCell};
use std::ops::Range;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::RawView;
use crate::backend::device::MAX_RANK;
use crate::backend::{Engine, Threads};

/// What zeroing and summing one element of a copy costs, in the operations that a kernel's weight counts.
const ELEMENT_WEIGHT: u64 = 2;

/// The most memory that the copies of one view may take together.
const MOST_BYTES: u64 = 2 << 30;

/// The fewest elements of copies that are worth one more thread to sum.
const WORTH_A_THREAD: usize = 16_384;

/// Keeps two threads' memory off the same pair of cache lines.
const LINE: usize = 128;

thread_local! {
    /// The part of a launch with copies that this thread is running, or null.
    static RUNNING: Cell<*mut Part> = const { Cell::new(std::ptr::null_mut()) };
}

/// Adds the elements of some copies that have these row-major numbers to the target's view.
type Merge = unsafe fn(&Target, &[NonNull<u8>], Range<usize>);

/// One handle of a launch.
#[derive(Clone)]
pub(crate) struct Target {
    /// The address of its pointer to a private copy.
    field: usize,
    /// The addresses of the kernel that holds it, and that kernel's weight.
    kernel: Option<(Range<usize>, u32)>,
    pub(crate) elements: *mut u8,
    /// Each extent and stride.
    pub(crate) axes: SmallVec<[(usize, usize); MAX_RANK]>,
    len: usize,
    element_bytes: usize,
    merge: Merge,
}

/// The handles that a launch on the host has bound.
#[derive(Default)]
pub(crate) struct Scattered(Vec<Target>);

impl Scattered {
    pub(crate) fn note<T, const RANK: usize>(
        &mut self,
        view: &RawView<'_, T, RANK>,
        field: &*mut T,
        merge: Merge,
    ) {
        self.0.push(Target {
            field: std::ptr::from_ref(field).addr(),
            kernel: None,
            elements: view.pointer.cast(),
            axes: view.extents.into_iter().zip(view.strides).collect(),
            len: view.len(),
            element_bytes: size_of::<T>(),
            merge,
        });
    }

    /// Notes that `kernel` has been bound. It does not move again before it runs.
    #[inline]
    pub(crate) fn bound<K>(&mut self, kernel: &K, weight: u32) {
        let start = std::ptr::from_ref(kernel).addr();
        let addresses = start..start + size_of::<K>();
        for target in self.0.iter_mut().filter(|target| addresses.contains(&target.field)) {
            target.kernel = Some((addresses.clone(), weight));
        }
    }

    /// The threads for a launch of `items`, if any of its handles is worth copies.
    #[inline]
    pub(crate) fn copies<'a>(&self, engine: &Engine<'a>, items: u64) -> Option<Copies<'a>> {
        match *engine {
            Engine::Host(threads) if !self.0.is_empty() => Copies::new(&self.0, threads, items),
            _ => None,
        }
    }
}

/// Zeroed memory.
struct Buffer(NonNull<u8>, Layout);

impl Buffer {
    fn new(bytes: usize, align: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), align.max(LINE)).ok()?.pad_to_align();
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) }).map(|start| Self(start, layout))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { std::alloc::dealloc(self.0.as_ptr(), self.1) }
    }
}

/// What one thread has to itself. It is filled when the thread first needs it, so its pages lie near that thread.
struct Part {
    targets: *const [Target],
    /// A copy for each target, unless it has not been needed or there was no memory for it.
    copies: Vec<Option<Buffer>>,
    /// The duplicate of the kernel at each address.
    kernels: Vec<(usize, Buffer)>,
}

impl Part {
    /// # Safety
    ///
    /// `kernel` has this layout, and the part's targets are live.
    #[inline(never)]
    unsafe fn duplicate(&mut self, kernel: *const u8, layout: Layout) -> *const u8 {
        let addresses = kernel.addr()..kernel.addr() + layout.size();
        if let Some((_, known)) = self.kernels.iter().find(|(address, _)| *address == addresses.start) {
            return known.0.as_ptr();
        }
        // SAFETY: the caller's promise.
        let targets = unsafe { &*self.targets };
        let is_inside =
            |target: &Target| target.kernel.as_ref().is_some_and(|(known, _)| *known == addresses);
        let wanted = targets.iter().any(is_inside);
        let Some(Buffer(duplicate, _)) = wanted
            .then(|| Buffer::new(layout.size(), layout.align()))
            .flatten()
            .map(|buffer| &self.kernels.push_mut((addresses.start, buffer)).1)
        else {
            return kernel;
        };
        // SAFETY: a kernel's captures own nothing, and the duplicate is never dropped.
        unsafe { duplicate.as_ptr().copy_from_nonoverlapping(kernel, layout.size()) };
        self.copies.resize_with(targets.len(), || None);
        for (target, copy) in targets.iter().zip(&mut self.copies).filter(|(target, _)| is_inside(target)) {
            *copy = Buffer::new(target.len * target.element_bytes, target.element_bytes);
            if let Some(Buffer(elements, _)) = copy {
                // SAFETY: the handle's pointer lies at this offset in the kernel, and so in the duplicate.
                unsafe { duplicate.add(target.field - addresses.start).cast().write(elements.as_ptr()) };
            }
        }
        duplicate.as_ptr()
    }
}

/// The kernel that this thread should run in place of `kernel`.
///
/// # Safety
///
/// The result is used only by this thread, and only until the caller's part of the launch ends.
#[inline(always)]
pub(crate) unsafe fn for_this_thread<K>(kernel: &K) -> &K {
    // SAFETY: `RUNNING` holds a part only while this thread has it to itself, and its duplicates last as long.
    match unsafe { RUNNING.get().as_mut() } {
        None => kernel,
        // SAFETY: as above.
        Some(part) => unsafe {
            &*part.duplicate(std::ptr::from_ref(kernel).cast(), Layout::new::<K>()).cast()
        },
    }
}

/// Sets `RUNNING` until it is dropped.
struct Running(*mut Part);

impl Running {
    fn enter(part: *mut Part) -> Self {
        Self(RUNNING.replace(part))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.set(self.0);
    }
}

/// A launch's threads, each with copies of its own. Dropping it adds the copies to the views.
pub(crate) struct Copies<'a> {
    /// A launch that is too small to share runs on the calling thread, as part 0.
    _caller: Running,
    threads: &'a dyn Threads,
    parts: Vec<UnsafeCell<Part>>,
    targets: Vec<Target>,
}

// SAFETY: each part is used by one thread at a time, and the targets' elements are only added to, atomically.
unsafe impl Sync for Copies<'_> {}

impl<'a> Copies<'a> {
    fn new(targets: &[Target], threads: &'a dyn Threads, items: u64) -> Option<Self> {
        let pays = |target: &&Target| {
            let elements = (target.len as u64).saturating_mul(threads.count() as u64);
            let work = target.kernel.as_ref().map_or(0, |(_, weight)| items.saturating_mul((*weight).into()));
            (1..=MOST_BYTES / target.element_bytes as u64).contains(&elements)
                && elements * ELEMENT_WEIGHT <= work
        };
        let targets: Vec<Target> = targets.iter().filter(pays).cloned().collect();
        let part =
            |_| UnsafeCell::new(Part { targets: &raw const *targets, copies: vec![], kernels: vec![] });
        let parts: Vec<_> = (0..if targets.is_empty() { 0 } else { threads.count() }).map(part).collect();
        Some(Self { _caller: Running::enter(parts.first()?.get()), threads, parts, targets })
    }

    fn part(&self, number: usize) -> *mut Part {
        self.parts[number].get()
    }

    /// The copies of one target. No part is running.
    fn of(&self, target: usize) -> SmallVec<[NonNull<u8>; 64]> {
        // SAFETY: nothing changes the parts any more.
        let parts = self.parts.iter().map(|part| unsafe { &*part.get() });
        parts.filter_map(|part| Some(part.copies.get(target)?.as_ref()?.0)).collect()
    }

    /// Adds one of `shares` equal stretches of every copy to its view.
    fn merge(&self, share: usize, shares: usize) {
        for (position, target) in self.targets.iter().enumerate() {
            let stretch = target.len.div_ceil(shares);
            let numbers = (share * stretch).min(target.len)..((share + 1) * stretch).min(target.len);
            // SAFETY: the copies are this target's, the stretches are disjoint, and the launch still has the view.
            unsafe { (target.merge)(target, &self.of(position), numbers) };
        }
    }
}

// SAFETY: the threads inside make the calls.
unsafe impl Threads for Copies<'_> {
    fn count(&self) -> usize {
        self.threads.count()
    }

    fn run(&self, parts: usize, part: &(dyn Fn(usize) + Sync)) {
        // Part 0 may run elsewhere, and this thread may do unrelated work while it waits.
        let _none = Running::enter(std::ptr::null_mut());
        self.threads.run(parts, &|number| {
            let _own = Running::enter(self.part(number));
            part(number);
        });
    }
}

impl Drop for Copies<'_> {
    fn drop(&mut self) {
        let (_none, this) = (Running::enter(std::ptr::null_mut()), &*self);
        let elements = this.targets.iter().enumerate().map(|(at, target)| target.len * this.of(at).len());
        match (elements.sum::<usize>() / WORTH_A_THREAD).min(this.count()) {
            0 | 1 => this.merge(0, 1),
            shares => this.threads.run(shares, &|share| this.merge(share, shares)),
        }
    }
}
