//! A crate of its own, which compiles only if `src/abi.rs` agrees with the file that `BINDINGS` names.

#[path = "../../src/abi.rs"]
mod ours;
mod theirs {
    include!(env!("BINDINGS"));
}

use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};
use std::mem::{align_of, offset_of, size_of};

// The type names in our lists of functions now mean the published types.
use theirs::*;
#[cfg(rocm6)]
type Strings = *mut *const c_char;
#[cfg(not(rocm6))]
type Strings = ours::Strings;

macro_rules! signatures {
    ($(fn $name:ident($($argument:ty),*) -> $result:ty;)*) => {
        $(const _: unsafe extern "C" fn($($argument),*) -> $result = theirs::$name;)*
    };
}
ours::runtime_functions!(signatures!());
ours::compiler_functions!(signatures!());

macro_rules! layouts {
    ($($name:ident)*) => {$(
        const _: () = assert!(size_of::<ours::$name>() == size_of::<theirs::$name>());
        const _: () = assert!(align_of::<ours::$name>() == align_of::<theirs::$name>());
    )*};
}
layouts! {
    hipError_t hiprtcResult hipMemcpyKind hipFunction_attribute hipStream_t hipEvent_t hipModule_t hipFunction_t
    hipGraph_t hipGraphNode_t hipGraphExec_t hiprtcProgram dim3 hipKernelNodeParams hipDeviceProp_tR0600
}

const fn size<S, F>(_: fn(S) -> F) -> usize {
    size_of::<F>()
}

macro_rules! fields {
    ($record:ident: $($name:ident)*) => {$(
        const _: () = {
            type Ours = ours::$record;
            type Theirs = theirs::$record;
            assert!(offset_of!(Ours, $name) == offset_of!(Theirs, $name));
            assert!(size(|all: Ours| all.$name) == size(|all: Theirs| all.$name));
        };
    )*};
}
fields!(dim3: x y z);
fields!(hipKernelNodeParams: blockDim extra func gridDim kernelParams sharedMemBytes);
fields! {
    hipDeviceProp_tR0600: name totalGlobalMem sharedMemPerBlock warpSize maxThreadsPerBlock maxThreadsDim maxGridSize
    multiProcessorCount maxThreadsPerMultiProcessor gcnArchName maxSharedMemoryPerMultiProcessor
}

// The three `LAUNCH_` markers are missing here: they are pointer casts, which the bindings leave out.
macro_rules! constants {
    ($($ours:ident = $theirs:ident,)*) => { $(const _: () = assert!(ours::$ours == theirs::$theirs);)* };
}
constants! {
    OUT_OF_MEMORY = hipError_t_hipErrorOutOfMemory,
    NO_DEVICE = hipError_t_hipErrorNoDevice,
    NOT_READY = hipError_t_hipErrorNotReady,
    RTC_COMPILATION = hiprtcResult_HIPRTC_ERROR_COMPILATION,
    HOST_PORTABLE = hipHostMallocPortable,
    HOST_MAPPED = hipHostMallocMapped,
    HOST_COHERENT = hipHostMallocCoherent,
    ATTACH_GLOBAL = hipMemAttachGlobal,
    MEMCPY_DEFAULT = hipMemcpyKind_hipMemcpyDefault,
    STREAM_NON_BLOCKING = hipStreamNonBlocking,
    EVENT_DEFAULT = hipEventDefault,
    EVENT_DISABLE_TIMING = hipEventDisableTiming,
    FUNCTION_MAX_THREADS = hipFunction_attribute_HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
}

const _: () =
    assert!(HIP_VERSION == HIP_VERSION_MAJOR * 10_000_000 + HIP_VERSION_MINOR * 100_000 + HIP_VERSION_PATCH);
