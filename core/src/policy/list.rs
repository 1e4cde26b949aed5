//! Loops over indices that the user lists.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeInclusive;
use std::ptr::NonNull;

use super::interval::Progression;
use super::sealed::Sealed;
use super::{Integer, Plan, Policy};
use crate::storage::{Access, Binder};
use crate::{DefaultMemory, Error, MemorySpace, Placement, Result, View};

/// Distinct indices in any order, kept where kernels run. A reference to one is a [`Policy`].
///
/// It is checked once, when it is made, so a kernel over it may write `y[i]` as it would over a range.
pub struct IndexList<T = usize, M = DefaultMemory> {
    /// Each index, extended to 64 bits.
    entries: View<u64, 1, M>,
    span: Option<RangeInclusive<i128>>,
    index: PhantomData<T>,
}

impl<T: Integer, M: MemorySpace> IndexList<T, M> {
    /// Copies `indices` to `place`. It fails if an index is listed twice.
    pub fn new(place: &impl Placement<Target = M>, label: &str, indices: &[T]) -> Result<Self> {
        let mut sorted = indices.to_vec();
        sorted.sort_unstable();
        if let Some(&[twice, _]) = sorted.array_windows().find(|[a, b]| a == b) {
            let mut places = (0..indices.len()).filter(|&place| indices[place] == twice);
            let places = [(); 2].map(|()| places.next().expect("it is listed twice"));
            return Err(Error::DuplicateIndex { label: label.to_owned(), index: twice.widen(), places });
        }
        let span = sorted.first().zip(sorted.last()).map(|(least, most)| least.widen()..=most.widen());
        let entries: Vec<u64> = indices.iter().map(|index| index.widen() as u64).collect();
        Ok(Self { entries: View::from_slice(place, label, &entries)?, span, index: PhantomData })
    }

    /// The label that errors and tools show.
    pub fn label(&self) -> &str {
        self.entries.label()
    }

    /// How many indices there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl<T: Integer, M: MemorySpace> fmt::Debug for IndexList<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IndexList").field("label", &self.label()).field("len", &self.len()).finish()
    }
}

impl<T: Integer, M: MemorySpace> Sealed for &IndexList<T, M> {}

impl<T: Integer, M: MemorySpace> Policy for &IndexList<T, M> {
    type Index = T;
    type Extra = ();

    fn __plan(&self, plan: &mut Plan<'_>, binder: &mut Binder<'_>) -> Result<()> {
        let mut entries = self.entries.view().raw;
        binder.view(&mut entries, Access::Read)?;
        plan.domain.list = NonNull::new(entries.pointer);
        plan.listed = self.span.clone();
        plan.set_axes(&[Progression { start: 0, count: self.len() as u128, step: 1 }])
    }
}
