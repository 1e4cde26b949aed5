//! The host backends, through the interfaces that einkorn's loops use.

mod binding;
mod memory;
mod threads;

use einkorn_backend_host::Rayon;
use einkorn_core::Backend;
use einkorn_core::backend::{Context, Engine, Threads};
use einkorn_core::{ExecutionSpace, Result, Settings};

fn start(settings: Settings) -> Result<Rayon> {
    Rayon::initialize(&Context::new(settings)?)
}

fn rayon(threads: usize) -> Rayon {
    start(Settings::new().num_threads(threads)).unwrap()
}

fn threads(space: &impl ExecutionSpace) -> &dyn Threads {
    match space.instance().executor().engine() {
        Engine::Host(threads) => threads,
        _ => panic!("{} is a host space", space.name()),
    }
}

/// What `probe` returns on each of the space's threads.
///
/// The parts meet at a barrier, which einkorn's loops may not do. It keeps the caller in part 0, so that no
/// late worker loses its part.
fn on_each_thread<T: Send + Sync>(space: &Rayon, probe: impl Fn() -> T + Sync) -> Vec<T> {
    let count = space.concurrency();
    let barrier = std::sync::Barrier::new(count);
    let results: Vec<_> = (0..count).map(|_| std::sync::OnceLock::new()).collect();
    threads(space).run(count, &|part| {
        results[part].get_or_init(&probe);
        barrier.wait();
    });
    results.into_iter().map(|result| result.into_inner().unwrap()).collect()
}
