//! What a body's shadow tells the translator.

use super::ReductionSource;
use super::call::Builtin;
use crate::Capture;
use crate::ir::Type;
use crate::value::Encoder;

/// The code behind a call.
#[derive(Clone, Copy)]
pub struct Callee(pub(crate) Code);

#[derive(Clone, Copy)]
pub(crate) enum Code {
    /// A `#[device]` function, with its generic arguments filled in.
    Function(fn(&mut Slots)),
    /// A family of methods that the translator knows by name.
    Builtin(Builtin),
}

/// What an operator does.
#[derive(Clone, Copy)]
pub enum Overload {
    /// What it does on numbers; for `==`, also a comparison part by part.
    Builtin,
    Call(Callee),
    Refused(&'static str),
}

/// One thing that the tree could not say.
pub(crate) enum Slot {
    Type(Type),
    Length(usize),
    /// A type, and a value of it in its device layout.
    Constant(Type, Vec<u8>),
    Callee(Callee),
    /// What an operator does, and the names of its operands' types.
    Operator(Overload, [&'static str; 2]),
    /// The reducer of a nested loop, and the type that the loop returns.
    Reduction(ReductionSource, Type),
}

/// A body's tree, and its slots in order.
#[derive(Default)]
pub struct Slots {
    pub(crate) entries: Vec<Slot>,
    pub(crate) tree: &'static [u8],
    /// The names of a function's parameters' types.
    pub(crate) parameters: Vec<&'static str>,
    /// Whether the body's crate checks for overflow.
    pub(crate) debug_assertions: bool,
    /// The function that the host calls, if it is not the one that this body belongs to.
    pub(crate) impostor: Option<&'static str>,
}

/// `value` in its device layout.
pub(crate) fn device_bytes<T: Capture>(value: &T) -> Vec<u8> {
    let mut encoder = Encoder::default();
    encoder.push(value);
    encoder.words.iter().flat_map(|word| word.to_le_bytes()).take(T::LAYOUT.size).collect()
}
