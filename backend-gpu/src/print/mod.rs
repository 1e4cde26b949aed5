//! Prints the IR as C++17, inside `namespace ek`.
//!
//! A function becomes `bool f(Worker&, Result&, parameters...)`, which says whether it succeeded. Every identifier
//! starts with a letter and a number that make it unique; the Rust name after them is for readers only.

mod function;
mod scalars;
mod tables;
pub(crate) mod text;
pub(crate) mod types;

use std::collections::BTreeSet;

use einkorn_core::ir::{Function, FunctionId, Program, Statement, Value, walk};

use types::Types;

/// Prints one program, and keeps what the rest of its translation unit must know.
pub(crate) struct Printer<'p> {
    program: &'p Program,
    pub(crate) types: Types,
    /// The functions of the device library that the printed code calls.
    pub(crate) used: BTreeSet<&'static str>,
}

impl<'p> Printer<'p> {
    pub(crate) fn new(program: &'p Program) -> Self {
        Self { program, types: Types::default(), used: BTreeSet::new() }
    }

    /// Every function. The records that they use gather in `types`.
    pub(crate) fn functions(&mut self) -> String {
        (0..self.program.functions.len()).map(|id| function::Body::print(self, FunctionId(id))).collect()
    }

    fn function_name(&self, id: FunctionId) -> String {
        text::identifier(&format!("fn{}", id.0), &self.program.functions[id.0].name)
    }

    /// What a call names. `proven` is the C++ expression that chooses the copy, if the function has two.
    pub(crate) fn callee(&self, id: FunctionId, proven: &str) -> String {
        let name = self.function_name(id);
        if asks_proven(&self.program.functions[id.0]) { format!("{name}<{proven}>") } else { name }
    }
}

/// Whether the function has a proven copy that differs from its checked one.
pub(crate) fn asks_proven(function: &Function) -> bool {
    let mut asks = false;
    walk(&function.body, &mut |statement| asks |= matches!(statement, Statement::Assign(_, Value::Proven)));
    asks
}
