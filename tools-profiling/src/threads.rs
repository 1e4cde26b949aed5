//! What each thread has begun and not yet ended.

use std::collections::HashMap;
use std::thread::{self, ThreadId};

/// A stack for each thread. An empty one takes no room, so threads may come and go.
pub(crate) struct Stacks<T>(HashMap<ThreadId, Vec<T>>);

impl<T> Default for Stacks<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Stacks<T> {
    pub(crate) fn push(&mut self, thread: ThreadId, item: T) {
        self.0.entry(thread).or_default().push(item);
    }

    pub(crate) fn top(&self, thread: ThreadId) -> Option<&T> {
        self.0.get(&thread)?.last()
    }

    pub(crate) fn pop(&mut self, thread: ThreadId) -> Option<T> {
        let stack = self.0.get_mut(&thread)?;
        let item = stack.pop();
        if stack.is_empty() {
            self.0.remove(&thread);
        }
        item
    }
}

pub(crate) fn this_thread() -> ThreadId {
    thread::current().id()
}
