//! Decides which launches of one kernel a device times.
//!
//! A pair of events holds up a GPU for a few microseconds, which is a large part of a short kernel. So once a short
//! kernel has taken about the same time for the same work several times, a sample of its launches stands for all.

use std::time::Duration;

/// How many times in a row must agree.
const AGREEING: usize = 4;
/// The longest of them may be this multiple of the shortest.
const SPREAD: f64 = 1.25;
/// About one launch is timed in this much kernel time, and at least one in `WIDEST_GAP`.
const INTERVAL: Duration = Duration::from_micros(800);
const WIDEST_GAP: u32 = 32;

/// The items of a launch, and the bytes of its views.
pub(super) type Work = (u64, u64);

#[derive(Default)]
pub(super) struct Pace {
    work: Work,
    /// The latest times for that work, and how many there have been.
    recent: [Duration; AGREEING],
    seen: usize,
}

impl Pace {
    pub(super) fn measured(&mut self, work: Work, time: Duration) {
        if work != self.work {
            *self = Self { work, ..Self::default() };
        }
        self.recent[self.seen % AGREEING] = time;
        self.seen += 1;
    }

    /// The time to assume for the next launch, unless it must be timed. Chance keeps the sample from falling into
    /// step with the program.
    pub(super) fn estimate(&self, work: Work, chance: &mut fastrand::Rng) -> Option<Duration> {
        let (shortest, longest) = (self.recent.iter().min()?, self.recent.iter().max()?);
        if work != self.work || self.seen < AGREEING || *longest > shortest.mul_f64(SPREAD) {
            return None;
        }
        let mean = self.recent.iter().sum::<Duration>() / AGREEING as u32;
        let gap = (INTERVAL.div_duration_f64(mean) as u32).clamp(1, WIDEST_GAP);
        (chance.u32(..gap) != 0).then_some(mean)
    }
}
