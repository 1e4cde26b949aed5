//! Patterns, as tests that jump away and bindings.

use einkorn_tree::{Bound, Expr, Pattern};

use super::aggregate::Case;
use super::builder::{reached, truth};
use super::{Builder, Flow};
use crate::ir::{Binary, Label, Operand, Place, Statement};

/// A pattern that is still to be matched against a place.
#[derive(Clone)]
struct Task<'p> {
    pattern: &'p Pattern,
    place: Place,
    /// Whether a reference has been looked through on the way, so that variables bind by reference.
    by_ref: bool,
}

impl Builder<'_> {
    /// Binds a pattern that always matches.
    pub(super) fn destructure(&mut self, pattern: &Pattern, place: Place) -> Flow<()> {
        self.test(pattern, place, None, self.on_failure)
    }

    /// Goes on with the pattern's variables bound if it matches and the guard holds, and otherwise jumps.
    pub(super) fn test(
        &mut self,
        pattern: &Pattern,
        place: Place,
        guard: Option<&Expr>,
        otherwise: Label,
    ) -> Flow<()> {
        self.tasks(vec![Task { pattern, place, by_ref: false }], guard, otherwise)
    }

    /// `stack` holds the tasks, the first on top.
    fn tasks(&mut self, mut stack: Vec<Task<'_>>, guard: Option<&Expr>, otherwise: Label) -> Flow<()> {
        while let Some(task) = stack.pop() {
            let Pattern::Or(alternatives) = task.pattern else {
                stack.extend(self.task(task, otherwise)?.into_iter().rev());
                continue;
            };
            // Rust tries a guard once for each alternative that matches, so each takes all that is left with it.
            let rest = if guard.is_some() { std::mem::take(&mut stack) } else { Vec::new() };
            let matched = self.label();
            for pattern in alternatives {
                let (next, alternative) = (self.label(), Task { pattern, ..task.clone() });
                if reached(self.tasks([rest.clone(), vec![alternative]].concat(), guard, next))?.is_some() {
                    self.emit(Statement::Goto(matched));
                }
                self.emit(Statement::Label(next));
            }
            self.emit(Statement::Goto(otherwise));
            self.emit(Statement::Label(matched));
            if guard.is_some() {
                return Ok(());
            }
        }
        guard.map_or(Ok(()), |guard| self.condition(guard, otherwise))
    }

    /// Tests the outermost layer of a pattern, and returns its parts.
    fn task<'p>(
        &mut self,
        Task { pattern, place, by_ref }: Task<'p>,
        otherwise: Label,
    ) -> Flow<Vec<Task<'p>>> {
        let (through, base) = (by_ref || place.ty.references() > 0, place.clone().base());
        let part = |pattern, place| Task { pattern, place, by_ref: through };
        Ok(match pattern {
            Pattern::Any | Pattern::Or(_) => Vec::new(),
            Pattern::Bind { local, mutable, by_ref: explicit, inner } => {
                let value = if *explicit || (by_ref && !*mutable) {
                    self.address(place.clone())
                } else {
                    Operand::Copy(place.clone())
                };
                self.bind(*local, *mutable, value)?;
                inner.iter().map(|pattern| Task { pattern, place: place.clone(), by_ref }).collect()
            }
            Pattern::Reference(pattern) => vec![Task { pattern, place: place.deref(), by_ref: false }],
            Pattern::Equal(bound) => {
                let value = self.bound(bound, &base)?;
                let same = self.equal(Operand::Copy(base), value)?;
                self.goto_unless(same, otherwise);
                Vec::new()
            }
            Pattern::Range { start, end, inclusive } => {
                for (bound, operator) in
                    [(start, Binary::Ge), (end, if *inclusive { Binary::Le } else { Binary::Lt })]
                {
                    let Some(bound) = bound else { continue };
                    let bound = self.bound(bound, &base)?;
                    let within = self.binary(operator, Operand::Copy(base.clone()), bound);
                    self.goto_unless(within, otherwise);
                }
                Vec::new()
            }
            Pattern::Positional { name, parts, rest } => {
                let fields = match name {
                    Some(name) => self.test_variant(&base, name, otherwise)?.fields,
                    None => 0..base.parts(),
                };
                if parts.len() > fields.len() || (rest.is_none() && parts.len() < fields.len()) {
                    // Only a slice, which here is an array, can have another length than its pattern.
                    if name.is_some() {
                        return self.refuse("a constant in a pattern must have a name in capitals");
                    }
                    self.emit(Statement::Goto(otherwise));
                    return Err(super::Stop::Diverged);
                }
                let skipped = |position| {
                    if rest.is_some_and(|rest| position >= rest) { fields.len() - parts.len() } else { 0 }
                };
                let places =
                    (0..parts.len()).map(|position| base.part(fields.start + position + skipped(position)));
                parts.iter().zip(places).map(|(pattern, place)| part(pattern, place)).collect()
            }
            Pattern::Named { name, fields } => {
                let case = self.test_variant(&base, name, otherwise)?;
                let field = |(name, pattern): &'p (String, Pattern)| {
                    Ok(part(pattern, self.case_field(&base, &case, name)?))
                };
                fields.iter().map(field).collect::<Flow<_>>()?
            }
        })
    }

    fn test_variant(&mut self, place: &Place, name: &str, otherwise: Label) -> Flow<Case> {
        let case = self.case(place, name)?;
        if let Some(tag) = &case.tag {
            let same = self.binary(Binary::Eq, Operand::Copy(place.part(0)), tag.clone());
            self.goto_unless(same, otherwise);
        }
        Ok(case)
    }

    fn bound(&mut self, bound: &Bound, matched: &Place) -> Flow<Operand> {
        match (bound, matched.ty.as_scalar()) {
            (Bound::Constant(slot), _) => self.constant(*slot),
            (Bound::Bool(value), _) => Ok(truth(*value)),
            (Bound::Number(number), Some(scalar)) => self.number(number, scalar),
            (Bound::Number(_), None) => self.mismatch("a number", &matched.ty),
        }
    }
}
