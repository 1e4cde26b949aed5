//! The part of HIP's binary interface that einkorn uses. It is the same in ROCm 6 and 7.
//!
//! Enums are integers here, since every release adds values. The file depends on nothing, so that
//! `tests/published` can compare it with published bindings, and the mock library can implement it.

#![allow(non_camel_case_types, non_snake_case, reason = "HIP's own names")]

pub(crate) use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};

pub(crate) type hipError_t = c_uint;
pub(crate) type hiprtcResult = c_uint;
pub(crate) type hipMemcpyKind = c_uint;
pub(crate) type hipFunction_attribute = c_uint;
pub(crate) type hipStream_t = *mut c_void;
pub(crate) type hipEvent_t = *mut c_void;
pub(crate) type hipModule_t = *mut c_void;
pub(crate) type hipFunction_t = *mut c_void;
pub(crate) type hipGraph_t = *mut c_void;
pub(crate) type hipGraphNode_t = *mut c_void;
pub(crate) type hipGraphExec_t = *mut c_void;
pub(crate) type hiprtcProgram = *mut c_void;
/// ROCm 6 declares this without its outer `const`, and does not write to it either.
pub(crate) type Strings = *const *const c_char;

pub(crate) const OUT_OF_MEMORY: hipError_t = 2;
pub(crate) const NO_DEVICE: hipError_t = 100;
pub(crate) const NOT_READY: hipError_t = 600;
pub(crate) const RTC_COMPILATION: hiprtcResult = 6;
pub(crate) const HOST_PORTABLE: c_uint = 1;
pub(crate) const HOST_MAPPED: c_uint = 2;
pub(crate) const HOST_COHERENT: c_uint = 0x4000_0000;
pub(crate) const ATTACH_GLOBAL: c_uint = 1;
pub(crate) const MEMCPY_DEFAULT: hipMemcpyKind = 4;
pub(crate) const STREAM_NON_BLOCKING: c_uint = 1;
pub(crate) const EVENT_DEFAULT: c_uint = 0;
pub(crate) const EVENT_DISABLE_TIMING: c_uint = 2;
pub(crate) const FUNCTION_MAX_THREADS: hipFunction_attribute = 0;
pub(crate) const LAUNCH_BUFFER_POINTER: usize = 1;
pub(crate) const LAUNCH_BUFFER_SIZE: usize = 2;
/// Unlike CUDA's, which is null.
pub(crate) const LAUNCH_END: usize = 3;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct dim3 {
    pub(crate) x: u32,
    pub(crate) y: u32,
    pub(crate) z: u32,
}

#[repr(C)]
pub(crate) struct hipKernelNodeParams {
    pub(crate) blockDim: dim3,
    pub(crate) extra: *mut *mut c_void,
    pub(crate) func: *mut c_void,
    pub(crate) gridDim: dim3,
    pub(crate) kernelParams: *mut *mut c_void,
    pub(crate) sharedMemBytes: c_uint,
}

/// Device properties as they have been laid out since ROCm 6.0, with gaps for the fields that go unread.
#[repr(C)]
pub(crate) struct hipDeviceProp_tR0600 {
    pub(crate) name: [u8; 256],
    _256: [u8; 32],
    pub(crate) totalGlobalMem: usize,
    pub(crate) sharedMemPerBlock: usize,
    _304: [u8; 4],
    pub(crate) warpSize: c_int,
    _312: [u8; 8],
    pub(crate) maxThreadsPerBlock: c_int,
    pub(crate) maxThreadsDim: [c_int; 3],
    pub(crate) maxGridSize: [c_int; 3],
    _348: [u8; 40],
    pub(crate) multiProcessorCount: c_int,
    _392: [u8; 232],
    pub(crate) maxThreadsPerMultiProcessor: c_int,
    _628: [u8; 532],
    pub(crate) gcnArchName: [u8; 256],
    /// `sharedMemPerMultiprocessor` is not this: ROCm 6 multiplies that one by a count of compute units.
    pub(crate) maxSharedMemoryPerMultiProcessor: usize,
    _1424: [u8; 48],
}

impl Default for hipDeviceProp_tR0600 {
    fn default() -> Self {
        // SAFETY: it holds only integers.
        unsafe { std::mem::zeroed() }
    }
}

/// Gives the functions of `libamdhip64` to the macro `$each`.
macro_rules! runtime_functions {
    ($each:ident!($($first:tt)*)) => {
        $each! {
            $($first)*
            fn hipRuntimeGetVersion(*mut c_int) -> hipError_t;
            fn hipInit(c_uint) -> hipError_t;
            fn hipGetLastError() -> hipError_t;
            fn hipGetErrorName(hipError_t) -> *const c_char;
            fn hipGetErrorString(hipError_t) -> *const c_char;
            fn hipGetDeviceCount(*mut c_int) -> hipError_t;
            fn hipGetDevicePropertiesR0600(*mut hipDeviceProp_tR0600, c_int) -> hipError_t;
            fn hipGetDevice(*mut c_int) -> hipError_t;
            fn hipSetDevice(c_int) -> hipError_t;
            fn hipMalloc(*mut *mut c_void, usize) -> hipError_t;
            fn hipHostMalloc(*mut *mut c_void, usize, c_uint) -> hipError_t;
            fn hipMallocManaged(*mut *mut c_void, usize, c_uint) -> hipError_t;
            fn hipFree(*mut c_void) -> hipError_t;
            fn hipHostFree(*mut c_void) -> hipError_t;
            fn hipMemcpyAsync(*mut c_void, *const c_void, usize, hipMemcpyKind, hipStream_t) -> hipError_t;
            fn hipMemsetAsync(*mut c_void, c_int, usize, hipStream_t) -> hipError_t;
            fn hipStreamCreateWithFlags(*mut hipStream_t, c_uint) -> hipError_t;
            fn hipStreamDestroy(hipStream_t) -> hipError_t;
            fn hipStreamSynchronize(hipStream_t) -> hipError_t;
            fn hipStreamQuery(hipStream_t) -> hipError_t;
            fn hipStreamWaitEvent(hipStream_t, hipEvent_t, c_uint) -> hipError_t;
            fn hipEventCreateWithFlags(*mut hipEvent_t, c_uint) -> hipError_t;
            fn hipEventDestroy(hipEvent_t) -> hipError_t;
            fn hipEventRecord(hipEvent_t, hipStream_t) -> hipError_t;
            fn hipEventSynchronize(hipEvent_t) -> hipError_t;
            fn hipEventQuery(hipEvent_t) -> hipError_t;
            fn hipEventElapsedTime(*mut f32, hipEvent_t, hipEvent_t) -> hipError_t;
            fn hipModuleLoadData(*mut hipModule_t, *const c_void) -> hipError_t;
            fn hipModuleGetFunction(*mut hipFunction_t, hipModule_t, *const c_char) -> hipError_t;
            fn hipModuleUnload(hipModule_t) -> hipError_t;
            fn hipFuncGetAttribute(*mut c_int, hipFunction_attribute, hipFunction_t) -> hipError_t;
            fn hipModuleOccupancyMaxPotentialBlockSize(
                *mut c_int, *mut c_int, hipFunction_t, usize, c_int
            ) -> hipError_t;
            fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                *mut c_int, hipFunction_t, c_int, usize
            ) -> hipError_t;
            fn hipModuleLaunchKernel(
                hipFunction_t, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, hipStream_t,
                *mut *mut c_void, *mut *mut c_void
            ) -> hipError_t;
            fn hipGraphCreate(*mut hipGraph_t, c_uint) -> hipError_t;
            fn hipGraphAddKernelNode(
                *mut hipGraphNode_t, hipGraph_t, *const hipGraphNode_t, usize, *const hipKernelNodeParams
            ) -> hipError_t;
            fn hipGraphInstantiateWithFlags(*mut hipGraphExec_t, hipGraph_t, c_ulonglong) -> hipError_t;
            fn hipGraphExecKernelNodeSetParams(
                hipGraphExec_t, hipGraphNode_t, *const hipKernelNodeParams
            ) -> hipError_t;
            fn hipGraphLaunch(hipGraphExec_t, hipStream_t) -> hipError_t;
            fn hipGraphExecDestroy(hipGraphExec_t) -> hipError_t;
            fn hipGraphDestroy(hipGraph_t) -> hipError_t;
        }
    };
}

/// Gives the functions of `libhiprtc` to the macro `$each`.
macro_rules! compiler_functions {
    ($each:ident!($($first:tt)*)) => {
        $each! {
            $($first)*
            fn hiprtcGetErrorString(hiprtcResult) -> *const c_char;
            fn hiprtcCreateProgram(
                *mut hiprtcProgram, *const c_char, *const c_char, c_int, Strings, Strings
            ) -> hiprtcResult;
            fn hiprtcCompileProgram(hiprtcProgram, c_int, Strings) -> hiprtcResult;
            fn hiprtcGetProgramLogSize(hiprtcProgram, *mut usize) -> hiprtcResult;
            fn hiprtcGetProgramLog(hiprtcProgram, *mut c_char) -> hiprtcResult;
            fn hiprtcGetCodeSize(hiprtcProgram, *mut usize) -> hiprtcResult;
            fn hiprtcGetCode(hiprtcProgram, *mut c_char) -> hiprtcResult;
            fn hiprtcDestroyProgram(*mut hiprtcProgram) -> hiprtcResult;
        }
    };
}

/// Gives the functions of `libamd_comgr`, the compiler behind hipRTC, to the macro `$each`.
macro_rules! comgr_functions {
    ($each:ident!($($first:tt)*)) => {
        $each! {
            $($first)*
            fn amd_comgr_get_isa_count(*mut usize) -> c_uint;
            fn amd_comgr_get_isa_name(usize, *mut *const c_char) -> c_uint;
        }
    };
}

pub(crate) use {comgr_functions, compiler_functions, runtime_functions};
