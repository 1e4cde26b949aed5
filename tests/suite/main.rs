//! The suite that every backend runs. The `einkorn_tests` crate says how to write a case and how to select some.

mod captures;
mod copies;
mod managed;
mod order;
mod programs;
mod spaces;
mod views;
mod writes;

fn main() -> std::process::ExitCode {
    // A module that is missing here has dead code, which CI refuses.
    #[rustfmt::skip]
    let modules = [
        captures::CASES,
        copies::CASES,
        managed::CASES,
        order::CASES,
        programs::CASES,
        spaces::CASES,
        views::CASES,
        writes::CASES,
    ];
    einkorn_tests::run(&modules)
}
