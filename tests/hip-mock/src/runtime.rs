//! The calls of `libamdhip64`, all but those that launch kernels.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use einkorn_backend_gpu::driver::{Driver, Event, Function, MemoryKind, Module, Stream};
use einkorn_backend_gpu::vendor::text_at;
use parking_lot::Mutex;

use crate::abi::*;
use crate::compiler::PRELUDE;
use crate::state::*;

/// The shared memory that HIP's `__syncthreads_or` takes from a block. Any kernel may contain it.
pub(crate) const STATIC_SHARED: usize = 256;

/// A module. The simulator needs a kernel's name to load it, so that waits for `hipModuleGetFunction`.
struct Code {
    image: Vec<u8>,
    kernels: Vec<Kernel>,
}

#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    module: Module,
    pub(crate) function: Function,
    thread_limit: u32,
}

static MODULES: LazyLock<Mutex<HashMap<usize, Code>>> = LazyLock::new(Mutex::default);

pub(crate) fn kernel(handle: hipFunction_t) -> Outcome<Kernel> {
    let modules = MODULES.lock();
    let mut all =
        modules.iter().flat_map(|(&module, code)| code.kernels.iter().map(move |kernel| (module, kernel)));
    let found = all.find(|(_, kernel)| kernel.function.0 == handle);
    let (module, kernel) =
        found.ok_or_else(|| Failure::Refusal(INVALID_HANDLE, "no such function".into()))?;
    known(Kind::Module, ptr::without_provenance_mut(module))?;
    Ok(*kernel)
}

pub(crate) fn stream(handle: hipStream_t) -> Outcome<Stream> {
    known(Kind::Stream, handle).map(Stream)
}

fn event(handle: hipEvent_t) -> Outcome<Event> {
    known(Kind::Event, handle).map(Event)
}

fn address(pointer: *const c_void) -> Outcome<NonNull<u8>> {
    NonNull::new(pointer.cast_mut().cast())
        .ok_or_else(|| Failure::Refusal(INVALID_VALUE, "a null address".into()))
}

fn allocate(kind: MemoryKind, bytes: usize) -> Outcome<*mut c_void> {
    Ok(hand_out(Kind::Memory(kind), device()?.allocate(kind, bytes)?.as_ptr().cast()))
}

pub(crate) fn flags_are(given: c_uint, modelled: c_uint) -> Outcome {
    require(
        given == modelled,
        INVALID_VALUE,
        format_args!("{given:#x} was given, and only {modelled:#x} is modelled"),
    )
}

fn ready(done: bool) -> Outcome {
    if done { Ok(()) } else { Err(Failure::Status(NOT_READY)) }
}

fn ordinal(device: c_int) -> Outcome<usize> {
    require((device as usize) < MOCK.count, INVALID_DEVICE, format_args!("there is no device {device}"))?;
    Ok(device as usize)
}

/// Release 6.99, which never was, so that the disk cache keeps the mock's images apart from ROCm's. The patch
/// number changes with whatever the mock adds to a compile.
fn version() -> c_int {
    let mut hasher = DefaultHasher::new();
    (&*PRELUDE, MOCK.devices[0].compiler().identity()).hash(&mut hasher);
    69_900_000 + (hasher.finish() % 100_000) as c_int
}

fn properties(device: &dyn Driver) -> hipDeviceProp_tR0600 {
    let simulated = device.properties();
    let mut raw = hipDeviceProp_tR0600::default();
    let architecture = format!("{}:sramecc+:xnack-", MOCK.architecture);
    raw.gcnArchName[..architecture.len()].copy_from_slice(architecture.as_bytes());
    raw.name[..simulated.name.len()].copy_from_slice(simulated.name.as_bytes());
    raw.totalGlobalMem = simulated.memory_bytes;
    raw.sharedMemPerBlock = simulated.shared_per_block;
    raw.maxSharedMemoryPerMultiProcessor = simulated.shared_per_unit;
    raw.warpSize = simulated.warp as c_int;
    raw.multiProcessorCount = simulated.units as c_int;
    raw.maxThreadsPerBlock = simulated.threads_per_block as c_int;
    raw.maxThreadsPerMultiProcessor = simulated.threads_per_unit as c_int;
    raw.maxThreadsDim = simulated.max_block.map(|threads| threads as c_int);
    raw.maxGridSize = simulated.max_grid.map(|blocks| blocks as c_int);
    raw
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn hipGetLastError() -> hipError_t {
    LAST_ERROR.take()
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn hipGetErrorName(status: hipError_t) -> *const c_char {
    let name = match status {
        INVALID_VALUE => c"hipErrorInvalidValue",
        OUT_OF_MEMORY => c"hipErrorOutOfMemory",
        INVALID_CONFIGURATION => c"hipErrorInvalidConfiguration",
        NO_DEVICE => c"hipErrorNoDevice",
        INVALID_DEVICE => c"hipErrorInvalidDevice",
        INVALID_IMAGE => c"hipErrorInvalidImage",
        INVALID_HANDLE => c"hipErrorInvalidHandle",
        NOT_FOUND => c"hipErrorNotFound",
        LAUNCH_FAILURE => c"hipErrorLaunchFailure",
        _ => c"hipErrorUnknown",
    };
    name.as_ptr()
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn hipGetErrorString(_: hipError_t) -> *const c_char {
    c"from the mock".as_ptr()
}

exports! {
    fn hipRuntimeGetVersion(out: *mut c_int) {
        *out = variable("HIP_MOCK_VERSION").unwrap_or_else(version);
        Ok(())
    }

    fn hipInit(flags: c_uint) {
        flags_are(flags, 0)?;
        device().map(drop)
    }

    fn hipGetDeviceCount(out: *mut c_int) {
        *out = MOCK.count as c_int;
        device().map(drop)
    }

    fn hipGetDevicePropertiesR0600(out: *mut hipDeviceProp_tR0600, device: c_int) {
        *out = properties(&MOCK.devices[ordinal(device)?]);
        Ok(())
    }

    fn hipGetDevice(out: *mut c_int) {
        *out = CURRENT_DEVICE.get() as c_int;
        device().map(drop)
    }

    fn hipSetDevice(device: c_int) {
        CURRENT_DEVICE.set(ordinal(device)?);
        Ok(())
    }

    fn hipMalloc(out: *mut *mut c_void, bytes: usize) {
        *out = allocate(MemoryKind::Device, bytes)?;
        Ok(())
    }

    fn hipHostMalloc(out: *mut *mut c_void, bytes: usize, flags: c_uint) {
        flags_are(flags, HOST_PORTABLE | HOST_MAPPED | HOST_COHERENT)?;
        *out = allocate(MemoryKind::PageLocked, bytes)?;
        Ok(())
    }

    fn hipMallocManaged(out: *mut *mut c_void, bytes: usize, flags: c_uint) {
        flags_are(flags, ATTACH_GLOBAL)?;
        *out = allocate(MemoryKind::Unified, bytes)?;
        Ok(())
    }

    fn hipFree(pointer: *mut c_void) {
        let is_unified = known(Kind::Memory(MemoryKind::Unified), pointer).is_ok();
        let kind = if is_unified { MemoryKind::Unified } else { MemoryKind::Device };
        Ok(device()?.free(kind, address(take_back(Kind::Memory(kind), pointer)?)?)?)
    }

    fn hipHostFree(pointer: *mut c_void) {
        let kind = MemoryKind::PageLocked;
        Ok(device()?.free(kind, address(take_back(Kind::Memory(kind), pointer)?)?)?)
    }

    fn hipMemcpyAsync(to: *mut c_void, from: *const c_void, bytes: usize, kind: hipMemcpyKind, on: hipStream_t) {
        flags_are(kind, MEMCPY_DEFAULT)?;
        Ok(device()?.copy(stream(on)?, address(to)?, address(from)?, bytes)?)
    }

    fn hipMemsetAsync(to: *mut c_void, value: c_int, bytes: usize, on: hipStream_t) {
        flags_are(value as c_uint, 0)?;
        Ok(device()?.zero(stream(on)?, address(to)?, bytes)?)
    }

    fn hipStreamCreateWithFlags(out: *mut hipStream_t, flags: c_uint) {
        flags_are(flags, STREAM_NON_BLOCKING)?;
        *out = hand_out(Kind::Stream, device()?.create_stream()?.0);
        Ok(())
    }

    fn hipStreamDestroy(handle: hipStream_t) {
        Ok(device()?.destroy_stream(Stream(take_back(Kind::Stream, handle)?))?)
    }

    fn hipStreamSynchronize(handle: hipStream_t) {
        Ok(device()?.wait_stream(stream(handle)?)?)
    }

    fn hipStreamQuery(handle: hipStream_t) {
        ready(device()?.is_idle(stream(handle)?)?)
    }

    fn hipStreamWaitEvent(on: hipStream_t, handle: hipEvent_t, flags: c_uint) {
        flags_are(flags, 0)?;
        Ok(device()?.queue_wait(stream(on)?, event(handle)?)?)
    }

    fn hipEventCreateWithFlags(out: *mut hipEvent_t, flags: c_uint) {
        flags_are(flags & !EVENT_DISABLE_TIMING, EVENT_DEFAULT)?;
        *out = hand_out(Kind::Event, device()?.create_event(flags == EVENT_DEFAULT)?.0);
        Ok(())
    }

    fn hipEventDestroy(handle: hipEvent_t) {
        Ok(device()?.destroy_event(Event(take_back(Kind::Event, handle)?))?)
    }

    fn hipEventRecord(handle: hipEvent_t, on: hipStream_t) {
        Ok(device()?.record(stream(on)?, event(handle)?)?)
    }

    fn hipEventSynchronize(handle: hipEvent_t) {
        Ok(device()?.wait_event(event(handle)?)?)
    }

    fn hipEventQuery(handle: hipEvent_t) {
        ready(device()?.is_reached(event(handle)?)?)
    }

    fn hipEventElapsedTime(out: *mut f32, start: hipEvent_t, end: hipEvent_t) {
        *out = device()?.elapsed(event(start)?, event(end)?)?.as_secs_f32() * 1e3;
        Ok(())
    }

    fn hipModuleLoadData(out: *mut hipModule_t, image: *const c_void) {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        device()?;
        require(*image.cast::<[u8; 5]>() == *b"\x7fELF\x02", INVALID_IMAGE, "the image is no 64-bit ELF file")?;
        // The linker puts the section headers last, and the file's header says where and how many they are.
        let start = image.byte_add(0x28).cast::<u64>().read_unaligned() as usize;
        let [size, count] = image.byte_add(0x3a).cast::<[u16; 2]>().read_unaligned().map(usize::from);
        let image = slice::from_raw_parts(image.cast::<u8>(), start + size * count).to_vec();
        let handle = NEXT.fetch_add(1, Relaxed);
        MODULES.lock().insert(handle, Code { image, kernels: Vec::new() });
        *out = hand_out(Kind::Module, ptr::without_provenance_mut(handle));
        Ok(())
    }

    fn hipModuleGetFunction(out: *mut hipFunction_t, handle: hipModule_t, name: *const c_char) {
        let (device, mut modules) = (device()?, MODULES.lock());
        let code = modules.get_mut(&known(Kind::Module, handle)?.addr()).expect("a live module has its code");
        let loaded = device.load(&code.image, &text_at(name).unwrap_or_default());
        let (module, function) = loaded.map_err(|error| Failure::Refusal(NOT_FOUND, error.to_string()))?;
        device.allow_shared(function, device.properties().shared_per_block as u32)?;
        let mut thread_limit = device.properties().threads_per_block;
        while thread_limit > 0 && device.blocks_per_unit(function, thread_limit, 0)? == 0 {
            thread_limit -= 1;
        }
        code.kernels.push(Kernel { module, function, thread_limit });
        *out = function.0;
        Ok(())
    }

    fn hipModuleUnload(handle: hipModule_t) {
        let code = MODULES.lock().remove(&take_back(Kind::Module, handle)?.addr());
        code.iter().flat_map(|code| &code.kernels).try_for_each(|kernel| Ok(device()?.unload(kernel.module)?))
    }

    fn hipFuncGetAttribute(out: *mut c_int, attribute: hipFunction_attribute, function: hipFunction_t) {
        flags_are(attribute, FUNCTION_MAX_THREADS)?;
        *out = kernel(function)?.thread_limit as c_int;
        Ok(())
    }

    // As in HIP, the two calculators overlook a kernel's launch bound.
    fn hipModuleOccupancyMaxPotentialBlockSize(
        grid: *mut c_int,
        block: *mut c_int,
        function: hipFunction_t,
        _shared: usize,
        limit: c_int,
    ) {
        kernel(function)?;
        let properties = device()?.properties();
        let most = properties.threads_per_block;
        let threads = if limit > 0 { most.min(limit as u32).next_multiple_of(properties.warp) } else { most };
        *block = threads as c_int;
        *grid = (properties.units * (properties.threads_per_unit / threads)) as c_int;
        Ok(())
    }

    fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        out: *mut c_int,
        function: hipFunction_t,
        threads: c_int,
        shared: usize,
    ) {
        require(threads > 0, INVALID_VALUE, "the block is empty")?;
        let Kernel { function, thread_limit, .. } = kernel(function)?;
        let shared = u32::try_from(shared + STATIC_SHARED).unwrap_or(u32::MAX);
        *out = device()?.blocks_per_unit(function, thread_limit.min(threads as u32), shared)? as c_int;
        Ok(())
    }
}
