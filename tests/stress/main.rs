//! The runtime under failing drivers and many threads. It is a program of its own, because it counts the whole heap.

mod faults;
mod load;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Keeps other cases from running.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn main() -> std::process::ExitCode {
    einkorn_tests::run(&[faults::CASES, load::CASES])
}
