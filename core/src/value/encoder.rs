//! Builds a launch's parameter block.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Capture;

/// A parameter block, and the labels of the views in it. A usual one needs no allocation.
#[derive(Default)]
pub struct Encoder<'a> {
    pub(crate) words: SmallVec<[u64; 128]>,
    pub(crate) labels: SmallVec<[&'a Arc<str>; 16]>,
}

impl<'a> Encoder<'a> {
    /// Appends a capture, on a word of its own.
    #[inline]
    pub(crate) fn push<T: Capture>(&mut self, value: &'a T) {
        let start = self.words.len();
        self.words.resize(start + T::LAYOUT.size.div_ceil(8), 0);
        value.__encode(self, 8 * start);
    }

    /// Writes a scalar, given by its bits extended with zeros, at a byte that is aligned for it.
    #[inline]
    pub(crate) fn scalar(&mut self, at: usize, bits: u64) {
        self.words[at / 8] |= bits << (8 * (at % 8));
    }

    /// Notes a view's label, and returns its number.
    #[inline]
    pub(crate) fn label(&mut self, label: &'a Arc<str>) -> u64 {
        self.labels.push(label);
        self.labels.len() as u64 - 1
    }
}
