//! What a `for` loop can run over. The adapters stay as they are in the shadow, and the translator knows them.

use einkorn_tree::Sequence;
use syn::spanned::Spanned;
use syn::{Expr, RangeLimits, Result};

use super::{Body, Use, bare, unsupported};
use crate::code::Code;
use crate::template::code;

impl Body {
    pub(super) fn sequence(&mut self, expr: &Expr) -> Result<(Code, Sequence)> {
        let call = match bare(expr) {
            Expr::Range(range) => {
                let (Some(start), Some(end)) = (&range.start, &range.end) else {
                    return unsupported(range, "give this range both ends, or use `loop`");
                };
                let ((first, start), (last, end), limits) =
                    (self.expr(start)?, self.expr(end)?, range.limits);
                let tree =
                    Sequence::Range { start, end, inclusive: matches!(limits, RangeLimits::Closed(_)) };
                return Ok((code!(limits.span()=> (#first #limits #last)), tree));
            }
            Expr::MethodCall(call) => call,
            _ => return self.array_sequence(expr, None),
        };
        let (name, arguments) = (&call.method, Vec::from_iter(&call.args));
        let (receiver, tree);
        let mut argument = None;
        match (name.to_string().as_str(), arguments.as_slice()) {
            ("iter", []) => (receiver, tree) = self.array_sequence(&call.receiver, Some(Use::Read))?,
            ("iter_mut", []) => (receiver, tree) = self.array_sequence(&call.receiver, Some(Use::Lend))?,
            ("into_iter", []) => (receiver, tree) = self.sequence(&call.receiver)?,
            (adapter @ ("rev" | "enumerate" | "copied" | "cloned"), []) => {
                let (code, inner) = self.sequence(&call.receiver)?;
                let wrap = match adapter {
                    "rev" => Sequence::Rev,
                    "enumerate" => Sequence::Enumerate,
                    _ => Sequence::Copied,
                };
                (receiver, tree) = (code, wrap(Box::new(inner)));
            }
            ("step_by", [step]) => {
                let ((code, inner), (step, step_tree)) = (self.sequence(&call.receiver)?, self.expr(step)?);
                (receiver, argument, tree) = (code, Some(step), Sequence::StepBy(Box::new(inner), step_tree));
            }
            ("zip", [other]) => {
                let ((code, inner), (other, other_tree)) =
                    (self.sequence(&call.receiver)?, self.sequence(other)?);
                (receiver, argument, tree) =
                    (code, Some(other), Sequence::Zip(Box::new(inner), Box::new(other_tree)));
            }
            (
                "map" | "filter" | "skip" | "take" | "chain" | "take_while" | "flat_map" | "windows"
                | "chunks",
                _,
            ) => {
                let message = "device code has `rev`, `step_by`, `enumerate`, `zip` and `copied`; \
                               do the rest in the loop's body or its range";
                return unsupported(name, message);
            }
            _ => return self.array_sequence(expr, None),
        }
        Ok((code!(name.span()=> #receiver.#name(#(#argument)*)), tree))
    }

    /// An array, which `iter` and `iter_mut` borrow for some `usage`.
    fn array_sequence(&mut self, expr: &Expr, usage: Option<Use>) -> Result<(Code, Sequence)> {
        let (span, borrowed, (code, array)) =
            (expr.span(), usage.is_some(), self.place(expr, usage.unwrap_or(Use::Read))?);
        let code = code!(span=> (#code)).map_shadow(|array| code!(span=> __ek::iterable(#array)));
        Ok((code, Sequence::Array { array, borrowed }))
    }
}
