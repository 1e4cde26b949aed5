//! Builds and compares tuples, arrays, structs, enums and constants.

use std::ops::Range;

use einkorn_tree::{self as tree, Expr};

use super::builder::{count, truth};
use super::{Builder, Flow, Slot};
use crate::ir::{Binary, Operand, Place, RecordKind, Statement, Type, Value};

/// Larger constants are tables, which a backend can keep in one place.
const LARGEST_SPELLED_CONSTANT: usize = 64;

/// The fields of a struct or of one variant, and that variant's tag.
pub(super) struct Case {
    pub(super) tag: Option<Operand>,
    pub(super) fields: Range<usize>,
}

impl Builder<'_> {
    pub(super) fn filled(&mut self, ty: Type, parts: Vec<Operand>) -> Flow<Operand> {
        let whole = self.temporary(ty);
        parts
            .into_iter()
            .enumerate()
            .try_for_each(|(position, part)| self.store(whole.part(position), part))?;
        Ok(Operand::Copy(whole))
    }

    pub(super) fn tuple(&mut self, parts: Vec<Operand>) -> Flow<Operand> {
        self.filled(Type::tuple(parts.iter().map(Operand::ty)), parts)
    }

    pub(super) fn array(&mut self, elements: Vec<Operand>) -> Flow<Operand> {
        self.filled(elements.first().map_or(Type::tuple([]), Operand::ty).array(elements.len()), elements)
    }

    pub(super) fn repeat(&mut self, element: &Expr, slot: tree::Slot) -> Flow<Operand> {
        let Some(&Slot::Length(length)) = self.source.slots.get(slot) else { return self.missing_slot() };
        let element = self.expr(element)?;
        let array = self.temporary(element.ty().array(length));
        self.counted(count(length), |this, position| this.store(array.at(position), element))?;
        Ok(Operand::Copy(array))
    }

    /// The struct, or the variant called `name`, of the record in `place`.
    pub(super) fn case(&self, place: &Place, name: &str) -> Flow<Case> {
        let Some(record) = place.ty.as_record() else {
            return self.mismatch("a struct or an enum", &place.ty);
        };
        let RecordKind::Enum(variants) = &record.kind else {
            return Ok(Case { tag: None, fields: 0..record.fields.len() });
        };
        match (variants.iter().find(|variant| variant.name == name), record.fields[0].ty.as_scalar()) {
            (Some(variant), Some(tag)) => {
                Ok(Case { tag: Some(Operand::Literal(tag, variant.tag)), fields: variant.fields.clone() })
            }
            _ => self.refuse(format_args!(
                "device code knows the variants of `{}` only by their own names, not as `{name}`",
                record.name
            )),
        }
    }

    pub(super) fn case_field(&self, place: &Place, case: &Case, name: &str) -> Flow<Place> {
        let named = |&position: &usize| {
            place.ty.as_record().is_some_and(|record| record.fields[position].name == name)
        };
        match case.fields.clone().find(named) {
            Some(position) => Ok(place.part(position)),
            None => self.mismatch(&format!("a value with the field `{name}`"), &place.ty),
        }
    }

    pub(super) fn construct(
        &mut self,
        slot: tree::Slot,
        name: &str,
        fields: &[(String, Expr)],
        rest: Option<&Expr>,
    ) -> Flow<Operand> {
        let line = self.line;
        let values = fields.iter().map(|(_, value)| self.expr(value)).collect::<Flow<Vec<_>>>()?;
        let rest = rest.map(|rest| self.expr(rest)).transpose()?;
        self.line = line;
        let whole = self.temporary(self.slot_type(slot)?);
        let case = self.case(&whole, name)?;
        if let Some(rest) = rest {
            self.store(whole.clone(), rest)?;
        } else if case.fields.len() != fields.len()
            || (case.tag.is_none() && !self.is_constructor(&whole, name))
        {
            return self.refuse(format_args!(
                "`{name}` is not a constructor; a `#[device]` function's name is in lower case"
            ));
        }
        if let Some(tag) = &case.tag {
            // The other variants' fields are zero, so that two values can be compared field by field.
            self.emit(Statement::Assign(whole.clone(), Value::Zero));
            self.store(whole.part(0), tag.clone())?;
        }
        for ((name, _), value) in fields.iter().zip(values) {
            self.store(self.case_field(&whole, &case, name)?, value)?;
        }
        Ok(Operand::Copy(whole))
    }

    /// Whether `name(..)` builds the struct in `place`, rather than calling some function that returns one.
    fn is_constructor(&self, place: &Place, name: &str) -> bool {
        let positional =
            |record: &crate::ir::Record| record.fields.first().is_some_and(|first| first.name == "0");
        name == "Self"
            || place.ty.as_record().is_some_and(|record| record.name == name || !positional(record))
    }

    pub(super) fn constant(&mut self, slot: tree::Slot) -> Flow<Operand> {
        let source = self.source.clone();
        let Some(Slot::Constant(ty, bytes)) = source.slots.get(slot) else { return self.missing_slot() };
        if bytes.len() > LARGEST_SPELLED_CONSTANT {
            return Ok(self.compute(ty.clone(), Value::Constant(bytes.clone())));
        }
        self.decode(ty, bytes)
    }

    pub(super) fn decode(&mut self, ty: &Type, bytes: &[u8]) -> Flow<Operand> {
        let parts: Vec<(&Type, usize)> = match ty {
            Type::Scalar(scalar) => {
                let bits = bytes[..scalar.bytes()].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                return Ok(Operand::Literal(*scalar, bits));
            }
            Type::Pointer(_) => return Ok(self.compute(ty.clone(), Value::Zero)),
            Type::Array(element, length) => {
                (0..*length).map(|position| (&**element, position * element.layout().size)).collect()
            }
            Type::Record(record) => record.offsets().map(|(field, offset)| (&field.ty, offset)).collect(),
        };
        let parts =
            parts.into_iter().map(|(ty, offset)| self.decode(ty, &bytes[offset..])).collect::<Flow<_>>()?;
        self.filled(ty.clone(), parts)
    }

    /// Compares two values of one type, scalar by scalar.
    pub(super) fn equal(&mut self, left: Operand, right: Operand) -> Flow<Operand> {
        let (left, right) = (self.conform(left, Some(0)), self.conform(right, Some(0)));
        if left.ty() != right.ty() {
            return self.mismatch(&format!("`{}`", left.ty()), &right.ty());
        }
        if left.ty().as_scalar().is_some() {
            return Ok(self.binary(Binary::Eq, left, right));
        }
        let (left, right) = (self.held(left), self.held(right));
        (0..left.parts()).try_fold(truth(true), |all, position| {
            if left.part(position).ty.references() > 0 {
                return self.refuse("device code cannot compare values that hold references; use `match`");
            }
            let same = self.equal(Operand::Copy(left.part(position)), Operand::Copy(right.part(position)))?;
            Ok(self.binary(Binary::BitAnd, all, same))
        })
    }
}
