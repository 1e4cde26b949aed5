//! Turns einkorn's events into calls of a Kokkos Tools library.

use std::ffi::{CString, c_void};
use std::ptr;

use einkorn_core::Result;
use einkorn_core::backend::Identity;
use einkorn_core::tools::{
    Buffer, Fencer, KernelEvent, LaunchId, Needs, Pattern, RegionEvent, SectionEvent, Tool,
};

use super::KokkosTool;
use super::abi::{Begin, Data, DualView, End, OnSection, SpaceHandle, device_id};
use super::process::{end_turn, take_turn};
use crate::text::{c_label, c_text};
use crate::threads::this_thread;

fn whole(label: &str) -> CString {
    c_label(label, usize::MAX)
}

/// The stock memory-events copies the labels of views and regions into 256 bytes, and adds no terminator.
fn short(label: &str) -> CString {
    c_label(label, 255)
}

/// Tools use an address to tell allocations apart. It may be on a device, so they cannot read it.
fn address(buffer: &Buffer<'_>) -> *const c_void {
    ptr::without_provenance(buffer.address)
}

impl KokkosTool {
    fn kernel_callbacks(&self, pattern: Pattern) -> (Option<Begin>, Option<End>) {
        let all = &self.callbacks;
        match pattern {
            Pattern::Reduce => (all.begin_parallel_reduce, all.end_parallel_reduce),
            Pattern::Scan => (all.begin_parallel_scan, all.end_parallel_scan),
            _ => (all.begin_parallel_for, all.end_parallel_for),
        }
    }

    fn begin(&self, callback: Option<Begin>, label: &str, instance: Identity) {
        let mut handle = 0;
        // SAFETY: a terminated string, and a place for the handle, both of which outlive the call.
        self.call(callback, |begin| unsafe {
            begin(whole(label).as_ptr(), device_id(instance), &mut handle)
        });
        self.handles.lock().push(this_thread(), handle);
    }

    fn end(&self, callback: Option<End>) {
        let Some(handle) = self.handles.lock().pop(this_thread()) else { return };
        // SAFETY: the handle that the library gave for this thread's innermost kernel or fence.
        self.call(callback, |end| unsafe { end(handle) });
    }

    fn data(&self, callback: Option<Data>, buffer: &Buffer<'_>) {
        // Empty views share one address, and the stock space-time-stack aborts when it sees an address twice.
        if buffer.bytes > 0 {
            // SAFETY: a terminated string that outlives the call.
            self.call(callback, |data| unsafe {
                data(
                    SpaceHandle::new(buffer.memory),
                    short(buffer.label).as_ptr(),
                    address(buffer),
                    buffer.bytes as u64,
                )
            });
        }
    }

    fn dual_view(&self, callback: Option<DualView>, side: &Buffer<'_>) {
        // SAFETY: a terminated string that outlives the call.
        self.call(callback, |tell| unsafe {
            tell(short(side.label).as_ptr(), address(side), !side.is_host())
        });
    }

    fn on_section(&self, callback: Option<OnSection>, section: &SectionEvent<'_>) {
        let Some(id) = self.sections.lock().get(&section.id).copied() else { return };
        // SAFETY: the id that the library gave for this section, which has not been destroyed.
        self.call(callback, |tell| unsafe { tell(id) });
    }
}

impl Tool for KokkosTool {
    fn name(&self) -> &str {
        &self.path
    }

    fn start(&self, fencer: &Fencer) -> Result<Needs> {
        Ok(self.join(fencer))
    }

    fn finalize(&self) -> Result<()> {
        self.leave();
        Ok(())
    }

    fn begin_kernel(&self, _: LaunchId, kernel: &KernelEvent<'_>) {
        take_turn();
        self.begin(self.kernel_callbacks(kernel.pattern).0, kernel.label, kernel.instance);
    }

    fn end_kernel(&self, _: LaunchId, kernel: &KernelEvent<'_>) {
        self.end(self.kernel_callbacks(kernel.pattern).1);
        end_turn();
    }

    fn begin_fence(&self, label: &str, instance: Identity) {
        self.begin(self.callbacks.begin_fence, label, instance);
    }

    fn end_fence(&self, _: &str, _: Identity) {
        self.end(self.callbacks.end_fence);
    }

    fn allocated(&self, buffer: &Buffer<'_>) {
        self.data(self.callbacks.allocate_data, buffer);
    }

    fn deallocated(&self, buffer: &Buffer<'_>) {
        self.data(self.callbacks.deallocate_data, buffer);
    }

    fn begin_copy(&self, to: &Buffer<'_>, from: &Buffer<'_>) {
        take_turn();
        // SAFETY: terminated strings that outlive the call.
        self.call(self.callbacks.begin_deep_copy, |begin| unsafe {
            begin(
                SpaceHandle::new(to.memory),
                short(to.label).as_ptr(),
                address(to),
                SpaceHandle::new(from.memory),
                short(from.label).as_ptr(),
                address(from),
                to.bytes as u64,
            );
        });
    }

    fn end_copy(&self, _: &Buffer<'_>, _: &Buffer<'_>) {
        // SAFETY: it ends the copy that this thread began, and no other has begun since.
        self.call(self.callbacks.end_deep_copy, |end| unsafe { end() });
        end_turn();
    }

    fn managed_transfer(&self, to: &Buffer<'_>, _: &Buffer<'_>) {
        self.dual_view(self.callbacks.dual_view_sync, to);
    }

    fn managed_modified(&self, buffer: &Buffer<'_>) {
        self.dual_view(self.callbacks.dual_view_modify, buffer);
    }

    fn begin_region(&self, region: &RegionEvent<'_>) {
        take_turn();
        // SAFETY: a terminated string that outlives the call.
        self.call(self.callbacks.push_profile_region, |push| unsafe { push(short(region.label).as_ptr()) });
        end_turn();
    }

    fn end_region(&self, _: &RegionEvent<'_>) {
        take_turn();
        // SAFETY: every end follows a beginning, so the library's stack is not empty.
        self.call(self.callbacks.pop_profile_region, |pop| unsafe { pop() });
        end_turn();
    }

    fn create_section(&self, section: &SectionEvent<'_>) {
        let mut id = 0;
        // SAFETY: a terminated string, and a place for the id, both of which outlive the call.
        self.call(self.callbacks.create_profile_section, |create| unsafe {
            create(whole(section.label).as_ptr(), &mut id);
        });
        self.sections.lock().insert(section.id, id);
    }

    fn start_section(&self, section: &SectionEvent<'_>) {
        self.on_section(self.callbacks.start_profile_section, section);
    }

    fn stop_section(&self, section: &SectionEvent<'_>) {
        self.on_section(self.callbacks.stop_profile_section, section);
    }

    fn destroy_section(&self, section: &SectionEvent<'_>) {
        self.on_section(self.callbacks.destroy_profile_section, section);
        self.sections.lock().remove(&section.id);
    }

    fn mark(&self, label: &str) {
        // SAFETY: a terminated string that outlives the call.
        self.call(self.callbacks.profile_event, |mark| unsafe { mark(whole(label).as_ptr()) });
    }

    fn metadata(&self, key: &str, value: &str) {
        // SAFETY: terminated strings that outlive the call.
        self.call(self.callbacks.declare_metadata, |declare| unsafe {
            declare(whole(key).as_ptr(), c_text(value, usize::MAX).as_ptr());
        });
    }
}
