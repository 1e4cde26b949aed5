//! The suite that every backend runs. The `einkorn_tests` crate says how to write a case and how to select some.

mod captures;
mod programs;
mod spaces;
mod writes;

fn main() -> std::process::ExitCode {
    // A module that is missing here has dead code, which CI refuses.
    #[rustfmt::skip]
    let modules = [
        captures::CASES,
        programs::CASES,
        spaces::CASES,
        writes::CASES,
    ];
    einkorn_tests::run(&modules)
}
