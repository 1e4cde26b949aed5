//! The C interface of Kokkos Tools, version 20240906, without its tuning calls.

use std::ffi::{c_char, c_int, c_void};

use einkorn_core::backend::{Identity, SpaceKind};

use crate::library::Library;
use crate::text::c_text;

pub(super) const VERSION: u64 = 20240906;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct SpaceHandle([u8; 64]);

impl SpaceHandle {
    /// The stock space-time-stack aborts on a name that it does not know, so other memory, such as the
    /// simulator's, goes by `Cuda (NAME)`.
    pub(super) fn new(memory: &str) -> Self {
        let known = memory == "Host"
            || ["Cuda", "HIP", "SYCL", "OpenMPTarget"].iter().any(|name| memory.starts_with(name));
        let name = if known { c_text(memory, 63) } else { c_text(&format!("Cuda ({memory})"), 63) };
        let mut handle = [0; 64];
        handle[..name.count_bytes()].copy_from_slice(name.as_bytes());
        Self(handle)
    }
}

/// The flags are C's `bool`. They are read as bytes, since a tool could store any value.
#[repr(C)]
pub(super) struct ToolSettings {
    pub(super) requires_global_fencing: u8,
    pub(super) padding: [u8; 255],
}

#[repr(C)]
pub(super) struct ProgrammingInterface {
    pub(super) fence: extern "C" fn(u32),
    pub(super) padding: [usize; 31],
}

/// Packs the backend into 8 bits, the device into 7 and the instance into 17.
pub(super) fn device_id(identity: Identity) -> u32 {
    let backend = match identity.kind {
        SpaceKind::Serial => 0,
        SpaceKind::Cuda => 2,
        SpaceKind::Hip => 3,
        SpaceKind::Threads => 6,
        _ => 9,
    };
    backend << 24 | (identity.device & 0x7f) << 17 | identity.instance & 0x1_ffff
}

type Text = *const c_char;
type Address = *const c_void;
pub(super) type Begin = unsafe extern "C" fn(Text, u32, *mut u64);
pub(super) type End = unsafe extern "C" fn(u64);
pub(super) type Data = unsafe extern "C" fn(SpaceHandle, Text, Address, u64);
pub(super) type DualView = unsafe extern "C" fn(Text, Address, bool);
pub(super) type OnSection = unsafe extern "C" fn(u32);

macro_rules! callbacks {
    ($($name:ident: $type:ty,)*) => {
        /// A library's `kokkosp_` functions. Each is optional.
        pub(super) struct Callbacks {
            $(pub(super) $name: Option<$type>,)*
        }

        impl Callbacks {
            /// # Safety
            ///
            /// The library's `kokkosp_` functions have the interface's signatures.
            pub(super) unsafe fn find(library: &Library) -> Self {
                // SAFETY: the caller's promise.
                unsafe { Self { $($name: library.function(concat!("kokkosp_", stringify!($name))),)* } }
            }

            /// The address of the first function, which identifies the library however its path was spelled.
            pub(super) fn identity(&self) -> Option<usize> {
                None$(.or(self.$name.map(|function| function as usize)))*
            }
        }
    };
}

callbacks! {
    init_library: unsafe extern "C" fn(c_int, u64, u32, *mut c_void),
    finalize_library: unsafe extern "C" fn(),
    parse_args: unsafe extern "C" fn(c_int, *mut *mut c_char),
    print_help: unsafe extern "C" fn(*mut c_char),
    request_tool_settings: unsafe extern "C" fn(u32, *mut ToolSettings),
    provide_tool_programming_interface: unsafe extern "C" fn(u32, ProgrammingInterface),
    begin_parallel_for: Begin,
    begin_parallel_reduce: Begin,
    begin_parallel_scan: Begin,
    end_parallel_for: End,
    end_parallel_reduce: End,
    end_parallel_scan: End,
    begin_fence: Begin,
    end_fence: End,
    push_profile_region: unsafe extern "C" fn(Text),
    pop_profile_region: unsafe extern "C" fn(),
    allocate_data: Data,
    deallocate_data: Data,
    begin_deep_copy: unsafe extern "C" fn(SpaceHandle, Text, Address, SpaceHandle, Text, Address, u64),
    end_deep_copy: unsafe extern "C" fn(),
    create_profile_section: unsafe extern "C" fn(Text, *mut u32),
    start_profile_section: OnSection,
    stop_profile_section: OnSection,
    destroy_profile_section: OnSection,
    profile_event: unsafe extern "C" fn(Text),
    dual_view_sync: DualView,
    dual_view_modify: DualView,
    declare_metadata: unsafe extern "C" fn(Text, Text),
}
