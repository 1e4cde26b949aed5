//! Makes a loop read its views several turns ahead.
//!
//! A bounds check is a branch, and a GPU's compiler moves no load above one, so each turn of a plain loop waits for
//! memory. A loop that reads ahead takes its turns in batches. It first runs the [`reads`] of all of them together and
//! without a branch: a check that fails only switches off that turn's later loads. Then it runs the rest of each turn,
//! in order. If any check has failed, it leaves the batch and all that follows to the plain loop, which fails as usual.

mod reads;

use std::collections::HashMap;

use super::builder::truth;
use super::{Builder, Flow};
use crate::ir::{Binary, Label, Operand, Place, Scalar, Statement, Value, walk, weight, weights};
use reads::Reads;

/// The turns in a batch.
const BATCH: usize = 4;
/// The most operations that a batch may have, since each is a further copy of the loop's code.
const HEAVIEST_BATCH: u64 = 2000;
/// The most that a batch loads ahead. It waits in registers.
const MOST_BYTES: usize = 256;
/// The device's compiler may unroll a loop of this many known turns, and so keep arrays that it indexes in registers.
const UNROLLED_TURNS: u64 = 64;
/// Batches count in 32 bits, which halves the work of their checks. A loop that goes beyond this runs plainly.
const FARTHEST: u64 = (1 << 31) - 1;

/// The positions of a loop: from `cursor + offset`, in steps of `step`, up to `end`.
pub(super) struct Course {
    pub(super) cursor: Place,
    pub(super) offset: Operand,
    pub(super) step: Operand,
    pub(super) end: Operand,
    /// What a turn adds to its position to get its index. Batches count indices, so the compiler knows them to be small.
    pub(super) origin: Operand,
    /// Where to go when none is left.
    pub(super) exit: Label,
}

impl Builder<'_> {
    /// Emits the loop that reads ahead, if it would pay, and says whether it has. `turn` is the code for the position
    /// in `position`. The plain loop must follow, and start from the cursor.
    pub(super) fn read_ahead(&mut self, course: &Course, position: &Place, turn: &[Statement]) -> Flow<bool> {
        let Some(reads) = self.reads(position, turn, BATCH) else { return Ok(false) };
        self.batches(course, &reads).map(|()| true)
    }

    /// The same, for a loop from `start` up to `end`. If it is known to be short it has one batch or none, so that the plain
    /// loop still has known ends.
    pub(super) fn read_range_ahead(
        &mut self,
        start: Operand,
        course: &Course,
        position: &Place,
        turn: &[Statement],
    ) -> Flow<()> {
        let (scalar, first, count) = match (&start, &course.end) {
            (&Operand::Literal(scalar, first), &Operand::Literal(_, end))
                if end.wrapping_sub(first) <= UNROLLED_TURNS =>
            {
                (scalar, first, end.wrapping_sub(first))
            }
            _ => return self.read_ahead(course, position, turn).map(|_| ()),
        };
        let Some(reads) = (count > 1).then(|| self.reads(position, turn, count as usize)).flatten() else {
            return Ok(());
        };
        let (plain, any) = (self.label(), self.binary(Binary::Lt, start, course.end.clone()));
        self.goto_unless(any, course.exit);
        let positions = (0..count).map(|turn| Operand::Literal(scalar, first.wrapping_add(turn))).collect();
        self.batch(&reads, vec![truth(true); count as usize], positions, [plain, course.exit]);
        self.emit(Statement::Goto(course.exit));
        self.emit(Statement::Label(plain));
        Ok(())
    }

    /// The reads of a turn, if it pays to run those of `turns` together.
    fn reads<'a>(&self, position: &'a Place, turn: &'a [Statement], turns: usize) -> Option<Reads<'a>> {
        // A large constant stays in a table only if one statement makes it.
        let mut has_table = false;
        walk(turn, &mut |statement| {
            has_table |= matches!(statement, Statement::Assign(_, Value::Constant(_)))
        });
        let is_light = weight(turn, &weights(&self.module.functions)) <= HEAVIEST_BATCH / turns as u64;
        (is_light && !has_table).then(|| Reads::of(self, position, turn, MOST_BYTES / turns))?
    }

    fn batches(&mut self, course: &Course, reads: &Reads<'_>) -> Flow<()> {
        let (plain, failed) = (self.label(), self.label());
        let base = self.read(course.cursor.clone());
        let (base, scalar) = self.scalar(base)?;
        let [base, offset, end, origin] = [&base, &course.offset, &course.end, &course.origin]
            .map(|at| self.convert(at.clone(), Scalar::U64));
        let shift = self.binary(Binary::Add, origin.clone(), offset);
        let [first, last] =
            [(&base, &shift), (&end, &origin)].map(|(a, b)| self.binary(Binary::Add, a.clone(), b.clone()));
        let bits = [base, end, first.clone(), last.clone()];
        let bits = bits.into_iter().fold(origin.clone(), |all, bits| self.binary(Binary::BitOr, all, bits));
        let is_near = self.binary(Binary::Le, bits, Operand::Literal(Scalar::U64, FARTHEST));
        self.goto_unless(is_near, plain);
        let [first, end, step] = [first, last, course.step.clone()].map(|at| self.convert(at, Scalar::U32));
        let cursor = self.spill(first);
        let from_index = |this: &mut Self, index: Operand, origin: &Operand| {
            let index = this.convert(index, Scalar::U64);
            let position = this.binary(Binary::Sub, index, origin.clone());
            this.convert(position, scalar)
        };
        let batch = self.nested(|this| {
            let any = this.binary(Binary::Lt, Operand::Copy(cursor.clone()), end.clone());
            this.goto_unless(any, course.exit);
            let farthest = Operand::Literal(Scalar::U32, FARTHEST);
            let mut index = this.binary(Binary::BitAnd, Operand::Copy(cursor.clone()), farthest);
            let (mut present, mut positions) = (vec![truth(true)], Vec::new());
            for turn in 0..BATCH {
                present.extend((turn > 0).then(|| this.binary(Binary::Lt, index.clone(), end.clone())));
                positions.push(from_index(this, index.clone(), &origin));
                index = this.binary(Binary::Add, index, step.clone());
            }
            this.batch(reads, present, positions, [failed, course.exit]);
            this.store(cursor.clone(), index)
        })?;
        self.emit(Statement::Loop(batch));
        self.emit(Statement::Label(failed));
        let base = from_index(self, Operand::Copy(cursor), &shift);
        self.store(course.cursor.clone(), base)?;
        self.emit(Statement::Label(plain));
        Ok(())
    }

    /// Runs the turns at these positions until one is not present, or if a check fails, none of them.
    fn batch(
        &mut self,
        reads: &Reads<'_>,
        present: Vec<Operand>,
        positions: Vec<Operand>,
        [failed, exit]: [Label; 2],
    ) {
        let (turns, mut sound) = (reads.run(self, &present, positions), truth(true));
        for (present, turn) in present.iter().zip(&turns) {
            let passed = self.binary(Binary::Eq, turn.alive.clone(), present.clone());
            sound = self.binary(Binary::BitAnd, sound, passed);
        }
        self.goto_unless(sound, failed);
        for (present, turn) in present.into_iter().zip(turns) {
            self.goto_unless(present, exit);
            let rest = self.relabelled(turn.rest);
            self.statements.extend(rest);
        }
    }

    /// The same code, with new labels in place of those that it places.
    fn relabelled(&mut self, mut statements: Vec<Statement>) -> Vec<Statement> {
        fn replace(statements: &mut [Statement], labels: &HashMap<Label, Label>) {
            for statement in statements {
                match statement {
                    Statement::If(_, then, otherwise) => {
                        replace(then, labels);
                        replace(otherwise, labels);
                    }
                    Statement::Loop(body) => replace(body, labels),
                    Statement::Label(label)
                    | Statement::Goto(label)
                    | Statement::Call { on_failure: label, .. }
                    | Statement::Shared { on_race: label, .. } => {
                        *label = *labels.get(label).unwrap_or(label)
                    }
                    _ => {}
                }
            }
        }
        let mut labels = HashMap::new();
        walk(&statements, &mut |statement| {
            if let Statement::Label(label) = statement {
                labels.insert(*label, self.label());
            }
        });
        replace(&mut statements, &labels);
        statements
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::{Statement, Value, walk};
    use crate::kernel::translate_for;
    use crate::{Kernel, Sum, Team, ViewRef, kernel};

    /// How many loads of a kernel run ahead of their turns.
    fn loads_ahead<E>(kernel: impl Kernel<usize, E>) -> usize {
        let (program, mut loads) = (translate_for("test", &kernel).unwrap(), 0);
        walk(&program.functions[program.body.function.0].body, &mut |statement| {
            loads += usize::from(
                matches!(statement, Statement::If(.., otherwise) if matches!(otherwise[..], [Statement::Assign(_, Value::Zero)])),
            );
        });
        loads
    }

    #[test]
    fn a_large_value_is_not_copied_for_each_turn() {
        let x = ViewRef::from(&[0_usize; 8][..]);
        let kernel = kernel!(|n| {
            let table = [n; 1000];
            for k in 0..n {
                let copy = table;
                assert!(x[k] == copy[k]);
            }
        });
        let program = translate_for::<usize, (), _>("test", &kernel).unwrap();
        let variables = program.functions[program.body.function.0].variables.iter();
        // The array as it is filled, `table` and `copy`.
        assert_eq!(variables.filter(|variable| variable.ty.layout().size == 8000).count(), 3);
        assert_eq!(loads_ahead::<()>(kernel), 4);
    }

    #[test]
    fn only_steady_and_checked_loads_run_ahead() {
        let x = ViewRef::from(&[0_usize; 8][..]);
        let gather = kernel!(|n| for k in 0..n {
            assert!(x[x[k]] > 0);
        });
        let short = kernel!(|_| for k in 0..5 {
            assert!(x[k] > 0);
        });
        let nested = kernel!(|team: Team, n| assert!(team.reduce(1..n, Sum, |k| x[k]) > 0));
        assert_eq!([loads_ahead::<()>(gather), loads_ahead::<()>(short), loads_ahead(nested)], [8, 5, 4]);
        let linked = kernel!(|n| {
            let mut at = 0;
            for _ in 0..n {
                at = x[at];
            }
        });
        let unchecked = kernel!(|n| for k in 0..n {
            assert!(k < 8);
            // SAFETY: the view has 8 elements.
            assert!(unsafe { *x.get_unchecked(k) } > 0);
        });
        assert_eq!([loads_ahead::<()>(linked), loads_ahead::<()>(unchecked)], [0, 0]);
    }
}
