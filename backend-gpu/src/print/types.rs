//! Names the IR's types in C++, and defines each record when it is first named.

use std::collections::HashMap;
use std::sync::Arc;

use einkorn_core::ir::{Record, Scalar, Type};

use super::text::identifier;

/// The records of one translation unit.
#[derive(Default)]
pub(crate) struct Types {
    names: HashMap<Arc<Record>, String>,
    /// Each after those that it uses.
    pub(crate) definitions: String,
}

pub(crate) fn is_empty(ty: &Type) -> bool {
    ty.layout().size == 0
}

/// Whether it is larger than `ek::LARGE_BYTES`, and so is never assigned or passed by value.
pub(crate) fn is_large(ty: &Type) -> bool {
    ty.layout().size > 256
}

pub(crate) fn field_name(record: &Record, position: usize) -> String {
    identifier(&format!("m{position}"), &record.fields[position].name)
}

impl Types {
    /// The type's name inside `namespace ek`. Every type of zero size is `Unit`.
    pub(crate) fn name(&mut self, ty: &Type) -> String {
        match ty {
            _ if is_empty(ty) => "Unit".to_owned(),
            Type::Scalar(scalar) => Scalar::name(*scalar).to_owned(),
            Type::Array(element, length) => format!("Array<{}, {length}>", self.name(element)),
            Type::Pointer(target) => self.name(target) + "*",
            Type::Record(record) => match self.names.get(record) {
                Some(name) => name.clone(),
                None => self.define(ty, record),
            },
        }
    }

    fn define(&mut self, ty: &Type, record: &Arc<Record>) -> String {
        let mut fields = String::new();
        // A field of zero size is left out, but its alignment still moves the next one.
        let mut inherited = 1;
        for (position, field) in record.fields.iter().enumerate() {
            let layout = field.ty.layout();
            if layout.size == 0 {
                inherited = layout.align.max(inherited);
                continue;
            }
            let align =
                if inherited > layout.align { format!("alignas({inherited}) ") } else { String::new() };
            fields += &format!("    {align}{} {};\n", self.name(&field.ty), field_name(record, position));
            inherited = 1;
        }
        let name = identifier(&format!("R{}", self.names.len()), record.name);
        let (size, align) = (ty.layout().size, ty.layout().align);
        self.definitions += &format!(
            "struct alignas({align}) {name} {{\n{fields}}};\n\
             static_assert(sizeof({name}) == {size}, \"the size differs from Rust's\");\n\n"
        );
        self.names.insert(record.clone(), name.clone());
        name
    }
}
