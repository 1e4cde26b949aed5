//! Streams the Trace Event Format, the JSON that Perfetto and chrome://tracing read.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use einkorn_core::backend::Identity;

/// How many threads and instances are remembered. One that was forgotten gets a new track.
const REMEMBERED: usize = 1024;
/// How many tracks the overlapping kernels of one instance may spread over.
const LANES: usize = 256;

/// Text as a JSON string.
pub(super) struct Quoted<'a>(pub(super) &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self.0).map_err(|_| fmt::Error)?)
    }
}

/// A time in the format's unit.
pub(super) struct Micros(pub(super) Duration);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0.as_micros(), self.0.subsec_nanos() % 1000)
    }
}

struct ThreadTrack {
    track: u64,
    open_slices: usize,
}

struct Lane {
    track: u64,
    busy_until: Instant,
}

pub(super) struct Writer {
    /// The first failure ends the writing.
    file: io::Result<BufWriter<File>>,
    /// An event goes to the file whole, so the file of a run that crashed ends between events, and still opens.
    event: Vec<u8>,
    origin: Instant,
    process: usize,
    tracks: u64,
    threads: HashMap<ThreadId, ThreadTrack>,
    instances: HashMap<Identity, Vec<Lane>>,
}

impl Writer {
    pub(super) fn new(file: File, rank: Option<usize>) -> Self {
        // Perfetto takes process 0 for the kernel's idle task.
        let process = rank.map_or(1, |rank| rank.saturating_add(1));
        let name = rank.map_or("einkorn".to_owned(), |rank| format!("rank {rank}"));
        let mut file = BufWriter::with_capacity(1 << 16, file);
        let begun =
            write!(file, r#"[{{"ph":"M","pid":{process},"name":"process_name","args":{{"name":"{name}"}}}}"#);
        Self {
            file: begun.map(|()| file),
            event: Vec::new(),
            origin: Instant::now(),
            process,
            tracks: 0,
            threads: HashMap::new(),
            instances: HashMap::new(),
        }
    }

    /// Writes one event of type `phase`. `fields` are the rest of its JSON, each with a comma in front.
    pub(super) fn event(&mut self, phase: char, track: u64, at: Instant, fields: fmt::Arguments<'_>) {
        let Ok(file) = &mut self.file else { return };
        let (process, at) = (self.process, Micros(at.saturating_duration_since(self.origin)));
        self.event.clear();
        let written = write!(
            self.event,
            ",\n{{\"ph\":\"{phase}\",\"pid\":{process},\"tid\":{track},\"ts\":{at}{fields}}}"
        )
        .and_then(|()| file.write_all(&self.event));
        if let Err(error) = written {
            self.file = Err(error);
        }
    }

    /// Writes an event that happens now on this thread.
    pub(super) fn here(&mut self, phase: char, fields: fmt::Arguments<'_>) {
        let track = self.thread_track();
        self.event(phase, track, Instant::now(), fields);
    }

    /// Begins a slice on this thread's track.
    pub(super) fn begin(&mut self, fields: fmt::Arguments<'_>) {
        self.here('B', fields);
        self.threads.entry(thread::current().id()).and_modify(|known| known.open_slices += 1);
    }

    /// Ends the innermost slice of `thread`.
    pub(super) fn end(&mut self, thread: ThreadId) {
        let Some(known) = self.threads.get_mut(&thread) else { return };
        known.open_slices -= 1;
        let track = known.track;
        self.event('E', track, Instant::now(), format_args!(""));
    }

    pub(super) fn thread_track(&mut self) -> u64 {
        let thread = thread::current();
        if let Some(known) = self.threads.get(&thread.id()) {
            return known.track;
        }
        if self.threads.len() >= REMEMBERED {
            self.threads.retain(|_, known| known.open_slices > 0);
        }
        let track = self.new_track(&format!("thread {}", thread.name().unwrap_or("(unnamed)")));
        self.threads.insert(thread.id(), ThreadTrack { track, open_slices: 0 });
        track
    }

    /// Finds the track and the start of a kernel, since slices on one track must not overlap.
    ///
    /// A stream runs kernels in turn, so an overlap there is rounding and the kernel is moved past it. Several
    /// threads can use a host instance at once, and then it gets further tracks.
    pub(super) fn place(
        &mut self,
        on: Identity,
        start: Instant,
        length: Duration,
        in_turn: bool,
    ) -> (u64, Instant) {
        if self.instances.len() >= REMEMBERED && !self.instances.contains_key(&on) {
            self.instances.clear();
        }
        let mut lanes = self.instances.remove(&on).unwrap_or_default();
        let free = lanes.iter().position(|lane| in_turn || lane.busy_until <= start);
        let lane = free.unwrap_or(lanes.len().min(LANES - 1));
        if lane == lanes.len() {
            let extra = if lane == 0 { String::new() } else { format!(" ({})", lane + 1) };
            let track =
                self.new_track(&format!("{} device {} instance {}{extra}", on.name, on.device, on.instance));
            lanes.push(Lane { track, busy_until: self.origin });
        }
        let (track, start) = (lanes[lane].track, start.max(lanes[lane].busy_until));
        lanes[lane].busy_until = start + length;
        self.instances.insert(on, lanes);
        (track, start)
    }

    fn new_track(&mut self, name: &str) -> u64 {
        self.tracks += 1;
        let fields = format_args!(r#","name":"thread_name","args":{{"name":{}}}"#, Quoted(name));
        self.event('M', self.tracks, self.origin, fields);
        self.tracks
    }

    pub(super) fn finish(&mut self) -> io::Result<()> {
        let mut file = std::mem::replace(&mut self.file, Err(io::Error::other("the trace is finished")))?;
        file.write_all(b"\n]\n")?;
        file.flush()
    }
}
