//! Rewrites the body's uses of captured places, and records them for the write rule.

use einkorn_tree::ExprKind;
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprIndex, Member, Result};

use super::capture::{Capture, Chain, Step};
use super::host::known_name;
use super::write_rule::Access;
use crate::body::{Body, Out, Use, bare, located_call, member_name, node, row_axes};
use crate::names;
use crate::template::{code, ours};

/// The index along each axis of an element or a row, where it is not `..`.
pub(super) fn index_axes(index: &Expr) -> Vec<Option<&Expr>> {
    row_axes(index).unwrap_or_else(|| match bare(index) {
        Expr::Array(axes) => axes.elems.iter().map(Some).collect(),
        single => vec![Some(single)],
    })
}

impl Body {
    /// Walks `expr` if it is a captured place or an element of one. Otherwise its base may still be.
    pub(crate) fn captured_place(&mut self, expr: &Expr, usage: Use) -> Result<Option<Out>> {
        let Some(captures) = &self.captures else { return Ok(None) };
        if let Some(mut chain) = self.chain(expr, usage == Use::Shape) {
            match chain.indexed().filter(|&steps| !captures.on_host.contains(&chain.key_of_first(steps))) {
                None if usage.writes() => {
                    let message = "every work item would write this captured value at once; \
                                   write an element of a view, or return the value to `parallel_reduce`";
                    return Err(Error::new_spanned(expr, message));
                }
                None => return self.whole_capture(chain, usage, names::start(expr)).map(Some),
                Some(steps)
                    if !usage.writes() && !captures.written.contains(&chain.key_of_first(steps - 1)) =>
                {
                    let fields = chain.steps.split_off(steps).into_iter();
                    let fields =
                        fields.map(|step| if let Step::Field(member) = step { Some(member) } else { None });
                    return match (fields.collect(), chain.steps.pop()) {
                        (Some(fields), Some(Step::Index(index))) => {
                            self.pick(chain, *index, fields).map(Some)
                        }
                        _ => Ok(None),
                    };
                }
                Some(_) => {}
            }
        }
        match bare(expr) {
            Expr::Index(element) => self.captured_element(element, usage),
            _ => Ok(None),
        }
    }

    fn record(&mut self, position: usize) -> &mut Capture {
        &mut self.captures.get_or_insert_default().list[position]
    }

    pub(super) fn capture_value(&mut self, position: usize, span: Span) -> Out {
        let local = self.record(position).local;
        let variable = self.scope.refer(local, span);
        (code!(span=> (*#variable)), node(span, ExprKind::Local(local)))
    }

    fn whole_capture(&mut self, chain: Chain, usage: Use, span: Span) -> Result<Out> {
        let position = self.capture(chain, None);
        if usage != Use::Shape {
            self.access(position, None, usage, span)?;
        }
        Ok(self.capture_value(position, span))
    }

    /// Records a use of a capture, or of an `element` of it. It returns a mask of the axes that the safe box settles.
    fn access(&mut self, position: usize, element: Option<&ExprIndex>, usage: Use, span: Span) -> Result<u8> {
        let provable = element.is_some_and(|element| row_axes(&element.index).is_none());
        let axes = element.map(|element| index_axes(&element.index)).unwrap_or_default();
        let axes: Vec<_> = axes.into_iter().map(|axis| self.form(axis?)).collect();
        let settled = |&axis: &usize| axes[axis].as_ref().is_some_and(|form| form.offset.is_some());
        let mask = (0..axes.len().min(8)).filter(settled).map(|axis| 1 << axis).sum();
        let outside_loops = self.teams.nests.is_empty().then_some(span);
        let capture = self.record(position);
        capture.accesses.push((Access { span, writes: usage.writes(), axes }, provable));
        capture.outside_loops = capture.outside_loops.or(outside_loops);
        let local = capture.local;
        self.note_use(local, element, if usage.writes() { usage } else { Use::Read }, span).map(|()| mask)
    }

    /// Reads `place[index].fields` with an invariant index. Only its type says whether `place` is a view, which
    /// goes to the device whole, or a host container, from which the host picks the value.
    fn pick(&mut self, place: Chain, index: Expr, fields: Vec<Member>) -> Result<Out> {
        let span = index.span();
        let (code, tree) = self.index(&index)?;
        let part = ours!(span=> |__element| &(*__element) #(.#fields)*);
        let arguments = code!(span=> __proof, #code, #part);
        let names = fields.iter().map(member_name).collect();
        let position = self.capture(place, Some((index, fields)));
        let local = self.record(position).local;
        let call = located_call(&self.scope.refer(local, span), "__picked", &arguments, span);
        Ok((code!(span=> (*#call)), node(span, ExprKind::Pick(local, tree, names))))
    }

    /// The base of `element`, if it is captured, with its position and a mask of the axes that the safe box will settle.
    pub(crate) fn captured_view(
        &mut self,
        element: &ExprIndex,
        usage: Use,
    ) -> Result<Option<(Out, usize, u8)>> {
        let Some(chain) = self.captures.as_ref().and_then(|_| self.chain(&element.expr, true)) else {
            return Ok(None);
        };
        let position = self.capture(chain, None);
        let mask = self.access(position, Some(element), usage, names::start(&element.expr))?;
        Ok(Some((self.capture_value(position, names::start(&element.expr)), position, mask)))
    }

    fn captured_element(&mut self, element: &ExprIndex, usage: Use) -> Result<Option<Out>> {
        let Some(((view, view_tree), position, mask)) = self.captured_view(element, usage)? else {
            return Ok(None);
        };
        let (span, (index, index_tree)) = (element.bracket_token.span.join(), self.index(&element.index)?);
        let method = match usage {
            Use::Read | Use::Shape => "__at",
            Use::Set => "__set",
            Use::Update => "__update",
            Use::Lend => "__lend",
        };
        let mask = mask | self.settle_sweeps(position, element);
        self.captures.get_or_insert_default().masks.insert(mask);
        let known = known_name(mask, span);
        let call = located_call(&view, method, &code!(span=> #index, #known), span);
        Ok(Some((code!(span=> (*#call)), node(span, ExprKind::Index(view_tree, index_tree, mask)))))
    }
}
