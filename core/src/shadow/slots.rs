//! Fills the table of what rustc has inferred about one body.

use std::any::type_name;
use std::convert::identity;
use std::marker::PhantomData;

use super::operator::Primitive;
use super::{Describe, conjure, never};
use crate::lower::{Slot, Slots, device_bytes};
use crate::{Capture, DeviceType};

/// A slot that catches the type of what passes through it. The commonest slots are these, since rustc does the least
/// work for a call of a variable.
pub(super) type Through<T> = fn(T) -> T;

/// A slot that catches `T`.
pub struct Seen<T>(PhantomData<fn(T) -> T>);

impl<T> Clone for Seen<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Seen<T> {}

impl Slots {
    pub(crate) fn push<T>(&mut self, slot: Slot) -> Seen<T> {
        self.entries.push(slot);
        Seen(PhantomData)
    }

    pub fn ty<T: DeviceType>(&mut self) -> Through<T> {
        self.entries.push(Slot::Type(T::describe()));
        identity
    }

    pub fn number<T: Primitive + DeviceType>(&mut self) -> Through<T> {
        self.ty()
    }

    pub fn length<T, const N: usize>(&mut self) -> Through<[T; N]> {
        self.entries.push(Slot::Length(N));
        identity
    }

    pub fn constant<T: Capture, F: FnOnce() -> T>(&mut self) -> Seen<(T, F)> {
        self.push(Slot::Constant(T::describe(), device_bytes(&conjure::<F>()())))
    }

    pub fn callee<D: Describe>(&mut self) -> Seen<D> {
        self.push(Slot::Callee(D::CALLEE))
    }

    pub fn parameter<T>(&mut self, _type: PhantomData<T>) {
        self.parameters.push(type_name::<T>());
    }

    pub fn tree(&mut self, tree: &'static [u8], debug_assertions: bool) {
        (self.tree, self.debug_assertions) = (tree, debug_assertions);
    }

    /// Checks that the function which the host calls has the same path as the struct that gave this body.
    /// A plain function can hide a glob-imported device function, and leave its struct in view.
    pub fn resolved<Function, Companion>(&mut self) {
        let without_generics = |name: &str| {
            let mut depth = 0_usize;
            let outside = |letter: &char| {
                depth += usize::from(*letter == '<');
                let keep = depth == 0;
                depth -= usize::from(*letter == '>' && depth > 0);
                keep
            };
            name.replace("->", "").chars().filter(outside).collect::<String>()
        };
        let function = type_name::<Function>();
        self.impostor =
            (without_generics(function) != without_generics(type_name::<Companion>())).then_some(function);
    }
}

pub fn constant<T, F: FnOnce() -> T>(_slot: Seen<(T, F)>, _value: F) -> T {
    never()
}
