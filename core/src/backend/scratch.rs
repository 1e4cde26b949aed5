//! The memory that a host instance keeps for its teams. A thread runs one team at a time, and takes a slot meanwhile.

use std::cell::Cell;

use parking_lot::Mutex;

use super::freeze;

/// The most scratch that a host team may have at each level.
pub(crate) const MOST_BYTES: usize = 1 << 30;

/// The slots for threads that launch while the instance's own are busy. Any further one allocates for itself.
const SPARE_SLOTS: usize = 8;

/// A cache line, which is aligned for every element type.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Line([u8; 64]);

/// A kernel's pieces of scratch lie here one after another, each in whole lines.
#[derive(Default)]
#[repr(align(128))]
struct Slot(Mutex<Vec<Line>>);

pub(crate) struct HostScratch(Box<[Slot]>);

thread_local! {
    /// The slot that this thread had last, whose lines are near it.
    static USUAL: Cell<usize> = const { Cell::new(0) };
}

impl HostScratch {
    pub(super) fn new(threads: usize) -> Self {
        Self((0..threads + SPARE_SLOTS).map(|_| Slot::default()).collect())
    }

    /// Lends `run` at least this many bytes, of any values.
    #[inline(never)]
    pub(crate) fn with(&self, bytes: usize, run: &mut dyn FnMut(&mut [Line])) {
        let mut numbers = (0..self.0.len()).map(|next| (USUAL.get() + next) % self.0.len());
        let mut slot = numbers.find_map(|number| self.0[number].0.try_lock().inspect(|_| USUAL.set(number)));
        let mut own = Vec::new();
        let (lines, count) = (slot.as_deref_mut().unwrap_or(&mut own), bytes.div_ceil(size_of::<Line>()));
        if lines.len() < count {
            *lines = Vec::new();
            assert!(
                lines.try_reserve_exact(count).is_ok(),
                "there is no memory for {bytes} bytes of scratch"
            );
            lines.resize(count, Line([0; 64]));
        }
        // SAFETY: the bytes are the slot's. An earlier kernel may have left the padding of its elements in them.
        unsafe { freeze(lines.as_mut_ptr().cast(), bytes) };
        run(lines);
    }

    /// Frees the slots that are not in use, and returns their bytes.
    pub(crate) fn release(&self) -> usize {
        let free =
            |slot: &Slot| slot.0.try_lock().map(|mut lines| size_of_val(&*std::mem::take(&mut *lines)));
        self.0.iter().filter_map(free).sum()
    }
}
