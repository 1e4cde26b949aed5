//! The threads of one block, and how they meet.

use std::collections::VecDeque;
use std::io::Write;
use std::ops::Range;
use std::{fmt, io, mem, process};

use super::context::{Arrival, Context, Meeting, Request};
use super::fiber::{Fiber, Stacks};
use super::{Launch, coordinates};
use crate::Sanitizer;
use crate::memory::{Buffer, POISON};

/// Why a block's turn ended.
pub(super) enum Turn {
    Finished,
    PassedBarrier,
    /// Every thread that could go on has called `pause()`.
    Spinning,
}

/// A thread that has begun and not returned.
struct Stopped<'a> {
    fiber: Fiber<'a>,
    waiting: Option<Arrival>,
}

/// A place for a resident block, which later blocks take over.
pub(super) struct Block<'a> {
    launch: &'a Launch,
    context: &'a Context,
    slot: usize,
    number: u32,
    shared: Buffer,
    unstarted: Range<usize>,
    threads: Vec<Option<Stopped<'a>>>,
    /// Threads that can go on, each with the result of the call that it stopped in.
    ready: VecDeque<(usize, u64)>,
    paused: Vec<usize>,
    /// How many threads wait in each group, by [`Block::group`]'s index.
    arrived: Vec<usize>,
    /// The order in which a meeting lets threads go. It alternates, to expose a missing barrier either way.
    backwards: bool,
}

impl<'a> Block<'a> {
    pub(super) fn new(launch: &'a Launch, context: &'a Context, slot: usize) -> Result<Self, String> {
        Ok(Self {
            launch,
            context,
            slot,
            number: 0,
            shared: Buffer::new(launch.shape.shared_bytes as usize).ok_or("no room for shared memory")?,
            unstarted: 0..0,
            threads: (0..context.threads()).map(|_| None).collect(),
            ready: VecDeque::new(),
            paused: Vec::new(),
            arrived: vec![0; 2 * context.threads().max(launch.warp as usize).next_power_of_two()],
            backwards: false,
        })
    }

    pub(super) fn begin(&mut self, number: u32) {
        self.number = number;
        self.unstarted = 0..self.threads.len();
        self.backwards = number % 2 == 1;
        self.shared.poison();
    }

    /// Adds the kernel and the block to a message.
    pub(super) fn locate(&self, message: &str) -> String {
        let index = coordinates(self.number, self.launch.shape.grid);
        format!("kernel `{}`, block {index:?}: {message}", self.launch.kernel.name)
    }

    /// # Safety
    ///
    /// As for [`Launch::run`].
    pub(super) unsafe fn take_turn(&mut self, stacks: &mut Stacks) -> Result<Turn, String> {
        let context = self.context;
        context.switch_block(self.number, self.slot, self.shared.start().as_ptr(), self.unstarted.clone());
        self.ready.extend(self.paused.drain(..).map(|thread| (thread, 0)));
        loop {
            let (mut fiber, reply) = if let Some((thread, reply)) = self.ready.pop_front() {
                context.switch_thread(thread);
                (self.threads[thread].take().expect("a ready thread has a fiber").fiber, reply)
            } else if !self.unstarted.is_empty() {
                // SAFETY: the caller vouches for the launch.
                (unsafe { Fiber::new(context, stacks) }?, 0)
            } else {
                return self.end_turn();
            };
            let request = fiber.resume(reply, stacks);
            let (start, end) = context.unstarted.get();
            self.unstarted = start..end;
            let thread = context.thread().number;
            match request {
                None => {}
                Some(Request::Pause) => {
                    self.threads[thread] = Some(Stopped { fiber, waiting: None });
                    self.paused.push(thread);
                }
                Some(Request::Meet(arrival)) => {
                    self.threads[thread] = Some(Stopped { fiber, waiting: Some(arrival) });
                    if self.arrive(thread, arrival)? && arrival.is_for_block() {
                        return Ok(Turn::PassedBarrier);
                    }
                }
                Some(Request::Undefined(report)) => {
                    let message = format!("thread {thread}: {report}");
                    if self.launch.sanitizer == Sanitizer::Abort {
                        // Not `eprintln!`, which the test harness would capture and lose.
                        _ = writeln!(io::stderr(), "einkorn: simulator: {}", self.locate(&message));
                        process::abort();
                    }
                    return Err(message);
                }
            }
        }
    }

    /// The threads that `thread` is to meet, and an index that only that group has: 0 for the whole block, and
    /// otherwise the group's place in a binary tree over the threads.
    fn group(&self, thread: usize, arrival: Arrival) -> (usize, Range<usize>) {
        if arrival.is_for_block() {
            return (0, 0..self.threads.len());
        }
        let shift = arrival.width.trailing_zeros();
        let first = thread >> shift << shift;
        ((self.arrived.len() / 2 + thread) >> shift, first..self.threads.len().min(first + (1 << shift)))
    }

    fn waiting(&self, thread: usize) -> Option<Arrival> {
        self.threads[thread].as_ref()?.waiting
    }

    /// Counts a thread in. If it is the last of its group, lets them all go and returns true.
    fn arrive(&mut self, thread: usize, arrival: Arrival) -> Result<bool, String> {
        let (width, warp) = (arrival.width, self.launch.warp);
        if !arrival.is_for_block() && (!width.is_power_of_two() || width > warp) {
            return Err(format!(
                "thread {thread} calls {arrival}, but a width is a power of two up to {warp}"
            ));
        }
        let (index, group) = self.group(thread, arrival);
        self.arrived[index] += 1;
        if self.arrived[index] < group.len() {
            return Ok(false);
        }
        self.arrived[index] = 0;

        let mut votes = 0;
        for other in group.clone() {
            let theirs = self.waiting(other).expect("the whole group has arrived");
            if (theirs.meeting, theirs.line) != (arrival.meeting, arrival.line) {
                return Err(self.divergence(thread, arrival, other));
            }
            votes |= u64::from(theirs.value != 0) << ((other - group.start) % 64);
        }
        if index == 0 {
            self.backwards = !self.backwards;
        }
        for step in 0..group.len() {
            let other = if self.backwards { group.end - 1 - step } else { group.start + step };
            let reply =
                if arrival.meeting == Meeting::Shuffle { self.shuffled(other, &group) } else { votes };
            self.ready.push_back((other, reply));
        }
        self.threads[group.clone()].iter_mut().flatten().for_each(|stopped| stopped.waiting = None);
        if !matches!(arrival.meeting, Meeting::Shuffle | Meeting::Ballot) {
            self.context.races.borrow_mut().barrier(self.context.thread(), group);
        }
        Ok(true)
    }

    fn shuffled(&self, thread: usize, group: &Range<usize>) -> u64 {
        let source = self.waiting(thread).map(|own| group.start + (own.lane & (own.width - 1)) as usize);
        let theirs = source.filter(|source| group.contains(source)).and_then(|source| self.waiting(source));
        theirs.map_or(u32::from_ne_bytes([POISON; 4]), |theirs| theirs.value).into()
    }

    /// Decides what it means that no thread is ready.
    fn end_turn(&self) -> Result<Turn, String> {
        let mut seen = vec![false; self.arrived.len()];
        for (thread, arrival) in (0..self.threads.len()).filter_map(|t| Some((t, self.waiting(t)?))) {
            let (index, group) = self.group(thread, arrival);
            if mem::replace(&mut seen[index], true) {
                continue;
            }
            // A member never comes if it has returned, or waits in another group that needs this thread.
            // Groups nest, so every deadlock holds such a pair.
            let never_comes = |other: &usize| match &self.threads[*other] {
                None => true,
                Some(stopped) => stopped.waiting.is_some_and(|theirs| {
                    let (their_index, their_group) = self.group(*other, theirs);
                    their_index != index && their_group.contains(&thread)
                }),
            };
            if let Some(other) = group.into_iter().find(never_comes) {
                return Err(self.divergence(thread, arrival, other));
            }
        }
        if !self.paused.is_empty() {
            Ok(Turn::Spinning)
        } else if self.shared.is_intact() {
            Ok(Turn::Finished)
        } else {
            Err(format!("a thread wrote outside the {} bytes of shared memory", self.shared.bytes()))
        }
    }

    fn divergence(&self, thread: usize, arrival: Arrival, other: usize) -> String {
        let theirs = self.waiting(other).map_or("has returned".into(), |theirs| format!("waits at {theirs}"));
        format!("divergent barrier: thread {thread} waits at {arrival}, but thread {other} {theirs}")
    }
}

impl Arrival {
    fn is_for_block(self) -> bool {
        matches!(self.meeting, Meeting::Barrier | Meeting::BarrierOr)
    }
}

impl fmt::Display for Arrival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.meeting {
            Meeting::Barrier => write!(f, "barrier"),
            Meeting::BarrierOr => write!(f, "barrier_or"),
            Meeting::GroupBarrier => write!(f, "group_barrier of width {}", self.width),
            Meeting::Shuffle => write!(f, "shuffle of width {}", self.width),
            Meeting::Ballot => write!(f, "ballot of width {}", self.width),
        }?;
        write!(f, " on line {}", self.line)
    }
}
