//! How a simulated device is configured.

use einkorn_core::Settings;

use crate::Monitor;

/// What happens when a kernel's C++ has undefined behaviour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sanitizer {
    /// Nothing is checked.
    #[default]
    Off,
    /// The device fails, and every later wait returns the report as an error.
    Report,
    /// The report goes to standard error and the process aborts, so that no test can overlook it.
    Abort,
}

/// The choices that a [`SimDriver`](crate::SimDriver) is opened with.
///
/// ```
/// use einkorn_backend_gpu::driver::Driver;
/// use einkorn_backend_sim::{SimDriver, SimOptions};
///
/// let driver = SimDriver::open(0, &SimOptions::new().warp(64).memory_bytes(1 << 20))?;
/// assert_eq!(driver.properties().warp, 64);
/// # Ok::<(), einkorn_backend_gpu::driver::DriverError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SimOptions {
    pub(crate) warp: u32,
    pub(crate) devices: u32,
    pub(crate) memory_bytes: usize,
    pub(crate) sanitizer: Sanitizer,
    pub(crate) optimize: bool,
    pub(crate) print_transfers: bool,
    pub(crate) compiler: Option<String>,
    pub(crate) monitor: Option<Monitor>,
}

impl Default for SimOptions {
    fn default() -> Self {
        Self::from_settings(&Settings::new())
    }
}

impl SimOptions {
    /// Two devices, each with warps of 32 lanes and 2 GiB of memory.
    pub fn new() -> Self {
        Self::default()
    }

    /// The defaults, changed by the `EINKORN_SIM_` settings.
    pub fn from_settings(settings: &Settings) -> Self {
        Self {
            warp: settings.get_sim_warp(),
            devices: 2,
            memory_bytes: settings.get_sim_memory_mib().saturating_mul(1 << 20),
            sanitizer: if settings.get_sim_sanitize() { Sanitizer::Abort } else { Sanitizer::Off },
            optimize: settings.get_sim_optimize(),
            print_transfers: settings.get_sim_transfers(),
            compiler: None,
            monitor: None,
        }
    }

    /// Sets the lanes in a warp: 32 or 64.
    pub fn warp(self, warp: u32) -> Self {
        Self { warp, ..self }
    }

    /// Sets how many devices there are to choose from.
    pub fn devices(self, devices: u32) -> Self {
        Self { devices, ..self }
    }

    /// Sets how many bytes of each kind of memory can be allocated at once.
    pub fn memory_bytes(self, memory_bytes: usize) -> Self {
        Self { memory_bytes, ..self }
    }

    /// Sets whether kernels are checked for undefined behaviour.
    pub fn sanitizer(self, sanitizer: Sanitizer) -> Self {
        Self { sanitizer, ..self }
    }

    /// Lets the compiler optimise, which makes kernels slower to compile and faster to run.
    pub fn optimize(self, optimize: bool) -> Self {
        Self { optimize, ..self }
    }

    /// Prints a line on standard error for every copy.
    pub fn print_transfers(self, print_transfers: bool) -> Self {
        Self { print_transfers, ..self }
    }

    /// Sets the C++ compiler's command, in place of `CXX` or `c++`.
    pub fn compiler(self, command: impl Into<String>) -> Self {
        Self { compiler: Some(command.into()), ..self }
    }

    /// Reports to `monitor` and not to a new one.
    pub fn monitor(self, monitor: &Monitor) -> Self {
        Self { monitor: Some(monitor.clone()), ..self }
    }
}
