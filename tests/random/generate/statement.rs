//! Statements, and a kernel's body.

use crate::code::Precedence;
use crate::expr::Typing;
use crate::scope::{Access, Generator, Holds, Variable};
use crate::types::{Type, number};

impl Generator {
    pub fn kernel(&mut self) -> String {
        let mut body = String::new();
        for _ in 0..2 {
            self.budget = 1;
            body += &self.declaration(1);
            body.push('\n');
        }
        self.budget = 6;
        body += &self.statements(1, 3);
        format!("{{\n{body}{}}}", self.notes(0))
    }

    /// Statements that log the variables from position `first` on. This is what settles a late type.
    pub fn notes(&self, first: usize) -> String {
        let mut notes = String::new();
        for (position, Variable { name, ty, holds, access, parameters, .. }) in
            self.variables.iter().enumerate().skip(first)
        {
            let shadowed = self.variables[position + 1..].iter().any(|later| later.name == *name);
            if *access > Access::None && parameters.is_none() && !shadowed {
                notes += &format!(
                    "note::<{ty}>({}{name}, log);\n",
                    if *holds == Holds::Reference { "*" } else { "" }
                );
            }
        }
        notes
    }

    /// Statements whose variables stay in scope.
    pub fn statements(&mut self, count: u32, depth: u32) -> String {
        let (first, mut text) = (self.variables.len(), String::new());
        for _ in 0..count {
            text += &self.statement(depth);
            text.push('\n');
        }
        text + &self.notes(first)
    }

    fn statement(&mut self, depth: u32) -> String {
        if depth == 0 || !self.spend() {
            return self.assignment(0);
        }
        let inner = depth - 1;
        match self.rng.u32(0..100) {
            0..12 => self.declaration(depth),
            12..32 => self.assignment(depth),
            32..42 => self.logged(depth),
            42..48 => self.branch(None, Typing::Given, inner),
            48..55 => self.selection(None, Typing::Given, inner),
            55..62 if !self.in_helper => self.reading_loop(inner),
            55..67 => self.for_loop(inner),
            67..71 => self.while_loop(inner),
            71..73 => self.endless(None, inner),
            73..75 => self.labelled(None, inner),
            75..78 => format!("if {} {{ {}; }}", self.test(inner), self.jump(inner)),
            78..84 => self.destructuring(inner),
            84..90 => self.borrow(inner),
            90..97 => self.closure(inner),
            _ => self.assertion(inner),
        }
    }

    fn logged(&mut self, depth: u32) -> String {
        let ty = self.ty();
        format!("note({}, log);", self.expr(&ty, Typing::Own, depth))
    }

    fn declaration(&mut self, depth: u32) -> String {
        let (ty, name) = (self.new_type(2), self.name());
        let (keyword, access) = if self.chance(75) { ("mut ", Access::Write) } else { ("", Access::Read) };
        let mut variable = Variable::new(&name, &ty, access);
        let text = match self.rng.u32(0..10) {
            0..3 => format!("let {keyword}{name}: {ty} = {};", self.expr(&ty, Typing::Given, depth)),
            3..6 => {
                variable.late = true;
                format!("let {keyword}{name} = {};", self.expr(&ty, Typing::Given, depth))
            }
            6 => {
                variable.name = self.fresh("v");
                let (name, test) = (&variable.name, self.test(0));
                let [first, second] =
                    [Typing::Own, Typing::Given].map(|typing| self.expr(&ty, typing, depth - 1));
                format!(
                    "let {keyword}{name}; if {test} {{ {name} = {first}; }} else {{ {name} = {second}; }}"
                )
            }
            _ => format!("let {keyword}{name} = {};", self.expr(&ty, Typing::Own, depth)),
        };
        self.variables.push(variable);
        text
    }

    /// A block that takes a value apart with `let`, and uses the parts.
    fn destructuring(&mut self, depth: u32) -> String {
        self.scoped(|this| {
            let ((value, ty, mode), refutable) = (this.scrutinee(depth), this.chance(50));
            let otherwise =
                if refutable { format!(" else {{ {} }}", this.jump(depth)) } else { String::new() };
            let (first, pattern) = (this.variables.len(), this.bind(&ty, mode, refutable));
            let notes = this.notes(first);
            format!("{{ let {pattern} = ({value}){otherwise};\n{notes}{}}}", this.statements(1, depth))
        })
    }

    /// A block that works through a reference.
    fn borrow(&mut self, depth: u32) -> String {
        let Some(variable) = self.variable(|variable| !variable.late) else { return self.logged(depth) };
        self.scoped(|this| {
            let (ty, name, access) = (this.part_of(&variable.ty), this.fresh("r"), variable.access);
            let operator = if access == Access::Write { "&mut " } else { "&" };
            let mut value = this.place(&variable, &ty, Access::Read).prefix(operator).text;
            let is_other =
                |other: &Variable| other.name != variable.name && other.access >= access && !other.late;
            if let Some(other) = this.variable(|other| is_other(other) && other.ty.holds(&ty)) {
                let place = this.place(&other, &ty, Access::Read).prefix(operator);
                value = format!("if {} {{ {value} }} else {{ {place} }}", this.test(0));
                this.lend(&other.name, access);
            }
            this.lend(&variable.name, access);
            this.variables.push(Variable::reference(&name, &ty, access));
            let notes = this.notes(this.variables.len() - 1);
            format!("{{ let {name} = {value};\n{notes}{}}}", this.statements(2, depth))
        })
    }

    fn assertion(&mut self, depth: u32) -> String {
        let prefix = self.pick(&["", "debug_"]);
        if self.chance(50) {
            return format!("{prefix}assert!({} || {}, {});", self.test(depth), self.test(0), self.message());
        }
        let ty = Type::Number(self.number());
        let [left, right] = [(); 2].map(|()| self.frozen(|this| this.expr(&ty, Typing::Own, depth)));
        format!("{prefix}assert_ne!({left}, {right});")
    }

    /// A statement that changes a variable, or the log if none can be changed.
    pub fn assignment(&mut self, depth: u32) -> String {
        let Some(variable) = self.variable(|variable| variable.access == Access::Write) else {
            return self.logged(depth);
        };
        let ty = self.part_of(&variable.ty);
        // The indices in the receiver of a method that changes it cannot read the variable.
        let has_methods = matches!(ty, Type::Point | Type::Array(..));
        let place = self.place(&variable, &ty, if has_methods { Access::None } else { Access::Read });
        match (self.rng.u32(0..10), &ty) {
            (0, _) => {
                let other = self.variable(|other| other.access == Access::Write).unwrap_or(variable);
                let other_ty = self.part_of(&other.ty);
                let second = self.place(&other, &other_ty, Access::Read);
                format!(
                    "({place}, {second}) = {};",
                    self.expr(&Type::Tuple(vec![ty, other_ty]), Typing::Given, depth)
                )
            }
            // With a reference on the right, the left side is evaluated first.
            (1, Type::Number(_)) if !variable.late => self.scoped(|this| {
                this.lend(&variable.name, Access::Write);
                format!("{place} += {};", this.expr(&ty, Typing::Own, depth).prefix("&"))
            }),
            (1..7, &Type::Number(ty)) => {
                let (operator, value) = self.operation(ty, depth);
                format!("{place} {operator}= {value};")
            }
            (1..7, Type::Bool) => {
                format!("{place} {}= {};", self.pick(&["&", "|", "^"]), self.expr(&ty, Typing::Own, depth))
            }
            (choice @ 1..7, Type::Point | Type::Array(..)) => self.scoped(|this| {
                this.lend(&variable.name, Access::Write);
                let place = place.at(Precedence::Atom);
                match ty {
                    Type::Array(_, length) => {
                        format!("{place}.swap({}, {});", this.index(length), this.index(length))
                    }
                    _ if choice < 4 => format!("{place} += {};", this.expr(&ty, Typing::Own, depth)),
                    _ => format!("{place}.shift({});", this.expr(&number("i16"), Typing::Given, depth)),
                }
            }),
            _ => format!("{place} = {};", self.expr(&ty, Typing::Given, depth)),
        }
    }
}
