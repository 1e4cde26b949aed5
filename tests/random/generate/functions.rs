//! Closures, `#[device]` helpers, and calls. Each takes the log as its last argument.

use std::mem::{replace, take};

use crate::code::Code;
use crate::expr::Typing;
use crate::pattern::Mode;
use crate::scope::{Access, Generator, Holds, Variable};
use crate::types::Type;

impl Generator {
    /// The parameters and the body of a function, in which the current variables are in scope too.
    fn function(&mut self, parameters: &[Type], result: &Type, depth: u32) -> (String, String) {
        let outer = (take(&mut self.targets), self.result.replace(result.clone()));
        let made = self.scoped(|this| {
            let list: String = parameters
                .iter()
                .map(|ty| format!("{}: {ty}, ", this.bind(ty, Mode::Value, false)))
                .collect();
            (list + "log: &mut u64", this.block(Some(result), Typing::Given, depth.max(1)))
        });
        (self.targets, self.result) = outer;
        made
    }

    fn parameters(&mut self) -> Vec<Type> {
        (0..self.rng.u32(0..3)).map(|_| self.ty()).collect()
    }

    fn arguments(&mut self, parameters: &[Type], depth: u32) -> String {
        parameters.iter().map(|ty| format!("{}, ", self.expr(ty, Typing::Given, depth))).collect::<String>()
            + "log"
    }

    /// A block that defines a closure and calls it.
    pub fn closure(&mut self, depth: u32) -> String {
        let (name, parameters, result, moves) =
            (self.fresh("f"), self.parameters(), self.ty(), self.chance(35));
        self.scoped(|this| {
            // How the closure may use each variable. Moving a reference or a closure would use it up.
            let mut uses = Vec::new();
            for variable in this.variables.clone() {
                let spent = moves && (variable.holds == Holds::Reference || variable.parameters.is_some());
                let access = this.pick(&[Access::None, Access::Read, Access::Write, Access::Write]).min(variable.access);
                let partly = variable.parameters.is_some() && access < variable.access;
                uses.push(if spent || partly { Access::None } else { access });
            }
            let (list, body) = this.scoped(|this| {
                this.variables.iter_mut().zip(&uses).for_each(|(variable, &access)| variable.access = access);
                this.function(&parameters, &result, depth)
            });
            for (variable, &access) in this.variables.iter_mut().zip(&uses).filter(|_| !moves) {
                match access {
                    Access::Write => variable.access = Access::None,
                    Access::Read => variable.access = Access::Read,
                    Access::None => {}
                }
            }
            let closure = Variable { parameters: Some(parameters), ..Variable::new(&name, &result, Access::Write) };
            this.variables.push(closure.clone());
            let (first, between) = (this.call_closure(&closure, 0), this.assignment(depth));
            format!(
                "{{ let mut {name} = {}|{list}| -> {result} {body};\nnote({first}, log);\n{between}\nnote({}, log); }}",
                if moves { "move " } else { "" },
                this.call_closure(&closure, depth)
            )
        })
    }

    fn call_closure(&mut self, closure: &Variable, depth: u32) -> Code {
        self.scoped(|this| {
            this.restrict(&closure.name, Access::None);
            let arguments = this.arguments(closure.parameters.as_deref().unwrap_or_default(), depth);
            Code::atom(format!("{}({arguments})", closure.name))
        })
    }

    /// A call that gives a `ty`.
    pub fn call(&mut self, ty: &Type, depth: u32) -> Option<Code> {
        if let Some(closure) = self.binding(|closure| closure.parameters.is_some() && closure.ty == *ty) {
            return Some(self.call_closure(&closure, depth));
        }
        if self.chance(20) {
            let (start, (list, body)) =
                (self.expr(ty, Typing::Own, depth), self.function(std::slice::from_ref(ty), ty, depth));
            return Some(Code::atom(format!("twice({start}, |{list}| {body}, log)")));
        }
        let (name, parameters) = (self.fresh(&format!("helper_{}_", self.seed)), self.parameters());
        self.scoped(|this| {
            let (mut lent, mut declared, mut variables) = (String::new(), String::new(), Vec::new());
            if let Some(variable) = this.variable(|variable| !variable.late) {
                let (part, access) = (this.part_of(&variable.ty), variable.access);
                let operator = if access == Access::Write { "&mut " } else { "&" };
                lent = format!("{}, ", this.place(&variable, &part, Access::Read).prefix(operator));
                declared = format!("lent: {operator}{part}, ");
                variables.push(Variable::reference("lent", &part, access));
                this.lend(&variable.name, access);
            }
            let arguments = this.arguments(&parameters, depth);
            let in_helper = replace(&mut this.in_helper, true);
            this.variables = variables;
            let (list, body) = this.function(&parameters, ty, depth);
            this.in_helper = in_helper;
            this.helpers.push(format!("fn {name}({declared}{list}) -> {ty} {body}"));
            Some(Code::atom(format!("{name}({lent}{arguments})")))
        })
    }
}
