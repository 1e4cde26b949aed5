//! Numbers that no two running items hold at once.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::Atomic;
use crate::backend::Engine;
use crate::ir::{Layout, Type};
use crate::storage::{Binder, RawView};
use crate::value::Encoder;
use crate::{Capture, DefaultMemory, DeviceType, Error, ExecutionSpace, MemorySpace, Result, View};

/// The words between two flags on the host, which keep each on a cache line of its own.
const HOST_SPACING: usize = 32;

/// The numbers below a count, which running items take and give back. A number picks the item's private slot in a
/// work array that has one for each token rather than for each item.
///
/// ```
/// use einkorn_core::atomic::UniqueTokens;
/// use einkorn_core::{ExecutionSpace, Result, Sum, View, kernel};
///
/// fn sum_of_triangles<S: ExecutionSpace>(space: &S, n: usize, width: usize) -> Result<usize> {
///     let mut pool = UniqueTokens::new(space, "tokens")?;
///     let mut rows = View::<usize, 2, _>::zeros(space, "rows", [pool.len(), width])?;
///     let (tokens, work) = (pool.tokens(), rows.shared());
///     space.parallel_reduce("triangles", 0..n, Sum, kernel!(|i| tokens.with(|slot| {
///         work[[slot, 0]] = i;
///         for k in 1..width {
///             work[[slot, k]] = work[[slot, k - 1]] + k;
///         }
///         work[[slot, width - 1]]
///     })))
/// }
/// ```
pub struct UniqueTokens<M = DefaultMemory> {
    /// The first word of each row is 1 while its token is held.
    flags: View<u32, 2, M>,
}

impl<M: MemorySpace> UniqueTokens<M> {
    /// As many tokens as the space runs items at once, so that none has to wait.
    pub fn new(space: &impl ExecutionSpace<Memory = M>, label: &str) -> Result<Self> {
        Self::with_len(space, label, space.concurrency())
    }

    /// Exactly `len` tokens, from 1 to `u32::MAX`. An item that finds all of them taken waits for one.
    pub fn with_len(space: &impl ExecutionSpace<Memory = M>, label: &str, len: usize) -> Result<Self> {
        if !(1..=u32::MAX as usize).contains(&len) {
            let reason = format!("there must be between 1 and {} tokens, not {len}", u32::MAX);
            return Err(Error::view("make", label, reason));
        }
        let on_host = matches!(space.instance().executor().engine(), Engine::Host(_));
        Ok(Self { flags: View::zeros(space, label, [len, if on_host { HOST_SPACING } else { 1 }])? })
    }

    /// The number of tokens.
    #[allow(clippy::len_without_is_empty, reason = "there is always a token")]
    pub fn len(&self) -> usize {
        self.flags.extent(0)
    }

    /// The handle through which a kernel's items take tokens.
    pub fn tokens(&mut self) -> Tokens<'_, M> {
        let RawView { pointer, extents: [len, _], strides: [spacing, _], owner, on_host } =
            self.flags.view_mut().raw;
        let column = RawView { pointer, extents: [len], strides: [spacing], owner, on_host };
        // SAFETY: the flags are borrowed exclusively for as long as the handle lives.
        Tokens { flags: unsafe { Atomic::from_raw(column) } }
    }
}

impl<M: MemorySpace> std::fmt::Debug for UniqueTokens<M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UniqueTokens").field("label", &self.flags.label()).field("len", &self.len()).finish()
    }
}

/// What a kernel captures to use [`UniqueTokens`].
pub struct Tokens<'a, M = DefaultMemory> {
    flags: Atomic<'a, u32, 1, M>,
}

/// Gives a token back when it is dropped.
struct Held<'a>(&'a AtomicU32);

impl Drop for Held<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.store(0, Release);
    }
}

impl<M> Tokens<'_, M> {
    /// Calls `body` with a number below [`len`](Self::len) that no other item holds until it returns or fails.
    ///
    /// Taking the number acquires and giving it back releases, so its holders see each other's writes. An item holds
    /// one token at a time, since items that wait for a second could wait for ever: a launch whose `body` takes
    /// another is an error. Outside a kernel it panics unless the tokens are in plain host memory.
    #[inline]
    #[track_caller]
    pub fn with<R>(&self, body: impl FnOnce(usize) -> R) -> R {
        let (token, _held) = take(&self.flags.raw);
        body(token)
    }

    /// The number of tokens.
    #[inline(always)]
    #[allow(clippy::len_without_is_empty, reason = "there is always a token")]
    pub fn len(&self) -> usize {
        self.flags.len()
    }
}

#[track_caller]
fn take<'a>(flags: &RawView<'a, u32, 1>) -> (usize, Held<'a>) {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        /// A thread asks first for the token that it had last, whose slot is still in its cache.
        static LAST: Cell<usize> = Cell::new(THREADS.fetch_add(1, Relaxed));
    }
    let first = LAST.get() % flags.len();
    loop {
        for token in (first..flags.len()).chain(0..first) {
            // SAFETY: the host reaches the flag, which is borrowed for `'a` and only used atomically.
            let flag = unsafe { AtomicU32::from_ptr(flags.reached_element([token])) };
            if flag.load(Relaxed) == 0 && flag.swap(1, Acquire) == 0 {
                LAST.set(token);
                return (token, Held(flag));
            }
        }
        std::thread::yield_now();
    }
}

impl<M> Clone for Tokens<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Tokens<'_, M> {}

impl<M> std::fmt::Debug for Tokens<'_, M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tokens").field("label", self.flags.raw.label()).field("len", &self.len()).finish()
    }
}

// SAFETY: on a device it is its flags.
unsafe impl<M> DeviceType for Tokens<'_, M> {
    const LAYOUT: Layout = Atomic::<u32, 1, M>::LAYOUT;

    fn describe() -> Type {
        Atomic::<u32, 1, M>::describe()
    }
}

// SAFETY: it holds only its flags, and visits them.
unsafe impl<M> Capture for Tokens<'_, M> {
    #[inline]
    fn __bind(&mut self, binder: &mut Binder<'_>) -> Result<()> {
        self.flags.__bind(binder)
    }

    #[inline]
    fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize) {
        self.flags.__encode(to, at);
    }
}
