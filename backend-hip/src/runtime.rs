//! The HIP runtime, loaded or linked, and its errors.

use std::path::PathBuf;
use std::sync::LazyLock;

use einkorn_backend_gpu::driver::{DriverError, DriverResult};
use einkorn_backend_gpu::vendor::text_at;

use crate::abi::*;
use crate::library::{self, INSTALL, table};

runtime_functions!(table!(
    struct Functions;
));

pub(crate) struct Runtime {
    pub(crate) functions: Functions,
    /// HIP's major, minor and patch version.
    pub(crate) version: [u32; 3],
    /// Where the other libraries of this ROCm are.
    pub(crate) folders: Vec<PathBuf>,
}

/// Calls a function of the runtime and turns its status into a result.
macro_rules! call {
    ($runtime:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let runtime: &$crate::runtime::Runtime = $runtime;
        runtime.check(stringify!($name), (runtime.functions.$name)($($argument),*))
    }};
}
pub(crate) use call;

impl Runtime {
    /// The runtime, found on first use. This needs no device.
    pub(crate) fn get() -> DriverResult<&'static Self> {
        static RUNTIME: LazyLock<Result<Runtime, String>> = LazyLock::new(Runtime::find);
        RUNTIME.as_ref().map_err(|reason| DriverError::Unavailable(reason.clone()))
    }

    #[cfg(not(einkorn_link_hip))]
    fn find() -> Result<Self, String> {
        // Release 5 is only looked for so that the error can say that it is too old.
        let files = ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"];
        let (library, folder) = library::open(&library::folders(), &files)?;
        let lacks = |symbol| format!("libamdhip64 is too old to have {symbol}; {INSTALL}");
        // SAFETY: the function has had this signature in every release.
        let get_version = unsafe { library.get("hipRuntimeGetVersion") };
        // An old release is better explained by its number than by the first symbol that it lacks.
        version(*get_version.map_err(|_| lacks("hipRuntimeGetVersion"))?)?;
        Self::new(Functions::resolve(library).map_err(lacks)?, vec![folder])
    }

    #[cfg(einkorn_link_hip)]
    fn find() -> Result<Self, String> {
        mod linked {
            pub(super) use hip_runtime_sys::*;

            // The crate binds HIP 5.4, whose device properties have another layout and another symbol.
            unsafe extern "C" {
                pub(super) fn hipGetDevicePropertiesR0600(_: *mut super::hipDeviceProp_tR0600, _: i32)
                -> u32;
            }
        }
        macro_rules! link {
            ($(fn $name:ident($($argument:ty),*) -> $result:ty;)*) => {
                Functions { $($name: std::mem::transmute::<*const (), unsafe extern "C" fn($($argument),*) -> $result>(
                    linked::$name as *const (),
                ),)* }
            };
        }
        // SAFETY: these are C functions, and the table has their signatures. It differs from the crate in
        // having integers for Rust enums, which cannot hold the values that later releases return.
        let functions = unsafe { runtime_functions!(link!()) };
        // The dynamic loader chose the runtime, so it has the first say about the libraries that go with it.
        Self::new(functions, [PathBuf::new()].into_iter().chain(library::folders()).collect())
    }

    fn new(functions: Functions, folders: Vec<PathBuf>) -> Result<Self, String> {
        Ok(Self { version: version(functions.hipRuntimeGetVersion)?, functions, folders })
    }

    #[inline]
    pub(crate) fn check(&self, call: &'static str, status: hipError_t) -> DriverResult<()> {
        if status == 0 { Ok(()) } else { Err(self.error(call, status)) }
    }

    #[cold]
    fn error(&self, call: &'static str, status: hipError_t) -> DriverError {
        // SAFETY: the first has no arguments, and the others return a static string for any status.
        let [name, description] = unsafe {
            // Or the program's own HIP code would later find an error that is not its own.
            (self.functions.hipGetLastError)();
            [self.functions.hipGetErrorName, self.functions.hipGetErrorString]
                .map(|text| text_at(text(status)).unwrap_or_default())
        };
        match status {
            OUT_OF_MEMORY => DriverError::OutOfMemory,
            NO_DEVICE => no_device(),
            _ => DriverError::Call { call, message: format!("{name} ({status}: {description})") },
        }
    }
}

fn version(get: unsafe extern "C" fn(*mut c_int) -> hipError_t) -> Result<[u32; 3], String> {
    let mut number = 0;
    // SAFETY: it writes one integer.
    let status = unsafe { get(&mut number) };
    let number = number as u32;
    match [number / 10_000_000, number / 100_000 % 100, number % 100_000] {
        _ if status != 0 => Err(format!("hipRuntimeGetVersion failed with error {status}; {INSTALL}")),
        [major @ ..6, minor, _] => Err(format!("ROCm {major}.{minor} is too old; {INSTALL}")),
        version => Ok(version),
    }
}

pub(crate) fn no_device() -> DriverError {
    let masks: String = ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"]
        .into_iter()
        .filter_map(|name| Some(format!(", with {name}={:?}", std::env::var(name).ok()?)))
        .collect();
    DriverError::Unavailable(format!(
        "HIP finds no device{masks}; check that rocminfo lists an AMD GPU, which needs the amdgpu driver and \
         access to /dev/kfd"
    ))
}
