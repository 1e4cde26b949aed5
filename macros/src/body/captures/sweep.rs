//! Settles the bounds checks on `loop variable ± invariant` in a team's kernel.
//!
//! A variable of a nested or a `for` loop sweeps its range. If the range is invariant, one test for the launch says
//! whether the whole sweep is in bounds. If it is not, the launch runs with every check.

use std::collections::HashMap;

use einkorn_tree::{Local, Pattern};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{BinOp, Expr, ExprIndex, RangeLimits};

use super::access::index_axes;
use super::host::held_name;
use crate::body::{Body, bare};
use crate::code::Code;
use crate::names;
use crate::template::code;

/// What a kernel's walk knows of its loops' variables.
#[derive(Default)]
pub(super) struct Sweeps {
    /// The variables that stay within an invariant range, which no condition has tested so far.
    variables: HashMap<Local, Sweep>,
    /// The statements that tell `__box` of every check that is skipped, each with its capture, axis and key.
    pub(super) requirements: Vec<((usize, usize, String), Code)>,
}

/// The values of an index.
#[derive(Clone)]
pub(crate) struct Sweep {
    /// Equal for two that are one.
    key: String,
    /// The same, as the safe box computes it.
    code: Code,
}

impl Body {
    /// The sweep of `range`, which has been walked, if it is an invariant `a..b` or `a..=b` in a team's kernel.
    pub(crate) fn sweep(&mut self, range: &Expr) -> Option<Sweep> {
        self.captures.as_ref().filter(|captures| captures.has_team)?;
        let Expr::Range(range) = bare(range) else { return None };
        let ((start_key, start), (end_key, end)) =
            (self.exact(range.start.as_ref()?)?, self.exact(range.end.as_ref()?)?);
        let span = names::start(range.start.as_ref()?);
        let (limits, code) = match range.limits {
            RangeLimits::HalfOpen(_) => ("..", code!(span=> __ek::Sweep::until(#start, #end))),
            RangeLimits::Closed(_) => ("..=", code!(span=> __ek::Sweep::through(#start, #end))),
        };
        Some(Sweep { key: format!("({start_key}) {limits} ({end_key})"), code })
    }

    /// Notes that `pattern` takes only the values of `sweep`.
    pub(crate) fn note_sweep(&mut self, pattern: &Pattern, sweep: Option<Sweep>) {
        if let (Some(local), Some(sweep), Some(captures)) =
            (fixed_variable(pattern), sweep, &mut self.captures)
        {
            captures.sweeps.variables.insert(local, sweep);
        }
    }

    /// Forgets the variables that `test` looks at. It may guard an access that the whole sweep would take out of
    /// bounds, as in `if i > 0 { line[i - 1] }`, and that is better checked alone than with all the others.
    pub(crate) fn note_test(&mut self, test: &impl ToTokens) {
        if self.captures.as_ref().is_some_and(|captures| !captures.sweeps.variables.is_empty()) {
            self.forget(test.to_token_stream());
        }
    }

    fn forget(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Ident(name) => {
                    if let (Some(local), Some(captures)) = (self.scope.find(&name), &mut self.captures) {
                        captures.sweeps.variables.remove(&local);
                    }
                }
                // A test of an element says nothing of its index.
                TokenTree::Group(group) if group.delimiter() != Delimiter::Bracket => {
                    self.forget(group.stream())
                }
                _ => {}
            }
        }
    }

    /// Has the launch settle the swept axes of `element`, whose index has been walked, and whose view is the capture at
    /// `position`. It returns a mask of them.
    pub(super) fn settle_sweeps(&mut self, position: usize, element: &ExprIndex) -> u8 {
        if self.captures.as_ref().is_none_or(|captures| captures.sweeps.variables.is_empty()) {
            return 0;
        }
        let (span, mut mask) = (names::start(&element.expr), 0);
        for (axis, index) in index_axes(&element.index).into_iter().take(8).enumerate() {
            let Some(Sweep { key, code }) = index.and_then(|index| self.swept(index)) else { continue };
            let requirements = &mut self.captures.get_or_insert_default().sweeps.requirements;
            let key = (position, axis, key);
            if requirements.iter().all(|(known, _)| *known != key) {
                let (held, axis) = (held_name(position, span), Code::number(axis as u64));
                requirements.push((key, code!(span=> __box.swept(#held, #axis, #code);)));
            }
            mask |= 1 << axis;
        }
        mask
    }

    /// The values of `index`, if it is `loop variable ± invariant`.
    fn swept(&mut self, index: &Expr) -> Option<Sweep> {
        if let Some(local) = self.named_variable(index) {
            return self.captures.as_ref()?.sweeps.variables.get(&local).cloned();
        }
        let Expr::Binary(binary) = bare(index) else { return None };
        let (varying, fixed) = match binary.op {
            BinOp::Add(_) | BinOp::Sub(_) if self.is_invariant(&binary.right) => {
                (&binary.left, &binary.right)
            }
            BinOp::Add(_) => (&binary.right, &binary.left),
            _ => return None,
        };
        let (Sweep { key, code }, (fixed_key, offset)) = (self.swept(varying)?, self.exact(fixed)?);
        let (span, operator) = (names::start(index), binary.op.to_token_stream());
        Some(Sweep {
            key: format!("({key}) {operator} ({fixed_key})"),
            code: code!(span=> (#code #operator #offset)),
        })
    }

    /// The key and the value of `expr`, if it is invariant and the safe box can compute it.
    fn exact(&mut self, expr: &Expr) -> Option<(String, Code)> {
        let form = self.is_invariant(expr).then(|| self.form(expr))??;
        Some((form.key, form.offset?))
    }
}

/// The variable that `pattern` is, if it keeps the value that it is given.
pub(super) fn fixed_variable(pattern: &Pattern) -> Option<Local> {
    match *pattern {
        Pattern::Bind { local, mutable: false, by_ref: false, inner: None } => Some(local),
        _ => None,
    }
}
