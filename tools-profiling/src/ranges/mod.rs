//! The `nvtx` tool: ranges for NVIDIA's and AMD's profilers.

mod nvtx;
mod roctx;

use std::collections::HashMap;
use std::ffi::{c_char, c_int};
use std::sync::Arc;

use einkorn_core::backend::Identity;
use einkorn_core::tools::{Buffer, KernelEvent, LaunchId, RegionEvent, SectionEvent, Tool};
use einkorn_core::{Result, Settings};
use parking_lot::Mutex;

use crate::text::c_label;
use crate::threads::this_thread;

/// NVTX and ROCTx have the same five functions under different names. Any thread may call them, and they copy
/// their strings.
#[derive(Clone, Copy)]
struct Functions {
    mark: Option<unsafe extern "system" fn(*const c_char)>,
    push: Option<unsafe extern "system" fn(*const c_char) -> c_int>,
    pop: Option<unsafe extern "system" fn() -> c_int>,
    start: Option<unsafe extern "system" fn(*const c_char) -> u64>,
    stop: Option<unsafe extern "system" fn(u64)>,
}

/// A tool for each vendor's profiler that is there.
pub(crate) fn find(settings: &Settings) -> Result<Vec<Arc<dyn Tool>>> {
    let tool = |functions| Arc::new(Ranges { functions, sections: Mutex::default() }) as Arc<dyn Tool>;
    let tools: Vec<_> = nvtx::find()?.into_iter().chain(roctx::find()).map(tool).collect();
    if tools.is_empty() {
        settings.warn("the nvtx tool found no profiler: run under nsys or ncu, or set ROCM_PATH for ROCTx");
    }
    Ok(tools)
}

struct Ranges {
    functions: Functions,
    /// The profiler's id of each running section.
    sections: Mutex<HashMap<u64, u64>>,
}

impl Ranges {
    fn push(&self, label: &str) {
        if let Some(push) = self.functions.push {
            // SAFETY: a terminated string that outlives the call.
            unsafe { push(c_label(label, usize::MAX).as_ptr()) };
        }
    }

    fn pop(&self) {
        if let Some(pop) = self.functions.pop {
            // SAFETY: it takes no arguments, and this thread has a range open.
            unsafe { pop() };
        }
    }
}

impl Tool for Ranges {
    fn name(&self) -> &str {
        "nvtx"
    }

    fn begin_kernel(&self, _: LaunchId, kernel: &KernelEvent<'_>) {
        self.push(kernel.label);
    }

    fn end_kernel(&self, _: LaunchId, _: &KernelEvent<'_>) {
        self.pop();
    }

    fn begin_fence(&self, label: &str, _: Identity) {
        self.push(&format!("fence {label}"));
    }

    fn end_fence(&self, _: &str, _: Identity) {
        self.pop();
    }

    fn begin_copy(&self, to: &Buffer<'_>, from: &Buffer<'_>) {
        self.push(&format!("copy {} ({}) to {} ({})", from.label, from.memory, to.label, to.memory));
    }

    fn end_copy(&self, _: &Buffer<'_>, _: &Buffer<'_>) {
        self.pop();
    }

    fn begin_region(&self, region: &RegionEvent<'_>) {
        self.push(region.label);
    }

    fn end_region(&self, region: &RegionEvent<'_>) {
        // Finalizing ends every thread's regions, but a thread can pop only its own.
        if region.thread == this_thread() {
            self.pop();
        }
    }

    fn start_section(&self, section: &SectionEvent<'_>) {
        if let Some(start) = self.functions.start {
            // SAFETY: a terminated string that outlives the call.
            let range = unsafe { start(c_label(section.label, usize::MAX).as_ptr()) };
            self.sections.lock().insert(section.id, range);
        }
    }

    fn stop_section(&self, section: &SectionEvent<'_>) {
        let range = self.sections.lock().remove(&section.id);
        if let Some((stop, range)) = self.functions.stop.zip(range) {
            // SAFETY: the id that the profiler gave for this range, which is still open.
            unsafe { stop(range) };
        }
    }

    fn mark(&self, label: &str) {
        if let Some(mark) = self.functions.mark {
            // SAFETY: a terminated string that outlives the call.
            unsafe { mark(c_label(label, usize::MAX).as_ptr()) };
        }
    }
}
