//! Nested loops: `for_each`, `reduce` and `scan` on a team, or on one of its threads.
//!
//! They are recognised by their syntax, so a team is a variable that can only be called on or handed to a function.
//! [`Nest`] applies the write rule to each loop.

use std::collections::HashMap;

use einkorn_tree::{self as tree, ExprKind, Level, Local, Pattern};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprClosure, ExprIndex, ExprMethodCall, Ident, Pat, RangeLimits, Result, Type};

use super::captures::{Nest, Sweep};
use super::expr::attributes;
use super::{Body, Out, Use, bare, check_attributes, node, unsupported};
use crate::code::Code;
use crate::names::{self, hidden};
use crate::template::code;

/// What a walk knows of teams.
#[derive(Default)]
pub(crate) struct Teams {
    /// The variables that hold a team or a thread: the level of their loops, and the closures around them.
    members: HashMap<Local, (Level, usize)>,
    /// The nested loops around the place being walked, outermost first.
    pub(crate) nests: Vec<Nest>,
}

/// The closure of a nested loop.
struct Item {
    span: Span,
    /// Binds the thread, if the closure takes one.
    thread: Option<Code>,
    parameters: Vec<Code>,
    output: syn::ReturnType,
    body: Code,
    tree: tree::NestedItem,
}

/// What a launch can know of a nested loop's range.
enum Sweeps {
    Line(Option<Sweep>),
    Box(Vec<Option<Sweep>>),
}

/// The level of the loops of a parameter with this type, if it is a team or a thread.
pub(crate) fn level_of(ty: &Type) -> Option<Level> {
    let Type::Path(path) = names::bare_type(ty) else { return None };
    match path.path.segments.last()?.ident.to_string().as_str() {
        "Team" => Some(Level::Team),
        "Thread" => Some(Level::Vector),
        _ => None,
    }
}

impl Body {
    /// Notes that a parameter is a team or a thread.
    pub(super) fn note_member(&mut self, pattern: &Pattern, level: Option<Level>) {
        if let (&Pattern::Bind { local, by_ref: false, .. }, Some(level)) = (pattern, level) {
            self.teams.members.insert(local, (level, self.scope.depth()));
        }
    }

    /// `expr` and the level of its loops, if it is a team or a thread.
    pub(super) fn member(&mut self, expr: &Expr) -> Result<Option<(Out, Level)>> {
        let Some(local) = self.named_variable(expr) else { return Ok(None) };
        let Some(&(level, depth)) = self.teams.members.get(&local) else { return Ok(None) };
        if depth != self.scope.depth() {
            let message = match level {
                Level::Team => {
                    "a team cannot be used inside a closure or one of its own loops; \
                     for an inner loop, take the thread: `|thread, i| thread.for_each(..)`"
                }
                Level::Vector => {
                    "a thread cannot be used inside a closure or one of its own loops; \
                     a vector loop is the innermost, so write a plain `for`"
                }
            };
            return unsupported(expr, message);
        }
        let span = expr.span();
        Ok(Some(((self.scope.refer(local, span), node(span, ExprKind::Local(local))), level)))
    }

    /// The arguments of a function or a method, among which may be a team or a thread.
    pub(super) fn arguments<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(Vec<Code>, Vec<tree::Expr>)> {
        let argument = |expr| {
            check_attributes(attributes(expr))?;
            self.member(expr)?.map_or_else(|| self.expr(expr), |(member, _)| Ok(member))
        };
        exprs.into_iter().map(argument).collect()
    }

    /// The array or view of which `element` is an element or a row.
    pub(super) fn indexed(&mut self, element: &ExprIndex, usage: Use) -> Result<Out> {
        let Some(local) = self.named_variable(&element.expr) else { return self.place(&element.expr, usage) };
        self.note_use(local, Some(element), usage, names::start(&element.expr))?;
        let span = names::start(&element.expr);
        Ok((self.scope.refer(local, span), node(span, ExprKind::Local(local))))
    }

    /// Refuses a team or a thread anywhere but as a receiver or an argument.
    pub(super) fn refuse_member(&self, local: Local, expr: &Expr) -> Result<()> {
        if !self.teams.members.contains_key(&local) {
            return Ok(());
        }
        unsupported(expr, "a team or a thread can only be called on, or handed to a `#[device]` function")
    }

    /// The variable of the body that `expr` names, if any.
    pub(crate) fn named_variable(&self, expr: &Expr) -> Option<Local> {
        let Expr::Path(path) = bare(expr) else { return None };
        self.scope.find(path.path.get_ident().filter(|_| path.qself.is_none())?)
    }

    /// Walks `call` if it is a nested loop.
    pub(super) fn nested_loop(&mut self, call: &ExprMethodCall) -> Result<Option<Out>> {
        let (name, span) = (&call.method, call.method.span());
        let usage = match name.to_string().as_str() {
            "for_each" => "`for_each(a..b, |i| ..)`",
            "reduce" => "`reduce(a..b, reducer, |i| ..)`",
            "scan" => "`scan(a..b, reducer, |i| .., |i, before| ..)`",
            _ => return Ok(None),
        };
        let Some(((member, _), level)) = self.member(&call.receiver)? else { return Ok(None) };
        let (range, reducer, closures) = match (name.to_string().as_str(), &*Vec::from_iter(&call.args)) {
            ("for_each", &[range, body]) => (range, None, vec![body]),
            ("reduce", &[range, reducer, body]) => (range, Some(reducer), vec![body]),
            ("scan", &[range, reducer, values, receiver]) => (range, Some(reducer), vec![values, receiver]),
            _ => return unsupported(call, &format!("expected {usage}")),
        };
        self.weight = self.weight.saturating_add(1000);
        let (range_code, axes) = self.nested_range(range)?;
        let sweeps = match bare(range) {
            Expr::Array(axes) => Sweeps::Box(axes.elems.iter().map(|axis| self.sweep(axis)).collect()),
            line => Sweeps::Line(self.sweep(line)),
        };
        let (reducer, reducer_tree) = reducer.map(|reducer| self.expr(reducer)).transpose()?.unzip();

        self.teams.nests.push(Nest::new(level, self.scope.count()));
        let items = closures.into_iter().enumerate().map(|(extra, closure)| match bare(closure) {
            Expr::Closure(closure) => self.nested_item(closure, level, &sweeps, extra),
            other => unsupported(other, &format!("write the closure in place: {usage}")),
        });
        let items = items.collect::<Result<Vec<_>>>()?;
        let (written, terms) = self.close_nest()?;
        let (forks, remade): (Vec<_>, Vec<_>) = written.into_iter().map(|at| self.fork(at.0, at.1)).unzip();

        let (mut closures, mut trees) = (Vec::new(), Vec::new());
        for Item { span, thread, parameters, output, body, tree } in items {
            closures.push(code!(span=>
                #[inline(always)] |#(#parameters),*| #output { #(#thread)* #(#remade)* #body }));
            trees.push(tree);
        }
        let mut arguments = vec![code!(span=> __range)];
        let reduction = reducer_tree.map(|tree| {
            let (name, slot) = self.slots.single("reduction", span);
            let reducer = code!(span=> __reducer);
            arguments.push(reducer.map_shadow(|reducer| code!(span=> __ek::reduces(#name, #reducer))));
            closures[0] = closures[0].clone().map_shadow(|items| code!(span=> __ek::yields(#name, #items)));
            (tree, slot)
        });
        let reducer = reducer.map(|reducer| code!(span=> let __reducer = #reducer;));
        let owner = Ident::new(if level == Level::Team { "Team" } else { "Thread" }, names::generated(span));
        let terms = Vec::from_iter(terms.iter().map(|term| code!(span=> __ek::integer(&#term);)));
        let code = code!(span=> ({
            let (__team, __range) = (#member, #range_code);
            #(#reducer)*
            #(#terms)*
            #(#forks)*
            __ek::#owner::#name(__team, #(#arguments,)* #(#closures),*)
        }));
        let is_box = matches!(bare(range), Expr::Array(_));
        let nested = tree::Nested { level, axes, is_box, reduction, items: trees };
        Ok(Some((code, node(span, ExprKind::Nested(nested)))))
    }

    /// The statements that borrow a written view outside a loop, and give each item its own handle inside.
    /// The borrow keeps every other reference to the view from living across the loop.
    fn fork(&mut self, local: Local, span: Span) -> (Code, Code) {
        let (view, fork) = (self.scope.refer(local, span), hidden("fork", local, span));
        (code!(span=> let #fork = #view.__fork();), code!(span=> let #view = &mut unsafe { #fork.handle() };))
    }

    fn nested_range(&mut self, range: &Expr) -> Result<(Code, Vec<tree::Sequence>)> {
        const EXPECTED: &str =
            "a nested loop runs over `a..b`, `a..=b` or a box `[a..b, c..d]`, written in place";
        match bare(range) {
            Expr::Range(_) => self.sequence(range).map(|(code, tree)| (code, vec![tree])),
            Expr::Array(axes) if !axes.elems.is_empty() => {
                let axis = |axis: &Expr| match bare(axis) {
                    Expr::Range(syn::ExprRange { limits: RangeLimits::HalfOpen(_), .. }) => {
                        self.sequence(axis)
                    }
                    other => unsupported(other, EXPECTED),
                };
                let (codes, trees): (Vec<_>, _) = axes.elems.iter().map(axis).collect::<Result<_>>()?;
                Ok((code!(range.span()=> [#(#codes),*]), trees))
            }
            other => unsupported(other, EXPECTED),
        }
    }

    /// Walks a closure that takes perhaps a thread, then the index, and then `extra` more parameters.
    fn nested_item(
        &mut self,
        closure: &ExprClosure,
        level: Level,
        sweeps: &Sweeps,
        extra: usize,
    ) -> Result<Item> {
        let (span, inputs) = (closure.inputs_begin.span, Vec::from_iter(&closure.inputs));
        let (thread, index, rest) = match (inputs.len().checked_sub(extra), level) {
            _ if closure.asyncness.is_some() => {
                return unsupported(closure, "a nested loop cannot be `async`");
            }
            (Some(1), _) => (None, inputs[0], &inputs[1..]),
            (Some(2), Level::Team) => (Some(inputs[0]), inputs[1], &inputs[2..]),
            _ => {
                let rest = if extra == 0 { "i" } else { "i, before" };
                let or = match level {
                    Level::Team => format!(" or `|thread, {rest}|`"),
                    _ => "; a thread's lanes are the last level of parallelism".to_owned(),
                };
                return unsupported(closure, &format!("expected the parameters `|{rest}|`{or}"));
            }
        };
        let mark = self.scope.mark();
        self.scope.enter_closure();
        let (thread, thread_tree) = thread.map(|thread| self.thread_parameter(thread)).transpose()?.unzip();
        let (index, index_type) = index_parameter(index)?;
        let (index, index_tree) = self.pattern(index)?;
        self.note_axes(&index_tree, &index_type);
        match (sweeps, &index_tree) {
            (Sweeps::Line(sweep), whole) => self.note_sweep(whole, sweep.clone()),
            (Sweeps::Box(axes), Pattern::Positional { parts, rest: None, .. }) => {
                parts.iter().zip(axes).for_each(|(part, sweep)| self.note_sweep(part, sweep.clone()));
            }
            (Sweeps::Box(_), _) => {}
        }
        let (mut parameters, mut trees) = self.parameters(rest.iter().copied())?;
        parameters.insert(0, code!(span=> #index: #index_type));
        trees.insert(0, (index_tree, None));
        let (body, body_tree) = self.closure_body(closure)?;
        self.scope.leave_closure();
        self.scope.close(mark);
        let code = tree::Lambda { parameters: trees, result: None, body: body_tree };
        let tree = tree::NestedItem { thread: thread_tree, code };
        Ok(Item { span, thread, parameters, output: closure.output.clone(), body, tree })
    }

    fn thread_parameter(&mut self, thread: &Pat) -> Result<(Code, Pattern)> {
        let (code, tree) = self.pattern(thread)?;
        self.note_member(&tree, Some(Level::Vector));
        Ok((code!(thread.span()=> let #code = __ek::thread(__team);), tree))
    }
}

/// Splits an index's pattern from its type, which is made of `usize` unless it is written.
pub(crate) fn index_parameter(index: &Pat) -> Result<(&Pat, TokenStream)> {
    Ok(match index {
        Pat::Type(typed) => (&*typed.pat, typed.ty.to_token_stream()),
        Pat::Slice(axes) => {
            let rank = axes.elems.len();
            (index, quote!([::core::primitive::usize; #rank]))
        }
        Pat::Tuple(_) => return unsupported(index, "the index of a box is an array: `|[i, j]|`"),
        _ => (index, quote!(::core::primitive::usize)),
    })
}
