//! Which binding a name refers to.

use einkorn_tree::{Local, Target};
use proc_macro2::{Span, TokenTree};
use syn::ext::IdentExt;
use syn::{Ident, Lifetime};

use crate::code::Code;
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
    key: String,
    token: Ident,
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
        let (spelling, key, local) = (name.unraw().to_string(), names::key(name), self.variables.len());
        // Two bindings that look alike but come from different expansions get different spellings, so that
        // rustc cannot resolve a use otherwise than we did.
        let mut visible = self.visible.iter().map(|&other| &self.variables[other]);
        let clashes = visible.any(|other| other.name == spelling && other.key != key);
        let token = if clashes { hidden(&spelling, local, name.span()) } else { name.clone() };
        self.variables.push(Variable { name: spelling, key, token, level: self.closures.len() });
        self.visible.push(local);
        local
    }

    /// Adds the variable that stands for a capture. No name refers to it.
    pub(crate) fn declare_capture(&mut self, name: String, span: Span) -> Local {
        let local = self.variables.len();
        self.variables.push(Variable {
            name,
            key: String::new(),
            token: hidden("capture", local, span),
            level: 0,
        });
        local
    }

    pub(crate) fn find(&self, name: &Ident) -> Option<Local> {
        self.find_since(0, name)
    }

    /// Looks only among the variables bound since `mark`.
    pub(crate) fn find_since(&self, mark: usize, name: &Ident) -> Option<Local> {
        let key = names::key(name);
        self.visible[mark..].iter().rev().copied().find(|&local| self.variables[local].key == key)
    }

    /// The tokens that name `local`, shown at `span`. The closures in between now capture it.
    pub(crate) fn refer(&mut self, local: Local, span: Span) -> Code {
        let Variable { name, token, level, .. } = &self.variables[local];
        for closure in &mut self.closures[*level..] {
            if !closure.free.contains(&local) {
                closure.free.push(local);
            }
        }
        let mut native = token.clone();
        native.set_span(token.span().located_at(span));
        // A shadow is a closure, which cannot bind `self`.
        let shadow =
            if name == "self" && native == "self" { hidden("self", local, span) } else { native.clone() };
        Code { native: TokenTree::from(native).into(), shadow: TokenTree::from(shadow).into() }
    }

    pub(crate) fn token(&self, local: Local) -> &Ident {
        &self.variables[local].token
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
