//! Places, and assignments to them.

use einkorn_tree::{Assignee, Expr, ExprKind};

use super::builder::count;
use super::{Builder, Flow};
use crate::ir::{Binary, Operand, Piece, Place, Scalar, SiteKind, Step, Type};

/// What is about to be done to a place. It matters only to a shared view, whose elements move by value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Read,
    Set,
    Update,
}

impl Place {
    fn step(mut self, step: Step, ty: Type) -> Self {
        self.path.push(step);
        Self { ty, ..self }
    }

    /// What this points at, or itself if it is no pointer.
    pub(super) fn deref(self) -> Self {
        match self.ty.clone() {
            Type::Pointer(target) => self.step(Step::Deref, Type::clone(&target)),
            _ => self,
        }
    }

    /// What is behind all the pointers.
    pub(super) fn base(self) -> Self {
        (0..self.ty.references()).fold(self, |place, _| place.deref())
    }

    /// The field or the element at a position that the type is known to have.
    pub(super) fn part(&self, position: usize) -> Self {
        match &self.ty {
            Type::Record(record) => {
                self.clone().step(Step::Field(position), record.fields[position].ty.clone())
            }
            _ => self.at(count(position)),
        }
    }

    /// The element of an array at an index that is in bounds.
    pub(super) fn at(&self, index: Operand) -> Self {
        match &self.ty {
            Type::Array(element, _) => self.clone().step(Step::Index(index), Type::clone(element)),
            _ => self.clone(),
        }
    }

    /// How many fields or elements there are.
    pub(super) fn parts(&self) -> usize {
        match &self.ty {
            Type::Record(record) => record.fields.len(),
            Type::Array(_, length) => *length,
            _ => 0,
        }
    }
}

impl Builder<'_> {
    /// Where `expr` lives. What is not a place gets a temporary.
    pub(super) fn place(&mut self, expr: &Expr, intent: Intent) -> Flow<Place> {
        let of_whole = if intent == Intent::Set { Intent::Update } else { intent };
        match &*expr.kind {
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Field(base, name) => {
                let base = self.place(base, of_whole)?;
                self.field(base, name)
            }
            ExprKind::Deref(pointer) => {
                let pointer = self.place(pointer, Intent::Read)?;
                if pointer.ty.references() == 0 {
                    self.mismatch("a reference", &pointer.ty)
                } else {
                    Ok(pointer.deref())
                }
            }
            ExprKind::Index(base, index, proven) => {
                let base = self.place(base, of_whole)?.base();
                self.element(base, index, *proven, intent, expr.line)
            }
            ExprKind::Pick(local, index, fields) => {
                let capture = self.local(*local)?;
                if self.source.picked.contains(local) {
                    // The host's closure evaluates the index again, and so may overflow.
                    return self.expr(index).map(|_| capture);
                }
                let element = self.element(capture, index, 0, Intent::Read, expr.line)?;
                fields.iter().try_fold(element, |place, name| self.field(place, name))
            }
            ExprKind::Row(base, axes, mutable) => self.row(base, axes, *mutable, expr.line),
            kind => {
                let value = self.expr(expr)?;
                let place =
                    if matches!(kind, ExprKind::Constant(_)) { self.held(value) } else { self.spill(value) };
                self.promoted.note_temporary(expr, &place);
                Ok(place)
            }
        }
    }

    pub(super) fn local(&self, local: einkorn_tree::Local) -> Flow<Place> {
        // A variable that no reachable code has assigned is read only by code that is unreachable too.
        self.locals.get(&local).cloned().ok_or(super::Stop::Diverged)
    }

    pub(super) fn field(&mut self, base: Place, name: &str) -> Flow<Place> {
        let base = base.base();
        let record = base.ty.as_record().filter(|record| record.kind == crate::ir::RecordKind::Struct);
        match record.and_then(|record| record.fields.iter().position(|field| field.name == name)) {
            Some(position) => Ok(base.part(position)),
            None => self.mismatch(&format!("a value with the field `{name}`"), &base.ty),
        }
    }

    fn element(&mut self, base: Place, index: &Expr, proven: u8, intent: Intent, line: u32) -> Flow<Place> {
        if matches!(base.ty, Type::Array(..)) {
            let index = self.expr(index)?;
            self.line = line;
            return self.array_element(&base, index);
        }
        let index = match &*index.kind {
            ExprKind::Array(axes) => self.list(axes)?,
            _ => self.expr(index).map(|index| self.axes(index))?,
        };
        self.line = line;
        match base.ty.as_view() {
            Some(_) => self.view_element(&base, &index, proven, intent),
            None => self.offset_element(base, index),
        }
    }

    pub(super) fn array_element(&mut self, array: &Place, index: Operand) -> Flow<Place> {
        let Type::Array(_, length) = array.ty else { return self.mismatch("an array or a view", &array.ty) };
        if !matches!(index, Operand::Literal(_, position) if position < length as u64) {
            let outside = self.binary(Binary::Ge, index.clone(), count(length));
            let message = vec![
                Piece::Text(format!("index out of bounds: the len is {length} but the index is ")),
                Piece::Value { scalar: Scalar::U64, debug: false, precision: None },
            ];
            self.when(outside, |this| this.fail(SiteKind::Panic(message), vec![index.clone()]))?;
        }
        Ok(array.at(index))
    }

    /// Runs an assignment, and then the stores to shared elements that it has left pending.
    pub(super) fn assigning(&mut self, assignment: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let outer = std::mem::take(&mut self.pending);
        let flow = assignment(self);
        let stores = std::mem::replace(&mut self.pending, outer);
        flow.map(|()| self.statements.extend(stores))
    }

    pub(super) fn assign(&mut self, assignee: &Assignee, value: Operand) -> Flow<()> {
        match assignee {
            Assignee::Ignore => Ok(()),
            Assignee::Parts(parts) => {
                let whole = self.held(value);
                parts
                    .iter()
                    .enumerate()
                    .try_for_each(|(position, part)| self.assign(part, Operand::Copy(whole.part(position))))
            }
            Assignee::Place(expr) => self.assigning(|this| {
                if let ExprKind::Local(local) = *expr.kind
                    && !this.locals.contains_key(&local)
                {
                    return this.bind(local, true, value);
                }
                let place = this.place(expr, Intent::Set)?;
                this.store(place, value)
            }),
        }
    }

    /// Gives a variable of the tree a value, and on the first occasion its type.
    pub(super) fn bind(&mut self, local: einkorn_tree::Local, mutable: bool, value: Operand) -> Flow<()> {
        let place = self.locals.get(&local).cloned().unwrap_or_else(|| {
            let source = self.source.clone();
            self.variable(&source.tree.locals[local], value.ty(), !mutable)
        });
        self.locals.insert(local, place.clone());
        self.store(place, value)
    }
}
