//! The write rule inside a nested loop.
//!
//! If the loop writes a view, every access to that view within the loop must hold the loop's own indices, in the same
//! positions and with the same offsets. An offset may use outer variables, which the loop cannot change.

use einkorn_tree::{Level, Local, Pattern};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr, ExprIndex, Result};

use super::access::index_axes;
use super::form::is_arithmetic;
use super::sweep::fixed_variable;
use super::write_rule::{Access, Held, holders};
use crate::body::{Body, Use, bare};
use crate::code::Code;
use crate::names;

const CHANGED: &str = "the items of a nested loop run at once, so they cannot change a variable from outside it; \
                       use `reduce` or `scan`, or write to scratch";
const UNTIED: &str = "two items of the nested loop may reach the same element here, and the loop writes it; \
                      every access must hold the loop's index, in the same position and with the same offset";

/// A nested loop that is being walked.
pub(crate) struct Nest {
    level: Level,
    /// The variables from this one on are the loop's own, unless they stand for captures.
    first: Local,
    /// For each axis, the variable that holds its index in the closure being walked.
    axes: Vec<Option<Local>>,
    /// How many axes there are, as far as the closures' patterns say.
    rank: usize,
    /// The uses of variables from outside.
    uses: Vec<(Local, Access<Form>)>,
}

/// An index of the form `loop index ± invariant`.
struct Form {
    axis: Option<usize>,
    key: String,
    /// The variables and constants in it, which must be numbers.
    terms: Vec<Code>,
}

impl Held for Form {
    fn axis(&self) -> Option<usize> {
        self.axis
    }

    fn key(&self) -> &str {
        &self.key
    }
}

/// The views that a loop writes, each with a place where it does.
type Written = Vec<(Local, Span)>;

impl Nest {
    pub(crate) fn new(level: Level, first: Local) -> Self {
        Self { level, first, axes: Vec::new(), rank: 1, uses: Vec::new() }
    }
}

impl Body {
    /// Notes the variables that hold the indices of the innermost nested loop, or else of the launch.
    pub(crate) fn note_axes(&mut self, index: &Pattern, ty: &TokenStream) {
        let axes: Vec<_> = match index {
            Pattern::Positional { parts, rest: None, .. } => parts.iter().map(fixed_variable).collect(),
            whole => vec![fixed_variable(whole)],
        };
        if matches!(index, Pattern::Positional { .. }) || !ty.to_string().contains('[') {
            self.numbers.extend(axes.iter().flatten());
        }
        if let Some(nest) = self.teams.nests.last_mut() {
            (nest.rank, nest.axes) = (nest.rank.max(axes.len()), axes);
        } else if let Some(captures) = &mut self.captures {
            captures.axes = axes;
        }
    }

    fn is_capture(&self, local: Local) -> bool {
        self.captures.as_ref().is_some_and(|captures| captures.list.iter().any(|one| one.local == local))
    }

    /// Records a use of `local`, or of an `element` of it, in each nested loop that it comes from outside of.
    pub(crate) fn note_use(
        &mut self,
        local: Local,
        element: Option<&ExprIndex>,
        usage: Use,
        span: Span,
    ) -> Result<()> {
        for depth in 0..self.teams.nests.len() {
            let is_own = local >= self.teams.nests[depth].first && !self.is_capture(local);
            if is_own || usage == Use::Shape {
                continue;
            }
            if element.is_none() && usage.writes() {
                return Err(Error::new(span, CHANGED));
            }
            let axes = element.map(|element| index_axes(&element.index)).unwrap_or_default();
            let axes = axes.into_iter().map(|axis| self.nested_form(axis?, depth)).collect();
            self.teams.nests[depth].uses.push((local, Access { span, writes: usage.writes(), axes }));
        }
        Ok(())
    }

    /// Ends the innermost loop. It returns the views that the loop writes, and the terms of their offsets.
    /// Whether a capture may break the rule depends on its type, so that is only noted.
    pub(crate) fn close_nest(&mut self) -> Result<(Written, Vec<Code>)> {
        let (mut written, mut terms) = (Written::new(), Vec::new());
        let Some(nest) = self.teams.nests.pop() else { return Ok((written, terms)) };
        for (local, write) in nest.uses.iter().filter(|(_, access)| access.writes) {
            if written.iter().any(|(known, _)| known == local) {
                continue;
            }
            written.push((*local, write.span));
            let accesses = nest.uses.iter().filter(|(used, _)| used == local).map(|(_, access)| access);
            let mut captures = self.captures.iter_mut().flat_map(|captures| &mut captures.list);
            match (holders(accesses, nest.rank), captures.find(|capture| capture.local == *local)) {
                (Ok(forms), _) => terms.extend(forms.into_iter().flat_map(|form| form.terms.clone())),
                (Err(span), Some(capture)) => capture.untied.push((nest.level, span)),
                (Err(span), None) => return Err(Error::new(span, UNTIED)),
            }
        }
        Ok((written, terms))
    }

    /// The form of `expr` in the loop at `depth`.
    fn nested_form(&mut self, expr: &Expr, depth: usize) -> Option<Form> {
        let (expr, span) = (bare(expr), expr.span());
        let fixed = |key, terms| Some(Form { axis: None, key, terms });
        if let Some(local) = self.named_variable(expr) {
            let nest = &self.teams.nests[depth];
            return match nest.axes.iter().position(|&axis| axis == Some(local)) {
                Some(axis) => Some(Form { axis: Some(axis), key: format!("axis {axis}"), terms: Vec::new() }),
                None if local < nest.first => {
                    fixed(format!("local {local}"), vec![self.scope.refer(local, span)])
                }
                None => None,
            };
        }
        if let Some(chain) = self.captures.as_ref().and_then(|_| self.chain(expr, false)) {
            let key = chain.indexed().is_none().then(|| chain.key())?;
            let position = self.capture(chain, None);
            return fixed(key, vec![self.capture_value(position, span).0]);
        }
        match expr {
            Expr::Lit(_) => fixed(names::tokens_key(expr), Vec::new()),
            Expr::Path(_) if !self.scope.has_items => fixed(names::tokens_key(expr), vec![Code::same(expr)]),
            Expr::Cast(cast) if !self.scope.has_items => {
                let (inner, ty) = (self.nested_form(&cast.expr, depth)?, names::primitive_type(&cast.ty)?);
                // One cast of an index to `usize` loses nothing; a second might follow a narrowing alias.
                let keeps_apart = ty == "usize" && !inner.key.contains("widened");
                let key = match inner.axis {
                    Some(_) => keeps_apart.then(|| format!("widened ({})", inner.key))?,
                    None => format!("({}) as {ty}", inner.key),
                };
                Some(Form { key, ..inner })
            }
            Expr::Binary(binary) if is_arithmetic(binary.op) => {
                let (left, right) =
                    (self.nested_form(&binary.left, depth)?, self.nested_form(&binary.right, depth)?);
                let (first, second) = match (left.axis, binary.op, right.axis) {
                    (None, _, None) | (Some(_), BinOp::Add(_) | BinOp::Sub(_), None) => (left, right),
                    (None, BinOp::Add(_), Some(_)) => (right, left),
                    _ => return None,
                };
                let key = format!("({}) {} ({})", first.key, binary.op.to_token_stream(), second.key);
                Some(Form { axis: first.axis, key, terms: [first.terms, second.terms].concat() })
            }
            _ => None,
        }
    }
}
