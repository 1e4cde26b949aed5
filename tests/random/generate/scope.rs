//! The generator's state: what is in scope, what is borrowed, and where a jump can go.

use crate::code::{Code, Precedence};
use crate::expr::Typing;
use crate::types::{Type, number};

/// What may be done with a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    None,
    Read,
    Write,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Value,
    Reference,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// Behind the reference, if it holds one. For a closure, the type of its result.
    pub ty: Type,
    pub holds: Holds,
    pub access: Access,
    /// Whether rustc does not know its type in full yet.
    pub late: bool,
    /// The parameters of a closure.
    pub parameters: Option<Vec<Type>>,
}

impl Variable {
    pub fn new(name: &str, ty: &Type, access: Access) -> Self {
        Self {
            name: name.to_owned(),
            ty: ty.clone(),
            holds: Holds::Value,
            access,
            late: false,
            parameters: None,
        }
    }

    pub fn reference(name: &str, ty: &Type, access: Access) -> Self {
        Self { holds: Holds::Reference, ..Self::new(name, ty, access) }
    }
}

/// A loop or a labelled block.
#[derive(Clone)]
pub struct Target {
    pub label: String,
    pub is_loop: bool,
    pub value: Option<Type>,
}

#[derive(Default)]
pub struct Generator {
    pub rng: fastrand::Rng,
    pub seed: u64,
    /// Innermost last. A borrow lowers a variable's access until the block that made it ends.
    pub variables: Vec<Variable>,
    pub targets: Vec<Target>,
    /// What `return` takes here.
    pub result: Option<Type>,
    /// Whether this is a helper, which has neither the kernel's inputs nor its captures.
    pub in_helper: bool,
    /// The functions that the kernel calls.
    pub helpers: Vec<String>,
    /// How many more compound expressions and statements there may be.
    pub budget: u32,
    names: u32,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: fastrand::Rng::with_seed(seed), seed, ..Self::default() }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(0..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(0..choices.len())].clone()
    }

    /// Takes one from the budget, if any is left.
    pub fn spend(&mut self) -> bool {
        self.budget.checked_sub(1).map(|left| self.budget = left).is_some()
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A name for a new variable, which may shadow another.
    pub fn name(&mut self) -> String {
        match self.variable(|variable| !variable.late) {
            Some(shadowed) if self.chance(20) => shadowed.name,
            _ => self.fresh("v"),
        }
    }

    /// Any usable variable or closure that is `wanted`.
    pub fn binding(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let shadowed = |position: usize, name: &str| {
            self.variables[position + 1..].iter().any(|later| later.name == name)
        };
        let usable = self.variables.iter().enumerate().filter(|(position, variable)| {
            variable.access > Access::None && !shadowed(*position, &variable.name) && wanted(variable)
        });
        self.rng.choice(Vec::from_iter(usable)).map(|(_, variable)| variable.clone())
    }

    pub fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        self.binding(|variable| variable.parameters.is_none() && wanted(variable))
    }

    /// Undoes the bindings and borrows of `inside` afterwards.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.clone();
        let made = inside(self);
        self.variables = outer;
        made
    }

    pub fn restrict(&mut self, name: &str, to: Access) {
        if let Some(variable) = self.variables.iter_mut().rfind(|variable| variable.name == name) {
            variable.access = variable.access.min(to);
        }
    }

    /// Notes a borrow of `name` that gives this access.
    pub fn lend(&mut self, name: &str, access: Access) {
        self.restrict(name, if access == Access::Write { Access::None } else { Access::Read });
    }

    /// For where some variable may be borrowed: `inside` changes none.
    pub fn frozen<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            for variable in &mut this.variables {
                let changes = variable.parameters.is_some() && variable.access == Access::Write;
                variable.access = variable.access.min(if changes { Access::None } else { Access::Read });
            }
            inside(this)
        })
    }

    /// The type of a variable or of some part of it.
    pub fn part_of(&mut self, ty: &Type) -> Type {
        match self.rng.choice(ty.fields()) {
            Some((_, field)) if self.chance(70) => self.part_of(&field),
            _ => ty.clone(),
        }
    }

    /// A place of type `ty` within `variable`. Its indices have at most this access to the variable.
    pub fn place(&mut self, variable: &Variable, ty: &Type, access: Access) -> Code {
        let mut place = Code::atom(variable.name.clone());
        if variable.holds == Holds::Reference && (variable.ty == *ty || self.chance(20)) {
            place = place.prefix("*");
        }
        let mut whole = variable.ty.clone();
        while whole != *ty {
            let fields = Vec::from_iter(whole.fields().into_iter().filter(|(_, field)| field.holds(ty)));
            let ((name, field), base) = (self.pick(&fields), place.at(Precedence::Atom));
            place = Code::atom(match whole {
                Type::Array(_, length) => self.scoped(|this| {
                    this.restrict(&variable.name, access);
                    format!("{base}[{}]", this.index(length))
                }),
                _ => format!("{base}.{name}"),
            });
            whole = field;
        }
        place
    }

    /// An index that is usually below `length`.
    pub fn index(&mut self, length: usize) -> Code {
        match self.rng.u32(0..20) {
            0 => self.expr(&number("usize"), Typing::Given, 1),
            1..9 if let Some(array) =
                self.variable(|array| !array.late && matches!(array.ty, Type::Array(..)))
                && self.chance(30) =>
            {
                Code::atom(format!("{}.len() % {length}", array.name))
            }
            1..9 => self.expr(&number("usize"), Typing::Given, 1).binary("%", Code::atom(length.to_string())),
            _ => Code::atom(self.rng.usize(0..length).to_string()),
        }
    }
}
