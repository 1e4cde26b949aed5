//! The sizes that no device has room for. They are refused on every backend, before anything is compiled.

use crate::ir::{Program, Statement};

/// Each GPU thread holds a few values, in memory that the driver reserves for every thread that the device can run.
const VALUE_BYTES: usize = 32 << 10;
/// The local memory of an NVIDIA GPU's thread, and half of the simulator's stack.
const VARIABLE_BYTES: usize = 512 << 10;

pub(super) fn check(program: &Program) -> Result<(), String> {
    if let Some(code) = &program.reduction {
        let bytes = program.functions[code.identity.0].result().layout().size;
        if bytes > VALUE_BYTES {
            return Err(format!("its reducer's value needs {bytes} bytes, but {VALUE_BYTES} are available"));
        }
    }
    // A function comes after those that it calls.
    let mut stacks = Vec::new();
    for function in &program.functions {
        let sizes = function.variables.iter().map(|variable| variable.ty.layout().size);
        let bytes = sizes.fold(deepest_call(&function.body, &stacks), usize::saturating_add);
        if bytes > VARIABLE_BYTES {
            return Err(format!(
                "the variables and temporaries of `{}` and its callees need {bytes} bytes, but {VARIABLE_BYTES} are \
                 available; keep large arrays in a view or in scratch",
                function.name
            ));
        }
        stacks.push(bytes);
    }
    Ok(())
}

/// The most stack that a call among these statements needs.
fn deepest_call(statements: &[Statement], stacks: &[usize]) -> usize {
    let needs = |statement: &Statement| match statement {
        Statement::Call { function, .. } => stacks[function.0],
        Statement::If(_, then, otherwise) => deepest_call(then, stacks).max(deepest_call(otherwise, stacks)),
        Statement::Loop(body) => deepest_call(body, stacks),
        _ => 0,
    };
    statements.iter().map(needs).max().unwrap_or(0)
}
