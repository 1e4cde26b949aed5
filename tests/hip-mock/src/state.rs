//! The mock's devices and handles, and what every call goes through.

#![allow(non_snake_case, reason = "exports are named in HIP's manner")]

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use einkorn_backend_gpu::driver::{DriverError, MemoryKind};
use einkorn_backend_gpu::vendor::text_at;
use einkorn_backend_sim::{Sanitizer, SimDriver, SimOptions};
use parking_lot::Mutex;

use crate::abi::*;

pub(crate) const INVALID_VALUE: hipError_t = 1;
pub(crate) const INVALID_CONFIGURATION: hipError_t = 9;
pub(crate) const INVALID_DEVICE: hipError_t = 101;
pub(crate) const INVALID_IMAGE: hipError_t = 200;
pub(crate) const INVALID_HANDLE: hipError_t = 400;
pub(crate) const NOT_FOUND: hipError_t = 500;
pub(crate) const LAUNCH_FAILURE: hipError_t = 719;

/// What a handle or an address stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Memory(MemoryKind),
    Stream,
    Event,
    Module,
    Graph,
    Executable,
    Program,
}

struct Plan {
    function: String,
    skip: u64,
    status: u32,
}

pub(crate) struct Mock {
    pub(crate) architecture: String,
    /// The devices that HIP can see.
    pub(crate) count: usize,
    /// At least one, whose compiler stands in for hipRTC.
    pub(crate) devices: Vec<SimDriver>,
    /// The device of everything that has been handed out. Programs belong to none.
    live: Mutex<HashMap<(Kind, usize), Option<usize>>>,
    plan: Mutex<Option<Plan>>,
    refusals: AtomicUsize,
}

pub(crate) static MOCK: LazyLock<Mock> = LazyLock::new(Mock::from_env);

thread_local! {
    pub(crate) static CURRENT_DEVICE: Cell<usize> = const { Cell::new(0) };
    pub(crate) static LAST_ERROR: Cell<hipError_t> = const { Cell::new(0) };
}

/// The value of one of the mock's variables. A bad one ends the process, since no call could report it.
pub(crate) fn variable<T: FromStr<Err: Display>>(name: &str) -> Option<T> {
    let value = std::env::var(name).ok().filter(|value| !value.trim().is_empty())?;
    Some(value.trim().parse().unwrap_or_else(|error| panic!("{name} is {value:?}: {error}")))
}

pub(crate) fn wavefront(architecture: &str) -> u32 {
    if architecture.starts_with("gfx9") { 64 } else { 32 }
}

impl FromStr for Plan {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "it accepts FUNCTION:SKIP:STATUS, such as hipMalloc:3:2";
        let [function, skip, status] = text.split(':').map(str::trim).collect::<Vec<_>>()[..] else {
            return Err(FORM);
        };
        Ok(Self {
            function: function.into(),
            skip: skip.parse().or(Err(FORM))?,
            status: status.parse().or(Err(FORM))?,
        })
    }
}

impl Mock {
    fn from_env() -> Self {
        let architecture = variable("HIP_MOCK_ARCHITECTURE").unwrap_or("gfx90a".to_owned()).to_lowercase();
        let count = variable("HIP_MOCK_DEVICES").unwrap_or(2_u32);
        let options = SimOptions::new().warp(wavefront(&architecture)).devices(count.max(1));
        let options = options.sanitizer(Sanitizer::Report);
        let open = |device| SimDriver::open(device, &options).unwrap_or_else(|error| panic!("{error}"));
        if variable::<u8>("HIP_MOCK_CHECK_AT_EXIT").is_some_and(|on| on != 0) {
            // SAFETY: the function is in this library, which is never unloaded.
            unsafe { libc::atexit(check_at_exit) };
        }
        Self {
            architecture,
            count: count as usize,
            devices: (0..count.max(1)).map(open).collect(),
            live: Mutex::default(),
            plan: Mutex::new(variable("HIP_MOCK_FAIL")),
            refusals: AtomicUsize::new(0),
        }
    }

    /// The status that this call of `function` is to fail with, if any.
    fn planned(&self, function: &str) -> Option<u32> {
        let mut slot = self.plan.lock();
        let plan = slot.as_mut().filter(|plan| plan.function == function || plan.function == "*")?;
        if plan.skip > 0 {
            plan.skip -= 1;
            return None;
        }
        slot.take().map(|plan| plan.status)
    }
}

/// Why a call does not succeed.
pub(crate) enum Failure {
    /// An answer that a correct program can get.
    Status(u32),
    /// Misuse, or a failed kernel, and what exactly.
    Refusal(u32, String),
}

impl From<DriverError> for Failure {
    fn from(error: DriverError) -> Self {
        match error {
            DriverError::OutOfMemory => Self::Status(OUT_OF_MEMORY),
            _ => Self::Refusal(LAUNCH_FAILURE, error.to_string()),
        }
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) fn require(condition: bool, status: u32, otherwise: impl Display) -> Outcome {
    if condition { Ok(()) } else { Err(Failure::Refusal(status, otherwise.to_string())) }
}

/// Runs the body of an exported function, unless this call is to fail.
pub(crate) fn call(function: &str, body: impl FnOnce() -> Outcome) -> u32 {
    let status = match MOCK.planned(function).map_or_else(body, |status| Err(Failure::Status(status))) {
        Ok(()) => return 0,
        Err(Failure::Status(status)) => status,
        Err(Failure::Refusal(status, reason)) => {
            eprintln!("hip-mock: {function}: {reason}");
            MOCK.refusals.fetch_add(1, Relaxed);
            status
        }
    };
    if status != NOT_READY && !function.starts_with("hiprtc") {
        LAST_ERROR.set(status);
    }
    status
}

/// The calling thread's current device.
pub(crate) fn device() -> Outcome<&'static SimDriver> {
    MOCK.devices[..MOCK.count].get(CURRENT_DEVICE.get()).ok_or(Failure::Status(NO_DEVICE))
}

fn owner(kind: Kind) -> Option<usize> {
    (kind != Kind::Program).then(|| CURRENT_DEVICE.get())
}

pub(crate) fn hand_out(kind: Kind, handle: *mut c_void) -> *mut c_void {
    MOCK.live.lock().insert((kind, handle.addr()), owner(kind));
    handle
}

/// Checks that a handle is live, and of the current device.
pub(crate) fn known(kind: Kind, handle: *mut c_void) -> Outcome<*mut c_void> {
    let found = MOCK.live.lock().get(&(kind, handle.addr())) == Some(&owner(kind));
    require(found, INVALID_HANDLE, format_args!("{handle:p} is no live {kind:?} of the current device"))?;
    Ok(handle)
}

pub(crate) fn take_back(kind: Kind, handle: *mut c_void) -> Outcome<*mut c_void> {
    known(kind, handle)?;
    MOCK.live.lock().remove(&(kind, handle.addr()));
    Ok(handle)
}

extern "C" fn check_at_exit() {
    let leaked: Vec<_> = MOCK.live.lock().keys().map(|(kind, _)| *kind).collect();
    let refusals = hipMockRefusals();
    if !leaked.is_empty() || refusals > 0 {
        eprintln!("hip-mock: {refusals} calls were refused, and {} handles leaked: {leaked:?}", leaked.len());
        // SAFETY: it ends the process, which was ending anyway.
        unsafe { libc::_exit(1) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipMockFail(function: *const c_char, skip: u64, status: u32) {
    // SAFETY: `Control` passes a C string.
    let function = unsafe { text_at(function) }.unwrap_or_default();
    *MOCK.plan.lock() = Some(Plan { function, skip, status });
}

#[unsafe(no_mangle)]
extern "C" fn hipMockCancelFailure() -> usize {
    MOCK.plan.lock().take().is_some().into()
}

#[unsafe(no_mangle)]
extern "C" fn hipMockLive() -> usize {
    MOCK.live.lock().len()
}

#[unsafe(no_mangle)]
extern "C" fn hipMockRefusals() -> usize {
    MOCK.refusals.load(Relaxed)
}

/// Declares exported functions, whose bodies return an [`Outcome`].
macro_rules! exports {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_snake_case, unused_unsafe, reason = "HIP's names, and one wrapper for every body")]
        pub(crate) unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            // SAFETY: the caller keeps HIP's contract for this function, so its pointers are valid and memory
            // outlasts the work that uses it. The body checks each handle before the simulator gets it.
            $crate::state::call(stringify!($name), || unsafe { $body })
        }
    )*};
}
pub(crate) use exports;
