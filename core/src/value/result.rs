//! `Result` as a device value.

use super::DeviceType;
use crate::ir::{Layout, RecordKind, Scalar, Type, Variant};

impl Type {
    /// `Result` of this type and `error`.
    pub(crate) fn result(self, error: Self) -> Self {
        let variants =
            vec![Variant { name: "Ok", tag: 0, fields: 1..2 }, Variant { name: "Err", tag: 1, fields: 2..3 }];
        let fields = [("tag", Self::Scalar(Scalar::U8)), ("0", self), ("0", error)];
        Self::record("Result", RecordKind::Enum(variants), fields)
    }
}

// SAFETY: on a device a result is a tag and both values.
unsafe impl<T: DeviceType, E: DeviceType> DeviceType for Result<T, E> {
    const LAYOUT: Layout = <(u8, T, E)>::LAYOUT;

    fn describe() -> Type {
        T::describe().result(E::describe())
    }
}
