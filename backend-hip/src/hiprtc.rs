//! hipRTC, which compiles HIP C++ to machine code and needs no device.

use std::sync::LazyLock;
use std::{fmt, ptr};

use einkorn_backend_gpu::driver::{CompileOptions, Compiler, DriverError, DriverResult};
use einkorn_backend_gpu::vendor::{COMMON_DIALECT, c_string, text_at, text_in};

use crate::abi::*;
use crate::library::{self, INSTALL, table};
use crate::runtime::Runtime;

compiler_functions!(table!(
    struct Functions;
));
comgr_functions!(table!(
    struct Comgr;
));

struct Api {
    functions: Functions,
    /// The runtime's version, since `hiprtcVersion` gives the same answer in every release.
    version: String,
    architectures: Vec<String>,
}

impl Api {
    fn get() -> DriverResult<&'static Self> {
        static API: LazyLock<DriverResult<Api>> =
            LazyLock::new(|| Api::find(Runtime::get()?).map_err(DriverError::Unavailable));
        API.as_ref().map_err(Clone::clone)
    }

    fn find(runtime: &Runtime) -> Result<Self, String> {
        let [major, minor, patch] = runtime.version;
        let lacks = |symbol| format!("hipRTC is too old to have {symbol}; {INSTALL}");
        let (hiprtc, _) =
            library::open(&runtime.folders, &[&format!("libhiprtc.so.{major}"), "libhiprtc.so"])?;
        // The one that hipRTC itself loads comes first.
        let (own, other) = if (major, minor) < (6, 4) { (2, 3) } else { (3, 2) };
        let [own, other] = [own, other].map(|release| format!("libamd_comgr.so.{release}"));
        let (comgr, _) = library::open(&runtime.folders, &[&own, "libamd_comgr.so", &other])?;
        Ok(Self {
            functions: Functions::resolve(hiprtc).map_err(lacks)?,
            version: format!("{major}.{minor}.{patch}"),
            architectures: architectures(&Comgr::resolve(comgr).map_err(lacks)?),
        })
    }

    fn check(&self, call: &'static str, status: hiprtcResult) -> DriverResult<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it returns a static string for any status.
        let name = unsafe { text_at((self.functions.hiprtcGetErrorString)(status)) }.unwrap_or_default();
        Err(DriverError::Call { call, message: format!("{name} ({status})") })
    }
}

/// The architectures that hipRTC knows. It cannot be asked, and crashes when given any other.
fn architectures(comgr: &Comgr) -> Vec<String> {
    let mut count = 0;
    // SAFETY: it writes one size, or on failure nothing.
    unsafe { (comgr.amd_comgr_get_isa_count)(&mut count) };
    let name = |index| {
        let mut name = ptr::null();
        // SAFETY: it writes a static string, or on failure nothing.
        let name = unsafe {
            (comgr.amd_comgr_get_isa_name)(index, &mut name);
            text_at(name)?
        };
        Some(name.strip_prefix("amdgcn-amd-amdhsa--")?.to_owned())
    };
    (0..count).filter_map(name).collect()
}

/// ROCm's run-time compiler, set up for one architecture.
///
/// ```no_run
/// use einkorn_backend_gpu::driver::{CompileOptions, Compiler};
/// use einkorn_backend_hip::Hiprtc;
///
/// let hiprtc = Hiprtc::new("gfx942")?;
/// let source = format!("{} EK_KERNEL(64) void nothing() {{}}", hiprtc.dialect());
/// let code_object = hiprtc.compile(&source, CompileOptions::default())?;
/// # Ok::<(), einkorn_backend_gpu::driver::DriverError>(())
/// ```
#[derive(Clone)]
pub struct Hiprtc {
    api: &'static Api,
    architecture: &'static str,
    wavefront: u32,
    dialect: String,
}

impl Hiprtc {
    /// Loads hipRTC to compile for `architecture`, such as `gfx90a`.
    ///
    /// Features, as in `gfx90a:sramecc+:xnack-`, are ignored: the code runs with any of them.
    ///
    /// # Errors
    ///
    /// [`DriverError::Unavailable`] if ROCm is missing or too old, or does not know the architecture.
    pub fn new(architecture: &str) -> DriverResult<Self> {
        let api = Api::get()?;
        let wanted = architecture.split(':').next().unwrap_or_default().trim();
        let Some(architecture) = api.architectures.iter().find(|known| known.eq_ignore_ascii_case(wanted))
        else {
            return Err(DriverError::Unavailable(format!(
                "the hipRTC of ROCm {} does not know the architecture {wanted:?}, only {}; a newer GPU needs a \
                 newer ROCm",
                api.version,
                api.architectures.join(", ")
            )));
        };
        // HIP uses 32 lanes from gfx10 on. Newer compilers have no constant for it, so the dialect is told.
        let wavefront = if architecture.starts_with("gfx1") { 32 } else { 64 };
        let dialect =
            format!("#define EK_WAVEFRONT {wavefront}\n{COMMON_DIALECT}{}", include_str!("dialect.h"));
        Ok(Self { api, architecture, wavefront, dialect })
    }

    /// The architecture, in ROCm's spelling.
    pub fn architecture(&self) -> &str {
        self.architecture
    }

    /// Lanes in a wavefront of the compiled code: 32 or 64.
    pub fn wavefront(&self) -> u32 {
        self.wavefront
    }

    fn flags(&self, options: CompileOptions) -> Vec<String> {
        let flags = [
            &*format!("--offload-arch={}", self.architecture),
            if options.fuse { "-ffp-contract=fast" } else { "-ffp-contract=off" },
            // At -O0, ROCm's device library keeps branches for other architectures, which do not assemble.
            if options.optimize { "-O3" } else { "-O1" },
            "-std=c++17",
            "-w",
            "-gline-tables-only",
            "-fno-gpu-flush-denormals-to-zero",
            "-fhip-fp32-correctly-rounded-divide-sqrt",
        ];
        flags.map(str::to_owned).into()
    }
}

impl fmt::Debug for Hiprtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.identity())
    }
}

impl Compiler for Hiprtc {
    fn identity(&self) -> String {
        // hipRTC adds the flags in these variables to ours.
        let added = ["HIPRTC_COMPILE_OPTIONS_APPEND", "HIPRTC_LINK_OPTIONS_APPEND"]
            .into_iter()
            .filter_map(|name| Some(format!("{name}={}", std::env::var_os(name)?.display())));
        let flags: Vec<_> = self.flags(CompileOptions::default()).into_iter().chain(added).collect();
        format!("hipRTC {} {}", self.api.version, flags.join(" "))
    }

    fn dialect(&self) -> &str {
        &self.dialect
    }

    fn compile(&self, source: &str, options: CompileOptions) -> DriverResult<Vec<u8>> {
        let (api, rtc) = (self.api, &self.api.functions);
        let source = c_string(source)?;
        let flags = self.flags(options).iter().map(|flag| c_string(flag)).collect::<Result<Vec<_>, _>>()?;
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let mut program = Program { api, handle: ptr::null_mut() };
        // SAFETY: the strings outlive the calls, there are no headers, and the count is that of the flags.
        let status = unsafe {
            let (name, none) = (c"einkorn.hip".as_ptr(), ptr::null());
            let created =
                (rtc.hiprtcCreateProgram)(&mut program.handle, source.as_ptr(), name, 0, none, none);
            api.check("hiprtcCreateProgram", created)?;
            (rtc.hiprtcCompileProgram)(program.handle, flags.len() as c_int, flags.as_ptr())
        };
        if status == RTC_COMPILATION {
            return Err(DriverError::Compile(program.log()?));
        }
        api.check("hiprtcCompileProgram", status)?;
        program.code()
    }
}

struct Program {
    api: &'static Api,
    handle: hiprtcProgram,
}

impl Program {
    fn log(&self) -> DriverResult<String> {
        let (api, rtc, mut size) = (self.api, &self.api.functions, 0);
        // SAFETY: the program is live, and the buffer has the size that hipRTC asks for, and room for a NUL.
        unsafe {
            api.check("hiprtcGetProgramLogSize", (rtc.hiprtcGetProgramLogSize)(self.handle, &mut size))?;
            let mut log = vec![0_u8; size + 1];
            api.check(
                "hiprtcGetProgramLog",
                (rtc.hiprtcGetProgramLog)(self.handle, log.as_mut_ptr().cast()),
            )?;
            Ok(text_in(&log))
        }
    }

    fn code(&self) -> DriverResult<Vec<u8>> {
        let (api, rtc, mut size) = (self.api, &self.api.functions, 0);
        // SAFETY: the program is live, and the buffer has the size that hipRTC asks for.
        unsafe {
            api.check("hiprtcGetCodeSize", (rtc.hiprtcGetCodeSize)(self.handle, &mut size))?;
            let mut code = vec![0_u8; size];
            api.check("hiprtcGetCode", (rtc.hiprtcGetCode)(self.handle, code.as_mut_ptr().cast()))?;
            Ok(code)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the program is live, and this is its only owner.
            unsafe { (self.api.functions.hiprtcDestroyProgram)(&mut self.handle) };
        }
    }
}
