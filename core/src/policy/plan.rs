//! A policy with its types forgotten.

use std::ops::{Range, RangeInclusive};

use super::interval::Progression;
use super::{LoopIndex, Schedule};
use crate::backend::Instance;
use crate::backend::device::{Axis, Domain, MAX_RANK, Tuning};
use crate::backend::scratch::HostScratch;
use crate::settings::Simd;
use crate::{Error, Result};

/// The axes from the first to the last.
const ROW_MAJOR: [u8; MAX_RANK] = [0, 1, 2, 3, 4, 5, 6, 7];

/// What a policy asks of one launch.
pub struct Plan<'a> {
    pub(crate) label: &'a str,
    pub(crate) domain: Domain,
    pub(crate) items: u64,
    pub(crate) tuning: Tuning,
    pub(crate) cutting: Cutting,
    /// The widest vectors that the user allows host loops.
    pub(crate) simd: Option<Simd>,
    pub(crate) scratch: &'a HostScratch,
    /// The loop order that the user asked for.
    pub(super) order: Option<[u8; MAX_RANK]>,
    /// The least and the greatest entry of an index list.
    pub(super) listed: Option<RangeInclusive<i128>>,
    signed: bool,
}

/// How the user wants the items shared among host threads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cutting {
    pub(crate) schedule: Option<Schedule>,
    pub(crate) chunk: Option<u64>,
}

impl<'a> Plan<'a> {
    /// A loop over `I` with no items.
    #[inline]
    pub(crate) fn new<I: LoopIndex>(label: &'a str, instance: &'a Instance) -> Self {
        Self {
            label,
            domain: Domain { rank: I::RANK, axes: Default::default(), order: ROW_MAJOR, list: None },
            items: 0,
            tuning: Tuning::default(),
            cutting: Cutting::default(),
            simd: instance.context().settings().get_simd(),
            scratch: instance.scratch(),
            order: None,
            listed: None,
            signed: I::SIGNED,
        }
    }

    /// The error for a launch that cannot be made.
    #[cold]
    pub(crate) fn refuse(&self, reason: String) -> Error {
        Error::Launch { kernel: self.label.to_owned(), reason }
    }

    pub(super) fn set_axes(&mut self, axes: &[Progression]) -> Result<()> {
        let empty = axes.iter().any(|axis| axis.count == 0);
        let items = axes.iter().try_fold(1_u64, |items, axis| items.checked_mul(axis.count.try_into().ok()?));
        self.items = match items {
            _ if empty => 0,
            Some(items) => items,
            None => {
                let counts: Vec<_> = axes.iter().map(|axis| axis.count.to_string()).collect();
                let (counts, most) = (counts.join(" x "), u64::MAX);
                return Err(self.refuse(format!("it has {counts} items, and the most is {most}")));
            }
        };
        for (to, axis) in self.domain.axes.iter_mut().zip(axes) {
            // The other axes of an empty box may be too long to count.
            *to = Axis {
                start: axis.start as u64,
                count: if empty { 0 } else { axis.count as u64 },
                step: axis.step,
            };
        }
        Ok(())
    }

    /// Lets the loops nest as the user asked, or else with `innermost` inside. Until then they are row-major.
    pub(crate) fn reorder(&mut self, innermost: Option<u8>) {
        let rank = self.domain.rank;
        match (self.order, innermost) {
            (Some(order), _) => self.domain.order = order,
            (None, Some(0)) => self.domain.order[..rank].reverse(),
            (None, Some(axis)) => self.domain.order[axis.into()..rank].rotate_left(1),
            (None, None) => {}
        }
    }

    /// Whether the items' indices rise in the order of the loops.
    pub(crate) fn is_ascending(&self) -> bool {
        self.domain.order == ROW_MAJOR && self.domain.list.is_none()
    }

    /// For each axis, the positions whose indices lie in `safe`.
    pub(crate) fn positions_in(&self, safe: &[Range<i128>; MAX_RANK]) -> [Range<u64>; MAX_RANK] {
        let mut positions: [Range<u64>; MAX_RANK] = Default::default();
        let axes = &self.domain.axes[..self.domain.rank];
        for ((positions, axis), safe) in positions.iter_mut().zip(axes).zip(safe) {
            if let Some(listed) = &self.listed {
                if safe.contains(listed.start()) && safe.contains(listed.end()) {
                    *positions = 0..axis.count;
                }
                continue;
            }
            let start = if self.signed { i128::from(axis.start as i64) } else { axis.start.into() };
            let below = |bound: i128| {
                let distance = bound.saturating_sub(start).max(0) as u128;
                let steps = if axis.step == 1 { distance } else { distance.div_ceil(axis.step.into()) };
                steps.min(axis.count.into()) as u64
            };
            let first = below(safe.start);
            *positions = first..below(safe.end).max(first);
        }
        positions
    }
}
