//! The `trace` tool: a timeline with a track for each instance and each host thread.

mod writer;

use std::collections::HashMap;

use einkorn_core::backend::Identity;
use einkorn_core::tools::{
    Buffer, Compilation, Fencer, KernelEvent, KernelTiming, LaunchId, Needs, RegionEvent, SectionEvent, Tool,
};
use einkorn_core::{Result, Settings};
use parking_lot::Mutex;

use self::writer::{Micros, Quoted, Writer};
use crate::output::ReportPath;
use crate::threads::this_thread;

pub(crate) struct Trace {
    path: ReportPath,
    writer: Mutex<Writer>,
    /// The bytes in use in each memory space. Locked after `writer`.
    in_use: Mutex<HashMap<&'static str, i128>>,
}

impl Trace {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let (path, file) = ReportPath::create("trace", "json", settings)?;
        Ok(Self {
            path,
            writer: Mutex::new(Writer::new(file, settings.mpi_rank())),
            in_use: Mutex::default(),
        })
    }

    fn count_memory(&self, memory: &'static str, change: i128) {
        let mut writer = self.writer.lock();
        let bytes = *self.in_use.lock().entry(memory).and_modify(|bytes| *bytes += change).or_insert(change);
        writer.here('C', format_args!(r#","name":{},"args":{{"bytes":{bytes}}}"#, Quoted(memory)));
    }

    fn section(&self, phase: char, section: &SectionEvent<'_>) {
        let (name, id) = (Quoted(section.label), section.id);
        self.writer
            .lock()
            .here(phase, format_args!(r#","cat":"section","name":{name},"id2":{{"local":"{id:#x}"}}"#));
    }
}

impl Tool for Trace {
    fn name(&self) -> &str {
        "trace"
    }

    fn start(&self, _: &Fencer) -> Result<Needs> {
        Ok(Needs::default().kernel_times(true))
    }

    fn finalize(&self) -> Result<()> {
        self.path.conclude(self.writer.lock().finish())
    }

    fn kernel_timed(&self, _: LaunchId, kernel: &KernelEvent<'_>, timing: &KernelTiming) {
        let shape = timing.shape.map(|shape| format!(r#","shape":"{shape}""#)).unwrap_or_default();
        let mut writer = self.writer.lock();
        let (track, start) = writer.place(kernel.instance, timing.start, timing.duration, timing.on_device);
        let fields = format_args!(
            r#","dur":{},"cat":"{}","name":{},"args":{{"items":{},"view_bytes":{}{shape}}}"#,
            Micros(timing.duration),
            kernel.pattern.name(),
            Quoted(kernel.label),
            kernel.items,
            kernel.view_bytes,
        );
        writer.event('X', track, start, fields);
    }

    fn compiled(&self, compilation: &Compilation<'_>) {
        let name = format!("compile {}", compilation.label);
        let fields = format_args!(
            r#","dur":{},"cat":"compile","name":{},"args":{{"cached":{}}}"#,
            Micros(compilation.duration),
            Quoted(&name),
            compilation.cached,
        );
        let mut writer = self.writer.lock();
        let track = writer.thread_track();
        writer.event('X', track, compilation.start, fields);
    }

    fn begin_fence(&self, label: &str, on: Identity) {
        self.writer.lock().begin(format_args!(
            r#","cat":"fence","name":{},"args":{{"space":{},"device":{},"instance":{}}}"#,
            Quoted(label),
            Quoted(on.name),
            on.device,
            on.instance,
        ));
    }

    fn end_fence(&self, _: &str, _: Identity) {
        self.writer.lock().end(this_thread());
    }

    fn allocated(&self, buffer: &Buffer<'_>) {
        self.count_memory(buffer.memory, buffer.bytes as i128);
    }

    fn deallocated(&self, buffer: &Buffer<'_>) {
        self.count_memory(buffer.memory, -(buffer.bytes as i128));
    }

    fn begin_copy(&self, to: &Buffer<'_>, from: &Buffer<'_>) {
        self.writer.lock().begin(format_args!(
            r#","cat":"copy","name":{},"args":{{"from":{},"to":{},"bytes":{}}}"#,
            Quoted(&format!("copy {} to {}", from.memory, to.memory)),
            Quoted(from.label),
            Quoted(to.label),
            to.bytes,
        ));
    }

    fn end_copy(&self, _: &Buffer<'_>, _: &Buffer<'_>) {
        self.writer.lock().end(this_thread());
    }

    fn managed_transfer(&self, to: &Buffer<'_>, _: &Buffer<'_>) {
        let name = format!("{} moved to {}", to.label, to.memory);
        self.writer.lock().here('i', format_args!(r#","cat":"managed","name":{}"#, Quoted(&name)));
    }

    fn begin_region(&self, region: &RegionEvent<'_>) {
        self.writer.lock().begin(format_args!(r#","cat":"region","name":{}"#, Quoted(region.label)));
    }

    fn end_region(&self, region: &RegionEvent<'_>) {
        self.writer.lock().end(region.thread);
    }

    fn start_section(&self, section: &SectionEvent<'_>) {
        self.section('b', section);
    }

    fn stop_section(&self, section: &SectionEvent<'_>) {
        self.section('e', section);
    }

    fn mark(&self, label: &str) {
        self.writer.lock().here('i', format_args!(r#","cat":"mark","name":{}"#, Quoted(label)));
    }

    fn metadata(&self, key: &str, value: &str) {
        let fields =
            format_args!(r#","cat":"metadata","name":{},"args":{{"value":{}}}"#, Quoted(key), Quoted(value));
        self.writer.lock().here('i', fields);
    }
}
