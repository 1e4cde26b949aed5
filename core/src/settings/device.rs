//! The process's place in an MPI job, and the GPU that it should use.

use super::sources::Variables;
use super::value::{Value, trim};
use super::{DeviceMapping, Settings};
use crate::{Error, Result};

/// Kokkos's list, in its order.
const LOCAL_RANK: &[&str] = &[
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "SLURM_LOCALID",
    "PMI_LOCAL_RANK",
];

/// Slurm comes last, because `mpirun` inside an allocation leaves the batch step's value in place.
const WORLD_RANK: &[&str] =
    &["OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];

/// What a launcher said about this process.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ranks {
    local: Option<usize>,
    world: Option<usize>,
}

impl Ranks {
    pub fn read(vars: &Variables) -> Result<Self> {
        let first = |names: &[&str]| {
            let Some((name, text)) = names.iter().find_map(|&name| Some((name, vars.get(name)?))) else {
                return Ok(None);
            };
            usize::parse(trim(text)).map(Some).ok_or_else(|| Error::Setting {
                name: name.to_owned(),
                value: text.to_string_lossy().into_owned(),
                accepted: "a whole number from 0".to_owned(),
            })
        };
        Ok(Self { local: first(LOCAL_RANK)?, world: first(WORLD_RANK)? })
    }
}

impl Settings {
    /// This process's rank in the whole job, if a launcher gave one.
    pub fn mpi_rank(&self) -> Option<usize> {
        self.ranks.world
    }

    /// This process's rank on its node, if a launcher gave one.
    pub fn mpi_local_rank(&self) -> Option<usize> {
        self.ranks.local
    }

    /// The vendor's ordinal of the GPU to use, when the vendor's runtime reports `count` of them.
    ///
    /// It is the visible device at the device id, if one is given. Otherwise it is a random one if that was
    /// asked for, then the one at the local rank modulo their number, then the first.
    #[doc(hidden)]
    pub fn choose_device(&self, count: usize) -> Result<usize> {
        if count == 0 {
            let reason = "no device was found".to_owned();
            return Err(Error::Unavailable { backend: "GPU".to_owned(), reason });
        }
        let visible = self.get_visible_devices().map_or_else(|| (0..count).collect(), <[usize]>::to_vec);
        if visible.is_empty() || visible.iter().any(|&ordinal| ordinal >= count) {
            return Err(Error::Setting {
                name: "KOKKOS_VISIBLE_DEVICES".to_owned(),
                value: visible.iter().map(usize::to_string).collect::<Vec<_>>().join(","),
                accepted: format!("ordinals below {count}, the number of devices found"),
            });
        }
        let index = match (self.get_device_id(), self.get_map_device_id_by()) {
            (Some(id), _) => id,
            (None, Some(DeviceMapping::Random)) => {
                fastrand::Rng::with_seed(std::process::id().into()).usize(..visible.len())
            }
            (None, _) => self.mpi_local_rank().unwrap_or(0) % visible.len(),
        };
        visible.get(index).copied().ok_or_else(|| Error::Setting {
            name: "KOKKOS_DEVICE_ID".to_owned(),
            value: index.to_string(),
            accepted: format!("an index below {}, the number of visible devices", visible.len()),
        })
    }
}
