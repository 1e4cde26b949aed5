//! The handle around an executor.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Weak};

use super::{Context, Executor, Identity};
use crate::Result;

/// An [`Executor`] that belongs to a runtime. Clones refer to the same executor and keep it alive.
#[derive(Clone)]
pub struct Instance(Arc<Shared>);

pub(super) struct Shared {
    context: Context,
    identity: Identity,
    executor: Arc<dyn Executor>,
}

impl Instance {
    /// Adds `executor` to the runtime, whose global fences then include it.
    pub fn new(context: &Context, executor: Arc<dyn Executor>) -> Self {
        let shared = Arc::new(Shared { context: context.clone(), identity: executor.identity(), executor });
        context.register(Arc::downgrade(&shared));
        Self(shared)
    }

    pub(super) fn upgrade(shared: &Weak<Shared>) -> Option<Self> {
        shared.upgrade().map(Self)
    }

    /// The runtime that the instance belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Which instance of which backend this is.
    #[inline]
    pub fn identity(&self) -> Identity {
        self.0.identity
    }

    /// The executor.
    #[inline]
    pub fn executor(&self) -> &dyn Executor {
        &*self.0.executor
    }

    /// The executor, if it is an `E`.
    pub fn downcast<E: Executor>(&self) -> Option<&E> {
        (self.executor() as &dyn Any).downcast_ref()
    }

    pub(crate) fn fence(&self, label: &str) -> Result<()> {
        self.context().admit("fence", label)?;
        self.context().tools().fence(label, self.identity(), || self.executor().wait())
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity().fmt(f)
    }
}
