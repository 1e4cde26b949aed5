//! Programs that use only what the manual describes. Each checks its answer on the host and on the simulator.

mod multigrid;
mod plasma;
mod search;

use einkorn::settings::BackendChoice;
use einkorn::{DefaultSpace, Result, Settings};

fn check(program: fn(&DefaultSpace) -> Result<()>) -> Result<()> {
    [BackendChoice::Rayon, BackendChoice::Sim].into_iter().try_for_each(|backend| {
        let runtime = einkorn::initialize(Settings::from_env()?.backend(backend))?;
        program(&runtime.default_space())?;
        runtime.finalize()
    })
}

#[test]
fn a_cold_plasma_oscillates_at_its_frequency() -> Result<()> {
    check(plasma::run)
}

#[test]
fn a_search_finds_the_depths_that_a_queue_does() -> Result<()> {
    check(search::run)
}

#[test]
fn v_cycles_solve_poissons_equation() -> Result<()> {
    check(multigrid::run)
}
