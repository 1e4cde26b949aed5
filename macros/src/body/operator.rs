//! Operators. Each stays native in the shadow, so rustc infers as it does on the host, while a slot around
//! the operands finds out whether their types overload it.

use einkorn_tree::{ExprKind, Operator, Slot};
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Ident, Result, UnOp};

use super::{Body, Out, Use, bare, node, unsupported};
use crate::code::{Code, both, ours};
use crate::names;

const ARITHMETIC: [&str; 10] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// The support module's marker for the operator trait called `name`.
pub(crate) fn operator_marker(name: &Ident) -> Option<TokenStream> {
    let text = name.to_string();
    let binary =
        ARITHMETIC.contains(&text.trim_end_matches("Assign")) || text == "PartialEq" || text == "PartialOrd";
    (binary || text == "Neg" || text == "Not").then(|| {
        let support = names::support();
        ours!(name.span()=> #support::op::#name)
    })
}

pub(super) fn unary_operator(operator: UnOp) -> Operator {
    if matches!(operator, UnOp::Neg(_)) { Operator::Neg } else { Operator::Not }
}

/// The operator, and whether it assigns.
fn binary_operator(operator: BinOp) -> Option<(Operator, bool)> {
    macro_rules! table {
        ($($plain:ident $($assigning:ident)?,)*) => {
            match operator {
                $(BinOp::$plain(_) => Some((Operator::$plain, false)),
                $(BinOp::$assigning(_) => Some((Operator::$plain, true)),)?)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign, BitAnd BitAndAssign,
        BitOr BitOrAssign, BitXor BitXorAssign, Shl ShlAssign, Shr ShrAssign, Eq, Ne, Lt, Le, Gt, Ge,
    }
}

fn trait_name(operator: Operator, assigns: bool) -> String {
    match operator {
        Operator::Eq | Operator::Ne => "PartialEq".to_owned(),
        Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge => "PartialOrd".to_owned(),
        _ => format!("{operator:?}{}", if assigns { "Assign" } else { "" }),
    }
}

impl Body {
    /// Adds a slot for an operator, and returns the functions that its two operands go through.
    fn operator_slot(&mut self, operator: Operator, assigns: bool, span: Span) -> ([Ident; 2], Slot) {
        let (slot, span) = (self.slots.len(), names::generated(span));
        let [method, left, right] =
            [trait_name(operator, assigns), format!("__left{slot}"), format!("__right{slot}")]
                .map(|name| Ident::new(&name, span));
        self.slots.push(quote_spanned!(span=> let (#left, #right) = __slots.#method();));
        ([left, right], slot)
    }

    pub(super) fn unary(&mut self, unary: &ExprUnary) -> Result<Out> {
        let (span, token, operator) = (unary.op.span(), unary.op, unary_operator(unary.op));
        let (mut operand, tree) = self.expr(&unary.expr)?;
        let mut slot = None;
        if !self.is_plainly_primitive(&unary.expr) {
            let ([only, _], number) = self.operator_slot(operator, false, span);
            operand = operand.map_shadow(|operand| ours!(span=> #only(#operand)));
            slot = Some(number);
        }
        Ok((both!(span, [operand] => #token #operand), node(span, ExprKind::Unary(operator, tree, slot))))
    }

    pub(super) fn binary(&mut self, binary: &ExprBinary) -> Result<Out> {
        let (span, token) = (binary.op.span(), binary.op);
        if let BinOp::And(_) | BinOp::Or(_) = token {
            let ((left, left_tree), (right, right_tree)) =
                (self.expr(&binary.left)?, self.expr(&binary.right)?);
            let kind = if matches!(token, BinOp::And(_)) { ExprKind::And } else { ExprKind::Or };
            return Ok((
                both!(span, [left, right] => #left #token #right),
                node(span, kind(left_tree, right_tree)),
            ));
        }
        let Some((operator, assigns)) = binary_operator(token) else {
            return unsupported(token, "device code does not have this operator");
        };
        let before = self.effects;
        let (mut left, left_tree) =
            if assigns { self.place(&binary.left, Use::Update)? } else { self.expr(&binary.left)? };
        let between = self.effects;
        let (mut right, right_tree) = self.expr(&binary.right)?;
        let order_shows = assigns
            && (between > before || (self.effects > between && self.may_move(&binary.left, &binary.right)));
        self.effects += u32::from(assigns);
        let (mut slot, mut order, mut question) = (None, None, None);
        if !(self.is_plainly_primitive(&binary.left) && self.is_plainly_primitive(&binary.right)) {
            let ([first, second], number) = self.operator_slot(operator, assigns, span);
            left = left.map_shadow(|left| match assigns {
                true => ours!(span=> *#first(&mut #left)),
                false => ours!(span=> #first(#left)),
            });
            right = right.map_shadow(|right| ours!(span=> #second(#right)));
            slot = Some(number);
            if order_shows {
                let (name, number) = self.slot("length", span);
                (order, question) =
                    (Some(number), Some(ours!(span=> ; #name(__ek::sides(#first, #second).left_first()))));
            }
        }
        let mut code = both!(span, [left, right] => #left #token #right);
        code.shadow.extend(question);
        Ok(match assigns {
            true => (
                statement(code, span),
                node(span, ExprKind::Update(operator, left_tree, right_tree, slot, order)),
            ),
            false => (code, node(span, ExprKind::Binary(operator, left_tree, right_tree, slot))),
        })
    }

    /// Whether `other` names a variable that an index within `place` depends on, and that might change.
    fn may_move(&self, place: &Expr, other: &Expr) -> bool {
        let is_shared = |name: &Ident| {
            let is_axis = |local| self.captures.as_ref().is_some_and(|captures| captures.is_axis(local));
            self.scope.find(name).is_some_and(|local| !is_axis(local))
                && names::mentions(other, &|used| used == name)
        };
        match bare(place) {
            Expr::Index(element) => {
                names::mentions(&element.index, &is_shared) || self.may_move(&element.expr, other)
            }
            Expr::Field(field) => self.may_move(&field.base, other),
            Expr::Unary(unary) => self.may_move(&unary.expr, other),
            _ => false,
        }
    }

    /// Whether the text alone shows that `expr` is a number or a `bool`, which saves rustc a slot.
    fn is_plainly_primitive(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Lit(_) => true,
            operand if self.is_hinted(operand) => true,
            Expr::Cast(cast) => names::primitive_type(&cast.ty).is_some(),
            Expr::Unary(unary) => {
                !matches!(unary.op, UnOp::Deref(_)) && self.is_plainly_primitive(&unary.expr)
            }
            Expr::Binary(binary) => match binary_operator(binary.op) {
                None | Some((Operator::Eq | Operator::Ne | Operator::Lt | Operator::Le, _)) => true,
                Some((Operator::Gt | Operator::Ge, _)) => true,
                Some(_) => {
                    self.is_plainly_primitive(&binary.right) && self.is_plainly_primitive(&binary.left)
                }
            },
            Expr::Path(path) => {
                let local = path.path.get_ident().and_then(|name| self.scope.find(name));
                local.is_some_and(|local| self.numbers.contains(&local))
            }
            _ => false,
        }
    }

    /// Notes that a variable bound by `pattern` to `value` is a number, if that is plain.
    pub(super) fn note_number(&mut self, pattern: &einkorn_tree::Pattern, is_number: bool) {
        if let (einkorn_tree::Pattern::Bind { local, by_ref: false, .. }, true) = (pattern, is_number) {
            self.numbers.insert(*local);
        }
    }

    pub(super) fn is_number(&self, ty: Option<&syn::Type>, value: Option<&Expr>) -> bool {
        ty.and_then(names::primitive_type).is_some()
            || value.is_some_and(|value| self.is_plainly_primitive(value))
    }
}

/// An assignment as a statement of its own, so that a shared view's element is stored before anything else runs.
pub(super) fn statement(assignment: Code, span: Span) -> Code {
    both!(span, [assignment] => ({ #assignment; }))
}
