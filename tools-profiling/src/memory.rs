//! The `memory` tool: each space's high-water mark, and the views alive then and at the end.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use einkorn_core::tools::{Buffer, Tool};
use einkorn_core::{Result, Settings};
use parking_lot::Mutex;

use crate::output::TextReport;
use crate::text::{self, Align, LABEL_BYTES, clip};

/// How many labels a list shows before the rest are added up.
const SHOWN: usize = 20;

pub(crate) struct MemoryUse {
    report: TextReport,
    spaces: Mutex<BTreeMap<&'static str, Space>>,
}

/// The views alive at the peak are those of `alive` that were made by then, and `freed_since_peak`. So reaching
/// a new peak copies nothing, and the tool never holds more views than the program did.
#[derive(Default)]
struct Space {
    alive: HashMap<usize, View>,
    freed_since_peak: Vec<View>,
    bytes: u128,
    peak_bytes: u128,
    allocations: u64,
    allocations_at_peak: u64,
}

struct View {
    label: Box<str>,
    bytes: u128,
    /// Which allocation this was, counted from 1.
    number: u64,
}

impl MemoryUse {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        Ok(Self { report: TextReport::new("memory", settings)?, spaces: Mutex::default() })
    }
}

impl Tool for MemoryUse {
    fn name(&self) -> &str {
        "memory"
    }

    fn allocated(&self, buffer: &Buffer<'_>) {
        // Empty views take no memory, and share one address.
        if buffer.bytes == 0 {
            return;
        }
        let mut spaces = self.spaces.lock();
        let space = spaces.entry(buffer.memory).or_default();
        space.allocations += 1;
        let label = clip(buffer.label, LABEL_BYTES).into();
        let view = View { label, bytes: buffer.bytes as u128, number: space.allocations };
        space.bytes += view.bytes;
        space.alive.insert(buffer.address, view);
        if space.bytes > space.peak_bytes {
            space.peak_bytes = space.bytes;
            space.allocations_at_peak = space.allocations;
            space.freed_since_peak.clear();
        }
    }

    fn deallocated(&self, buffer: &Buffer<'_>) {
        let mut spaces = self.spaces.lock();
        if buffer.bytes > 0
            && let Some(space) = spaces.get_mut(buffer.memory)
            && let Some(view) = space.alive.remove(&buffer.address)
        {
            space.bytes -= view.bytes;
            if view.number <= space.allocations_at_peak {
                space.freed_since_peak.push(view);
            }
        }
    }

    fn finalize(&self) -> Result<()> {
        let spaces = std::mem::take(&mut *self.spaces.lock());
        let mut report = String::new();
        for (name, space) in &spaces {
            let (peak, made) = (text::size(space.peak_bytes), text::count(space.allocations, "allocation"));
            report += &format!("einkorn memory, {name}: high-water mark {peak}, {made} in all\n");
            let survivors = space.alive.values().filter(|view| view.number <= space.allocations_at_peak);
            report += &list("alive at the mark", survivors.chain(&space.freed_since_peak));
            report += &list("alive at finalize", space.alive.values());
        }
        self.report.write(if spaces.is_empty() { "einkorn memory: nothing was allocated\n" } else { &report })
    }
}

/// A table of `views` by label, largest first.
fn list<'a>(heading: &str, views: impl Iterator<Item = &'a View>) -> String {
    let mut labels = BTreeMap::<&str, (u64, u128)>::new();
    for view in views {
        let (count, bytes) = labels.entry(&view.label).or_default();
        *count += 1;
        *bytes += view.bytes;
    }
    if labels.is_empty() {
        return format!("  {heading}: none\n");
    }
    let mut labels: Vec<_> = labels.into_iter().map(|(label, sums)| (text::printable(label), sums)).collect();
    labels.sort_by_key(|&(_, (_, bytes))| Reverse(bytes));
    if labels.len() > SHOWN {
        let name = format!("({} more)", labels.len() - SHOWN);
        let sums = labels.drain(SHOWN..).fold((0, 0), |sum, (_, next)| (sum.0 + next.0, sum.1 + next.1));
        labels.push((name, sums));
    }
    let row = |(label, (count, bytes)): (String, (u64, u128))| {
        [format!("  {label}"), count.to_string(), text::size(bytes)]
    };
    let rows: Vec<_> = labels.into_iter().map(row).collect();
    text::table([(heading, Align::Left), ("views", Align::Right), ("size", Align::Right)], &rows)
}
