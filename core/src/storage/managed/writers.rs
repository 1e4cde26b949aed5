//! The launches that are writing a managed array right now.
//!
//! Shared and atomic handles are `Copy`, so two threads can launch with the same elements at once. In one memory that
//! is what the handles are for. In two, the second launch would move elements while the first still writes them.

use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::ranges::Ranges;
use crate::storage::Span;

/// A side, and offsets in it.
type Claim = (usize, Span);

#[derive(Clone, Default)]
pub(super) struct Writers(Arc<Mutex<SmallVec<[Claim; 2]>>>);

/// Lasts until its launch has run, or has been queued and booked.
pub(crate) struct Writing(Writers, Claim);

impl Writers {
    /// `None` while a launch is writing any of these bytes in another side.
    pub(super) fn admit(&self, side: usize, offsets: Span) -> Option<Writing> {
        let bytes = |span: &Span| span.runs().collect::<Ranges>();
        let mut claims = self.0.lock();
        let mut elsewhere = claims.iter().filter(|(other, _)| *other != side);
        if elsewhere.any(|(_, claimed)| !bytes(claimed).intersection(&bytes(&offsets)).is_empty()) {
            return None;
        }
        claims.push((side, offsets));
        Some(Writing(self.clone(), (side, offsets)))
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        let mut claims = self.0.0.lock();
        if let Some(at) = claims.iter().position(|claim| *claim == self.1) {
            claims.swap_remove(at);
        }
    }
}
