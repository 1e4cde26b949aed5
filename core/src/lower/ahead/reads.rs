//! The part of a loop's turn that may run before earlier turns have, or even if they end the loop.
//!
//! It is the loads from views that nothing writes, with their bounds checks and the arithmetic of their indices. All of
//! it is **steady**: it depends only on the turn's position, and on values that no turn can change.

use std::collections::{HashMap, HashSet};

use crate::ir::{Binary, Local, Operand, Place, Statement, Step, Type, Value, walk};
use crate::lower::Builder;

/// The largest value that each turn has its own copy of.
const LARGEST_COPY: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// An assignment that cannot go wrong, whatever its operands.
    Arithmetic,
    /// A branch that fails the item.
    Check,
    /// It finds an element. C++ lets no pointer leave its array, so it runs only with a load, and again in its turn.
    Address,
    /// An assignment from an element, which is in bounds if the checks before it have passed.
    Load,
    /// It runs in its turn.
    Rest,
}

/// A turn, and the role of each of its statements up to the last load.
pub(super) struct Reads<'a> {
    position: &'a Place,
    statements: &'a [Statement],
    roles: Vec<Role>,
}

/// One turn of a batch, whose reads have run.
pub(super) struct Turn {
    /// Whether it is present and has passed its checks.
    pub(super) alive: Operand,
    /// Its statements, with the values that are already known in place of the reads.
    pub(super) rest: Vec<Statement>,
    /// This turn's own copy of each variable that the reads have assigned.
    copies: HashMap<Local, Local>,
    /// How to find what each pointer to an element leads to.
    addresses: HashMap<Local, Value>,
}

/// What is known of the variables at one point of a turn.
struct Steady<'a, 'm> {
    builder: &'a Builder<'m>,
    /// The turn's own variables begin with its position.
    first_own: usize,
    /// The variables that hold a steady value.
    settled: HashSet<Local>,
    /// Those that might change through a pointer.
    lent: HashSet<Local>,
}

impl Steady<'_, '_> {
    /// Whether an operand is steady. Its path may go through its variable only if that is a pointer to a capture,
    /// or with `loads`, to an element.
    fn holds(&self, operand: &Operand, loads: bool) -> bool {
        let Operand::Copy(Place { local, path, .. }) = operand else { return true };
        let is_element = local.0 > self.first_own && self.builder.checked_reads.contains(local);
        if is_element && !(loads && path.first() == Some(&Step::Deref)) {
            return false;
        }
        let leads_out = is_element || self.builder.is_capture(*local);
        let mut ty = &self.builder.variables[local.0].ty;
        for (at, step) in path.iter().enumerate() {
            ty = match (step, ty) {
                (Step::Field(field), Type::Record(record)) => &record.fields[*field].ty,
                (Step::Index(Operand::Literal(_, index)), Type::Array(element, length))
                    if *index < *length as u64 =>
                {
                    element
                }
                (Step::Deref, Type::Pointer(target)) if at == 0 && leads_out => target,
                _ => return false,
            };
        }
        self.settled.contains(local)
    }

    fn role(&self, statement: &Statement) -> Role {
        let steady = |operand| self.holds(operand, false);
        let is_free =
            |to: &Place| to.path.is_empty() && to.local.0 > self.first_own && !self.lent.contains(&to.local);
        match statement {
            Statement::If(test, then, otherwise) if otherwise.is_empty() && steady(test) => match then[..] {
                [.., Statement::Fail { .. }, Statement::Goto(_)] if !self.leaves(then) => Role::Check,
                _ => Role::Rest,
            },
            Statement::Assign(to, value) if is_free(to) && to.ty.layout().size <= LARGEST_COPY => match value
            {
                Value::Proven => Role::Arithmetic,
                Value::Use(a) | Value::Unary(_, a) | Value::Cast(a) if steady(a) => Role::Arithmetic,
                Value::Use(element) if self.holds(element, true) => Role::Load,
                Value::Binary(Binary::Div | Binary::Rem, ..) => Role::Rest,
                Value::Offset(a, b)
                    if steady(a) && steady(b) && self.builder.checked_reads.contains(&to.local) =>
                {
                    Role::Address
                }
                Value::Binary(_, a, b) | Value::Overflows(_, a, b) if steady(a) && steady(b) => {
                    Role::Arithmetic
                }
                _ => Role::Rest,
            },
            _ => Role::Rest,
        }
    }

    /// Whether some code may skip what follows it, other than by failing.
    fn leaves(&self, statements: &[Statement]) -> bool {
        let mut leaves = false;
        walk(statements, &mut |statement| {
            leaves |= matches!(statement, Statement::Goto(label) if *label != self.builder.on_failure)
                || matches!(statement, Statement::Return(_));
        });
        leaves
    }

    /// Forgets the variables that some code may change.
    fn unsettle(&mut self, statements: &[Statement]) {
        walk(statements, &mut |statement| {
            if let Statement::Assign(_, Value::AddressOf(lent)) = statement
                && !self.builder.is_frozen(lent.local)
            {
                self.lent.insert(lent.local);
                self.settled.remove(&lent.local);
            }
            match statement {
                Statement::Assign(to, _) if to.path.contains(&Step::Deref) => {}
                Statement::Assign(Place { local, .. }, _)
                | Statement::Call { result: local, .. }
                | Statement::Shared { value: Place { local, .. }, store: false, .. } => {
                    self.settled.remove(local);
                }
                _ => {}
            }
        });
    }
}

impl<'a> Reads<'a> {
    /// `None` if the turn loads nothing that is steady. Its variables are `position` and those made after that.
    pub(super) fn of(
        builder: &Builder<'_>,
        position: &'a Place,
        statements: &'a [Statement],
        most_bytes: usize,
    ) -> Option<Self> {
        let first_own = position.local.0;
        let settled = (0..first_own).map(Local).filter(|&local| builder.is_frozen(local)).collect();
        let mut steady = Steady { builder, first_own, settled, lent: HashSet::new() };
        // Code that is lowered twice, such as the guard of several patterns, assigns the same variables again.
        steady.unsettle(statements);
        steady.settled.insert(position.local);
        let (mut roles, mut bytes) = (Vec::new(), 0);
        for statement in statements {
            let (role, code) = (steady.role(statement), std::slice::from_ref(statement));
            match (statement, role) {
                (Statement::Assign(to, _), Role::Arithmetic | Role::Address | Role::Load) => {
                    bytes += if role == Role::Load { to.ty.layout().size } else { 0 };
                    steady.settled.insert(to.local);
                }
                // What follows may not be wanted at all.
                _ if steady.leaves(code) => break,
                _ => steady.unsettle(code),
            }
            if bytes > most_bytes {
                break;
            }
            roles.push(role);
        }
        roles.truncate(roles.iter().rposition(|&role| role == Role::Load)? + 1);
        Some(Self { position, statements, roles })
    }

    /// Emits the reads of the turns at these positions, interleaved.
    pub(super) fn run(
        &self,
        builder: &mut Builder<'_>,
        present: &[Operand],
        positions: Vec<Operand>,
    ) -> Vec<Turn> {
        let mut turns = Vec::new();
        for (present, position) in present.iter().zip(positions) {
            let mut turn = Turn {
                alive: present.clone(),
                rest: Vec::new(),
                copies: HashMap::new(),
                addresses: HashMap::new(),
            };
            let own = builder.spill(position);
            turn.keep(self.position, own);
            turns.push(turn);
        }
        for (at, statement) in self.statements.iter().enumerate() {
            let role = self.roles.get(at).copied().unwrap_or(Role::Rest);
            if role != Role::Rest || matches!(statement, Statement::Line(_)) && at < self.roles.len() {
                turns.iter_mut().for_each(|turn| turn.run(builder, statement, role));
            }
            if matches!(role, Role::Rest | Role::Address) {
                turns.iter_mut().for_each(|turn| turn.rest.push(statement.clone()));
            }
        }
        turns
    }
}

impl Turn {
    fn run(&mut self, builder: &mut Builder<'_>, statement: &Statement, role: Role) {
        match statement {
            Statement::If(fails, ..) => {
                let passes = builder.not(self.own(fails));
                self.alive = builder.binary(Binary::BitAnd, self.alive.clone(), passes);
            }
            Statement::Assign(to, Value::Offset(first, distance)) => {
                self.addresses.insert(to.local, Value::Offset(self.own(first), self.own(distance)));
            }
            Statement::Assign(to, Value::Use(Operand::Copy(element))) if role == Role::Load => {
                let pointer = builder.temporary(builder.variables[element.local.0].ty.clone());
                let load = Value::Use(Operand::Copy(Place { local: pointer.local, ..element.clone() }));
                let own = builder.temporary(to.ty.clone());
                let find = Statement::Assign(pointer, self.addresses[&element.local].clone());
                let [load, clear] = [load, Value::Zero].map(|value| Statement::Assign(own.clone(), value));
                builder.emit(Statement::If(self.alive.clone(), vec![find, load], vec![clear]));
                self.keep(to, own);
            }
            Statement::Assign(to, value) => {
                let value = match value {
                    Value::Use(a) => Value::Use(self.own(a)),
                    Value::Unary(operator, a) => Value::Unary(*operator, self.own(a)),
                    Value::Cast(a) => Value::Cast(self.own(a)),
                    Value::Binary(operator, a, b) => Value::Binary(*operator, self.own(a), self.own(b)),
                    Value::Overflows(operator, a, b) => Value::Overflows(*operator, self.own(a), self.own(b)),
                    without_operands => without_operands.clone(),
                };
                let own = builder.temporary(to.ty.clone());
                builder.emit(Statement::Assign(own.clone(), value));
                self.keep(to, own);
            }
            line => builder.emit(line.clone()),
        }
    }

    /// Notes that `own` holds what this turn assigns to `variable`.
    fn keep(&mut self, variable: &Place, own: Place) {
        self.copies.insert(variable.local, own.local);
        self.rest.push(Statement::Assign(variable.clone(), Value::Use(Operand::Copy(own))));
    }

    fn own(&self, operand: &Operand) -> Operand {
        match operand {
            Operand::Copy(place) => Operand::Copy(Place {
                local: *self.copies.get(&place.local).unwrap_or(&place.local),
                ..place.clone()
            }),
            literal => literal.clone(),
        }
    }
}
