//! The CUDA driver library: loading it, and its errors.

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ulonglong, c_void};
use std::ptr;
use std::sync::LazyLock;

use cudarc::driver::sys::{
    self, CUDA_KERNEL_NODE_PARAMS, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction,
    CUfunction_attribute, CUgraph, CUgraphExec, CUgraphNode, CUmodule, CUoccupancyB2DSize, CUresult,
    CUstream,
};
use einkorn_backend_gpu::driver::{DriverError, DriverResult};
use einkorn_backend_gpu::vendor::text_at;

use crate::table::table;

table! {
    struct Api from sys in "cuda" "nvcuda";
    fn cuInit(c_uint);
    fn cuDriverGetVersion(*mut c_int);
    fn cuDeviceGetCount(*mut c_int);
    fn cuDeviceGet(*mut CUdevice, c_int);
    fn cuDeviceGetName(*mut c_char, c_int, CUdevice);
    fn cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    fn cuDeviceTotalMem_v2(*mut usize, CUdevice);
    fn cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    fn cuDevicePrimaryCtxRelease_v2(CUdevice);
    fn cuCtxGetCurrent(*mut CUcontext);
    fn cuCtxSetCurrent(CUcontext);
    fn cuMemAlloc_v2(*mut CUdeviceptr, usize);
    fn cuMemAllocManaged(*mut CUdeviceptr, usize, c_uint);
    fn cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    fn cuMemFree_v2(CUdeviceptr);
    fn cuMemFreeHost(*mut c_void);
    fn cuMemcpyAsync(CUdeviceptr, CUdeviceptr, usize, CUstream);
    fn cuMemsetD8Async(CUdeviceptr, c_uchar, usize, CUstream);
    fn cuStreamCreate(*mut CUstream, c_uint);
    fn cuStreamDestroy_v2(CUstream);
    fn cuStreamSynchronize(CUstream);
    fn cuStreamQuery(CUstream);
    fn cuStreamWaitEvent(CUstream, CUevent, c_uint);
    fn cuEventCreate(*mut CUevent, c_uint);
    fn cuEventDestroy_v2(CUevent);
    fn cuEventRecord(CUevent, CUstream);
    fn cuEventSynchronize(CUevent);
    fn cuEventQuery(CUevent);
    // Only drivers from 12.8 on have the second version.
    fn cuEventElapsedTime(*mut f32, CUevent, CUevent) as cuEventElapsedTime_v2;
    fn cuModuleLoadData(*mut CUmodule, *const c_void);
    fn cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    fn cuModuleUnload(CUmodule);
    fn cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    fn cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    fn cuOccupancyMaxPotentialBlockSize(*mut c_int, *mut c_int, CUfunction, CUoccupancyB2DSize, usize, c_int);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, CUfunction, c_int, usize);
    fn cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void,
        *mut *mut c_void
    );
    fn cuGraphCreate(*mut CUgraph, c_uint);
    fn cuGraphAddKernelNode_v2(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_KERNEL_NODE_PARAMS);
    fn cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, c_ulonglong);
    fn cuGraphExecKernelNodeSetParams_v2(CUgraphExec, CUgraphNode, *const CUDA_KERNEL_NODE_PARAMS);
    fn cuGraphLaunch(CUgraphExec, CUstream);
    fn cuGraphExecDestroy(CUgraphExec);
    fn cuGraphDestroy(CUgraph);
}

pub(crate) const INVALID_VALUE: u32 = CUresult::CUDA_ERROR_INVALID_VALUE as u32;
pub(crate) const NOT_READY: u32 = CUresult::CUDA_ERROR_NOT_READY as u32;
const OUT_OF_MEMORY: u32 = CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
const NO_DEVICE: u32 = CUresult::CUDA_ERROR_NO_DEVICE as u32;
const STUB_LIBRARY: u32 = CUresult::CUDA_ERROR_STUB_LIBRARY as u32;

/// CUDA 12.0, as `cuDriverGetVersion` writes it.
const OLDEST_VERSION: c_int = 12_000;
const INSTALL: &str = "install NVIDIA's driver, release 525 or later";

/// Calls a function of the table and turns its status into a result.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::api::check(stringify!($name), ($api.$name)($($argument),*))
    };
}
pub(crate) use call;

impl Api {
    /// The library, loaded and initialised on first use.
    pub(crate) fn get() -> DriverResult<&'static Self> {
        static API: LazyLock<Result<Api, String>> = LazyLock::new(Api::start);
        API.as_ref().map_err(|reason| DriverError::Unavailable(reason.clone()))
    }

    fn start() -> Result<Self, String> {
        let api = Self::resolve().map_err(|symbol| match symbol {
            None => format!("the NVIDIA driver's library (libcuda) was not found; {INSTALL}"),
            Some(symbol) => format!("the NVIDIA driver is too old to have {symbol}; {INSTALL}"),
        })?;
        // SAFETY: the flags must be 0, and any thread may call this any number of times.
        match unsafe { (api.cuInit)(0) } {
            0 => {}
            NO_DEVICE => return Err(no_device()),
            STUB_LIBRARY => {
                return Err(format!(
                    "libcuda is the toolkit's stub; take its `stubs` folder off LD_LIBRARY_PATH, or {INSTALL}"
                ));
            }
            status => {
                let cause = describe(status);
                return Err(format!("the NVIDIA driver did not start: {cause}; check it with nvidia-smi"));
            }
        }
        match api.version().map_err(|error| error.to_string())? {
            OLDEST_VERSION.. => Ok(api),
            old => {
                Err(format!("the NVIDIA driver is for CUDA {}.{}; {INSTALL}", old / 1000, old % 1000 / 10))
            }
        }
    }

    /// The newest CUDA that the driver supports, as 1000 × major + 10 × minor.
    pub(crate) fn version(&self) -> DriverResult<c_int> {
        let mut version = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(self, cuDriverGetVersion(&mut version)) }?;
        Ok(version)
    }
}

pub(crate) fn no_device() -> String {
    match std::env::var("CUDA_VISIBLE_DEVICES") {
        Ok(visible) => format!("the NVIDIA driver finds no device, with CUDA_VISIBLE_DEVICES={visible:?}"),
        Err(_) => "the NVIDIA driver finds no device; check that nvidia-smi lists one".to_owned(),
    }
}

#[inline]
pub(crate) fn check(call: &'static str, status: u32) -> DriverResult<()> {
    match status {
        0 => Ok(()),
        OUT_OF_MEMORY => Err(DriverError::OutOfMemory),
        _ => Err(DriverError::Call { call, message: describe(status) }),
    }
}

/// The driver's name and description of a status. Only called once the library has been found.
#[cold]
fn describe(status: u32) -> String {
    let text = |function: &str| {
        let mut text = ptr::null();
        // SAFETY: both functions take a status, an enum of 32 bits, and write a static string or null.
        unsafe {
            let function = sys::culib().get::<unsafe extern "C" fn(u32, *mut *const c_char) -> u32>(function);
            function.ok()?(status, &mut text);
            text_at(text)
        }
    };
    match (text("cuGetErrorName"), text("cuGetErrorString")) {
        (Some(name), Some(description)) => format!("{name} ({description})"),
        _ => format!("error {status}"),
    }
}
