//! `for` loops. Every sequence that device code has is a count, and a way to get the item at a position.

use einkorn_tree::{self as tree, Expr, Sequence};

use super::ahead::Course;
use super::builder::count;
use super::place::Intent;
use super::{Builder, Flow};
use crate::ir::{Binary, Label, Operand, Place, Scalar, Statement, Type};

/// How to get the item at a position.
enum Item {
    From(Operand, Scalar),
    Element {
        array: Place,
        by_ref: bool,
    },
    Copied(Box<Item>),
    /// The position is counted back from this one.
    Reversed(Box<Item>, Operand),
    Stepped(Box<Item>, Operand),
    Position,
    Pair(Box<Item>, Box<Item>),
}

/// The positions of a sequence.
pub(super) struct Positions {
    /// How many there are. The whole of a 64-bit type counts as one fewer, and no loop gets that far.
    pub(super) length: Operand,
    /// The last one exactly, if there is any.
    last: Operand,
}

impl Builder<'_> {
    /// Runs `body` on each value from `start` up to `end`, which it leaves out.
    fn ascend(
        &mut self,
        start: Operand,
        end: Operand,
        exit: Label,
        body: impl FnOnce(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<()> {
        let (start, scalar) = self.scalar(start)?;
        let cursor = self.spill(start.clone());
        let position = self.temporary(Type::Scalar(scalar));
        let value = Operand::Copy(position.clone());
        let turn = self.nested(|this| body(this, value.clone()))?;
        let [offset, step, origin] = [0, 1, 0].map(count);
        let course = Course { cursor: cursor.clone(), offset, step, end: end.clone(), origin, exit };
        self.read_range_ahead(start, &course, &position, &turn)?;
        let statements = self.nested(|this| {
            this.store(position, Operand::Copy(cursor.clone()))?;
            let more = this.binary(Binary::Lt, value.clone(), end);
            this.goto_unless(more, exit);
            let next = this.binary(Binary::Add, value, Operand::Literal(scalar, 1));
            this.store(cursor, next)?;
            this.statements.extend(turn);
            Ok(())
        })?;
        self.emit(Statement::Loop(statements));
        Ok(())
    }

    /// Runs `body` on each position below `length`.
    pub(super) fn counted(
        &mut self,
        length: Operand,
        body: impl FnOnce(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<()> {
        let exit = self.label();
        self.ascend(count(0), length, exit, body)?;
        self.emit(Statement::Label(exit));
        Ok(())
    }

    pub(super) fn for_loop(
        &mut self,
        target: tree::Target,
        pattern: &tree::Pattern,
        sequence: &Sequence,
        body: &Expr,
    ) -> Flow<Operand> {
        let (start, end, item) = match sequence {
            Sequence::Range { start, end, inclusive: false } => {
                (self.expr(start)?, self.expr(end)?, Item::Position)
            }
            other => self.sequence(other).map(|(positions, item)| (count(0), positions.length, item))?,
        };
        self.jump_target(target, |this, jump| {
            this.leaves_with_unit(target);
            this.ascend(start, end, jump.exit, |this, position| {
                let value = this.item(&item, position)?;
                let place = this.spill(value);
                this.destructure(pattern, place)?;
                this.loop_body(body, jump)
            })
        })
    }

    fn sequence(&mut self, sequence: &Sequence) -> Flow<(Positions, Item)> {
        let mut inner =
            |inner: &Sequence| self.sequence(inner).map(|(positions, item)| (positions, Box::new(item)));
        Ok(match sequence {
            Sequence::Range { start, end, inclusive } => {
                let (start, end) = (self.expr(start)?, self.expr(end)?);
                let (start, scalar) = self.scalar(start)?;
                (self.range_positions(start.clone(), end, *inclusive), Item::From(start, scalar))
            }
            Sequence::Array { array, borrowed } => {
                let place = if *borrowed {
                    self.place(array, Intent::Read)?
                } else {
                    self.expr(array).map(|array| self.held(array))?
                };
                let (by_ref, array) = (*borrowed || place.ty.references() > 0, place.base());
                let Type::Array(_, length) = array.ty else { return self.mismatch("an array", &array.ty) };
                // The body may point the variable that held the reference somewhere else.
                let array = if by_ref { self.pinned(array) } else { array };
                let positions = Positions { length: count(length), last: count(length.wrapping_sub(1)) };
                (positions, Item::Element { array, by_ref })
            }
            Sequence::Copied(sequence) => {
                inner(sequence).map(|(positions, item)| (positions, Item::Copied(item)))?
            }
            Sequence::Enumerate(sequence) => inner(sequence)
                .map(|(positions, item)| (positions, Item::Pair(Box::new(Item::Position), item)))?,
            Sequence::Rev(sequence) => {
                let (positions, item) = inner(sequence)?;
                let item = Item::Reversed(item, positions.last.clone());
                (positions, item)
            }
            Sequence::Zip(first, second) => {
                let ((left, first), (right, second)) = (inner(first)?, inner(second)?);
                let [length, last] = [(left.length, right.length), (left.last, right.last)].map(|(a, b)| {
                    let less = self.binary(Binary::Lt, a.clone(), b.clone());
                    self.select(less, a, b)
                });
                (Positions { length, last }, Item::Pair(first, second))
            }
            Sequence::StepBy(sequence, step) => {
                let ((positions, item), step) = (inner(sequence)?, self.expr(step)?);
                let zero = self.binary(Binary::Eq, step.clone(), count(0));
                self.panic_if(zero, "assertion failed: step != 0")?;
                let any = self.binary(Binary::Ne, positions.length, count(0));
                let last = self.binary(Binary::Div, positions.last, step.clone());
                (self.positions_through(any, last), Item::Stepped(item, step))
            }
        })
    }

    fn pinned(&mut self, place: Place) -> Place {
        let pointer = self.address(place);
        self.held(pointer).deref()
    }

    pub(super) fn range_positions(&mut self, start: Operand, end: Operand, inclusive: bool) -> Positions {
        let any = self.binary(if inclusive { Binary::Le } else { Binary::Lt }, start.clone(), end.clone());
        let (start, end) = (self.convert(start, Scalar::U64), self.convert(end, Scalar::U64));
        let distance = self.binary(Binary::Sub, end, start);
        if inclusive {
            return self.positions_through(any, distance);
        }
        let last = self.binary(Binary::Sub, distance.clone(), count(1));
        Positions { length: self.select(any, distance, count(0)), last }
    }

    /// The positions from 0 through `last`, or none unless `any`.
    fn positions_through(&mut self, any: Operand, last: Operand) -> Positions {
        let room = self.binary(Binary::Ne, last.clone(), count(usize::MAX));
        let one = self.convert(room, Scalar::U64);
        let length = self.binary(Binary::Add, last.clone(), one);
        Positions { length: self.select(any, length, count(0)), last }
    }

    fn item(&mut self, item: &Item, position: Operand) -> Flow<Operand> {
        match item {
            Item::Position => Ok(position),
            Item::From(start, scalar) => {
                let distance = self.convert(position, *scalar);
                Ok(self.binary(Binary::Add, start.clone(), distance))
            }
            Item::Element { array, by_ref: true } => Ok(self.address(array.at(position))),
            Item::Element { array, by_ref: false } => Ok(self.read(array.at(position))),
            Item::Copied(item) => {
                let pointer = self.item(item, position)?;
                let target = self.held(pointer).deref();
                Ok(self.read(target))
            }
            Item::Reversed(item, last) => {
                let position = self.binary(Binary::Sub, last.clone(), position);
                self.item(item, position)
            }
            Item::Stepped(item, step) => {
                let position = self.binary(Binary::Mul, position, step.clone());
                self.item(item, position)
            }
            Item::Pair(first, second) => {
                let parts = vec![self.item(first, position.clone())?, self.item(second, position)?];
                self.tuple(parts)
            }
        }
    }
}
