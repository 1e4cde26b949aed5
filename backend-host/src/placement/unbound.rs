//! Placement in a build without hwloc, which leaves it to the operating system.

use std::ops::Range;

use einkorn_core::settings::Binding;
use einkorn_core::{Error, Result};

#[derive(Default)]
pub(crate) struct Placement {}

impl Placement {
    pub fn new(binding: Binding, _threads: usize) -> Result<Self> {
        match binding {
            Binding::None => Ok(Self {}),
            _ => Err(Error::Setting {
                name: "EINKORN_BIND".to_owned(),
                value: binding.to_string(),
                accepted: "only none in this build; enable the feature `hwloc` to bind threads".to_owned(),
            }),
        }
    }

    pub fn share(&self, _threads: Range<usize>) -> Self {
        Self {}
    }

    pub fn bind(&self, _thread: usize) -> Result<()> {
        Ok(())
    }

    pub fn seat_caller(&self) {}

    pub fn configuration(&self) -> Vec<(String, String)> {
        vec![("binding".to_owned(), Binding::None.to_string())]
    }
}
