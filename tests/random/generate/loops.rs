//! Loops. Any that might run long counts its rounds, and leaves after a few.

use crate::code::Precedence;
use crate::expr::Typing;
use crate::pattern::Mode;
use crate::scope::{Access, Generator, Holds, Target, Variable};
use crate::types::{Type, number};

/// What a `for` loop runs over.
struct Sequence {
    text: String,
    /// Binds an item.
    pattern: String,
    variables: Vec<Variable>,
    /// Whether it has `ExactSizeIterator`.
    exact: bool,
    reversible: bool,
    short: bool,
}

impl Generator {
    fn loop_body(&mut self, label: &str, value: Option<&Type>, depth: u32) -> String {
        self.targets.push(Target { label: label.to_owned(), is_loop: true, value: value.cloned() });
        let count = self.rng.u32(1..3);
        let mut body = self.scoped(|this| this.statements(count, depth));
        if self.chance(40) {
            body = format!("if {} {{ {}; }}\n{body}", self.test(1), self.jump(depth));
        }
        self.targets.pop();
        body
    }

    /// Runs `make` where no jump can leave, since a loop's condition cannot hold a plain `break`.
    fn without_targets<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.targets);
        let made = make(self);
        self.targets = outer;
        made
    }

    /// A `loop`, whose `break` has a value of type `ty`.
    pub fn endless(&mut self, ty: Option<&Type>, depth: u32) -> String {
        let (label, rounds, limit) = (self.fresh("'l"), self.fresh("n"), self.rng.u32(1..5));
        let (value, body) =
            (self.without_targets(|this| this.value(ty, depth)), self.loop_body(&label, ty, depth));
        format!(
            "{{ let mut {rounds} = 0; {label}: loop {{\n{rounds} += 1; if {rounds} > {limit} {{ break {value}; }}\n{body}}} }}"
        )
    }

    pub fn while_loop(&mut self, depth: u32) -> String {
        let (label, rounds, limit) = (self.fresh("'l"), self.fresh("n"), self.rng.u32(1..5));
        self.scoped(|this| {
            let test = this.without_targets(|this| if this.chance(40) { this.let_chain(depth) } else { format!("({})", this.test(depth)) });
            let body = this.loop_body(&label, None, depth);
            format!("let mut {rounds} = 0; {label}: while {rounds} < {limit} && {test} {{\n{rounds} += 1;\n{body}}}")
        })
    }

    pub fn for_loop(&mut self, depth: u32) -> String {
        let (label, rounds) = (self.fresh("'l"), self.fresh("n"));
        self.scoped(|this| {
            let Sequence { text, pattern, variables, short, .. } = this.sequence(depth);
            let first = this.variables.len();
            this.variables.extend(variables);
            let notes = this.notes(first);
            let body = format!("{{\n{}}}\n", this.loop_body(&label, None, depth));
            if short {
                return format!("{label}: for {pattern} in {text} {{\n{body}{notes}}}");
            }
            format!(
                "let mut {rounds} = 0; {label}: for {pattern} in {text} {{\n\
                 {rounds} += 1; if {rounds} > 4 {{ break; }}\n{body}{notes}}}"
            )
        })
    }

    /// A `for` loop that reads the table at its counter, which a device does several turns ahead.
    pub fn reading_loop(&mut self, depth: u32) -> String {
        let (label, counter, at, read) =
            (self.fresh("'l"), self.fresh("k"), self.fresh("v"), self.fresh("v"));
        let [start, end] = [3, 19].map(|most| self.index_below(most));
        let index =
            self.pick(&["#", "# + i", "# - 1", "15 - #", "table[#] as usize & 15"]).replace('#', &counter);
        let (keyword, access) = self.pick(&[("", Access::Read), ("mut ", Access::Write)]);
        self.scoped(|this| {
            this.variables.push(Variable::new(&at, &number("usize"), access));
            let count = this.rng.u32(0..2);
            let between = this.scoped(|this| this.statements(count, 0));
            this.variables.push(Variable::new(&read, &number("i32"), Access::Read));
            let body = this.loop_body(&label, None, depth);
            format!(
                "{label}: for {counter} in {start}..{end} {{\nlet {keyword}{at}: usize = {index};\n{between}\
                 let {read} = table[{at}];\nnote({read}, log);\n{body}}}"
            )
        })
    }

    fn index_below(&mut self, most: usize) -> String {
        if self.chance(50) {
            return format!("{}_usize", self.rng.usize(0..most));
        }
        format!("({} % {most})", self.expr(&number("usize"), Typing::Own, 0).at(Precedence::Product))
    }

    fn sequence(&mut self, depth: u32) -> Sequence {
        let mut sequence = self.source(depth);
        for _ in 0..self.rng.u32(0..4) {
            match self.rng.u32(0..7) {
                0..2 if sequence.reversible => sequence.text += ".rev()",
                2..4 => {
                    let step = match self.rng.u32(0..8) {
                        0 => format!(
                            "{} % 8",
                            self.expr(&number("usize"), Typing::Given, 0).at(Precedence::Product)
                        ),
                        _ => self.rng.u32(1..4).to_string(),
                    };
                    sequence.text += &format!(".step_by({step})");
                    sequence.reversible &= sequence.exact;
                }
                4..6 => {
                    let name = self.fresh("k");
                    sequence.text += ".enumerate()";
                    sequence.pattern = format!("({name}, {})", sequence.pattern);
                    sequence.variables.push(Variable::new(&name, &number("usize"), Access::Read));
                    sequence.reversible &= sequence.exact;
                }
                6 => {
                    let other = self.source(0);
                    sequence.text += &format!(".zip({})", other.text);
                    sequence.pattern = format!("({}, {})", sequence.pattern, other.pattern);
                    sequence.variables.extend(other.variables);
                    sequence.exact &= other.exact;
                    // Going backwards, the standard library first steps through the longer one's surplus.
                    sequence.short &= other.short;
                    sequence.reversible &= sequence.exact && sequence.short;
                }
                _ => {}
            }
        }
        sequence
    }

    fn source(&mut self, depth: u32) -> Sequence {
        let name = self.fresh("k");
        let array = self.variable(|variable| matches!(variable.ty, Type::Array(..)) && !variable.late);
        let (text, variable, exact, short) = match array {
            Some(ref array @ Variable { ty: Type::Array(ref element, _), .. }) if self.chance(70) => {
                let (method, variable) = match self.rng.u32(0..5) {
                    0 if array.holds == Holds::Value => {
                        ("into_iter()", Variable::new(&name, element, Access::Read))
                    }
                    1 => ("iter().copied()", Variable::new(&name, element, Access::Read)),
                    2.. if array.access == Access::Write => {
                        ("iter_mut()", Variable::reference(&name, element, Access::Write))
                    }
                    _ => ("iter()", Variable::reference(&name, element, Access::Read)),
                };
                if method != "into_iter()" {
                    self.lend(&array.name, variable.access);
                }
                (format!("{}.{method}", array.name), variable, true, true)
            }
            _ if self.chance(20) => {
                let element = self.new_type(1);
                let ty = Type::Array(Box::new(element.clone()), self.rng.usize(1..4));
                let text = format!("{}.into_iter()", self.expr(&ty, Typing::Own, depth).at(Precedence::Atom));
                let (first, pattern) = (self.variables.len(), self.bind(&element, Mode::Value, false));
                let variables = self.variables.split_off(first);
                return Sequence { text, pattern, variables, exact: true, reversible: true, short: true };
            }
            _ => {
                let (integer, inclusive, short) = (self.integer(), self.chance(40), self.chance(50));
                let (ty, (least, greatest)) = (Type::Number(integer), integer.limits());
                let [start, end] = if short {
                    let start = self.integer_value(integer).min(greatest - 3);
                    [start, (start + self.rng.i128(-1..5)).clamp(least, greatest)].map(|end| end.to_string())
                } else if self.chance(15) {
                    ["MIN", "MAX"].map(|end| format!("{ty}::{end}"))
                } else {
                    [Typing::Own, Typing::Given]
                        .map(|typing| self.expr(&ty, typing, depth).at(Precedence::Or))
                };
                let exact = integer.bits() <= 16 || (!inclusive && !integer.0.ends_with("64"));
                let text = format!("({start}..{}{end})", if inclusive { "=" } else { "" });
                (text, Variable { late: short, ..Variable::new(&name, &ty, Access::Read) }, exact, short)
            }
        };
        Sequence { text, pattern: name, variables: vec![variable], exact, reversible: true, short }
    }
}
