//! Which binding a name refers to.

use einkorn_tree::{Local, Target};
use proc_macro2::Span;
use syn::{Ident, Lifetime};

use crate::code::{Code, Word};
use crate::names::{self, hidden};

/// The variables, loops and closures around the place being walked.
#[derive(Default)]
pub(crate) struct Scope {
    variables: Vec<Variable>,
    /// The variables in scope, innermost last.
    visible: Vec<Local>,
    closures: Vec<Closure>,
    targets: Vec<Jump>,
    target_count: usize,
    /// Whether an item has been declared, after which one path may name different constants.
    pub(crate) has_items: bool,
}

struct Variable {
    name: String,
    /// The [`names::expansion`] that the name comes from.
    expansion: String,
    /// How the code spells it.
    word: Word,
    /// How the shadow spells it, if otherwise.
    in_shadow: Option<Word>,
    /// How many closures are around its binding.
    level: usize,
}

struct Closure {
    free: Vec<Local>,
    outer_targets: Vec<Jump>,
}

struct Jump {
    target: Target,
    label: Option<String>,
    is_loop: bool,
}

impl Scope {
    /// Binds `name` until the enclosing [`close`](Self::close).
    pub(crate) fn declare(&mut self, name: &Ident) -> Local {
        let (spelling, expansion, local) =
            (names::spelling(name), names::expansion(name), self.variables.len());
        // Two bindings that look alike but come from different expansions get different spellings, so that
        // rustc cannot resolve a use otherwise than we did.
        let mut visible = self.visible.iter().map(|&other| &self.variables[other]);
        let clashes = visible.any(|other| other.name == spelling && other.expansion != expansion);
        let renamed = || hidden(&spelling, local, name.span());
        let word = if clashes { renamed() } else { Word::new(&name.to_string(), name.span()) };
        // A shadow is a closure, which cannot bind `self`.
        let in_shadow = (spelling == "self").then(renamed);

        self.variables.push(Variable {
            name: spelling,
            expansion,
            word,
            in_shadow,
            level: self.closures.len(),
        });
        self.visible.push(local);
        local
    }

    /// Adds the variable that stands for a capture. No name refers to it.
    pub(crate) fn declare_capture(&mut self, name: String, span: Span) -> Local {
        let local = self.variables.len();
        let word = hidden("capture", local, span);
        self.variables.push(Variable { name, expansion: String::new(), word, in_shadow: None, level: 0 });
        local
    }

    pub(crate) fn find(&self, name: &Ident) -> Option<Local> {
        self.find_since(0, name)
    }

    /// Looks only among the variables bound since `mark`.
    pub(crate) fn find_since(&self, mark: usize, name: &Ident) -> Option<Local> {
        let (spelling, mut expansion) = (names::spelling(name), None);
        let mut rest = &self.visible[mark..];
        while let [outer @ .., local] = rest {
            let variable = &self.variables[*local];
            if variable.name == spelling
                && variable.expansion == *expansion.get_or_insert_with(|| names::expansion(name))
            {
                return Some(*local);
            }
            rest = outer;
        }
        None
    }

    /// The tokens that name `local`, shown at `span`. The closures in between now capture it.
    pub(crate) fn refer(&mut self, local: Local, span: Span) -> Code {
        let Variable { word, in_shadow, level, .. } = &self.variables[local];
        for closure in &mut self.closures[*level..] {
            if !closure.free.contains(&local) {
                closure.free.push(local);
            }
        }
        let code = Code::same(word.at(span));
        match in_shadow {
            Some(word) => Code::fork(code, Code::same(word.at(span))),
            None => code,
        }
    }

    pub(crate) fn word(&self, local: Local) -> &Word {
        &self.variables[local].word
    }

    /// The start of a scope.
    pub(crate) fn mark(&self) -> usize {
        self.visible.len()
    }

    /// Ends the scope that started at `mark`.
    pub(crate) fn close(&mut self, mark: usize) {
        self.visible.truncate(mark);
    }

    pub(crate) fn enter_closure(&mut self) {
        self.closures.push(Closure { free: Vec::new(), outer_targets: std::mem::take(&mut self.targets) });
    }

    /// Returns the outer variables that the closure used.
    pub(crate) fn leave_closure(&mut self) -> Vec<Local> {
        let Some(closure) = self.closures.pop() else { return Vec::new() };
        self.targets = closure.outer_targets;
        closure.free
    }

    /// How many closures are open.
    pub(crate) fn depth(&self) -> usize {
        self.closures.len()
    }

    /// How many variables have been declared.
    pub(crate) fn count(&self) -> usize {
        self.variables.len()
    }

    pub(crate) fn in_closure(&self) -> bool {
        !self.closures.is_empty()
    }

    /// Enters a loop or a labelled block.
    pub(crate) fn enter_target(&mut self, label: Option<&Lifetime>, is_loop: bool) -> Target {
        let target = self.target_count;
        self.target_count += 1;
        self.targets.push(Jump { target, label: label.map(|label| names::key(&label.ident)), is_loop });
        target
    }

    pub(crate) fn leave_target(&mut self) {
        self.targets.pop();
    }

    /// Where a `break` or `continue` with this label goes.
    pub(crate) fn target(&self, label: Option<&Lifetime>) -> Option<Target> {
        let key = label.map(|label| names::key(&label.ident));
        let found =
            self.targets.iter().rfind(|jump| if key.is_some() { jump.label == key } else { jump.is_loop });
        found.map(|jump| jump.target)
    }

    pub(crate) fn into_names(self) -> Vec<String> {
        self.variables.into_iter().map(|variable| variable.name).collect()
    }
}
