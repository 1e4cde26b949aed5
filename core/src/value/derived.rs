//! What the derives call.

use super::{DeviceCopy, DeviceType, Encoder};
use crate::ir::{Layout, RecordKind, Scalar, Type, Variant};

type Fields = Vec<(&'static str, Type)>;

pub fn describe_struct(name: &'static str, fields: Fields) -> Type {
    Type::record(name, RecordKind::Struct, fields)
}

/// Describes an enum whose tag is a `Tag`, given each variant's name, tag and fields.
pub fn describe_enum<Tag: DeviceType>(
    name: &'static str,
    variants: Vec<(&'static str, u64, Fields)>,
) -> Type {
    let scalar = Tag::describe().as_scalar().unwrap_or(Scalar::U64);
    let mut all = vec![("tag", Type::Scalar(scalar))];
    let variants = variants.into_iter().map(|(name, tag, fields)| {
        let start = all.len();
        all.extend(fields);
        Variant { name, tag: scalar.truncate(tag), fields: start..all.len() }
    });
    let kind = RecordKind::Enum(variants.collect());
    Type::record(name, kind, all)
}

#[inline]
pub fn encode_tag<Tag>(to: &mut Encoder<'_>, at: usize, tag: u64) {
    to.scalar(at, tag & (u64::MAX >> (64 - 8 * size_of::<Tag>())));
}

pub const fn device_copy<T: DeviceCopy>() {
    T::__CHECK
}

pub const fn same_layout<T: DeviceType>() {
    let host = Layout::of::<T>();
    assert!(
        T::LAYOUT.size == host.size && T::LAYOUT.align == host.align,
        "the host and devices disagree on a layout"
    );
}
