//! Algorithms on views: compaction, scans in place, sorting and random numbers.
//!
//! They are ordinary kernels, so each runs on every backend and takes views of any layout. To set every element
//! to one value, use [`View::fill`](crate::View::fill).

mod compact;
mod random;
mod scan;
mod sort;

pub use compact::copy_if;
pub use random::Random;
pub use scan::{exclusive_scan, inclusive_scan};
pub use sort::{SortKey, sort, sort_by_key};
