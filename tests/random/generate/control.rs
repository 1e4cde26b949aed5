//! Blocks, branches and jumps.

use crate::code::{Code, Precedence};
use crate::expr::Typing;
use crate::pattern::Mode;
use crate::scope::{Access, Generator, Target};
use crate::types::Type;

impl Generator {
    /// An expression with statements or branches inside.
    pub fn control(&mut self, ty: &Type, typing: Typing, depth: u32) -> Code {
        Code::braced(match self.rng.u32(0..20) {
            0..5 => self.branch(Some(ty), typing, depth),
            5..9 => self.selection(Some(ty), typing, depth),
            9..11 => self.endless(Some(ty), depth),
            11..13 => self.labelled(Some(ty), depth),
            13..17 => {
                let effect = self.assignment(depth);
                format!("{{ {effect} {} }}", self.expr(ty, typing, depth))
            }
            _ => self.block(Some(ty), typing, depth),
        })
    }

    /// A block with a value of type `ty`, or with none.
    pub fn block(&mut self, ty: Option<&Type>, typing: Typing, depth: u32) -> String {
        let count = self.rng.u32(0..2) + u32::from(ty.is_none());
        self.scoped(|this| {
            let statements = this.statements(count, depth);
            let tail = ty.map_or(String::new(), |ty| this.expr(ty, typing, depth).text);
            format!("{{\n{statements}{tail} }}")
        })
    }

    pub fn labelled(&mut self, ty: Option<&Type>, depth: u32) -> String {
        let label = self.fresh("'b");
        self.targets.push(Target { label: label.clone(), is_loop: false, value: ty.cloned() });
        let exit = format!("if {} {{ break {label} {}; }}", self.test(depth), self.value(ty, depth));
        let rest = self.block(ty, Typing::Own, depth);
        self.targets.pop();
        format!("{label}: {{ {exit}\n{rest} }}")
    }

    pub fn value(&mut self, ty: Option<&Type>, depth: u32) -> String {
        ty.map_or(String::new(), |ty| self.expr(ty, Typing::Own, depth).at(Precedence::Or))
    }

    /// A branch after the first, which need not give a value.
    fn alternative(&mut self, ty: Option<&Type>, depth: u32) -> String {
        if self.chance(10) {
            format!("{{ {} }}", self.jump(depth))
        } else {
            self.block(ty, Typing::Given, depth)
        }
    }

    pub fn branch(&mut self, ty: Option<&Type>, typing: Typing, depth: u32) -> String {
        let first = self.scoped(|this| {
            let test = if this.chance(30) { this.let_chain(depth) } else { this.test(depth) };
            format!("if {test} {}", this.block(ty, typing, depth))
        });
        match self.rng.u32(0..10) {
            0..4 if ty.is_none() => first,
            4 if self.spend() => format!("{first} else {}", self.branch(ty, Typing::Given, depth)),
            _ => format!("{first} else {}", self.alternative(ty, depth)),
        }
    }

    /// A condition that binds variables.
    pub fn let_chain(&mut self, depth: u32) -> String {
        let (value, ty, mode) = self.scrutinee(depth);
        let test = format!("let {} = {}", self.bind(&ty, mode, true), value.at(Precedence::Compare));
        match self.rng.u32(0..10) {
            0..2 => {
                format!("{test} && {}", self.expr(&Type::Bool, Typing::Own, depth).at(Precedence::Compare))
            }
            2 => format!("{test} && {}", self.let_chain(0)),
            _ => test,
        }
    }

    /// A value to match, which is sometimes a borrowed place.
    pub fn scrutinee(&mut self, depth: u32) -> (Code, Type, Mode) {
        match self.variable(|variable| !variable.late) {
            Some(variable) if self.chance(35) => {
                let access = if self.chance(60) { variable.access } else { Access::Read };
                let ty = self.part_of(&variable.ty);
                let place = self.place(&variable, &ty, Access::None);
                self.lend(&variable.name, access);
                if self.chance(30) {
                    return (place, ty, Mode::Place(access));
                }
                (place.prefix(if access == Access::Write { "&mut " } else { "&" }), ty, Mode::Through(access))
            }
            _ => {
                let ty = if self.chance(25) { Type::Option(Box::new(self.new_type(1))) } else { self.ty() };
                (self.expr(&ty, Typing::Own, depth), ty, Mode::Value)
            }
        }
    }

    fn guard(&mut self, depth: u32) -> String {
        if self.chance(65) {
            return String::new();
        }
        // A guard runs once for each alternative that matches, which the log shows.
        format!(" if note({}, log)", self.frozen(|this| this.test(depth)))
    }

    pub fn selection(&mut self, ty: Option<&Type>, typing: Typing, depth: u32) -> String {
        self.scoped(|this| {
            let (value, matched, mode) = this.scrutinee(depth);
            let (mut arms, last) = (String::new(), this.rng.u32(1..4));
            for arm in 0..=last {
                arms += &this.scoped(|this| {
                    let pattern = this.bind(&matched, mode, arm < last);
                    let guard = if arm < last { this.guard(depth) } else { String::new() };
                    let body = match ty {
                        _ if arm > 0 && this.chance(8) => this.jump(depth),
                        Some(ty) => this.expr(ty, if arm == 0 { typing } else { Typing::Given }, depth).text,
                        None => this.block(None, typing, depth),
                    };
                    format!("{pattern}{guard} => {body},\n")
                });
            }
            format!("match {} {{\n{arms}}}", value.at(Precedence::Or))
        })
    }

    pub fn matches(&mut self, depth: u32) -> Code {
        self.scoped(|this| {
            let (value, ty, mode) = this.scrutinee(depth);
            Code::atom(format!("matches!({value}, {}{})", this.bind(&ty, mode, true), this.guard(depth)))
        })
    }

    /// An expression that control never gets past.
    pub fn jump(&mut self, depth: u32) -> String {
        let depth = depth.min(1);
        if self.targets.is_empty() || self.chance(15) {
            return match self.rng.u32(0..12) {
                0 => "unreachable!()".to_owned(),
                1 => format!("panic!({})", self.message()),
                _ => format!("return {}", self.value(self.result.clone().as_ref(), depth)),
            };
        }
        let position = self.rng.usize(0..self.targets.len());
        let Target { mut label, is_loop, value } = self.targets[position].clone();
        if is_loop && position + 1 == self.targets.len() && self.chance(60) {
            label.clear();
        }
        if is_loop && self.chance(50) {
            format!("continue {label}")
        } else {
            format!("break {label} {}", self.value(value.as_ref(), depth))
        }
    }

    /// The arguments of a panic.
    pub fn message(&mut self) -> String {
        let (ty, format) = (self.new_type(0), self.pick(&["{}", "{:?}", "{:.2}"]));
        let format = if ty == Type::Bool { "{}" } else { format };
        format!("\"{} is {format}\", {}", self.fresh("value "), self.expr(&ty, Typing::Own, 0))
    }
}
