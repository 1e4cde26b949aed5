//! The suite that every backend runs. The `einkorn_tests` crate says how to write a case and how to select some.

mod atomics;
mod captures;
mod copies;
mod failures;
mod locks;
mod loops;
mod managed;
mod order;
mod programs;
mod reduce;
mod regressions;
mod reproducible;
mod scan;
mod scatter;
mod spaces;
mod tokens;
mod views;
mod warm;
mod writes;

fn main() -> std::process::ExitCode {
    // A module that is missing here has dead code, which CI refuses.
    #[rustfmt::skip]
    let modules = [
        atomics::CASES,
        captures::CASES,
        copies::CASES,
        failures::CASES,
        locks::CASES,
        loops::CASES,
        managed::CASES,
        order::CASES,
        programs::CASES,
        reduce::CASES,
        regressions::CASES,
        reproducible::CASES,
        scan::CASES,
        scatter::CASES,
        spaces::CASES,
        tokens::CASES,
        views::CASES,
        warm::CASES,
        writes::CASES,
    ];
    einkorn_tests::run(&modules)
}
