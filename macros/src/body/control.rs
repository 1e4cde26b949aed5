//! Blocks, statements, branches, loops and jumps.

use einkorn_tree::{self as tree, ExprKind, Statement};
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprForLoop, ExprIf, ExprMatch, Item, Label, Lifetime, Pat, Result, Stmt};

use super::expr::attributes;
use super::{Body, Out, bare, check_attributes, node, unsupported};
use crate::code::Code;
use crate::names;
use crate::template::{code, code_at};

impl Body {
    pub(super) fn control(&mut self, expr: &Expr) -> Result<Out> {
        match expr {
            Expr::Block(block) => {
                let Some(label) = &block.label else { return self.block(&block.block, None) };
                let target = self.scope.enter_target(Some(&label.name), false);
                let (inner, tree) = self.block(&block.block, Some(target))?;
                self.scope.leave_target();
                Ok((code!(label.span()=> #label #inner), tree))
            }
            Expr::Unsafe(block) => {
                let (token, (inner, tree)) = (block.unsafe_token, self.block(&block.block, None)?);
                Ok((code!(token.span=> #token #inner), tree))
            }
            Expr::If(branch) => self.branch(branch),
            Expr::Let(test) => {
                let (span, (value, value_tree)) = (test.let_token.span, self.expr(&test.expr)?);
                let (pattern, pattern_tree) = self.refutable_pattern(&test.pat)?;
                let code = code!(span=> let #pattern = #value);
                Ok((code, node(span, ExprKind::Let(pattern_tree, value_tree))))
            }
            Expr::Match(selection) => self.selection(selection),
            Expr::While(repeat) => {
                self.repeat(repeat.label.as_ref(), Some(&repeat.cond), &repeat.body, repeat.while_token.span)
            }
            Expr::Loop(repeat) => {
                self.repeat(repeat.label.as_ref(), None, &repeat.body, repeat.loop_token.span)
            }
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => {
                let (span, label) = (jump.break_token.span, &jump.label);
                let (value, tree) = self.optional(jump.expr.as_deref())?;
                let kind = ExprKind::Break(self.target(label.as_ref(), expr)?, tree);
                Ok((code!(span=> break #label #(#value)*), node(span, kind)))
            }
            Expr::Continue(jump) => {
                let kind = ExprKind::Continue(self.target(jump.label.as_ref(), expr)?);
                Ok((Code::same(jump), node(jump.continue_token.span, kind)))
            }
            Expr::Return(jump) => {
                let (span, (value, tree)) = (jump.return_token.span, self.optional(jump.expr.as_deref())?);
                let mut code = code!(span=> return #(#value)*);
                if !self.scope.in_closure() {
                    let label = Self::return_label();
                    code = Code::fork(code, code!(span=> break #label #(#value)*));
                }
                Ok((code, node(span, ExprKind::Return(tree))))
            }
            _ => unsupported(
                expr,
                "device code cannot do this; do it before the kernel, and capture the result",
            ),
        }
    }

    fn optional(&mut self, expr: Option<&Expr>) -> Result<(Option<Code>, Option<tree::Expr>)> {
        Ok(expr.map(|expr| self.expr(expr)).transpose()?.unzip())
    }

    fn target(&self, label: Option<&Lifetime>, jump: &Expr) -> Result<tree::Target> {
        let message = "there is no such loop inside this closure; `return` ends the work item";
        self.scope.target(label).map_or_else(|| unsupported(jump, message), Ok)
    }

    pub(super) fn block(&mut self, block: &Block, target: Option<tree::Target>) -> Result<Out> {
        let (span, mark, outer) =
            (block.brace_token.span.join(), self.scope.mark(), std::mem::take(&mut self.hoisted));
        self.scope.has_items |= block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(_)));
        let (mut parts, mut statements, mut tail) = (Vec::new(), Vec::new(), None);
        for (position, statement) in block.stmts.iter().enumerate() {
            let (attributes, semicolon, (code, tree)) = match statement {
                Stmt::Item(item @ (Item::Const(_) | Item::Use(_) | Item::Type(_))) => {
                    parts.push(Code::same(item));
                    continue;
                }
                Stmt::Item(item) => return unsupported(item, "declare this item outside the device code"),
                Stmt::Local(binding) => {
                    let (code, tree) = self.binding(binding)?;
                    parts.push(self.after_hoisted(&binding.attrs, code)?);
                    statements.push(tree);
                    continue;
                }
                Stmt::Expr(expr, Some(_)) if attributes(expr).is_empty() => {
                    (&[][..], true, self.statement(expr)?)
                }
                Stmt::Expr(expr, semicolon) => (attributes(expr), semicolon.is_some(), self.expr(expr)?),
                Stmt::Macro(call) => (&*call.attrs, call.semi_token.is_some(), self.macro_call(&call.mac)?),
            };
            let code = if semicolon || position + 1 < block.stmts.len() {
                statements.push(Statement::Expr(tree));
                code!(span=> #code;)
            } else {
                tail = Some(tree);
                code
            };
            parts.push(self.after_hoisted(attributes, code)?);
        }
        self.hoisted = outer;
        self.scope.close(mark);
        Ok((code!(span=> { #(#parts)* }), node(span, ExprKind::Block(target, statements, tail))))
    }

    /// A whole statement: with its attributes on the host, and after what its patterns hoisted in the shadow.
    fn after_hoisted(&mut self, attributes: &[syn::Attribute], code: Code) -> Result<Code> {
        if attributes.is_empty() && self.hoisted.is_empty() {
            return Ok(code);
        }
        check_attributes(attributes)?;
        let (hoisted, span) = (std::mem::take(&mut self.hoisted), Span::call_site());
        Ok(Code::fork(code_at!(span=> #(#attributes)* #code), code_at!(span=> #(#hoisted)* #code)))
    }

    fn binding(&mut self, binding: &syn::Local) -> Result<(Code, Statement)> {
        let span = binding.let_token.span;
        let initial = binding.init.as_ref().map(|init| &*init.expr);
        let (value, value_tree) = self.optional(initial)?;
        let (otherwise, otherwise_tree) = self.optional(
            binding.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, block)| &**block),
        )?;
        let ty = if let Pat::Type(typed) = &binding.pat { Some(&*typed.ty) } else { None };
        let is_number = ty.and_then(names::primitive_type).is_some()
            || value_tree.as_ref().is_some_and(|value| self.is_plainly_primitive(value));
        let (pattern, pattern_tree) = if otherwise.is_some() {
            self.refutable_pattern(&binding.pat)?
        } else {
            self.pattern(&binding.pat)?
        };
        self.note_number(&pattern_tree, is_number);
        let code = match (value, otherwise) {
            (Some(value), Some(block)) => code!(span=> let #pattern = #value else #block;),
            (Some(value), None) => code!(span=> let #pattern = #value;),
            (None, _) => code!(span=> let #pattern;),
        };
        let depth = ty.and_then(|ty| names::depth(ty, &self.type_parameters));
        let tree =
            Statement::Let { pattern: pattern_tree, depth, value: value_tree, otherwise: otherwise_tree };
        Ok((code, tree))
    }

    fn branch(&mut self, branch: &ExprIf) -> Result<Out> {
        let (span, mark) = (branch.if_token.span, self.scope.mark());
        let (test, test_tree) = self.expr(&branch.cond)?;
        self.note_test(&branch.cond);
        let (then, then_tree) = self.block(&branch.then_branch, None)?;
        self.scope.close(mark);
        let (otherwise, otherwise_tree) =
            self.optional(branch.else_branch.as_ref().map(|(_, block)| bare(block)))?;
        let otherwise = otherwise.map(|block| code!(span=> else #block));
        let code = code!(span=> if #test #then #(#otherwise)*);
        Ok((code, node(span, ExprKind::If(test_tree, then_tree, otherwise_tree))))
    }

    fn selection(&mut self, selection: &ExprMatch) -> Result<Out> {
        let (span, (value, value_tree)) = (selection.match_token.span, self.expr(&selection.expr)?);
        self.note_test(&selection.expr);
        let (mut arms, mut trees) = (Vec::new(), Vec::new());
        for arm in &selection.arms {
            check_attributes(&arm.attrs)?;
            let (mark, attributes) = (self.scope.mark(), &arm.attrs);
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                plain => (plain, None),
            };
            let (pattern, pattern_tree) = self.refutable_pattern(pattern)?;
            let (guard, guard_tree) = self.optional(guard)?;
            let (body, body_tree) = self.expr(&arm.body)?;
            self.scope.close(mark);
            let guard = guard.map(|guard| code!(span=> if #guard));
            arms.push(code!(span=> #(#attributes)* #pattern #(#guard)* => #body,));
            trees.push(tree::Arm { pattern: pattern_tree, guard: guard_tree, body: body_tree });
        }
        Ok((code!(span=> match #value { #(#arms)* }), node(span, ExprKind::Match(value_tree, trees))))
    }

    fn repeat(
        &mut self,
        label: Option<&Label>,
        test: Option<&Expr>,
        body: &Block,
        span: Span,
    ) -> Result<Out> {
        let (mark, target) =
            (self.scope.mark(), self.scope.enter_target(label.map(|label| &label.name), true));
        let (test, test_tree) = self.optional(test)?;
        let (body, body_tree) = self.block(body, None)?;
        self.scope.leave_target();
        self.scope.close(mark);
        let code = match test {
            Some(test) => code!(span=> #label while #test #body),
            None => code!(span=> #label loop #body),
        };
        Ok((code, node(span, ExprKind::Loop(target, test_tree, body_tree))))
    }

    fn for_loop(&mut self, repeat: &ExprForLoop) -> Result<Out> {
        let (span, label, mark) = (repeat.for_token.span, &repeat.label, self.scope.mark());
        let (sequence, sequence_tree) = self.sequence(&repeat.expr)?;
        let sweep = self.sweep(&repeat.expr);
        let (pattern, pattern_tree) = self.pattern(&repeat.pat)?;
        self.note_sweep(&pattern_tree, sweep);
        self.note_number(&pattern_tree, matches!(sequence_tree, tree::Sequence::Range { .. }));
        let target = self.scope.enter_target(label.as_ref().map(|label| &label.name), true);
        let (body, body_tree) = self.block(&repeat.body, None)?;
        self.scope.leave_target();
        self.scope.close(mark);
        let code = code!(span=> #label for #pattern in #sequence #body);
        Ok((code, node(span, ExprKind::For(target, pattern_tree, sequence_tree, body_tree))))
    }
}
