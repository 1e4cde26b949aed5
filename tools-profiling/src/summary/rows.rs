//! The tree of totals, in bounded memory.

use std::collections::HashMap;
use std::time::Duration;

use einkorn_core::tools::{LaunchShape, Pattern};

use super::pace::Pace;
use crate::text::{LABEL_BYTES, clip};

/// The region that everything lies in.
pub(super) const ROOT: usize = 0;

/// How many labels of one kind a region keeps apart. Regions get fewer, since each has rows of its own.
const REGION_LABELS: usize = 100;
const OTHER_LABELS: usize = 1000;

/// Beyond this many rows, new ones are folded together at the top level.
const ROWS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Region,
    Section,
    Kernel { pattern: Pattern, space: &'static str },
    Fence { space: &'static str },
    Copy { to: &'static str, from: &'static str },
}

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub(super) calls: u64,
    /// How many of the launches were not timed.
    pub(super) estimated: u64,
    /// The time that kernels ran.
    pub(super) kernel_time: Duration,
    /// The time that a host thread spent in a region, section, fence or copy.
    pub(super) host_time: Duration,
    pub(super) compile_time: Duration,
    pub(super) bytes: u128,
}

pub(super) struct Row {
    pub(super) parent: usize,
    pub(super) kind: Kind,
    /// `None` for the row that stands for all the labels beyond a limit.
    pub(super) label: Option<Box<str>>,
    pub(super) totals: Totals,
    /// The shape of the longest launch, and its time.
    pub(super) shape: Option<(Duration, LaunchShape)>,
    pub(super) pace: Pace,
}

/// The rows of one kind in one region.
#[derive(Default)]
struct Group {
    labelled: HashMap<Box<str>, usize>,
    rest: Option<usize>,
}

pub(super) struct Rows {
    /// A parent comes before its children.
    pub(super) all: Vec<Row>,
    groups: HashMap<(usize, Kind), Group>,
}

impl Default for Rows {
    fn default() -> Self {
        let mut rows = Self { all: Vec::new(), groups: HashMap::new() };
        rows.push(ROOT, Kind::Region, None);
        rows
    }
}

impl Rows {
    /// The row that `label` counts towards. It allocates only the first time.
    pub(super) fn find(&mut self, parent: usize, kind: Kind, label: &str) -> usize {
        let label = clip(label, LABEL_BYTES);
        let group = self.groups.get(&(parent, kind));
        if let Some(&row) = group.and_then(|group| group.labelled.get(label)) {
            return row;
        }
        let limit = if kind == Kind::Region { REGION_LABELS } else { OTHER_LABELS };
        if self.all.len() < ROWS && group.is_none_or(|group| group.labelled.len() < limit) {
            let row = self.push(parent, kind, Some(label.into()));
            self.groups.entry((parent, kind)).or_default().labelled.insert(label.into(), row);
            return row;
        }
        match group.and_then(|group| group.rest) {
            Some(row) => row,
            None => self.rest(if self.all.len() < ROWS { parent } else { ROOT }, kind),
        }
    }

    fn rest(&mut self, parent: usize, kind: Kind) -> usize {
        let next = self.all.len();
        let row = *self.groups.entry((parent, kind)).or_default().rest.get_or_insert(next);
        if row == next { self.push(parent, kind, None) } else { row }
    }

    fn push(&mut self, parent: usize, kind: Kind, label: Option<Box<str>>) -> usize {
        self.all.push(Row {
            parent,
            kind,
            label,
            totals: Totals::default(),
            shape: None,
            pace: Pace::default(),
        });
        self.all.len() - 1
    }
}
