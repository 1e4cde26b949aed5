//! The workloads, as a user would write them, with bounds checks on. Only a variant that names a size is tuned.

mod euler;
pub mod footprint;
mod grids;
mod latency;
mod md;
mod sorting;
mod sparse;
mod streams;
mod transfers;

use crate::timer::Bench;

type Workload = fn(&Bench<'_>) -> anyhow::Result<()>;

/// The workloads, under the peers' names. Starting a process on a GPU takes a second, so a turn holds several.
pub const TURNS: &[&[(&str, Workload)]] = &[
    &[
        ("copy", streams::copy),
        ("triad_f64", streams::triad_f64),
        ("triad_f32", streams::triad_f32),
        ("dot_f64", streams::dot),
        ("minloc_f32", streams::minloc),
        ("scan_i32", streams::scan_i32),
        ("scan_f64", streams::scan_f64),
        ("histogram_u32", streams::histogram),
    ],
    &[
        ("stencil_f64", grids::stencil),
        ("transpose_naive", grids::transpose),
        ("transpose_tiled", grids::tiled_transpose),
        ("spmv_f64", sparse::spmv),
    ],
    &[
        ("sort_u32", sorting::sort),
        ("red_black", grids::red_black),
        ("md_forces", md::forces),
        ("euler_x", euler::along::<1>),
        ("euler_y", euler::along::<2>),
        ("euler_z", euler::along::<3>),
    ],
    &[
        ("to_host_pageable", transfers::to_host_pageable),
        ("to_device_pageable", transfers::to_device_pageable),
        ("to_host_page_locked", transfers::to_host_page_locked),
        ("to_device_page_locked", transfers::to_device_page_locked),
        ("launch_async", latency::launch),
        ("launch_fence", latency::launch_and_fence),
        ("reduce_small", latency::small_reduction),
        ("alloc_1mib", latency::allocation),
        ("cg_iter", sparse::conjugate_gradients),
        ("footprint", footprint::in_fresh_processes),
    ],
];

/// The names of the workloads that are bound by the memory's bandwidth, which are those of the first two turns.
pub fn bandwidth() -> impl Iterator<Item = &'static str> {
    TURNS[..2].iter().copied().flatten().map(|&(name, _)| name)
}

/// Whether a workload is run at every scale. Those of the last turn are transfers, or have no size to change.
pub fn scales(workload: &str) -> bool {
    TURNS[TURNS.len() - 1].iter().all(|&(name, _)| name != workload)
}
