//! Places: variables, fields, elements and rows, and what is done to them.

use einkorn_tree::{self as tree, Assignee, ExprKind};
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, ExprAssign, ExprIndex, ExprReference, Result, UnOp};

use super::expr::member_name;
use super::{Body, Out, bare, node, unsupported};
use crate::code::{Code, Word};
use crate::names;
use crate::template::{code, code_at};

/// What the surrounding expression does with a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    /// Asks a view for its extents.
    Shape,
    /// Overwrites all of it.
    Set,
    /// Changes it, or a part of it.
    Update,
    /// Takes a `&mut` to it, or to a part of it.
    Lend,
}

impl Use {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Set | Self::Update | Self::Lend)
    }

    /// What this use of a part does to the whole.
    fn of_whole(self) -> Self {
        match self {
            Self::Shape => Self::Read,
            Self::Set => Self::Update,
            other => other,
        }
    }
}

/// The axes of `index`, if it picks a row: an array with at least one `..` in it.
pub(crate) fn row_axes(index: &Expr) -> Option<Vec<Option<&Expr>>> {
    let Expr::Array(axes) = bare(index) else { return None };
    let is_whole = |axis: &Expr| matches!(bare(axis), Expr::Range(range) if range.start.is_none() && range.end.is_none());
    let axes: Vec<_> = axes.elems.iter().map(|axis| (!is_whole(axis)).then_some(axis)).collect();
    axes.iter().any(Option::is_none).then_some(axes)
}

impl Body {
    /// Walks `expr` as a place. Any other expression is a temporary.
    pub(crate) fn place(&mut self, expr: &Expr, usage: Use) -> Result<Out> {
        if let Some(local) = self.named_variable(expr) {
            let span = names::start(bare(expr));
            self.refuse_member(local, expr)?;
            self.note_use(local, None, usage, span)?;
            return Ok((self.scope.refer(local, span), node(span, ExprKind::Local(local))));
        }
        if let Some(captured) = self.captured_place(expr, usage)? {
            return Ok(captured);
        }
        if usage.writes() && self.early_indices.is_none() && !self.constant && self.indexes_by_itself(expr) {
            self.early_indices = Some(Vec::new());
            let (code, tree) = self.place(expr, usage)?;
            let indices = self.early_indices.take().unwrap_or_default();
            return Ok((Code::fork(code!(expr.span()=> (*{ #(#indices)* &mut #code })), code), tree));
        }
        match bare(expr) {
            Expr::Path(path) => Ok(self.path_value(path)),
            Expr::Field(field) => {
                let (member, span) = (&field.member, field.member.span());
                let (base, tree) = self.place(&field.base, usage.of_whole())?;
                Ok((code!(span=> #base.#member), node(span, ExprKind::Field(tree, member_name(member)))))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let (span, (base, tree)) = (unary.op.span(), self.place(&unary.expr, usage.of_whole())?);
                Ok((code!(span=> (*#base)), node(span, ExprKind::Deref(tree))))
            }
            Expr::Index(element) => self.element(element, usage),
            other => {
                let (value, tree) = self.expr(other)?;
                Ok((code!(names::start(other)=> (#value)), tree))
            }
        }
    }

    /// Whether an index within a place names the place's own variable, as in `a[a[0]]`. Rust lets an array do that
    /// while it is written, but an `IndexMut` borrows it first.
    fn indexes_by_itself(&self, mut place: &Expr) -> bool {
        let mut indices = Vec::new();
        loop {
            place = match bare(place) {
                Expr::Field(field) => &field.base,
                Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => &unary.expr,
                Expr::Index(element) => {
                    indices.push(&element.index);
                    &element.expr
                }
                Expr::Path(path) => {
                    let root = path.path.get_ident().filter(|root| self.scope.find(root).is_some());
                    return indices.iter().any(|index| names::mentions(index, &|name| Some(name) == root));
                }
                _ => return false,
            };
        }
    }

    /// An element of an array, or of a view that is a variable.
    fn element(&mut self, element: &ExprIndex, usage: Use) -> Result<Out> {
        let span = element.bracket_token.span.join();
        let (base, base_tree) = self.indexed(element, usage.of_whole())?;
        let early = self.early_indices.take();
        let (mut index, index_tree) = self.index(&element.index)?;
        if let Some(mut early) = early {
            // The base is checked first, as it would be in place.
            let name = names::hidden("index", early.len(), span);
            early.push(code!(span=> let _ = &#base; let #name = #index;));
            (index, self.early_indices) = (Code::fork(Code::same(name), index), Some(early));
        }
        let index = if self.constant { index } else { code!(span=> __ek::At(#index)) };
        // The brackets keep the user's span, which is the line that a failure reports.
        Ok((code_at!(span=> #base[#index]), node(span, ExprKind::Index(base_tree, index_tree, 0))))
    }

    pub(crate) fn index(&mut self, index: &Expr) -> Result<Out> {
        if row_axes(index).is_some() {
            return unsupported(index, "borrow a row: `&v[[i, ..]]` or `&mut v[[i, ..]]`");
        }
        if let Expr::Range(_) = bare(index) {
            return unsupported(index, "device code has no slices of arrays; pass the array and the bounds");
        }
        self.expr(index)
    }

    pub(super) fn borrow(&mut self, reference: &ExprReference) -> Result<Out> {
        let (span, mutability) = (reference.and_token.span, reference.mutability);
        let usage = if mutability.is_some() { Use::Lend } else { Use::Read };
        let (place, tree) = match bare(&reference.expr) {
            Expr::Index(element) if row_axes(&element.index).is_some() => self.row(element, usage)?,
            other => self.place(other, usage)?,
        };
        Ok((code!(span=> &#mutability #place), node(span, ExprKind::Borrow(tree))))
    }

    fn row(&mut self, element: &ExprIndex, usage: Use) -> Result<Out> {
        let span = element.bracket_token.span.join();
        let (base, base_tree) = match self.captured_view(element, usage)? {
            Some((view, ..)) => view,
            None => self.indexed(element, usage)?,
        };
        let (mut axes, mut trees) = (Vec::new(), Vec::new());
        for axis in row_axes(&element.index).unwrap_or_default() {
            let (code, tree) = axis.map(|axis| self.expr(axis)).transpose()?.unzip();
            axes.push(match code {
                Some(code) => code!(span=> ::core::option::Option::Some(#code)),
                None => code!(span=> ::core::option::Option::None),
            });
            trees.push(tree);
        }
        let rank = trees.iter().filter(|axis| axis.is_none()).count();
        let arguments = code!(span=> [#(#axes),*], __ek::Rank::<#rank>);
        let code = located_call(&base, if usage.writes() { "__row_mut" } else { "__row" }, &arguments, span);
        Ok((code, node(span, ExprKind::Row(base_tree, trees, usage.writes()))))
    }

    pub(super) fn assign(&mut self, assign: &ExprAssign) -> Result<Out> {
        let span = assign.eq_token.span;
        let ((left, assignee), (right, tree)) = (self.assignee(&assign.left)?, self.expr(&assign.right)?);
        Ok((code!(span=> #left = #right), node(span, ExprKind::Assign(assignee, tree))))
    }

    fn assignee(&mut self, expr: &Expr) -> Result<(Code, tree::Assignee)> {
        let parts = match bare(expr) {
            Expr::Infer(ignored) => return Ok((Code::same(ignored), Assignee::Ignore)),
            Expr::Tuple(tuple) => &tuple.elems,
            Expr::Array(array) => &array.elems,
            Expr::Call(_) | Expr::Struct(_) | Expr::Range(_) => {
                return unsupported(expr, "take the value apart with `let`, then assign its parts");
            }
            place => return self.place(place, Use::Set).map(|(code, tree)| (code, Assignee::Place(tree))),
        };
        let (parts, trees): (Vec<_>, _) =
            parts.iter().map(|part| self.assignee(part)).collect::<Result<_>>()?;
        let code = match bare(expr) {
            Expr::Tuple(_) => code!(expr.span()=> (#(#parts,)*)),
            _ => code!(expr.span()=> [#(#parts),*]),
        };
        Ok((code, Assignee::Parts(trees)))
    }
}

/// A method call that has the user's own `span`, so that a failure in it reports that line.
pub(crate) fn located_call(receiver: &Code, method: &str, arguments: &Code, span: Span) -> Code {
    let method = Word::new(method, span);
    code_at!(span=> #receiver.#method(#arguments))
}
