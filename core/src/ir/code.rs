//! Functions and their statements.
//!
//! Values of zero size (`()`, empty structs and arrays) may appear anywhere. Copying one does nothing, and its
//! address is never used.

use super::{Piece, Scalar, Type};
use crate::SourceLocation;

/// A function's position in [`Program::functions`](super::Program::functions).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub usize);

/// A variable's position in [`Function::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub usize);

/// The target of a jump. Each is placed once in its function, and jumps only go forwards and outwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);

/// A device function. It reports whether it succeeded, apart from its result.
#[derive(Clone, Debug)]
pub struct Function {
    /// The Rust name, for readers. It is neither unique nor an identifier.
    pub name: String,
    /// The result, then the parameters, then the locals, which start uninitialised.
    pub variables: Vec<Variable>,
    /// How many parameters there are. They are passed by value.
    pub parameters: usize,
    /// The statements. The last is always a [`Statement::Return`].
    pub body: Vec<Statement>,
}

/// A parameter, local or temporary.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The Rust name, for readers, or nothing for a temporary.
    pub name: String,
    /// The type.
    pub ty: Type,
}

impl Function {
    /// The variable that holds the result when the function succeeds.
    pub const RESULT: Local = Local(0);

    /// The type of the result.
    pub fn result(&self) -> &Type {
        &self.variables[Self::RESULT.0].ty
    }

    /// The parameters, which are locals 1 and up.
    pub fn parameters(&self) -> &[Variable] {
        &self.variables[1..=self.parameters]
    }
}

/// Somewhere that holds a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// Where the path starts.
    pub local: Local,
    /// The steps from there.
    pub path: Vec<Step>,
    /// The type at the end of the path.
    pub ty: Type,
}

/// One step of a place's path.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// To a record's field, by position.
    Field(usize),
    /// To an array's element. The index is a `u64`, and is in bounds.
    Index(Operand),
    /// To what a pointer points at.
    Deref,
}

/// A value that takes no work to get.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// What a place holds.
    Copy(Place),
    /// A scalar, by its bits, extended with zeros.
    Literal(Scalar, u64),
}

impl Operand {
    /// The type.
    pub fn ty(&self) -> Type {
        match self {
            Self::Copy(place) => place.ty.clone(),
            Self::Literal(scalar, _) => Type::Scalar(*scalar),
        }
    }
}

/// An operation on one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    /// `-a`, which wraps on integers.
    Neg,
    /// `!a`: logical on `bool`, bitwise on integers.
    Not,
    /// The same `bool`, from which the device's compiler must not work out how often a loop runs.
    ///
    /// NVRTC miscounts a loop that ends when `a < b` while `a` moves away from `b`, and drops rounds. So a comparison
    /// of two integer variables gets this, unless it is known to end a loop only when `a >= b`, as a bounds check does.
    Opaque,
}

/// An operation on two scalars of one type, with Rust's meaning. None can fail.
///
/// Integer arithmetic wraps. An integer division has been checked for zero and overflow. A shift's amount may
/// have any integer type, and is taken modulo the width. The bitwise operations also take `bool`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the Rust operator of that name")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// The right side of an assignment.
#[derive(Clone, Debug)]
pub enum Value {
    /// A copy.
    Use(Operand),
    /// The address of a place.
    AddressOf(Place),
    /// A pointer advanced by a `u64` count of elements.
    Offset(Operand, Operand),
    /// An operation on one scalar.
    Unary(Unary, Operand),
    /// An operation on two scalars.
    Binary(Binary, Operand, Operand),
    /// Rust's `as` to the destination's type: floats saturate into integers, and NaN becomes 0.
    Cast(Operand),
    /// Whether `Add`, `Sub` or `Mul` on two integers overflows.
    Overflows(Binary, Operand, Operand),
    /// A call of the device library's function `ek::NAME`, which is overloaded on its arguments.
    /// If the destination has zero size, the call is still made.
    Intrinsic(&'static str, Vec<Operand>),
    /// A call of `ek::NAME`, with the worker before its arguments, that other items can see or that sees them: an
    /// atomic operation or a fence. Unlike every other value, it must be evaluated exactly once.
    Atomic {
        /// The function.
        name: &'static str,
        /// Its arguments.
        arguments: Vec<Operand>,
        /// Whether it may need the device's lock array.
        locks: bool,
    },
    /// The destination's type, from its bytes.
    Constant(Vec<u8>),
    /// The destination's type, with every byte zero.
    Zero,
    /// Whether the item lies in the launch's proven box: a `bool` that is known at compile time, so that a
    /// pattern has two copies of the body. Only an [`Entry`](super::Entry)'s function asks.
    Proven,
}

/// One step of a function.
#[derive(Clone, Debug)]
pub enum Statement {
    /// The Rust line that the following statements come from.
    Line(SourceLocation),
    /// Stores a value.
    Assign(Place, Value),
    /// Calls a function.
    Call {
        /// The callee.
        function: FunctionId,
        /// Its arguments.
        arguments: Vec<Operand>,
        /// A fresh local for its result.
        result: Local,
        /// Where to go if it fails.
        on_failure: Label,
    },
    /// Runs the first block if a `bool` is true, and otherwise the second.
    If(Operand, Vec<Statement>, Vec<Statement>),
    /// Repeats a block until it jumps out.
    Loop(Vec<Statement>),
    /// Places a label.
    Label(Label),
    /// Jumps to a label.
    Goto(Label),
    /// Records that the item has failed, unless the instance already has a failure. A jump follows.
    Fail {
        /// The position in [`Program::sites`](super::Program::sites).
        site: usize,
        /// At most [`FAILURE_VALUES`](super::FAILURE_VALUES) scalars, whose bits are kept, extended with zeros.
        values: Vec<Operand>,
    },
    /// Loads `value` from an element of a shared view, or stores it there. Each scalar in it moves whole,
    /// and once. Where races are tracked, a conflict is recorded as a failure with two values, the numbers of
    /// this item and the other, and is followed by a jump to `on_race`.
    Shared {
        /// The element's address.
        pointer: Operand,
        /// Where the value comes from or goes to.
        value: Place,
        /// Whether this is a store.
        store: bool,
        /// The position in [`Program::sites`](super::Program::sites).
        site: usize,
        /// The number of the view's label, which is the failure's third value.
        label: Operand,
        /// Where to go after a race.
        on_race: Label,
    },
    /// Prints text with scalars in it, one for each [`Piece::Value`].
    Print(Vec<Piece>, Vec<Operand>),
    /// Leaves the function, and says whether it succeeded.
    Return(bool),
}
