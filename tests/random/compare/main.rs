//! Runs each generated kernel as a plain closure, on Serial and on a device, and wants the same from all three.

mod input;
#[allow(dead_code, reason = "a small batch does not use everything")]
mod library;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use einkorn::prelude::*;
use einkorn::settings::BackendChoice;
use einkorn::{Cause, DefaultSpace, Error, Result};
use input::Input;

macro_rules! generated {
    ($($name:ident)*) => {$(
        #[allow(warnings, arithmetic_overflow, overflowing_literals, unconditional_panic, clippy::all)]
        mod $name {
            use super::{library::{Shape, *}, *};
            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
        }
    )*};
}

generated!(plain translated);

const GROUPS: &[Group] = &include!(concat!(env!("OUT_DIR"), "/groups.rs"));

/// How many inputs each kernel gets.
const ITEMS: usize = 16;

/// What a kernel captures, besides its output.
#[derive(Clone, Copy)]
struct Given<Inputs, Table> {
    /// Chooses the body.
    seed: u64,
    fixed: Input,
    inputs: Inputs,
    table: Table,
}

type Slices<'a> = Given<&'a [Input], &'a [i32]>;
type Views<'a> = Given<&'a View<Input, 1>, &'a View<i32, 1>>;

/// The bodies behind one `match`.
struct Group {
    seeds: Range<u64>,
    plain: fn(usize, Slices, &mut [u64]),
    translated: fn(&DefaultSpace, Range<usize>, Views, &mut View<u64, 1>) -> Result<()>,
}

/// An item's log, or the message that it failed with.
type Outcome = std::result::Result<u64, String>;

impl Group {
    fn expected(&self, item: usize, given: Slices) -> Outcome {
        let mut out = [0; ITEMS];
        panic::catch_unwind(AssertUnwindSafe(|| (self.plain)(item, given, &mut out)))
            .map(|()| out[item])
            .map_err(|payload| {
                let text = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
                text.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default()
            })
    }

    /// Items that should succeed are launched with their neighbours, and the others alone.
    fn found(&self, space: &DefaultSpace, given: Slices, expected: &[Outcome]) -> Result<Vec<Outcome>> {
        let (inputs, table) = (
            View::from_slice(space, "inputs", given.inputs)?,
            View::from_slice(space, "table", given.table)?,
        );
        let views = Given { seed: given.seed, fixed: given.fixed, inputs: &inputs, table: &table };
        let (mut out, mut failures) = (View::zeros(space, "out", [ITEMS])?, Vec::new());
        for run in expected.chunk_by(|first, second| first.is_ok() && second.is_ok()) {
            let items = failures.len()..failures.len() + run.len();
            let failure = match (self.translated)(space, items.clone(), views, &mut out)
                .and_then(|()| space.fence("random"))
            {
                Ok(()) => None,
                Err(Error::Kernel(failure)) => Some(match failure.cause {
                    Cause::Index { index, extent, .. } => {
                        format!("index out of bounds: the len is {extent} but the index is {index}")
                    }
                    other => other.to_string(),
                }),
                Err(other) => return Err(other),
            };
            failures.resize(items.end, failure);
        }
        Ok(out
            .to_vec()?
            .into_iter()
            .zip(failures)
            .map(|(log, failure)| failure.map_or(Ok(log), Err))
            .collect())
    }

    /// Adds the differences in one kernel to `faults`, and returns what its items should give.
    fn compare(&self, seed: u64, spaces: &[DefaultSpace], faults: &mut Vec<String>) -> Vec<Outcome> {
        let rng = &mut fastrand::Rng::with_seed(!seed);
        let inputs =
            Vec::from_iter((0..ITEMS).map(|item| Input::new(rng, [0, 20, 50, 90][item * 4 / ITEMS])));
        let table = Vec::from_iter(inputs.iter().rev().map(|input| input.i32));
        let given = Given { seed, fixed: Input::new(rng, 20), inputs: &inputs[..], table: &table[..] };
        let expected = Vec::from_iter((0..ITEMS).map(|item| self.expected(item, given)));
        for space in spaces {
            let fault = match self.found(space, given, &expected) {
                Err(error) => Some(error.to_string()),
                Ok(found) => (0..ITEMS).find(|&item| found[item] != expected[item]).map(|item| {
                    format!(
                        "item {item} gives {:x?}, but plain Rust gives {:x?}\n  x = {:?}\n  y = {:?}\n  fixed = {:?}",
                        found[item], expected[item], inputs[item], inputs[item ^ 1], given.fixed
                    )
                }),
            };
            faults.extend(fault.map(|fault| format!("seed {seed} on {}: {fault}", space.name())));
        }
        expected
    }
}

#[test]
fn random_kernels_mean_what_rust_means() -> Result<()> {
    let settings = Settings::from_vars_and_args(std::env::vars_os(), ["random"])?.reproducible(true);
    let device = settings.get_backend().unwrap_or(BackendChoice::Sim);
    let runtimes = [
        einkorn::initialize(Settings::new().backend(BackendChoice::Serial))?,
        einkorn::initialize(settings.backend(device))?,
    ];
    let spaces = runtimes.each_ref().map(|runtime| runtime.default_space());

    // The generated code's panics are results.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.location().is_none_or(|place| place.file().ends_with(file!())) {
            report(panic);
        }
    }));
    let (mut faults, mut outcomes) = (Vec::new(), Vec::new());
    for group in GROUPS {
        outcomes.extend(group.seeds.clone().map(|seed| group.compare(seed, &spaces, &mut faults)));
    }

    let finished = outcomes.iter().flatten().filter(|outcome| outcome.is_ok()).count();
    println!(
        "{} kernels in {} groups on {}, debug assertions {}: {finished} items finish, {} fail, {} differences",
        outcomes.len(),
        GROUPS.len(),
        spaces[1].name(),
        if cfg!(debug_assertions) { "on" } else { "off" },
        outcomes.len() * ITEMS - finished,
        faults.len()
    );
    assert!(faults.is_empty(), "{}\nThe source is in {}", faults.join("\n"), env!("OUT_DIR"));
    assert!(outcomes.len() < 20 || 2 * finished > outcomes.len() * ITEMS, "too few items run to their end");
    runtimes.into_iter().try_for_each(|runtime| runtime.finalize())
}
