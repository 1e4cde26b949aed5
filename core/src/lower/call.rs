//! Functions, methods and closures.

use std::rc::Rc;

use einkorn_tree::{self as tree, Expr, Lambda};

use super::builder::reached;
use super::place::Intent;
use super::source::Source;
use super::{Builder, Callee, Code, Flow, Module, Slot, Stop};
use crate::ir::{Function, FunctionId, Operand, Place, Record, RecordKind, Statement, Type};

/// How many calls may lie inside one another.
pub(super) const DEEPEST_CALL: usize = 64;

/// Lowers a family of methods that have no tree.
pub(crate) type Builtin = fn(&mut Builder<'_>, Invocation<'_>) -> Flow<Operand>;

/// A call of a built-in method.
pub(crate) struct Invocation<'a> {
    pub(super) name: &'a str,
    /// The receiver or first argument, behind all its references; `()` if there is none.
    pub(super) receiver: Place,
    pub(super) arguments: Vec<Operand>,
}

impl Invocation<'_> {
    pub(super) fn unknown<T>(&self, builder: &Builder<'_>) -> Flow<T> {
        builder.refuse(format_args!("device code has no `{}` on `{}`", self.name, self.receiver.ty))
    }
}

/// Code that can be called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// By its key in [`Module::sources`].
    Function(usize),
    /// By its position in [`Module::closures`].
    Closure(usize),
}

/// A target, lowered for one list of argument types.
#[derive(Clone)]
pub(super) struct Instance {
    pub(super) function: FunctionId,
    /// The type of its result, unless it never returns.
    result: Option<Type>,
    stores_references: bool,
}

/// A closure. Its function takes a pointer to a record of the outer variables that it uses, or of their addresses.
pub(super) struct ClosureCode {
    source: Rc<Source>,
    pub(super) code: Lambda,
    free: Vec<tree::Local>,
    by_value: bool,
}

impl ClosureCode {
    /// Where the outer variables are, given the closure's record.
    pub(super) fn variables(&self, environment: &Place) -> impl Iterator<Item = (tree::Local, Place)> {
        self.free.iter().enumerate().map(move |(position, &local)| {
            let field = environment.part(position);
            (local, if self.by_value { field } else { field.deref() })
        })
    }
}

impl Module {
    pub(super) fn code_of(&self, target: Target) -> (Rc<Source>, Option<Rc<ClosureCode>>) {
        match target {
            Target::Function(key) => (Rc::clone(&self.sources[&key]), None),
            Target::Closure(position) => {
                (Rc::clone(&self.closures[position].source), Some(Rc::clone(&self.closures[position])))
            }
        }
    }

    pub(super) fn target(&mut self, callee: Callee) -> Result<Target, String> {
        let Code::Function(describe) = callee.0 else {
            return Err("a built-in method cannot be used here".to_owned());
        };
        if let std::collections::hash_map::Entry::Vacant(entry) = self.sources.entry(describe as usize) {
            entry.insert(Rc::new(Source::new(describe)?));
        }
        Ok(Target::Function(describe as usize))
    }

    pub(super) fn instantiate(
        &mut self,
        target: Target,
        arguments: Vec<Type>,
        result: Option<Type>,
    ) -> Result<Instance, String> {
        let (source, closure) = self.code_of(target);
        let (name, place) =
            (&source.tree.name, format_args!("{}:{}", source.file, source.tree.line).to_string());
        let key = (target, arguments);
        match self.instances.get(&key) {
            Some(Some(instance)) => return Ok(instance.clone()),
            Some(None) => {
                return Err(format!(
                    "`{name}` at {place} is recursive, which devices cannot run; use a loop and an array as its stack"
                ));
            }
            None if self.depth == DEEPEST_CALL => {
                return Err(format!("calls nest more than {DEEPEST_CALL} deep in `{name}` at {place}"));
            }
            None => {}
        }
        self.instances.insert(key.clone(), None);
        self.depth += 1;
        let mut builder = Builder::new(self, &source);
        builder.result = result;
        let instance = match (&closure, key.1.split_first()) {
            (Some(closure), Some((environment, rest))) => {
                let environment = builder.parameter("closure", environment.clone()).deref();
                builder.locals.extend(closure.variables(&environment));
                builder.finish("closure", &closure.code, rest)
            }
            _ => builder.finish(name, &source.tree.code, &key.1),
        }?;
        self.depth -= 1;
        self.instances.insert(key, Some(instance.clone()));
        Ok(instance)
    }
}

impl Builder<'_> {
    /// Adds the parameters of `code`, lowers its body, and adds the function to the module.
    pub(super) fn finish(
        mut self,
        name: &str,
        code: &Lambda,
        arguments: &[Type],
    ) -> Result<Instance, String> {
        let places: Vec<Place> = arguments.iter().map(|ty| self.variable("", ty.clone(), false)).collect();
        let parameters = self.variables.len() - 1;
        self.result_depth = code.result;
        self.emit(Statement::Line(self.location()));
        let mut patterns = code.parameters.iter().zip(places);
        let flow = patterns.try_for_each(|((pattern, _), place)| self.destructure(pattern, place));
        if let Err(Stop::Refused(reason)) =
            reached(flow.and_then(|()| self.expr(&code.body)).and_then(|value| self.give_back(value)))
                .and_then(|_| self.refuse_escapes())
                .and_then(|()| self.end_team())
        {
            return Err(reason);
        }
        self.emit(Statement::Label(self.on_failure));
        self.emit(Statement::Return(false));
        let Self { module, mut variables, statements: body, result, promoted, .. } = self;
        variables[Function::RESULT.0].ty = result.clone().unwrap_or_else(|| Type::tuple([]));
        module.functions.push(Function { name: name.to_owned(), variables, parameters, body });
        Ok(Instance {
            function: FunctionId(module.functions.len() - 1),
            result,
            stores_references: promoted.stores_references,
        })
    }

    pub(super) fn call(
        &mut self,
        slot: tree::Slot,
        name: &str,
        method: bool,
        arguments: &[Expr],
        line: u32,
    ) -> Flow<Operand> {
        let Some(&Slot::Callee(callee)) = self.source.slots.get(slot) else { return self.missing_slot() };
        if let Code::Builtin(lower) = callee.0 {
            let (mut receiver, rest) = match arguments.split_first() {
                Some((first, rest)) => (self.place(first, Intent::Read)?.base(), rest),
                None => (self.temporary(Type::tuple([])), arguments),
            };
            if receiver.ty.as_scalar().is_some() {
                let value = self.read(receiver);
                receiver = self.held(value);
            }
            let arguments = self.list(rest)?;
            self.line = line;
            return lower(self, Invocation { name, receiver, arguments });
        }
        let target = self.module.target(callee).map_err(Stop::Refused)?;
        let mut values = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            values.push(if method && position == 0 {
                self.receiver(argument, target)?
            } else {
                self.expr(argument)?
            });
        }
        self.line = line;
        self.call_target(target, values)
    }

    fn depths(&self, target: Target) -> Vec<tree::Depth> {
        let depths = |code: &Lambda| code.parameters.iter().map(|(_, depth)| *depth).collect::<Vec<_>>();
        match target {
            Target::Function(key) => depths(&self.module.sources[&key].tree.code),
            Target::Closure(position) => [vec![None], depths(&self.module.closures[position].code)].concat(),
        }
    }

    /// A method's receiver, with as many references as the method declares.
    fn receiver(&mut self, expr: &Expr, target: Target) -> Flow<Operand> {
        let mut place = self.place(expr, Intent::Read)?.base();
        for _ in 0..self.depths(target).first().copied().flatten().unwrap_or(0) {
            let pointer = self.address(place);
            place = self.held(pointer);
        }
        Ok(self.read(place))
    }

    pub(super) fn call_function(&mut self, callee: Callee, arguments: Vec<Operand>) -> Flow<Operand> {
        let target = self.module.target(callee).map_err(Stop::Refused)?;
        self.call_target(target, arguments)
    }

    /// Refuses an argument of the user's own type where another is declared, which a `Deref` has let through.
    fn refuse_coercions(&self, target: Target, arguments: &[Operand]) -> Flow<()> {
        let Target::Function(key) = target else { return Ok(()) };
        for (declared, argument) in self.module.sources[&key].parameters.iter().zip(arguments) {
            let mut found = argument.ty();
            while let Type::Pointer(inner) = found {
                found = Type::clone(&inner);
            }
            let path = declared.split('<').next().unwrap_or_default();
            let is_declared = |name: &str| path.rsplit([':', '&', ' ']).next() == name.rsplit(':').next();
            if found.as_record().is_some_and(|record| is_derived(record) && !is_declared(record.name)) {
                return self.mismatch(&format!("a `{declared}`"), &found);
            }
        }
        Ok(())
    }

    fn call_target(&mut self, target: Target, arguments: Vec<Operand>) -> Flow<Operand> {
        self.refuse_coercions(target, &arguments)?;
        let depths = self.depths(target);
        let arguments: Vec<Operand> =
            arguments.into_iter().zip(depths).map(|(value, depth)| self.conform(value, depth)).collect();
        if self.inlines(target, &arguments) {
            return self.inline_call(target, arguments);
        }
        let types = arguments.iter().map(Operand::ty).collect();
        let Instance { function, result, stores_references } =
            self.module.instantiate(target, types, None).map_err(Stop::Refused)?;
        self.promoted.stores_references |= stores_references;
        let place = self.temporary(result.clone().unwrap_or_else(|| Type::tuple([])));
        self.emit(Statement::Call { function, arguments, result: place.local, on_failure: self.on_failure });
        if result.is_none() {
            self.emit(Statement::Goto(self.on_failure));
            return Err(Stop::Diverged);
        }
        Ok(Operand::Copy(place))
    }

    pub(super) fn closure(&mut self, code: &Lambda, free: &[tree::Local], by_value: bool) -> Flow<Operand> {
        let outer = free
            .iter()
            .map(|local| self.locals.get(local).cloned().ok_or(Stop::Diverged))
            .collect::<Flow<Vec<_>>>()?;
        let values: Vec<Operand> = outer
            .into_iter()
            .map(|place| if by_value { Operand::Copy(place) } else { self.address(place) })
            .collect();
        let (source, kind) = (Rc::clone(&self.source), RecordKind::Closure(self.module.closures.len()));
        let names = free.iter().map(|&local| &source.tree.locals[local]);
        let record = self.temporary(Type::record("closure", kind, names.zip(values.iter().map(Operand::ty))));
        values
            .into_iter()
            .enumerate()
            .try_for_each(|(position, value)| self.store(record.part(position), value))?;
        self.module.closures.push(Rc::new(ClosureCode {
            source,
            code: code.clone(),
            free: free.to_vec(),
            by_value,
        }));
        Ok(Operand::Copy(record))
    }

    pub(super) fn call_closure(&mut self, closure: &Expr, arguments: &[Expr]) -> Flow<Operand> {
        let closure = self.place(closure, Intent::Read)?;
        let arguments = self.list(arguments)?;
        self.apply(closure, arguments)
    }

    /// Calls the closure that `closure` holds or refers to.
    pub(super) fn apply(&mut self, closure: Place, mut arguments: Vec<Operand>) -> Flow<Operand> {
        let closure = closure.base();
        let Some(&RecordKind::Closure(position)) = closure.ty.as_record().map(|record| &record.kind) else {
            return self.mismatch("a closure", &closure.ty);
        };
        arguments.insert(0, self.address(closure));
        self.call_target(Target::Closure(position), arguments)
    }
}

fn is_derived(record: &Record) -> bool {
    matches!(record.kind, RecordKind::Struct | RecordKind::Enum(_)) && record.name != "tuple"
}
