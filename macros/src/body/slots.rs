//! The slots through which a shadow reports what rustc has inferred.

use einkorn_tree::Slot;
use proc_macro2::Span;

use super::Body;
use crate::code::{Code, Word};
use crate::names;
use crate::template::{code, code_at};

/// The slots of one body, in order.
#[derive(Default)]
pub(crate) struct Slots {
    /// What each binds: the variables that the shadow passes values through.
    patterns: Vec<Code>,
    /// The call of the support module's `Slots` that fills each.
    calls: Vec<Code>,
}

impl Slots {
    /// Adds a slot that the method `kind` fills, and returns its variable.
    pub(super) fn single(&mut self, kind: &str, span: Span) -> (Word, Slot) {
        let (slot, span) = (self.calls.len(), names::generated(span));
        let (name, kind) = (Word::new(&format!("__slot{slot}"), span), Word::new(kind, span));
        self.patterns.push(Code::same(name.clone()));
        self.calls.push(code_at!(span=> __slots.#kind()));
        (name, slot)
    }

    /// Adds a slot for the operator trait `kind`, and returns a variable for each operand.
    pub(super) fn pair(&mut self, kind: &str, span: Span) -> ([Word; 2], Slot) {
        let (slot, span) = (self.calls.len(), names::generated(span));
        let (left, right) =
            (Word::new(&format!("__left{slot}"), span), Word::new(&format!("__right{slot}"), span));
        let kind = Word::new(kind, span);
        self.patterns.push(code_at!(span=> (#left, #right)));
        self.calls.push(code_at!(span=> __slots.#kind()));
        ([left, right], slot)
    }

    /// The statement that creates them all. With a `let` for each, rustc would search as many scopes for every name.
    pub(super) fn declare(self, span: Span) -> Code {
        let Self { patterns, calls } = self;
        code!(span=> let (#(#patterns,)*) = (#(#calls,)*);)
    }
}

impl Body {
    /// Wraps `code` in a slot that catches its type.
    pub(super) fn catch_type(&mut self, code: Code, span: Span) -> (Code, Slot) {
        let (name, slot) = self.slots.single("ty", span);
        (code.map_shadow(|value| code!(span=> #name(#value))), slot)
    }

    /// Adds a slot that catches the value of the constant `value`, and returns the shadow of that value.
    pub(super) fn catch_constant(&mut self, value: impl quote::ToTokens, span: Span) -> (Code, Slot) {
        let (name, slot) = self.slots.single("constant", span);
        (code!(span=> __ek::constant(#name, || const { #value })), slot)
    }
}
