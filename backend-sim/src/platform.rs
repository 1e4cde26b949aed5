//! The simulator as a vendor.

use std::sync::Arc;

use einkorn_backend_gpu::driver::{Driver, DriverResult, MemoryKind, Platform};
use einkorn_core::Settings;
use einkorn_core::backend::SpaceKind;

use crate::{SimDriver, SimOptions};

/// The simulated GPUs, of which there are two.
#[derive(Clone, Copy, Debug)]
pub struct SimPlatform;

impl Platform for SimPlatform {
    const NAME: &'static str = "Sim";
    const KIND: SpaceKind = SpaceKind::Other;

    fn memory_name(kind: MemoryKind) -> &'static str {
        match kind {
            MemoryKind::Device => "Sim",
            MemoryKind::PageLocked => "SimHostPinned",
            MemoryKind::Unified => "SimManaged",
        }
    }

    fn device_count() -> DriverResult<u32> {
        Ok(SimOptions::new().devices)
    }

    fn open(device: u32, settings: &Settings) -> DriverResult<Arc<dyn Driver>> {
        Ok(Arc::new(SimDriver::open(device, &SimOptions::from_settings(settings))?))
    }
}
