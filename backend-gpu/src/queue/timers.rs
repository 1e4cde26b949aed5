//! Times kernels with events, for the tools that ask.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use einkorn_core::tools::DeviceTimer;

use crate::driver::DriverResult;
use crate::handles::Point;

/// Drivers measure in an `f32` of milliseconds, which is still finer than a microsecond at this distance.
const ANCHOR_LIFE: Duration = Duration::from_secs(4);

pub(super) struct Timers {
    /// A point, and when the host's clock says that it was reached.
    anchor: (Point, Instant),
    running: VecDeque<(DeviceTimer, Point, Point)>,
}

impl Timers {
    /// Waits for a timed point, to tie the device's clock to the host's.
    pub(super) fn new(anchor: Point) -> DriverResult<Self> {
        anchor.wait()?;
        Ok(Self { anchor: (anchor, Instant::now()), running: VecDeque::new() })
    }

    pub(super) fn push(&mut self, timer: DeviceTimer, before: Point, after: Point) {
        self.running.push_back((timer, before, after));
    }

    /// Reports the kernels that have finished. Where the driver fails, tools get the host's time instead.
    pub(super) fn report(&mut self) {
        let finished = |(_, _, after): &mut (_, _, Point)| after.is_reached().unwrap_or(true);
        while let Some((timer, before, after)) = self.running.pop_front_if(finished) {
            let (Ok(offset), Ok(duration)) = (before.since(&self.anchor.0), after.since(&before)) else {
                continue;
            };
            let start = self.anchor.1 + offset;
            timer.report(start, duration);
            if offset > ANCHOR_LIFE {
                self.anchor = (before, start);
            }
        }
    }
}
