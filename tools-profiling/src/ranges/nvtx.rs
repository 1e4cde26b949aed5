//! The application's side of NVTX 3.
//!
//! NVTX is a set of headers, with no library to load. A profiler names its own library in `NVTX_INJECTION64_PATH`.
//! The application loads that and calls its `InitializeInjectionNvtx2`, which asks for a table of empty slots for
//! each module of the interface and stores its functions in them. The application then calls through the slots.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use einkorn_core::Result;

use super::Functions;
use crate::library::Library;

const VARIABLE: &str =
    if cfg!(target_pointer_width = "32") { "NVTX_INJECTION32_PATH" } else { "NVTX_INJECTION64_PATH" };

/// How many callback ids each module has, counting the unused id 0: core, CUDA, OpenCL, CUDA runtime, the second
/// part of core, and synchronisation. Only core is called, but a profiler expects to fill them all.
const MODULE_SIZES: [usize; 6] = [16, 9, 15, 7, 16, 7];

const MARK_A: usize = 2;
const RANGE_START_A: usize = 5;
const RANGE_END: usize = 7;
const RANGE_PUSH_A: usize = 9;
const RANGE_POP: usize = 11;

type Slot = AtomicPtr<c_void>;

static SLOTS: [[Slot; 16]; 6] = [const { [const { Slot::new(ptr::null_mut()) }; 16] }; 6];

/// For each module, the addresses of its slots, between two nulls.
static TABLES: OnceLock<[[Option<&Slot>; 17]; 6]> = OnceLock::new();

#[repr(C)]
struct CallbacksTable {
    size: usize,
    module_table: unsafe extern "system" fn(c_int, *mut *const Option<&'static Slot>, *mut c_uint) -> c_int,
}

#[repr(C)]
struct VersionTable {
    size: usize,
    version: u32,
    reserved: u32,
    set_injection_version: extern "system" fn(u32),
}

static CALLBACKS: CallbacksTable = CallbacksTable { size: size_of::<CallbacksTable>(), module_table };
static VERSION: VersionTable =
    VersionTable { size: size_of::<VersionTable>(), version: 3, reserved: 0, set_injection_version };

extern "system" fn set_injection_version(_: u32) {}

extern "system" fn export_table(id: u32) -> *const c_void {
    match id {
        1 => ptr::from_ref(&CALLBACKS).cast(),
        3 => ptr::from_ref(&VERSION).cast(),
        _ => ptr::null(),
    }
}

/// # Safety
///
/// `table` and `size` are each null or writable.
unsafe extern "system" fn module_table(
    module: c_int,
    table: *mut *const Option<&'static Slot>,
    size: *mut c_uint,
) -> c_int {
    let Ok(number @ 1..=6) = usize::try_from(module) else { return 0 };
    let tables = TABLES.get_or_init(|| {
        std::array::from_fn(|module| {
            std::array::from_fn(|id| (1..MODULE_SIZES[module]).contains(&id).then(|| &SLOTS[module][id]))
        })
    });
    // SAFETY: the caller's promise.
    unsafe {
        if !table.is_null() {
            table.write(tables[number - 1].as_ptr());
        }
        if !size.is_null() {
            size.write(MODULE_SIZES[number - 1] as c_uint);
        }
    }
    1
}

/// The functions of the profiler that started this process, if one did. It is initialized once.
pub(super) fn find() -> Result<Option<Functions>> {
    static FOUND: OnceLock<Result<Option<Functions>>> = OnceLock::new();
    FOUND.get_or_init(inject).clone()
}

fn inject() -> Result<Option<Functions>> {
    type Initialize = unsafe extern "system" fn(extern "system" fn(u32) -> *const c_void) -> c_int;

    let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) else { return Ok(None) };
    let failed = |reason: &str| {
        crate::error("nvtx", format!("cannot use {} from {VARIABLE}: {reason}", path.display()))
    };
    // SAFETY: the user's profiler asked for this library to run in the process.
    let library = unsafe { Library::open(&path) }.map_err(|reason| failed(&reason))?;
    // SAFETY: NVTX gives the entry point this type.
    let initialize: Initialize = unsafe { library.function("InitializeInjectionNvtx2") }
        .ok_or_else(|| failed("it does not export InitializeInjectionNvtx2"))?;
    // SAFETY: the tables have NVTX's layout, and are static.
    if unsafe { initialize(export_table) } == 0 {
        return Err(failed("it refused to start"));
    }
    // SAFETY: NVTX gives these callback ids the types of these fields.
    Ok(Some(unsafe {
        Functions {
            mark: core_function(MARK_A),
            push: core_function(RANGE_PUSH_A),
            pop: core_function(RANGE_POP),
            start: core_function(RANGE_START_A),
            stop: core_function(RANGE_END),
        }
    }))
}

/// # Safety
///
/// `F` is the function pointer type of callback `id`.
unsafe fn core_function<F>(id: usize) -> Option<F> {
    let function = SLOTS[0][id].load(Ordering::Relaxed);
    // SAFETY: the profiler stored a function of that type, unless the slot is still null.
    (!function.is_null()).then(|| unsafe { std::mem::transmute_copy(&function) })
}
