//! The function being lowered, and the small steps that every construct is made of.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use einkorn_tree as tree;

use super::control::Jump;
use super::source::Source;
use super::{Module, Slot};
use crate::SourceLocation;
use crate::ir::{
    Binary, Label, Local, Operand, Piece, Place, Scalar, Site, SiteKind, Statement, Step, Type, Unary, Value,
    Variable,
};

/// Why lowering an expression gave no value.
pub(crate) enum Stop {
    /// Control never gets past it. The nearest branch or loop carries on from there.
    Diverged,
    /// A device cannot run it.
    Refused(String),
}

pub(crate) type Flow<T> = Result<T, Stop>;

/// `Some` if control gets past `flow`.
pub(super) fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Diverged) => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) struct Builder<'m> {
    pub(super) module: &'m mut Module,
    pub(super) source: Rc<Source>,
    /// Whether this is a kernel's own function, the only kind that has a proven form.
    pub(super) is_kernel: bool,
    /// How many of its parameters point at a kernel's captures.
    pub(super) captures: usize,
    pub(super) variables: Vec<Variable>,
    /// For each variable, whether it keeps its value once it has one.
    frozen: Vec<bool>,
    /// The pointers to elements of views that nothing writes, whose indices have been checked.
    pub(super) checked_reads: HashSet<Local>,
    /// The block being filled.
    pub(super) statements: Vec<Statement>,
    /// Where each of the tree's variables lives, once it has a value.
    pub(super) locals: HashMap<tree::Local, Place>,
    pub(super) jumps: HashMap<tree::Target, Jump>,
    /// The type of the result, once it is known, and how many references it is declared with.
    pub(super) result: Option<Type>,
    pub(super) result_depth: tree::Depth,
    /// Where a failed item goes.
    pub(super) on_failure: Label,
    /// Stores to shared elements that wait for the end of their assignment.
    pub(super) pending: Vec<Statement>,
    /// The type of the innermost cast whose operand is being lowered.
    pub(super) cast_target: Option<Scalar>,
    pub(super) line: u32,
    pub(super) team: super::team::Teamwork,
    pub(super) promoted: super::promoted::Promoted,
    labels: usize,
}

impl<'m> Builder<'m> {
    pub(super) fn new(module: &'m mut Module, source: &Rc<Source>) -> Self {
        Self {
            module,
            source: Rc::clone(source),
            is_kernel: false,
            captures: 0,
            variables: vec![Variable { name: "result".to_owned(), ty: Type::tuple([]) }],
            frozen: vec![false],
            checked_reads: HashSet::new(),
            statements: Vec::new(),
            locals: HashMap::new(),
            jumps: HashMap::new(),
            result: None,
            result_depth: None,
            on_failure: Label(0),
            pending: Vec::new(),
            cast_target: None,
            line: source.tree.line,
            team: Default::default(),
            promoted: Default::default(),
            labels: 1,
        }
    }

    pub(super) fn location(&self) -> SourceLocation {
        SourceLocation { file: self.source.file, line: self.line }
    }

    pub(super) fn refuse<T>(&self, reason: impl std::fmt::Display) -> Flow<T> {
        Err(Stop::Refused(format!("at {}, {reason}", self.location())))
    }

    /// For what rustc accepts only through a coercion or an impl that devices do not have.
    pub(super) fn mismatch<T>(&self, wanted: &str, found: &Type) -> Flow<T> {
        self.refuse(format_args!(
            "device code needs {wanted}, not `{found}`; it has no `Deref` or `dyn` of your own"
        ))
    }

    pub(super) fn slot_type(&self, slot: tree::Slot) -> Flow<Type> {
        match self.source.slots.get(slot) {
            Some(Slot::Type(ty)) => Ok(ty.clone()),
            _ => self.missing_slot(),
        }
    }

    pub(super) fn missing_slot<T>(&self) -> Flow<T> {
        self.refuse("the tree and its slots disagree, which is a bug in einkorn")
    }

    pub(super) fn emit(&mut self, statement: Statement) {
        self.promoted.note_statement(&statement);
        self.statements.push(statement);
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub(super) fn variable(&mut self, name: &str, ty: Type, frozen: bool) -> Place {
        self.variables.push(Variable { name: name.to_owned(), ty: ty.clone() });
        self.frozen.push(frozen);
        Place { local: Local(self.variables.len() - 1), path: Vec::new(), ty }
    }

    pub(super) fn is_frozen(&self, local: Local) -> bool {
        self.frozen[local.0]
    }

    /// Whether a variable points at one of a kernel's captures, which never change.
    pub(super) fn is_capture(&self, local: Local) -> bool {
        (1..=self.captures).contains(&local.0)
    }

    /// Adds a parameter. Parameters come before every other variable.
    pub(super) fn parameter(&mut self, name: &str, ty: Type) -> Place {
        self.variable(name, ty, true)
    }

    pub(super) fn temporary(&mut self, ty: Type) -> Place {
        self.variable("", ty, true)
    }

    pub(super) fn compute(&mut self, ty: Type, value: Value) -> Operand {
        let place = self.temporary(ty);
        self.emit(Statement::Assign(place.clone(), value));
        Operand::Copy(place)
    }

    pub(super) fn unit(&mut self) -> Operand {
        Operand::Copy(self.temporary(Type::tuple([])))
    }

    /// What `place` holds now, whatever is evaluated afterwards.
    pub(super) fn read(&mut self, place: Place) -> Operand {
        if self.frozen[place.local.0] && !place.path.contains(&Step::Deref) {
            return Operand::Copy(place);
        }
        self.compute(place.ty.clone(), Value::Use(Operand::Copy(place)))
    }

    /// A new place that holds `value`, and that may be changed.
    pub(super) fn spill(&mut self, value: Operand) -> Place {
        let place = self.variable("", value.ty(), false);
        self.emit(Statement::Assign(place.clone(), Value::Use(value)));
        place
    }

    /// A place that holds `value`, to be read only.
    pub(super) fn held(&mut self, value: Operand) -> Place {
        if let Operand::Copy(place) = value { place } else { self.spill(value) }
    }

    pub(super) fn address(&mut self, place: Place) -> Operand {
        self.promoted.note_borrow(&place);
        self.compute(place.ty.clone().pointer(), Value::AddressOf(place))
    }

    /// Dereferences `value` until at most `depth` references are left, as a coercion does.
    pub(super) fn conform(&mut self, mut value: Operand, depth: tree::Depth) -> Operand {
        while depth.is_some_and(|depth| value.ty().references() > usize::from(depth)) {
            let pointee = self.held(value).deref();
            value = self.read(pointee);
        }
        value
    }

    pub(super) fn store(&mut self, place: Place, value: Operand) -> Flow<()> {
        let depth = u8::try_from(place.ty.references()).ok().filter(|&depth| depth > 0);
        let value = self.conform(value, depth);
        if value.ty() != place.ty {
            return self.mismatch(&format!("`{}`", place.ty), &value.ty());
        }
        self.emit(Statement::Assign(place, Value::Use(value)));
        Ok(())
    }

    /// Stores into a variable that takes its type from the first value.
    pub(super) fn join(&mut self, place: &mut Option<Place>, value: Operand) -> Flow<()> {
        let place = place.get_or_insert_with(|| self.temporary(value.ty())).clone();
        self.store(place, value)
    }

    /// The statements that `fill` emits, as a block of their own.
    pub(super) fn nested(&mut self, fill: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<Vec<Statement>> {
        let outer = std::mem::take(&mut self.statements);
        let flow = reached(fill(self));
        let inner = std::mem::replace(&mut self.statements, outer);
        flow.map(|_| inner)
    }

    pub(super) fn when(&mut self, test: Operand, then: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let then = self.nested(then)?;
        self.emit(Statement::If(test, then, Vec::new()));
        Ok(())
    }

    pub(super) fn goto_unless(&mut self, test: Operand, label: Label) {
        self.emit(Statement::If(test, Vec::new(), vec![Statement::Goto(label)]));
    }

    /// An operation that cannot fail, on two scalars of one type.
    pub(super) fn binary(&mut self, operator: Binary, left: Operand, right: Operand) -> Operand {
        let compares =
            matches!(operator, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge);
        self.compute(if compares { Type::BOOL } else { left.ty() }, Value::Binary(operator, left, right))
    }

    pub(super) fn not(&mut self, value: Operand) -> Operand {
        self.compute(value.ty(), Value::Unary(Unary::Not, value))
    }

    pub(super) fn convert(&mut self, value: Operand, to: Scalar) -> Operand {
        if value.ty() == Type::Scalar(to) {
            value
        } else {
            self.compute(Type::Scalar(to), Value::Cast(value))
        }
    }

    pub(super) fn select(&mut self, test: Operand, then: Operand, otherwise: Operand) -> Operand {
        let place = self.temporary(then.ty());
        let [then, otherwise] =
            [then, otherwise].map(|value| vec![Statement::Assign(place.clone(), Value::Use(value))]);
        self.emit(Statement::If(test, then, otherwise));
        Operand::Copy(place)
    }

    pub(super) fn site(&mut self, kind: SiteKind) -> usize {
        let location = self.location();
        self.module.sites.push(Site { location, kind });
        self.module.sites.len() - 1
    }

    pub(super) fn fail<T>(&mut self, kind: SiteKind, values: Vec<Operand>) -> Flow<T> {
        let site = self.site(kind);
        self.emit(Statement::Fail { site, values });
        self.emit(Statement::Goto(self.on_failure));
        Err(Stop::Diverged)
    }

    /// Fails the item with `message` if `test` is true.
    pub(super) fn panic_if(&mut self, test: Operand, message: &str) -> Flow<()> {
        self.when(test, |this| this.fail(SiteKind::Panic(vec![Piece::Text(message.to_owned())]), Vec::new()))
    }
}

pub(super) fn count(value: usize) -> Operand {
    Operand::Literal(Scalar::U64, value as u64)
}

pub(super) fn truth(value: bool) -> Operand {
    Operand::Literal(Scalar::Bool, value.into())
}
