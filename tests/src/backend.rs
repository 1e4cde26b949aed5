//! The backends that the suite runs on.

use std::fmt;
use std::sync::Mutex;

use einkorn::settings::BackendChoice;
use einkorn::{Error, Result, Runtime, Settings};

/// Each backend's first runtime is kept, so that a GPU's context is not torn down and rebuilt between cases.
static PROBES: [Mutex<Option<Result<Runtime>>>; Backend::ALL.len()] = [const { Mutex::new(None) }; _];

/// A backend under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The calling thread.
    Serial,
    /// Host threads.
    Rayon,
    /// The simulated GPU, with warps of 32 lanes.
    Sim32,
    /// The simulated GPU, with warps of 64 lanes.
    Sim64,
    /// An NVIDIA GPU.
    Cuda,
    /// An AMD GPU.
    Hip,
}

impl Backend {
    pub(crate) const ALL: [Self; 6] =
        [Self::Serial, Self::Rayon, Self::Sim32, Self::Sim64, Self::Cuda, Self::Hip];

    /// Whether it runs the native closure.
    pub fn is_host(self) -> bool {
        matches!(self, Self::Serial | Self::Rayon)
    }

    /// Whether it runs translated kernels: a GPU, real or simulated.
    pub fn is_device(self) -> bool {
        !self.is_host()
    }

    /// Whether it is the simulated GPU.
    pub fn is_sim(self) -> bool {
        matches!(self, Self::Sim32 | Self::Sim64)
    }

    /// Whether it is a real GPU.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Cuda | Self::Hip)
    }

    /// Whether it runs on many cores at their full speed, and so can get through billions of items.
    pub fn is_fast(self) -> bool {
        self == Self::Rayon || self.is_gpu()
    }

    fn choice(self) -> BackendChoice {
        match self {
            Self::Serial => BackendChoice::Serial,
            Self::Rayon => BackendChoice::Rayon,
            Self::Sim32 | Self::Sim64 => BackendChoice::Sim,
            Self::Cuda => BackendChoice::Cuda,
            Self::Hip => BackendChoice::Hip,
        }
    }

    /// The environment's settings, with this backend chosen.
    pub fn settings(self) -> Result<Settings> {
        let settings = Settings::from_vars_and_args(std::env::vars_os(), ["suite"])?.backend(self.choice());
        Ok(match self {
            Self::Sim32 => settings.sim_warp(32),
            Self::Sim64 => settings.sim_warp(64),
            // Three threads have a first, a middle and a last share, even on a small machine.
            Self::Rayon if settings.get_num_threads().is_none() => settings
                .num_threads(std::thread::available_parallelism().map_or(3, |cores| cores.get().max(3))),
            _ => settings,
        })
    }

    /// Why the backend is not on this machine or in this build. Any other error is left for the cases to meet.
    pub(crate) fn absence(self) -> Option<String> {
        if self.is_host() {
            return None;
        }
        let mut probe = PROBES[self as usize].lock().unwrap();
        match probe.get_or_insert_with(|| einkorn::initialize(self.settings()?)) {
            Err(error @ Error::Unavailable { .. }) => Some(error.to_string()),
            _ => None,
        }
    }

    /// Finalizes the runtimes that [`absence`](Self::absence) has kept.
    pub(crate) fn release_all() -> Result<()> {
        PROBES
            .iter()
            .filter_map(|probe| probe.lock().unwrap().take())
            .flatten()
            .try_for_each(Runtime::finalize)
    }

    /// The backends that a list of names stands for, or the first name that is unknown.
    pub(crate) fn parse_list(list: &str) -> Result<Vec<Self>, String> {
        let mut backends = Vec::new();
        for name in list.to_lowercase().split([',', ' ', '\t', '\r', '\n']).filter(|name| !name.is_empty()) {
            let before = backends.len();
            let is_named =
                |backend: &Self| backend.to_string() == name || backend.choice().to_string() == name;
            backends.extend(Self::ALL.into_iter().filter(is_named));
            if backends.len() == before {
                return Err(name.to_owned());
            }
        }
        Ok(backends)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
