//! Builds small programs.

use std::sync::atomic::{AtomicUsize, Ordering};

use einkorn_core::SourceLocation;
use einkorn_core::ir::*;

pub const HERE: SourceLocation = SourceLocation { file: "odd \"name\"\\\n.rs", line: 7 };
pub const F64: Type = Type::Scalar(Scalar::F64);
pub const FAILED: Label = Label(0);

pub fn number(value: u64) -> Operand {
    Operand::Literal(Scalar::U64, value)
}

pub trait Steps {
    fn step(&self, step: Step) -> Place;
    fn get(&self) -> Operand;
    fn field(&self, position: usize) -> Place {
        self.step(Step::Field(position))
    }
    fn at(&self, index: usize) -> Place {
        self.step(Step::Index(number(index as u64)))
    }
}

impl Steps for Place {
    fn step(&self, step: Step) -> Place {
        let ty = match (&step, &self.ty) {
            (Step::Field(position), Type::Record(record)) => record.fields[*position].ty.clone(),
            (Step::Index(_), Type::Array(inner, _)) | (Step::Deref, Type::Pointer(inner)) => {
                (**inner).clone()
            }
            _ => panic!("{step:?} does not fit {:?}", self.ty),
        };
        Place { local: self.local, path: [&self.path[..], &[step]].concat(), ty }
    }

    fn get(&self) -> Operand {
        Operand::Copy(self.clone())
    }
}

/// A function under construction.
pub struct Body(Function);

impl Body {
    fn new(result: Type, parameters: Vec<Type>) -> Self {
        let variables =
            [result].into_iter().chain(parameters).map(|ty| Variable { name: "a; */".into(), ty });
        let variables: Vec<_> = variables.collect();
        let body = vec![Statement::Line(HERE)];
        Self(Function { name: "<T as U>::f".into(), parameters: variables.len() - 1, variables, body })
    }

    /// The result is variable 0.
    pub fn variable(&self, local: usize) -> Place {
        Place { local: Local(local), path: vec![], ty: self.0.variables[local].ty.clone() }
    }

    pub fn capture(&self, position: usize) -> Place {
        self.variable(1 + position).step(Step::Deref)
    }

    /// A kernel's index, with one operand for each axis.
    pub fn index(&self) -> Vec<Operand> {
        let index = self.variable(self.0.parameters - 1);
        match index.ty {
            Type::Array(_, rank) => (0..rank).map(|axis| index.at(axis).get()).collect(),
            _ => vec![index.get()],
        }
    }

    pub fn push(&mut self, statement: Statement) {
        self.0.body.push(statement);
    }

    pub fn set(&mut self, place: &Place, value: Operand) {
        self.push(Statement::Assign(place.clone(), Value::Use(value)));
    }

    pub fn temporary(&mut self, ty: Type, value: Value) -> Place {
        self.0.variables.push(Variable { name: String::new(), ty });
        let place = self.variable(self.0.variables.len() - 1);
        self.push(Statement::Assign(place.clone(), value));
        place
    }

    pub fn binary(&mut self, operator: Binary, a: Operand, b: Operand) -> Operand {
        use Binary::*;
        let ty = if matches!(operator, Eq | Ne | Lt | Le | Gt | Ge) { Type::BOOL } else { a.ty() };
        self.temporary(ty, Value::Binary(operator, a, b)).get()
    }

    /// An element of a captured view, whose bounds are checked unless the item is proven.
    pub fn element(&mut self, capture: usize, index: &[Operand]) -> Place {
        let view = self.capture(capture);
        let proven = self.temporary(Type::BOOL, Value::Proven).get();
        let mut offset = number(0);
        for (axis, index) in index.iter().enumerate() {
            let extent = view.field(view_field::EXTENTS).at(axis).get();
            let outside = self.binary(Binary::Ge, index.clone(), extent.clone());
            let values =
                vec![view.field(view_field::LABEL).get(), number(axis as u64), index.clone(), extent];
            let fail = vec![Statement::Fail { site: 0, values }, Statement::Goto(FAILED)];
            self.push(Statement::If(proven.clone(), vec![], vec![Statement::If(outside, fail, vec![])]));
            let term =
                self.binary(Binary::Mul, index.clone(), view.field(view_field::STRIDES).at(axis).get());
            offset = self.binary(Binary::Add, offset, term);
        }
        let pointer = view.field(view_field::POINTER);
        self.temporary(pointer.ty.clone(), Value::Offset(pointer.get(), offset)).step(Step::Deref)
    }

    fn finish(mut self) -> Function {
        self.0.body.extend([Statement::Return(true), Statement::Label(FAILED), Statement::Return(false)]);
        self.0
    }
}

pub fn unit() -> Type {
    Type::tuple([])
}

pub fn index_of_rank(rank: usize) -> Type {
    if rank == 1 { Type::USIZE } else { Type::USIZE.array(rank) }
}

/// A program under construction. Site 0 is a bad index.
pub struct Builder {
    program: Program,
    index: Type,
}

impl Builder {
    pub fn new(index: Type, captures: &[Type], output: Type, write: impl FnOnce(&mut Body)) -> Self {
        static IDS: AtomicUsize = AtomicUsize::new(0);
        let program = Program {
            team: None,
            id: IDS.fetch_add(1, Ordering::Relaxed),
            location: HERE,
            functions: vec![],
            sites: vec![Site { location: HERE, kind: SiteKind::Index }],
            captures: vec![],
            views: vec![],
            body: Entry { function: FunctionId(0), captures: 0..0 },
            receiver: None,
            reduction: None,
        };
        let mut builder = Self { program, index };
        builder.program.body = builder.entry(captures, unit(), output, write);
        builder
    }

    fn capture(&mut self, ty: &Type) -> usize {
        let last = self.program.captures.last();
        let word = last.map_or(0, |last| last.word + last.ty.layout().size.div_ceil(8));
        let capture = self.program.captures.len();
        if let Some((kind, element, rank)) = ty.as_view() {
            self.program.views.push(CapturedView {
                capture,
                path: vec![],
                word,
                kind,
                element: element.clone(),
                rank,
            });
        }
        self.program.captures.push(Captured { name: "self.a[0]".into(), ty: ty.clone(), word });
        capture
    }

    fn function(&mut self, result: Type, parameters: Vec<Type>, write: impl FnOnce(&mut Body)) -> FunctionId {
        let mut body = Body::new(result, parameters);
        write(&mut body);
        self.program.functions.push(body.finish());
        FunctionId(self.program.functions.len() - 1)
    }

    fn entry(
        &mut self,
        captures: &[Type],
        extra: Type,
        output: Type,
        write: impl FnOnce(&mut Body),
    ) -> Entry {
        let first = self.program.captures.len();
        let mut parameters = vec![];
        for ty in captures {
            self.capture(ty);
            parameters.push(ty.clone().pointer());
        }
        parameters.extend([self.index.clone(), extra]);
        Entry { function: self.function(output, parameters, write), captures: first..first + captures.len() }
    }

    fn output(&self) -> Type {
        self.program.functions[0].result().clone()
    }

    /// Adds a scan's second kernel, whose last variable is the prefix.
    pub fn receiver(mut self, captures: &[Type], write: impl FnOnce(&mut Body)) -> Self {
        self.program.receiver = Some(self.entry(captures, self.output(), unit(), write));
        self
    }

    /// Adds a reducer of the body's outputs, whose identity is all zeros. `combine` gets the result and two operands.
    pub fn reducer(mut self, commutes: bool, combine: impl FnOnce(&mut Body, [Place; 3])) -> Self {
        let (value, this, index) = (self.output(), unit().pointer(), self.index.clone());
        let identity = self.function(value.clone(), vec![this.clone()], |f| {
            f.push(Statement::Assign(f.variable(0), Value::Zero));
        });
        let lift = self.function(value.clone(), vec![this.clone(), value.clone(), index], |f| {
            f.set(&f.variable(0), f.variable(2).get());
        });
        let combine = self.function(value.clone(), vec![this, value.clone(), value], |f| {
            let places = [0, 2, 3].map(|local| f.variable(local));
            combine(f, places);
        });
        let capture = self.capture(&unit());
        self.program.reduction = Some(ReductionCode { capture, identity, lift, combine, commutes });
        self
    }

    pub fn summed(self) -> Self {
        self.reducer(true, |f, [sum, a, b]| {
            f.push(Statement::Assign(sum, Value::Binary(Binary::Add, a.get(), b.get())))
        })
    }

    pub fn build(self) -> &'static Program {
        Box::leak(Box::new(self.program))
    }
}

/// `|index| visits[index] += 1`, on `u64`s.
pub fn visit(rank: usize) -> &'static Program {
    let visits = Type::view(ViewKind::Write, Type::USIZE, rank);
    let write = |f: &mut Body| {
        let element = f.element(0, &f.index());
        let next = f.binary(Binary::Add, element.get(), number(1));
        f.set(&element, next);
    };
    Builder::new(index_of_rank(rank), &[visits], unit(), write).build()
}

/// `|index| values[index]`.
pub fn read(element: Type, rank: usize) -> Builder {
    Builder::new(index_of_rank(rank), &[Type::view(ViewKind::Read, element.clone(), rank)], element, |f| {
        let element = f.element(0, &f.index());
        f.set(&f.variable(0), element.get());
    })
}

/// `|index| values[index]`, and then `|index, before| prefixes[index] = before`.
pub fn prefixes(element: Type, rank: usize) -> Builder {
    read(element.clone(), rank).receiver(&[Type::view(ViewKind::Write, element, rank)], |f| {
        let element = f.element(0, &f.index());
        f.set(&element, f.variable(3).get());
    })
}

impl Body {
    /// Runs what `write` adds once for each `u64` below a nonzero count. A function has at most one such loop.
    pub fn repeat(&mut self, count: u64, write: impl FnOnce(&mut Self, Operand)) {
        let counter = self.temporary(Type::USIZE, Value::Zero);
        let start = self.0.body.len();
        write(self, counter.get());
        self.push(Statement::Assign(counter.clone(), Value::Binary(Binary::Add, counter.get(), number(1))));
        let done = self.binary(Binary::Eq, counter.get(), number(count));
        self.push(Statement::If(done, vec![Statement::Goto(Label(1))], vec![]));
        let body = self.0.body.split_off(start);
        self.0.body.extend([Statement::Loop(body), Statement::Label(Label(1))]);
    }
}

impl Builder {
    /// Adds site 1, a race.
    pub fn with_race(mut self) -> Self {
        self.program.sites.push(Site { location: HERE, kind: SiteKind::Race });
        self
    }
}
