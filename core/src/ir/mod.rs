//! A kernel as a device compiler needs it: typed statements and temporaries, close to C.
//!
//! Everything that is particular to Rust has been spelled out by the time a [`Program`] exists: patterns,
//! evaluation order, bounds and overflow checks. A printer only has to give each node its stated meaning.
//! This module is for einkorn's own device backends, and is not part of the stable API.

mod code;
mod program;
mod survey;
mod types;

pub use code::{
    Binary, Function, FunctionId, Label, Local, Operand, Place, Statement, Step, Unary, Value, Variable,
};
pub use program::{
    Captured, CapturedView, Entry, FAILURE_VALUES, Piece, Program, ReductionCode, ScratchCapture, Site,
    SiteKind, TeamCode,
};
pub use survey::{walk, weight, weights};
pub use types::{Field, Layout, Record, RecordKind, Scalar, Type, Variant, ViewKind, view_field};
