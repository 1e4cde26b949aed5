//! The harness of the suite: it runs every case on every backend that is present.
//!
//! A case is a function of a [`Fixture`]. Its module lists it in [`cases!`], and `suite/main.rs` lists the module. It
//! is then a test on each backend, with a name like `cuda::reduce::empty`.
//!
//! | Argument or variable | Effect |
//! |---|---|
//! | `cuda::`, `::reduce::` | Runs one backend, or one module. libtest's other arguments work too. |
//! | `--ignored`, `--include-ignored` | Runs the cases that need gigabytes or minutes. |
//! | `SUITE_REQUIRE=cuda,sim` | Fails the cases of these backends if they are absent. Otherwise they are ignored. |
//! | `EINKORN_*`, `KOKKOS_*` | Apply to every case, except that the suite chooses the backend. |

mod backend;
mod case;
mod fixture;
pub mod library;

use std::process::ExitCode;

pub use backend::Backend;
pub use case::Case;
pub use fixture::Fixture;
use libtest_mimic::{Arguments, Completion, Trial};

/// Lists a module's cases, each perhaps with methods of [`Case`]: `cases![empty, huge.on_request()];`.
#[macro_export]
macro_rules! cases {
    ($($case:ident $(.$method:ident($($argument:expr),*))*),* $(,)?) => {
        pub(crate) const CASES: &[$crate::Case] = &[
            $($crate::Case::new(module_path!(), stringify!($case), $case)$(.$method($($argument),*))*),*
        ];
    };
}

/// Runs the cases that the command line selects.
pub fn run(modules: &[&'static [Case]]) -> ExitCode {
    let arguments = Arguments::from_args();
    let required = match Backend::parse_list(&std::env::var("SUITE_REQUIRE").unwrap_or_default()) {
        Ok(required) => required,
        Err(unknown) => {
            eprintln!(
                "SUITE_REQUIRE names {unknown:?}, but it accepts serial, rayon, sim, sim32, sim64, cuda and hip"
            );
            return ExitCode::FAILURE;
        }
    };
    let mut trials = Vec::new();
    for backend in Backend::ALL {
        let cases = modules.iter().copied().flatten().filter(|case| case.runs_on(backend));
        trials.extend(cases.map(|case| trial(case, backend, required.contains(&backend))));
    }
    let conclusion = libtest_mimic::run(&arguments, trials);
    Backend::release_all().expect("a runtime that has run nothing finalizes");
    conclusion.exit_code()
}

fn trial(case: &'static Case, backend: Backend, required: bool) -> Trial {
    let run = move || {
        match backend.absence() {
            Some(why) if required => {
                return Err(format!("SUITE_REQUIRE asks for {backend}, but {why}").into());
            }
            Some(why) => return Ok(Completion::ignored_with(why)),
            None => {}
        }
        let fixture = Fixture::start(backend, backend.settings()?)?;
        (case.body)(&fixture)?;
        fixture.runtime.finalize()?;
        Ok(Completion::Completed)
    };
    Trial::ignorable_test(format!("{backend}::{}", case.name()), run).with_ignored_flag(case.on_request)
}
