//! What the CUDA and HIP drivers have in common.

use std::ffi::{CStr, CString, c_char, c_int};
use std::time::Duration;

use crate::driver::{DriverError, DriverResult};

/// The part of a dialect that CUDA C++ and HIP C++ spell alike. Each vendor's own header follows it.
pub const COMMON_DIALECT: &str = include_str!("device/vendor_common.h");

/// Source text or a kernel's name, as a C string.
pub fn c_string(text: &str) -> DriverResult<CString> {
    CString::new(text)
        .map_err(|error| DriverError::Compile(format!("a NUL byte at offset {}", error.nul_position())))
}

/// The text in a buffer that a library has filled: up to the first NUL, or all of it.
pub fn text_in(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// The text that a library has returned, if any.
///
/// # Safety
///
/// `text` is null or points to a C string.
pub unsafe fn text_at(text: *const c_char) -> Option<String> {
    // SAFETY: it is not null, so the caller has promised a C string.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// A block size rounded down to whole warps, but at least one: occupancy calculators read 0 as "no limit".
pub fn whole_warps(threads: u32, warp: u32) -> c_int {
    ((threads.min(c_int::MAX as u32) / warp).max(1) * warp) as c_int
}

/// The time between two events. Those on different streams can be reached in either order, so it may be negative.
pub fn from_milliseconds(milliseconds: f32) -> Duration {
    Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn block_limits_are_whole_warps() {
        assert_eq!([0, 63, 64, 200, u32::MAX].map(|n| whole_warps(n, 64)), [64, 64, 64, 192, i32::MAX - 63]);
    }

    #[test]
    fn text_ends_at_a_nul_or_with_its_buffer() {
        assert_eq!([text_in(b"gfx\0junk"), text_in(b"gfx"), text_in(b"")], ["gfx", "gfx", ""]);
    }
}
