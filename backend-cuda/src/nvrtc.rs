//! NVRTC, which compiles CUDA C++ to machine code and needs neither a driver nor a device.

use std::ffi::{c_char, c_int};
use std::sync::LazyLock;
use std::{fmt, ptr};

use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};
use einkorn_backend_gpu::driver::{CompileOptions, Compiler, DriverError, DriverResult};
use einkorn_backend_gpu::vendor::{COMMON_DIALECT, c_string, text_at, text_in};

use crate::table::table;

table! {
    struct Api from sys in "nvrtc";
    fn nvrtcVersion(*mut c_int, *mut c_int);
    fn nvrtcGetNumSupportedArchs(*mut c_int);
    fn nvrtcGetSupportedArchs(*mut c_int);
    fn nvrtcCreateProgram(
        *mut nvrtcProgram, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char
    );
    fn nvrtcCompileProgram(nvrtcProgram, c_int, *const *const c_char);
    fn nvrtcGetProgramLogSize(nvrtcProgram, *mut usize);
    fn nvrtcGetProgramLog(nvrtcProgram, *mut c_char);
    fn nvrtcGetCUBINSize(nvrtcProgram, *mut usize);
    fn nvrtcGetCUBIN(nvrtcProgram, *mut c_char);
    fn nvrtcDestroyProgram(*mut nvrtcProgram);
}

const COMPILATION: u32 = nvrtcResult::NVRTC_ERROR_COMPILATION as u32;
const INVALID_OPTION: u32 = nvrtcResult::NVRTC_ERROR_INVALID_OPTION as u32;
const NO_BUILTINS: u32 = nvrtcResult::NVRTC_ERROR_BUILTIN_OPERATION_FAILURE as u32;

/// The first architecture whose lanes make progress independently, which the dialect relies on.
const OLDEST_ARCHITECTURE: c_int = 70;
const INSTALL: &str = "install the CUDA toolkit, 12.1 or later, or only NVRTC (`pip install nvidia-cuda-nvrtc`), \
                       and put the folder that holds libnvrtc on LD_LIBRARY_PATH";

static API: LazyLock<Result<Api, Option<&str>>> = LazyLock::new(Api::resolve);
static DIALECT: LazyLock<String> = LazyLock::new(|| [COMMON_DIALECT, include_str!("dialect.h")].concat());

/// NVIDIA's run-time compiler, set up for one architecture. Its images are CUBINs with line information.
///
/// ```no_run
/// use einkorn_backend_cuda::Nvrtc;
/// use einkorn_backend_gpu::driver::{CompileOptions, Compiler};
///
/// let nvrtc = Nvrtc::new("sm_90")?;
/// let source = format!("{} EK_KERNEL(32) void nothing() {{}}", nvrtc.dialect());
/// let cubin = nvrtc.compile(&source, CompileOptions::default())?;
/// # Ok::<(), einkorn_backend_gpu::driver::DriverError>(())
/// ```
#[derive(Clone)]
pub struct Nvrtc {
    api: &'static Api,
    version: (u32, u32),
    architecture: c_int,
}

impl Nvrtc {
    /// Loads NVRTC to compile for `architecture`, such as `sm_90`.
    ///
    /// # Errors
    ///
    /// [`DriverError::Unavailable`] if NVRTC is missing or too old, or does not know the architecture.
    pub fn new(architecture: &str) -> DriverResult<Self> {
        let unavailable = DriverError::Unavailable;
        let api = API.as_ref().map_err(|symbol| match symbol {
            None => unavailable(format!("NVRTC (libnvrtc) was not found; {INSTALL}")),
            Some(symbol) => unavailable(format!("NVRTC is too old to have {symbol}; {INSTALL}")),
        })?;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the first two write single integers, and the last as many as the second has counted.
        let mut known = unsafe {
            check("nvrtcVersion", (api.nvrtcVersion)(&mut major, &mut minor))?;
            check("nvrtcGetNumSupportedArchs", (api.nvrtcGetNumSupportedArchs)(&mut count))?;
            let mut known = vec![0; count as usize];
            check("nvrtcGetSupportedArchs", (api.nvrtcGetSupportedArchs)(known.as_mut_ptr()))?;
            known
        };
        // Release 12.0 crashes on some valid kernels for sm_90.
        if (major, minor) < (12, 1) {
            return Err(unavailable(format!("NVRTC {major}.{minor} is too old; {INSTALL}")));
        }
        known.retain(|&number| number >= OLDEST_ARCHITECTURE);
        let names: Vec<_> = known.iter().map(|number| format!("sm_{number}")).collect();
        match names.iter().position(|name| name.eq_ignore_ascii_case(architecture.trim())) {
            Some(index) => {
                Ok(Self { api, version: (major as u32, minor as u32), architecture: known[index] })
            }
            None => Err(unavailable(format!(
                "NVRTC {major}.{minor} cannot compile einkorn's kernels for {architecture:?}, only for {}; \
                 a newer GPU needs a newer NVRTC, and sm_70, the oldest that works, needs NVRTC 12",
                names.join(", ")
            ))),
        }
    }

    /// NVRTC's major and minor version.
    pub fn version(&self) -> (u32, u32) {
        self.version
    }

    fn flags(&self, options: CompileOptions) -> Vec<String> {
        let mut flags = vec![
            format!("--gpu-architecture=sm_{}", self.architecture),
            format!("--fmad={}", options.fuse),
            (if options.optimize { "--generate-line-info" } else { "--device-debug" }).to_owned(),
        ];
        let always = [
            "--std=c++17",
            "--device-as-default-execution-space",
            "--disable-warnings",
            "--ftz=false",
            "--prec-div=true",
            "--prec-sqrt=true",
        ];
        flags.extend(always.map(str::to_owned));
        if self.version.0 >= 13 {
            // Skip declarations that no kernel uses, and NVRTC's own disk cache, which would repeat ours.
            flags.extend(["--minimal", "--no-cache"].map(str::to_owned));
        }
        flags
    }
}

impl fmt::Debug for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.identity())
    }
}

impl Compiler for Nvrtc {
    fn identity(&self) -> String {
        let (major, minor) = self.version;
        format!("NVRTC {major}.{minor} {}", self.flags(CompileOptions::default()).join(" "))
    }

    fn dialect(&self) -> &str {
        &DIALECT
    }

    fn compile(&self, source: &str, options: CompileOptions) -> DriverResult<Vec<u8>> {
        let api = self.api;
        let source = c_string(source)?;
        let flags = self.flags(options).iter().map(|flag| c_string(flag)).collect::<Result<Vec<_>, _>>()?;
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let mut program = Program { api, handle: ptr::null_mut() };
        // SAFETY: the strings outlive the calls, there are no headers, and the count is that of the flags.
        let status = unsafe {
            let (name, none) = (c"einkorn.cu".as_ptr(), ptr::null());
            let created = (api.nvrtcCreateProgram)(&mut program.handle, source.as_ptr(), name, 0, none, none);
            check("nvrtcCreateProgram", created)?;
            (api.nvrtcCompileProgram)(program.handle, flags.len() as c_int, flags.as_ptr())
        };
        match status {
            COMPILATION | INVALID_OPTION => Err(DriverError::Compile(program.log()?)),
            NO_BUILTINS => Err(DriverError::Unavailable(format!(
                "NVRTC cannot load libnvrtc-builtins, which comes with it; {INSTALL}"
            ))),
            _ => check("nvrtcCompileProgram", status).and_then(|()| program.cubin()),
        }
    }
}

struct Program {
    api: &'static Api,
    handle: nvrtcProgram,
}

impl Program {
    fn log(&self) -> DriverResult<String> {
        let mut size = 0;
        // SAFETY: the program is live, and the buffer has the size that NVRTC asks for.
        unsafe {
            check("nvrtcGetProgramLogSize", (self.api.nvrtcGetProgramLogSize)(self.handle, &mut size))?;
            let mut log = vec![0_u8; size];
            check("nvrtcGetProgramLog", (self.api.nvrtcGetProgramLog)(self.handle, log.as_mut_ptr().cast()))?;
            Ok(text_in(&log))
        }
    }

    fn cubin(&self) -> DriverResult<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is live, and the buffer has the size that NVRTC asks for.
        unsafe {
            check("nvrtcGetCUBINSize", (self.api.nvrtcGetCUBINSize)(self.handle, &mut size))?;
            let mut cubin = vec![0_u8; size];
            check("nvrtcGetCUBIN", (self.api.nvrtcGetCUBIN)(self.handle, cubin.as_mut_ptr().cast()))?;
            Ok(cubin)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the program is live, and this is its only owner.
            unsafe { (self.api.nvrtcDestroyProgram)(&mut self.handle) };
        }
    }
}

/// Only called once the library has been found.
fn check(call: &'static str, status: u32) -> DriverResult<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: the function takes a status, an enum of 32 bits, and returns a static string.
    let text = unsafe {
        let function = sys::culib().get::<unsafe extern "C" fn(u32) -> *const c_char>("nvrtcGetErrorString");
        function.ok().and_then(|function| text_at(function(status)))
    };
    Err(DriverError::Call { call, message: text.unwrap_or_else(|| format!("error {status}")) })
}
