//! Gives each block its own copy, in shared memory, of the views that a kernel scatters into.
//!
//! The kernel points the view at the copy before its items run, and adds the copy to the real elements afterwards. The
//! items' code is the same either way: atomic additions.

use einkorn_core::backend::device::Launch;
use einkorn_core::ir::{CapturedView, Program, Statement, Type, Value, ViewKind, view_field, walk};

use super::design::value_size;
use super::design::{SHARED_BYTES, specialised_views};
use super::variant::Pattern;

/// What copies may fill. Recent devices keep a kibibyte of each block's shared memory for themselves.
const ROOM: usize = SHARED_BYTES - 1024;

/// The most warps in a block.
const MOST_WARPS: usize = 32;

/// Which of a program's views have copies, as a bit for each of the first 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Copied(u64);

impl Copied {
    /// The views that fit, in order.
    pub(crate) fn of(launch: &Launch<'_>, pattern: Pattern) -> Self {
        let program = launch.program;
        if !program.views.iter().any(|view| view.kind == ViewKind::Scatter) || !sweeps(program, pattern) {
            return Self::default();
        }
        let (mut copied, mut room) = (0, ROOM.saturating_sub(start(program)));
        for position in specialised_views(program).take_while(|&position| position < 64) {
            let view = &program.views[position];
            let adds_words = view.kind == ViewKind::Scatter && view.element.layout().size >= 4;
            let bytes = if adds_words && view.rank > 0 { bytes_of(view, launch) } else { 0 };
            if (1..=room).contains(&bytes) {
                copied |= 1 << position;
                room -= bytes;
            }
        }
        Self(copied)
    }

    pub(crate) fn any(self) -> bool {
        self.0 != 0
    }

    /// The positions in `Program::views`.
    fn positions(self) -> impl Iterator<Item = usize> {
        (0..64 - self.0.leading_zeros() as usize).filter(move |position| self.0 >> position & 1 == 1)
    }

    /// The shared memory of a block, given what its pattern needs.
    pub(crate) fn shared_bytes(self, launch: &Launch<'_>, of_pattern: usize) -> usize {
        let copies = self.positions().map(|position| bytes_of(&launch.program.views[position], launch));
        if self.any() { start(launch.program) + copies.sum::<usize>() } else { of_pattern }
    }

    /// Wraps the statements that run a block's items. `field` names a field of the view at a position.
    pub(super) fn around(
        self,
        program: &Program,
        field: impl Fn(usize, usize) -> String,
        run: &str,
    ) -> String {
        if !self.any() {
            return run.to_owned();
        }
        let (mut before, mut after) = (format!("    ek::u32 used = {};\n", start(program)), String::new());
        for position in self.positions() {
            let fields = [view_field::POINTER, view_field::EXTENTS, view_field::STRIDES];
            let fields = fields.map(|number| field(position, number)).join(", ");
            before += &format!("    const auto copy{position} = ek::privatise({fields}, used);\n");
            after += &format!("    copy{position}.flush();\n");
        }
        format!("{before}    ek::barrier();\n{run}    ek::barrier();\n{after}")
    }
}

/// Whether the items' only effects are additions of words to scatter views, so that an item can be run to no effect.
pub(super) fn only_adds(program: &Program) -> bool {
    fn is_harmless(ty: &Type) -> bool {
        match (ty.as_view(), ty) {
            (Some((kind, ..)), _) => matches!(kind, ViewKind::Read | ViewKind::Scatter),
            (None, Type::Record(record)) => record.fields.iter().all(|field| is_harmless(&field.ty)),
            (None, Type::Array(element, _)) => is_harmless(element),
            (None, other) => other.as_scalar().is_some(),
        }
    }
    let mut only = program.captures.iter().all(|capture| is_harmless(&capture.ty));
    for function in &program.functions {
        walk(&function.body, &mut |statement| match statement {
            Statement::Assign(_, Value::Atomic { name, .. }) => only &= *name == "word_accumulate",
            Statement::Print(..) => only = false,
            _ => {}
        });
    }
    only
}

/// Whether the kernel is a plain sweep, which can make do with few blocks and uses little shared memory itself.
fn sweeps(program: &Program, pattern: Pattern) -> bool {
    let second = program.functions[program.body.function.0].parameters().get(program.body.captures.len() + 1);
    let is_unit =
        |ty: &Type| ty.as_record().is_some_and(|record| record.name == "tuple" && record.fields.is_empty());
    matches!(pattern, Pattern::For | Pattern::Reduce) && second.is_none_or(|parameter| is_unit(&parameter.ty))
}

/// Where the copies start: after a reduction's value for each warp.
fn start(program: &Program) -> usize {
    let value = program.reduction.as_ref().map(|code| program.functions[code.identity.0].result());
    value.map_or(0, |value| MOST_WARPS * value_size(value.layout().size))
}

fn bytes_of(view: &CapturedView, launch: &Launch<'_>) -> usize {
    let extents = &launch.parameters[view.word + view_field::EXTENTS..][..view.rank];
    let bytes = extents
        .iter()
        .fold(view.element.layout().size, |bytes, &extent| bytes.saturating_mul(extent as usize));
    bytes.saturating_add(7) / 8 * 8
}
