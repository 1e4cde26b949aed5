//! The calls of `libhiprtc` and `libamd_comgr`.

use std::ffi::CStr;
use std::sync::LazyLock;

use einkorn_backend_gpu::driver::{CompileOptions, Driver};
use einkorn_backend_gpu::vendor::text_at;

use crate::abi::*;
use crate::state::{Failure, Kind, MOCK, Outcome, exports, hand_out, known, require, take_back, wavefront};

const INVALID_INPUT: hiprtcResult = 3;
const INVALID_OPTION: hiprtcResult = 5;

const ISAS: [&CStr; 3] =
    [c"amdgcn-amd-amdhsa--gfx90a", c"amdgcn-amd-amdhsa--gfx942", c"amdgcn-amd-amdhsa--gfx1100"];

/// The simulator's dialect, moved out of the way of HIP's, and HIP's built-in functions written in it.
pub(crate) static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    let dialect = MOCK.devices[0].compiler().dialect();
    dialect.replace("namespace ek", "namespace simulator").replace("ek::", "simulator::")
        + include_str!("builtins.h")
});

struct Program {
    source: String,
    log: Vec<u8>,
    code: Vec<u8>,
}

/// # Safety
///
/// No other thread uses the program meanwhile.
unsafe fn program<'a>(handle: hiprtcProgram) -> Outcome<&'a mut Program> {
    // SAFETY: a live program's handle is the address of its box.
    Ok(unsafe { &mut *known(Kind::Program, handle)?.cast() })
}

impl Program {
    fn compile(&mut self, flags: &[String]) -> Outcome {
        let architecture =
            flags.iter().find_map(|flag| flag.strip_prefix("--offload-arch=")).unwrap_or_default();
        let is_known = ISAS.iter().any(|isa| isa.to_string_lossy().ends_with(&format!("--{architecture}")));
        require(is_known, INVALID_OPTION, format_args!("the real hipRTC would crash on {architecture:?}"))?;
        // The simulator's own versions of these two macros make a kernel callable.
        let is_kept =
            |line: &&str| !line.starts_with("#define EK_KERNEL(") && !line.starts_with("#define EK_EXPORT(");
        let source: Vec<_> =
            self.source.lines().map(|line| Some(line).filter(is_kept).unwrap_or("")).collect();
        let (lanes, source) = (wavefront(architecture), source.join("\n"));
        let source = format!("{}#define __AMDGCN_WAVEFRONT_SIZE__ {lanes}\n#line 1\n{source}\n", *PRELUDE);
        match MOCK.devices[0].compiler().compile(&source, CompileOptions::default()) {
            Ok(code) => self.code = code,
            Err(error) => {
                self.log = error.to_string().into_bytes();
                return Err(Failure::Status(RTC_COMPILATION));
            }
        }
        Ok(())
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn hiprtcGetErrorString(_: hiprtcResult) -> *const c_char {
    c"an error from the mock".as_ptr()
}

exports! {
    fn amd_comgr_get_isa_count(out: *mut usize) {
        *out = ISAS.len();
        Ok(())
    }

    fn amd_comgr_get_isa_name(index: usize, out: *mut *const c_char) {
        require(index < ISAS.len(), 2, format_args!("there is no architecture {index}"))?;
        *out = ISAS[index].as_ptr();
        Ok(())
    }

    fn hiprtcCreateProgram(
        out: *mut hiprtcProgram,
        source: *const c_char,
        _name: *const c_char,
        headers: c_int,
        _texts: Strings,
        _names: Strings,
    ) {
        require(headers == 0, INVALID_INPUT, "headers are not modelled")?;
        let program = Program { source: text_at(source).unwrap_or_default(), log: Vec::new(), code: Vec::new() };
        *out = hand_out(Kind::Program, Box::into_raw(Box::new(program)).cast());
        Ok(())
    }

    fn hiprtcCompileProgram(handle: hiprtcProgram, count: c_int, flags: Strings) {
        let flags: Vec<_> = (0..count as usize).filter_map(|index| text_at(*flags.add(index))).collect();
        program(handle)?.compile(&flags)
    }

    // As in hipRTC, the log has no final NUL.
    fn hiprtcGetProgramLogSize(handle: hiprtcProgram, out: *mut usize) {
        *out = program(handle)?.log.len();
        Ok(())
    }

    fn hiprtcGetProgramLog(handle: hiprtcProgram, out: *mut c_char) {
        let log = &program(handle)?.log;
        out.copy_from(log.as_ptr().cast(), log.len());
        Ok(())
    }

    fn hiprtcGetCodeSize(handle: hiprtcProgram, out: *mut usize) {
        *out = program(handle)?.code.len();
        Ok(())
    }

    fn hiprtcGetCode(handle: hiprtcProgram, out: *mut c_char) {
        let code = &program(handle)?.code;
        out.copy_from(code.as_ptr().cast(), code.len());
        Ok(())
    }

    fn hiprtcDestroyProgram(handle: *mut hiprtcProgram) {
        drop(Box::from_raw(take_back(Kind::Program, *handle)?.cast::<Program>()));
        Ok(())
    }
}
