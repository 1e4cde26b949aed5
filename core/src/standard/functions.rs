//! Parts of the standard library, written again as device code. The host goes on calling the originals, so each
//! signature has the same receiver as the one that it stands for.

use crate::lower::{self, Callee, Code};
use crate::shadow::{Call, Describe, family, never};
use crate::{DeviceType, Integer, Number, device};

family!(Unwrap: lower::unwrap);

/// Compiles only if both are the same function.
pub fn same<F>(_written: F, _standard: F) {}

/// Free functions of `core::mem` and `core::cmp`.
pub struct Standard;

#[device]
impl Standard {
    pub fn swap<T: Copy>(a: &mut T, b: &mut T) {
        (*a, *b) = (*b, *a);
    }

    pub fn replace<T: Copy>(place: &mut T, value: T) -> T {
        let old = *place;
        *place = value;
        old
    }

    pub fn min<T: Integer + Number>(a: T, b: T) -> T {
        if b < a { b } else { a }
    }

    pub fn max<T: Integer + Number>(a: T, b: T) -> T {
        if b < a { a } else { b }
    }
}

#[device]
#[allow(clippy::wrong_self_convention, reason = "the receivers are the standard library's")]
pub trait OptionMethods<T>: Sized {
    /// It has no tree, so that its failure names the caller's line.
    #[host]
    fn __device_unwrap(self) -> Call<T, Unwrap> {
        never()
    }

    fn is_some(&self) -> bool;
    fn is_none(&self) -> bool;
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool;
    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool;
    fn unwrap_or(self, otherwise: T) -> T;
    fn unwrap_or_else(self, otherwise: impl FnOnce() -> T) -> T;
    fn map<U: DeviceType, F: FnOnce(T) -> U>(self, change: F) -> Option<U>;
    fn map_or<U, F: FnOnce(T) -> U>(self, otherwise: U, change: F) -> U;
    fn and_then<U: DeviceType, F: FnOnce(T) -> Option<U>>(self, next: F) -> Option<U>;
    fn filter(self, test: impl FnOnce(&T) -> bool) -> Self;
    fn or(self, other: Self) -> Self;
    fn or_else(self, other: impl FnOnce() -> Self) -> Self;
    fn take(&mut self) -> Self
    where
        T: Copy;
}

#[device]
#[allow(
    clippy::redundant_pattern_matching,
    clippy::manual_map,
    clippy::mem_replace_option_with_none,
    reason = "these define the methods"
)]
impl<T: DeviceType> OptionMethods<T> for Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(self, None)
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        if let Some(value) = self { test(value) } else { false }
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        if let Some(value) = self { test(value) } else { true }
    }

    fn unwrap_or(self, otherwise: T) -> T {
        if let Some(value) = self { value } else { otherwise }
    }

    fn unwrap_or_else(self, otherwise: impl FnOnce() -> T) -> T {
        if let Some(value) = self { value } else { otherwise() }
    }

    fn map<U: DeviceType, F: FnOnce(T) -> U>(self, change: F) -> Option<U> {
        if let Some(value) = self { Some(change(value)) } else { None }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, otherwise: U, change: F) -> U {
        if let Some(value) = self { change(value) } else { otherwise }
    }

    fn and_then<U: DeviceType, F: FnOnce(T) -> Option<U>>(self, next: F) -> Option<U> {
        if let Some(value) = self { next(value) } else { None }
    }

    fn filter(self, test: impl FnOnce(&T) -> bool) -> Self {
        let kept = if let Some(value) = &self { test(value) } else { false };
        if kept { self } else { None }
    }

    fn or(self, other: Self) -> Self {
        if self.is_some() { self } else { other }
    }

    fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_some() { self } else { other() }
    }

    fn take(&mut self) -> Self
    where
        T: Copy,
    {
        core::mem::replace(self, None)
    }
}
