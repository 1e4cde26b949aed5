//! Operators and casts, with the checks that Rust makes.

use einkorn_tree::{self as tree, Expr, ExprKind, NumberType, Operator};

use super::builder::count;
use super::place::Intent;
use super::{Builder, Callee, Flow, Overload, Slot};
use crate::ir::{Binary, Label, Operand, RecordKind, Scalar, Type, Unary, Value};

/// The least value of a signed integer.
pub(super) fn least(scalar: Scalar) -> Operand {
    Operand::Literal(scalar, 1 << (8 * scalar.bytes() - 1))
}

impl Builder<'_> {
    /// The number or `bool` that `value` is or refers to.
    pub(super) fn scalar(&mut self, value: Operand) -> Flow<(Operand, Scalar)> {
        let value = self.conform(value, Some(0));
        match value.ty() {
            Type::Scalar(scalar) => Ok((value, scalar)),
            other => self.mismatch("a number", &other),
        }
    }

    /// The user's function, if the operands' types overload the operator.
    fn overload(&self, slot: Option<tree::Slot>) -> Flow<Option<Callee>> {
        match slot.map(|slot| self.source.slots.get(slot)) {
            None | Some(Some(Slot::Operator(Overload::Builtin, _))) => Ok(None),
            Some(Some(Slot::Operator(Overload::Call(callee), _))) => Ok(Some(*callee)),
            Some(Some(Slot::Operator(Overload::Refused(reason), _))) => self.refuse(reason),
            Some(_) => self.missing_slot(),
        }
    }

    pub(super) fn unary_expr(
        &mut self,
        operator: Operator,
        operand: &Expr,
        slot: Option<tree::Slot>,
        line: u32,
    ) -> Flow<Operand> {
        let value = self.expr(operand)?;
        self.line = line;
        match self.overload(slot)? {
            Some(callee) => self.call_function(callee, vec![value]),
            None => self.unary(operator, value),
        }
    }

    pub(super) fn unary(&mut self, operator: Operator, value: Operand) -> Flow<Operand> {
        let (value, scalar) = self.scalar(value)?;
        if operator == Operator::Not {
            return Ok(self.not(value));
        }
        if scalar.is_signed() && self.source.debug_assertions {
            let overflows = self.binary(Binary::Eq, value.clone(), least(scalar));
            self.panic_if(overflows, "attempt to negate with overflow")?;
        }
        Ok(self.compute(value.ty(), Value::Unary(Unary::Neg, value)))
    }

    pub(super) fn binary_expr(
        &mut self,
        operator: Operator,
        [left, right]: [&Expr; 2],
        slot: Option<tree::Slot>,
        line: u32,
    ) -> Flow<Operand> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        self.line = line;
        let callee = self.overload(slot)?;
        if !matches!(operator, Operator::Eq | Operator::Ne) {
            return match callee {
                Some(callee) => self.call_function(callee, vec![left, right]),
                None => self.arithmetic(operator, left, right),
            };
        }
        let same = match callee {
            Some(callee) => {
                let borrowed = [left, right].map(|value| {
                    let place = self.held(value);
                    self.address(place)
                });
                self.call_function(callee, borrowed.into())?
            }
            None => self.equal(left, right)?,
        };
        Ok(if operator == Operator::Ne { self.not(same) } else { same })
    }

    /// `left op= right`. Rust evaluates the right side first if both are known to be numbers, and otherwise the left.
    pub(super) fn update(
        &mut self,
        operator: Operator,
        [left, right]: [&Expr; 2],
        [slot, order]: [Option<tree::Slot>; 2],
        line: u32,
    ) -> Flow<()> {
        let left_first =
            matches!(order.and_then(|order| self.source.slots.get(order)), Some(Slot::Length(1)));
        self.assigning(|this| match this.overload(slot)? {
            Some(callee) => {
                let place = this.place(left, Intent::Update)?;
                let arguments = vec![this.address(place), this.expr(right)?];
                this.line = line;
                this.call_function(callee, arguments).map(drop)
            }
            None => {
                let early = left_first.then(|| this.place(left, Intent::Update)).transpose()?;
                let right = this.expr(right)?;
                let place = early.map_or_else(|| this.place(left, Intent::Update), Ok)?;
                let before = this.read(place.clone());
                this.line = line;
                let after = this.arithmetic(operator, before, right)?;
                this.store(place, after)
            }
        })
    }

    /// An operator on two scalars.
    pub(super) fn arithmetic(&mut self, operator: Operator, left: Operand, right: Operand) -> Flow<Operand> {
        macro_rules! same_name {
            ($($name:ident)*) => {
                match operator {
                    $(Operator::$name => Binary::$name,)*
                    Operator::Neg | Operator::Not => return self.missing_slot(),
                }
            };
        }
        let binary = same_name!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Eq Ne Lt Le Gt Ge);
        let ((left, scalar), (right, other)) = (self.scalar(left)?, self.scalar(right)?);
        if scalar != other && !matches!(binary, Binary::Shl | Binary::Shr) {
            return self.mismatch(&format!("`{}`", scalar.name()), &right.ty());
        }
        if scalar.is_integer() {
            self.check_integers(binary, scalar, &left, &right)?;
        }
        Ok(match binary {
            Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge => self.ordering(binary, left, right),
            _ => self.binary(binary, left, right),
        })
    }

    /// A comparison that may end a loop, whichever way it turns out.
    pub(super) fn ordering(&mut self, operator: Binary, left: Operand, right: Operand) -> Operand {
        let holds = self.binary(operator, left.clone(), right.clone());
        self.opaque(holds, [&left, &right])
    }

    pub(super) fn overflows(&mut self, operator: Binary, left: &Operand, right: &Operand) -> Operand {
        let overflows = self.compute(Type::BOOL, Value::Overflows(operator, left.clone(), right.clone()));
        if operator == Binary::Mul { overflows } else { self.opaque(overflows, [left, right]) }
    }

    fn opaque(&mut self, outcome: Operand, compared: [&Operand; 2]) -> Operand {
        let is_integer_variable = |operand: &&Operand| matches!(operand, Operand::Copy(place) if place.ty.as_scalar().is_some_and(Scalar::is_integer));
        match compared.iter().all(is_integer_variable) {
            true => self.compute(Type::BOOL, Value::Unary(Unary::Opaque, outcome)),
            false => outcome,
        }
    }

    /// Leaves a `while` loop unless its test holds. A strict comparison stays plain, so that the loop can be unrolled.
    pub(super) fn loop_test(&mut self, test: &Expr, exit: Label) -> Flow<()> {
        match &*test.kind {
            ExprKind::And(left, right) => {
                self.loop_test(left, exit).and_then(|()| self.loop_test(right, exit))
            }
            ExprKind::Binary(operator @ (Operator::Lt | Operator::Gt), left, right, slot)
                if self.overload(*slot)?.is_none() =>
            {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                let ((left, _), (right, _)) = (self.scalar(left)?, self.scalar(right)?);
                let holds =
                    self.binary(if *operator == Operator::Lt { Binary::Lt } else { Binary::Gt }, left, right);
                self.goto_unless(holds, exit);
                Ok(())
            }
            _ => self.condition(test, exit),
        }
    }

    fn check_integers(
        &mut self,
        operator: Binary,
        scalar: Scalar,
        left: &Operand,
        right: &Operand,
    ) -> Flow<()> {
        let verb = match operator {
            Binary::Add => "add",
            Binary::Sub => "subtract",
            Binary::Mul => "multiply",
            Binary::Div => "divide",
            Binary::Rem => "calculate the remainder",
            Binary::Shl => "shift left",
            Binary::Shr => "shift right",
            _ => return Ok(()),
        };
        let overflows = match operator {
            Binary::Div | Binary::Rem => {
                if matches!(right, Operand::Literal(_, bits) if scalar.integer(*bits) > 0) {
                    return Ok(());
                }
                let zero = self.binary(Binary::Eq, right.clone(), Operand::Literal(scalar, 0));
                let reason = if operator == Binary::Div { "by zero" } else { "with a divisor of zero" };
                self.panic_if(zero, &format!("attempt to {verb} {reason}"))?;
                if !scalar.is_signed() {
                    return Ok(());
                }
                let minus_one = self.binary(
                    Binary::Eq,
                    right.clone(),
                    Operand::Literal(scalar, scalar.truncate(u64::MAX)),
                );
                let lowest = self.binary(Binary::Eq, left.clone(), least(scalar));
                self.binary(Binary::BitAnd, minus_one, lowest)
            }
            _ if !self.source.debug_assertions => return Ok(()),
            Binary::Shl | Binary::Shr => {
                let amount = self.convert(right.clone(), Scalar::U64);
                self.binary(Binary::Ge, amount, count(8 * scalar.bytes()))
            }
            _ => self.overflows(operator, left, right),
        };
        self.panic_if(overflows, &format!("attempt to {verb} with overflow"))
    }

    pub(super) fn cast(&mut self, value: &Expr, to: &NumberType) -> Flow<Operand> {
        let to = self.number_type(to)?;
        let outer = self.cast_target.replace(to);
        let value = self.expr(value);
        self.cast_target = outer;
        let mut value = value?;
        if let Operand::Copy(place) = &value
            && place.ty.as_record().is_some_and(|record| matches!(record.kind, RecordKind::Enum(_)))
        {
            value = Operand::Copy(place.part(0));
        }
        let (value, _) = self.scalar(value)?;
        Ok(self.convert(value, to))
    }
}
