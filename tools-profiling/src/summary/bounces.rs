//! Finds arrays that go back and forth between the host and a device.

use std::cmp::Reverse;
use std::collections::HashMap;

use einkorn_core::tools::Buffer;

use crate::text::{self, LABEL_BYTES, clip};

/// Fewer round trips than this are ordinary input and output.
const ROUND_TRIPS: u64 = 3;
const ARRAYS: usize = 4096;
const SHOWN: usize = 20;

/// Traffic by the label of the side that is on a device.
#[derive(Default)]
pub(super) struct Bounces(HashMap<Box<str>, Traffic>);

#[derive(Default)]
struct Traffic {
    last_went_to_host: Option<bool>,
    /// How many runs of copies in one direction there have been.
    legs: u64,
    bytes: u128,
}

impl Traffic {
    fn bounces(&self) -> bool {
        self.legs / 2 >= ROUND_TRIPS
    }
}

impl Bounces {
    pub(super) fn copied(&mut self, to: &Buffer<'_>, from: &Buffer<'_>) {
        if to.is_host() == from.is_host() {
            return;
        }
        let label = clip(if to.is_host() { from.label } else { to.label }, LABEL_BYTES);
        if !self.0.contains_key(label) {
            if self.0.len() == ARRAYS {
                self.forget_the_quietest_half();
            }
            self.0.insert(label.into(), Traffic::default());
        }
        let traffic = self.0.get_mut(label).expect("it was just inserted");
        traffic.legs += u64::from(traffic.last_went_to_host.replace(to.is_host()) != Some(to.is_host()));
        traffic.bytes += to.bytes as u128;
    }

    fn forget_the_quietest_half(&mut self) {
        let mut arrays: Vec<_> = self.0.drain().collect();
        arrays.sort_unstable_by_key(|(_, traffic)| Reverse((traffic.legs, traffic.bytes)));
        self.0.extend(arrays.into_iter().take(ARRAYS / 2));
    }

    pub(super) fn report(&self) -> String {
        let mut arrays: Vec<_> = self.0.iter().filter(|(_, traffic)| traffic.bounces()).collect();
        if arrays.is_empty() {
            return String::new();
        }
        arrays.sort_by_key(|&(label, traffic)| (Reverse(traffic.bytes), label));
        let mut report = String::from("\nThese arrays bounce between the host and a device:\n");
        for (label, traffic) in arrays.iter().take(SHOWN) {
            let (label, trips, size) = (text::printable(label), traffic.legs / 2, text::size(traffic.bytes));
            report += &format!("  `{label}` made {trips} round trips and moved {size}\n");
        }
        if arrays.len() > SHOWN {
            report += &format!("  and {} more\n", arrays.len() - SHOWN);
        }
        report + "Run the kernels that use them on one side, or copy less often.\n"
    }
}
