//! Fibers, and the stacks that they share with later launches.

use std::marker::PhantomData;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use parking_lot::Mutex;

use super::context::{Context, Request};

/// Twice the local memory that CUDA allows a thread. Only the pages that are touched cost anything.
const STACK_BYTES: usize = 1 << 20;

/// Mapping a stack costs far more than running most threads, so the process keeps those it has made.
static POOL: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// The stacks that one launch has taken from the pool and is not using.
#[derive(Default)]
pub(super) struct Stacks(Vec<DefaultStack>);

impl Drop for Stacks {
    fn drop(&mut self) {
        POOL.lock().append(&mut self.0);
    }
}

/// Runs a block's threads until one has to wait, and then stays with that thread.
pub(super) struct Fiber<'a> {
    /// `None` once it has returned.
    coroutine: Option<Coroutine<u64, Request, (), DefaultStack>>,
    context: PhantomData<&'a Context>,
}

impl<'a> Fiber<'a> {
    /// # Safety
    ///
    /// As for [`Launch::run`](super::Launch::run).
    pub(super) unsafe fn new(context: &'a Context, stacks: &mut Stacks) -> Result<Self, String> {
        let stack = match stacks.0.pop().or_else(|| POOL.lock().pop()) {
            Some(stack) => stack,
            None => {
                DefaultStack::new(STACK_BYTES).map_err(|error| format!("no room for a stack: {error}"))?
            }
        };
        // SAFETY: the closure borrows only `context`, which the lifetime makes outlive the fiber. The yielder is
        // the fiber's own, and the caller vouches for the launch.
        let coroutine =
            unsafe { Coroutine::with_stack_unchecked(stack, move |yielder, _| context.run_threads(yielder)) };
        Ok(Self { coroutine: Some(coroutine), context: PhantomData })
    }

    /// Gives a waiting thread its result. Returns what the fiber's thread now asks for, unless none is left.
    pub(super) fn resume(&mut self, reply: u64, stacks: &mut Stacks) -> Option<Request> {
        match self.coroutine.as_mut()?.resume(reply) {
            CoroutineResult::Yield(request) => Some(request),
            CoroutineResult::Return(()) => {
                stacks.0.extend(self.coroutine.take().map(Coroutine::into_stack));
                None
            }
        }
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        if let Some(coroutine) = &mut self.coroutine {
            // SAFETY: the kernel's frames cannot be unwound, and need not be: neither they nor the callbacks
            // own anything while suspended.
            unsafe { coroutine.force_reset() };
        }
    }
}
