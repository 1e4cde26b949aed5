//! Views that a kernel chooses among at run time.

use crate::{Capture, Error, Result, device};

/// Borrowed views or handles, of any extents, that one launch can reach by number: the halo buffers of a block, say.
///
/// Read through a pack of [`ViewRef`](crate::ViewRef)s, and write through a pack of [`Shared`](crate::Shared) handles.
/// The pack travels with the launch like any other capture, so making one allocates nothing.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Pack, Result, View, kernel};
///
/// fn number_all<S: ExecutionSpace>(space: &S, buffers: &mut [View<usize, 1, S::Memory>]) -> Result<()> {
///     let longest = buffers.iter().map(|buffer| buffer.len()).max().unwrap_or(0);
///     let pack = Pack::new(buffers.iter_mut().map(|buffer| buffer.shared()))?;
///     space.parallel_for("number", [0..pack.len(), 0..longest], kernel!(|[b, i]| {
///         let buffer = pack.get(b);
///         if i < buffer.len() {
///             buffer.store(i, b);
///         }
///     }))
/// }
/// ```
#[derive(Clone, Copy, Debug, Capture)]
pub struct Pack<V, const CAPACITY: usize = 32> {
    views: [Option<V>; CAPACITY],
    count: usize,
}

impl<V: Capture + Copy> Pack<V> {
    /// Packs up to 32 views.
    pub fn new(views: impl IntoIterator<Item = V>) -> Result<Self> {
        Self::from_views(views)
    }
}

impl<V: Capture + Copy, const CAPACITY: usize> Pack<V, CAPACITY> {
    /// Packs up to `CAPACITY` views: `Pack::<_, 100>::from_views(views)`.
    pub fn from_views(views: impl IntoIterator<Item = V>) -> Result<Self> {
        let mut pack = Self { views: [None; CAPACITY], count: 0 };
        for view in views {
            let Some(slot) = pack.views.get_mut(pack.count) else {
                let reason =
                    format!("the pack has room for {CAPACITY}; give it more with `Pack::<_, N>::from_views`");
                return Err(Error::view("pack", &format!("number {CAPACITY}"), reason));
            };
            *slot = Some(view);
            pack.count += 1;
        }
        Ok(pack)
    }
}

#[device]
impl<V: Capture + Copy, const CAPACITY: usize> Pack<V, CAPACITY> {
    /// The number of views.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no views.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The view with this number. It panics, or fails the item, unless `number < self.len()`.
    pub fn get(&self, number: usize) -> V {
        assert!(number < self.count, "a pack of {} views has no number {}", self.count, number);
        match self.views[number] {
            Some(view) => view,
            None => unreachable!(),
        }
    }
}
