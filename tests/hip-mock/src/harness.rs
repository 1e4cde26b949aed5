//! What a test uses to put the mock in ROCm's place and to steer it.

use std::ffi::{CString, c_char};
use std::path::Path;
use std::{env, fs, io, os};

use libloading::Library;
use tempfile::TempDir;

/// Makes a folder for `ROCM_PATH`, from the library that cargo has built for the running program.
pub fn install() -> io::Result<TempDir> {
    const FILE: &str = "libeinkorn_hip_mock.so";
    let program = env::current_exe()?;
    // A test binary lies in `deps`, and `hip-mock` beside it.
    let places = [program.with_file_name("deps").join(FILE), program.with_file_name(FILE)];
    let library = places.iter().find(|place| place.exists()).ok_or_else(|| {
        io::Error::other(format!("{FILE} is not beside {}; build einkorn-hip-mock", program.display()))
    })?;
    let rocm = tempfile::Builder::new().prefix("einkorn-hip-mock-").tempdir()?;
    fs::create_dir(rocm.path().join("lib"))?;
    for name in ["libamdhip64.so.6", "libhiprtc.so", "libamd_comgr.so"] {
        os::unix::fs::symlink(library, rocm.path().join("lib").join(name))?;
    }
    Ok(rocm)
}

/// The controls of the mock that this process has as its ROCm. They act on the whole process.
pub struct Control(&'static Library);

impl Control {
    /// Finds the mock through `ROCM_PATH`, or returns `None` if that names something else.
    pub fn find() -> Option<Self> {
        let path = Path::new(&env::var_os("ROCM_PATH")?).join("lib/libamdhip64.so.6");
        // SAFETY: both ROCm and the mock may be loaded at any time, and the symbol is only looked for.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path.as_os_str()).ok()?));
            library.get::<*const ()>("hipMockLive").ok()?;
            Some(Self(library))
        }
    }

    /// Lets `skip` calls of `function` (`*` for any) pass, and makes the next do nothing but return `status`.
    pub fn fail(&self, function: &str, skip: u64, status: u32) {
        let function = CString::new(function).expect("a function's name");
        // SAFETY: that is the signature in `state.rs`, and the name is copied.
        unsafe {
            let fail = self.0.get::<unsafe extern "C" fn(*const c_char, u64, u32)>("hipMockFail");
            fail.expect("the mock exports it")(function.as_ptr(), skip, status);
        }
    }

    /// Withdraws the plan of [`fail`](Self::fail), and returns whether it was still to come.
    pub fn cancel_failure(&self) -> bool {
        self.ask("hipMockCancelFailure") != 0
    }

    /// How many allocations, streams, events, modules and hipRTC programs have not been given back.
    pub fn live(&self) -> usize {
        self.ask("hipMockLive")
    }

    /// How many calls the mock has refused as misuse, or failed because a kernel did.
    pub fn refusals(&self) -> usize {
        self.ask("hipMockRefusals")
    }

    fn ask(&self, function: &str) -> usize {
        // SAFETY: each caller names a function of `state.rs` that has this signature.
        unsafe { self.0.get::<extern "C" fn() -> usize>(function) }.expect("the mock exports it")()
    }
}
