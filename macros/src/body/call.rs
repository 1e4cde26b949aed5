//! Calls and closures. In the shadow a call goes to the callee's companion, whose result type carries its tree.

use einkorn_tree::{self as tree, ExprKind};
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{
    Expr, ExprCall, ExprClosure, ExprMethodCall, ExprPath, Ident, Pat, PathArguments, Result, ReturnType,
};

use super::expr::last_name;
use super::{Body, Out, Use, bare, node, unsupported};
use crate::code::Code;
use crate::names;
use crate::template::{code, ours};

type Parameter = (tree::Pattern, tree::Depth);

impl Body {
    pub(super) fn call(&mut self, call: &ExprCall) -> Result<Out> {
        let span = names::start(&call.func);
        let is_variable =
            |path: &ExprPath| path.path.get_ident().is_some_and(|name| self.scope.find(name).is_some());
        let path = match bare(&call.func) {
            Expr::Path(path) if !is_variable(path) => path,
            callee => {
                let ((callee, callee_tree), (arguments, trees)) =
                    (self.expr(callee)?, self.list(&call.args)?);
                let code = code!(span=> (#callee)(#(#arguments),*));
                return Ok((code, node(span, ExprKind::CallClosure(callee_tree, trees))));
            }
        };
        let (arguments, trees) = self.arguments(&call.args)?;
        let code = code!(span=> #path(#(#arguments),*));
        let Some(name) = path.path.segments.last().map(|last| &last.ident) else {
            return unsupported(path, "expected a function");
        };
        if names::is_capitalised(name) {
            let (code, slot) = self.catch_type(code, span);
            let fields = trees.into_iter().enumerate().map(|(position, tree)| (position.to_string(), tree));
            return Ok((
                code,
                node(span, ExprKind::Construct(slot, last_name(&path.path), fields.collect(), None)),
            ));
        }
        let shadow = companion_call(path, name, &arguments);
        Ok(self.catch_callee(Code::fork(code, shadow), name, false, trees))
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Result<Out> {
        if let Some(nested) = self.nested_loop(call)? {
            return Ok(nested);
        }
        let is_kernel = |argument| matches!(bare(argument), Expr::Macro(it) if it.mac.path.segments.last().is_some_and(|last| last.ident == "kernel"));
        if call.args.iter().any(is_kernel) {
            return unsupported(
                &call.method,
                "device code cannot launch a kernel; nest loops with `Teams`, or write a `for` loop",
            );
        }
        let (name, span, generics) = (&call.method, call.method.span(), &call.turbofish);
        if let (true, Some(Expr::Lit(text))) = (name == "expect", call.args.first().map(bare))
            && let syn::Lit::Str(text) = &text.lit
        {
            let (option, text) = (&call.receiver, super::message::escape(&text.value()));
            return self.expr(&syn::parse2(ours!(span=> (#option).unwrap_or_else(|| panic!(#text))))?);
        }
        let asks_shape = ["extent", "extents", "len", "is_empty"].iter().any(|shape| name == shape);
        let (receiver, receiver_tree) = match self.member(&call.receiver)? {
            Some((member, _)) => member,
            None => self.place(&call.receiver, if asks_shape { Use::Shape } else { Use::Read })?,
        };

        let (arguments, mut trees) = self.arguments(&call.args)?;
        trees.insert(0, receiver_tree);
        let companion = names::companion(name);
        let code = Code::fork(
            code!(span=> #receiver.#name #generics (#(#arguments),*)),
            code!(span=> __ek::receiver(&#receiver).#companion #generics (#(#arguments),*)),
        );
        Ok(self.catch_callee(code, name, true, trees))
    }

    fn catch_callee(&mut self, code: Code, name: &Ident, method: bool, arguments: Vec<tree::Expr>) -> Out {
        let span = name.span();
        let (slot, callee) = self.slots.single("callee", span);
        let kind = ExprKind::Call { callee, name: name.unraw().to_string(), method, arguments };
        (code.map_shadow(|call| code!(span=> __ek::called(#slot, #call))), node(span, kind))
    }

    pub(super) fn closure(&mut self, closure: &ExprClosure) -> Result<Out> {
        if closure.asyncness.is_some() || closure.constness.is_some() {
            return unsupported(closure, "device code has only plain closures");
        }
        let (span, mark) = (closure.inputs_begin.span, self.scope.mark());
        self.scope.enter_closure();
        let (patterns, parameters) = self.parameters(&closure.inputs)?;
        let (body, body_tree) = self.closure_body(closure)?;
        let free = self.scope.leave_closure();
        self.scope.close(mark);
        let (capture, output) = (closure.capture, &closure.output);
        let code = tree::Lambda { parameters, result: self.result_depth(output), body: body_tree };
        let kind = ExprKind::Closure { code, free, by_value: capture.is_some() };
        Ok((code!(span=> #capture |#(#patterns),*| #output #body), node(span, kind)))
    }

    /// rustc borrow-checks a closure even in dead code, so in the shadow its body is made dead too.
    pub(super) fn closure_body(&mut self, closure: &ExprClosure) -> Result<Out> {
        let (span, (body, tree)) = (closure.inputs_begin.span, self.expr(&closure.body)?);
        Ok((body.map_shadow(|body| code!(span=> { __ek::never(); #body })), tree))
    }

    /// Binds the parameters of a closure or a function.
    pub(crate) fn parameters<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pat>,
    ) -> Result<(Vec<Code>, Vec<Parameter>)> {
        let declared =
            |pattern: &'p Pat| if let Pat::Type(typed) = pattern { Some(&*typed.ty) } else { None };
        patterns.into_iter().map(|pattern| self.parameter(pattern, declared(pattern))).collect()
    }

    pub(crate) fn parameter(&mut self, pattern: &Pat, ty: Option<&syn::Type>) -> Result<(Code, Parameter)> {
        let (code, tree) = self.pattern(pattern)?;
        self.note_number(&tree, ty.and_then(names::primitive_type).is_some());
        self.note_member(&tree, ty.and_then(super::level_of));
        Ok((code, (tree, ty.and_then(|ty| names::depth(ty, &self.type_parameters)))))
    }

    pub(crate) fn result_depth(&self, output: &ReturnType) -> tree::Depth {
        match output {
            ReturnType::Default => None,
            ReturnType::Type(_, ty) => names::depth(ty, &self.type_parameters),
        }
    }
}

/// The call of the companion of the function at `path`, whose last segment is `name`.
fn companion_call(path: &ExprPath, name: &Ident, arguments: &[Code]) -> Code {
    let (span, companion): (Span, _) = (name.span(), names::companion(name));
    let owner = path.path.segments.iter().rev().nth(1).map(|owner| &owner.ident);
    let number = match &path.qself {
        Some(qself) => names::primitive_type(&qself.ty).filter(|_| qself.position == 0),
        None => owner.filter(|owner| names::is_primitive(owner)),
    };
    if let Some(number) = number {
        // `f64::sqrt(x)` is a method, which must win over that of a trait. `f64::from(x)` is not.
        if let ([first, rest @ ..], false) = (arguments, name.to_string().starts_with("from")) {
            return code!(span=> __ek::receiver::<#number>(&(#first)).#companion(#(#rest),*));
        }
    }
    let standard = [("mem", "swap"), ("mem", "replace"), ("cmp", "min"), ("cmp", "max")];
    if let Some(module) =
        owner.filter(|&owner| standard.iter().any(|known| owner == known.0 && name == known.1))
    {
        let mut plain = path.clone();
        plain.path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
        let check = code!(span=> __ek::same(#plain::<u8>, ::core::#module::#name::<u8>););
        return code!(span=> { #check __ek::Standard::#companion(#(#arguments),*) });
    }
    if name == "default" && owner.is_some_and(|owner| owner == "Default") && path.qself.is_none() {
        return code!(span=> <_>::#companion());
    }
    let mut renamed = path.clone();
    let Some(last) = renamed.path.segments.last_mut() else { return Code::default() };
    if path.qself.is_some()
        || owner.is_some_and(|owner| names::is_capitalised(owner) || names::is_primitive(owner))
    {
        last.ident = companion;
        return code!(span=> #renamed(#(#arguments),*));
    }
    // A free function's companion hangs on a struct of the same name, so that `use` brings both. It is given
    // the function that rustc resolved, to check that the two belong together.
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    // If there is no such struct, the import brings the function alone, and leaves in view a struct that says so.
    let alias = names::hidden("callee", arguments.len(), span);
    code!(span=> ({ use #renamed as #alias; #alias::__device #generics })(#path, #(#arguments),*))
}
