//! Placement in a build with hwloc.

use std::ops::Range;
use std::sync::Arc;

use einkorn_core::Result;
use einkorn_core::settings::Binding;

use super::hwloc::Machine;
use super::plan::plan;

#[derive(Default)]
pub(crate) struct Placement {
    /// How threads are bound, unless they are not.
    bound: Option<Bound>,
}

struct Bound {
    binding: Binding,
    machine: Arc<Machine>,
    /// The CPU of each thread. The first is kept for the caller.
    cpus: Vec<u32>,
}

impl Placement {
    pub fn new(binding: Binding, threads: usize) -> Result<Self> {
        if binding == Binding::None {
            return Ok(Self::default());
        }
        let machine = Arc::new(Machine::discover()?);
        let cpus = plan(binding, &machine.usable_cores()?, threads);
        Ok(Self { bound: Some(Bound { binding, machine, cpus }) })
    }

    /// The placement of some of the threads. Numbers past the last thread start again at the first.
    pub fn share(&self, threads: Range<usize>) -> Self {
        let bound = self.bound.as_ref().map(|Bound { binding, machine, cpus }| Bound {
            binding: *binding,
            machine: Arc::clone(machine),
            cpus: threads.map(|thread| cpus[thread % cpus.len()]).collect(),
        });
        Self { bound }
    }

    /// Binds the calling thread to the CPU of `thread`.
    pub fn bind(&self, thread: usize) -> Result<()> {
        self.bound.as_ref().map_or(Ok(()), |bound| bound.machine.bind(bound.cpus[thread]))
    }

    /// Moves the caller to the CPU that is kept for it, so that no worker wakes up beneath it.
    ///
    /// The caller is not left bound, because every thread that it went on to start would inherit that one CPU.
    pub fn seat_caller(&self) {
        if let Some(bound) = &self.bound {
            bound.machine.visit(bound.cpus[0]);
        }
    }

    pub fn configuration(&self) -> Vec<(String, String)> {
        let (binding, topology) = match &self.bound {
            Some(Bound { binding, machine, cpus }) => {
                (format!("{binding}, on CPUs {cpus:?}"), machine.describe())
            }
            None => {
                let topology = Machine::discover().map_or_else(|error| error.to_string(), |it| it.describe());
                (Binding::None.to_string(), topology)
            }
        };
        vec![("binding".to_owned(), binding), ("topology".to_owned(), topology)]
    }
}
