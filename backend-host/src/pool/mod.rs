//! A private Rayon pool, in whose launches the caller takes part.
//!
//! Handing Rayon a job for each launch would allocate, and would cost tens of microseconds from outside the
//! pool. So each worker is given one job, which serves launches until the pool stops.

mod bell;
mod board;

use std::fmt::Display;
use std::sync::Arc;
use std::thread::JoinHandle;

use einkorn_core::backend::Threads;
use einkorn_core::{Error, Result};
use parking_lot::Mutex;
use rayon_core::ThreadPoolBuilder;

use self::board::Board;
use crate::placement::{Placement, available_cpus};

/// The usual size of the main thread's stack, so that a kernel fits wherever its parts run.
const STACK_BYTES: usize = 8 << 20;

pub(crate) struct Pool {
    board: Arc<Board>,
    placement: Placement,
    workers: Mutex<Vec<JoinHandle<()>>>,
}

impl Pool {
    /// Starts `threads - 1` workers.
    pub fn start(threads: usize, placement: Placement) -> Result<Self> {
        let board = Arc::new(Board::new(threads, available_cpus()));
        let pool = Self { board, placement, workers: Mutex::default() };
        if threads > 1 {
            pool.start_workers()?;
        }
        Ok(pool)
    }

    fn start_workers(&self) -> Result<()> {
        let failed = |cause: &dyn Display| Error::Backend {
            backend: "Rayon".to_owned(),
            message: format!("cannot start {} threads: {cause}", self.count()),
        };
        let rayon = ThreadPoolBuilder::new()
            .num_threads(self.count() - 1)
            .spawn_handler(|worker| {
                let name = format!("einkorn-{}", worker.index() + 1);
                let thread = std::thread::Builder::new().name(name).stack_size(STACK_BYTES);
                self.workers.lock().push(thread.spawn(|| worker.run())?);
                Ok(())
            })
            .build()
            .map_err(|cause| failed(&cause))?;
        rayon
            .broadcast(|worker| self.placement.bind(worker.index() + 1))
            .into_iter()
            .collect::<Result<()>>()?;
        // Rayon's threads outlive `rayon` until these jobs return.
        let board = Arc::clone(&self.board);
        rayon.spawn_broadcast(move |worker| board.serve(worker.index() + 1));
        Ok(())
    }

    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// Ends the workers' threads, once they have finished the parts that they have begun.
    pub fn stop(&self) {
        self.board.close();
        let workers = std::mem::take(&mut *self.workers.lock());
        for worker in workers {
            // Rayon aborts the process if a job panics, so a join has no failure to report.
            let _ = worker.join();
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.stop();
    }
}

// SAFETY: each number is run here or by one successful `try_run`, which waits for its parts with `SeqCst`.
unsafe impl Threads for Pool {
    #[inline]
    fn count(&self) -> usize {
        self.board.threads()
    }

    fn run(&self, parts: usize, part: &(dyn Fn(usize) + Sync)) {
        assert!(parts <= self.count(), "{parts} parts were launched on {} threads", self.count());
        if parts > 1 && self.board.is_cold() {
            self.placement.seat_caller();
        }
        // While another launch has the workers, the caller works through its own parts, and so never blocks.
        for first in 0..parts {
            if first + 1 < parts && self.board.try_run(first..parts, part) {
                return;
            }
            part(first);
        }
    }
}
