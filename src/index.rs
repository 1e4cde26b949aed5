//! What can stand for an index or a set of them. These traits are sealed, and only generic code names them.

pub use einkorn_core::{
    Integer, League, LoopIndex, NestedRange, OffsetIndex, Selection, Selector, ViewIndex,
};
