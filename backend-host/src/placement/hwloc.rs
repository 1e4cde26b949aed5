//! The only user of `hwloc2`. It hands out plain numbers, because that crate's CPU sets can outlive their
//! topology. It also avoids object names and lists of NUMA nodes, which crash.

use einkorn_core::{Error, Result};
use hwloc2::{CpuBindError, CpuBindFlags, CpuSet, ObjectType, Topology, TopologyObject};
use parking_lot::Mutex;

pub(super) struct Machine(Mutex<Topology>);

fn failure(message: String) -> Error {
    Error::Backend { backend: "hwloc".to_owned(), message }
}

fn objects(topology: &Topology, kind: ObjectType) -> Vec<&TopologyObject> {
    topology.objects_with_type(&kind).unwrap_or_default()
}

impl Machine {
    pub fn discover() -> Result<Self> {
        let topology =
            Topology::new().ok_or_else(|| failure("cannot read the machine's topology".to_owned()))?;
        Ok(Self(Mutex::new(topology)))
    }

    /// The CPUs that the calling thread may use, core by core, with neighbouring cores together.
    pub fn usable_cores(&self) -> Result<Vec<Vec<u32>>> {
        let topology = self.0.lock();
        let allowed = topology
            .get_cpubind(CpuBindFlags::CPUBIND_THREAD)
            .ok_or_else(|| failure("cannot read the CPU set that the process was given".to_owned()))?;
        let mut cores = objects(&topology, ObjectType::Core);
        if cores.is_empty() {
            cores = objects(&topology, ObjectType::PU);
        }
        let cores: Vec<Vec<u32>> = cores
            .iter()
            .map(|core| core.cpuset().into_iter().flatten().filter(|&cpu| allowed.is_set(cpu)).collect())
            .filter(|cpus: &Vec<u32>| !cpus.is_empty())
            .collect();
        if cores.is_empty() {
            return Err(failure(format!("the topology has none of this process's CPUs ({allowed})")));
        }
        Ok(cores)
    }

    /// Keeps the calling thread on `cpu`.
    pub fn bind(&self, cpu: u32) -> Result<()> {
        let bound = self.0.lock().set_cpubind(CpuSet::from(cpu), CpuBindFlags::CPUBIND_THREAD);
        bound.map_err(|CpuBindError::Generic(_, why)| {
            failure(format!("cannot bind a thread to CPU {cpu}: {why}"))
        })
    }

    /// Moves the calling thread to `cpu`, if it may run there, and leaves it as free to move as it was.
    pub fn visit(&self, cpu: u32) {
        let mut topology = self.0.lock();
        let Some(before) = topology.get_cpubind(CpuBindFlags::CPUBIND_THREAD) else { return };
        // The move is a hint, and the set to restore is one that the system has just reported as valid.
        if before.is_set(cpu) && topology.set_cpubind(CpuSet::from(cpu), CpuBindFlags::CPUBIND_THREAD).is_ok()
        {
            let _ = topology.set_cpubind(before, CpuBindFlags::CPUBIND_THREAD);
        }
    }

    pub fn describe(&self) -> String {
        let topology = self.0.lock();
        let [packages, cores, cpus] = [ObjectType::Package, ObjectType::Core, ObjectType::PU]
            .map(|kind| objects(&topology, kind).len());
        let nodes = topology.object_at_root().nodeset().map_or(1, |nodes| nodes.weight());
        format!("packages {packages}, NUMA nodes {nodes}, cores {cores}, CPUs {cpus}")
    }
}
