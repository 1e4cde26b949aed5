//! Operators. Each stays native in the shadow, so rustc infers as it does on the host, while a slot around
//! the operands finds out whether their types overload it.

use einkorn_tree::{self as tree, ExprKind, NumberType, Operator, Slot};
use proc_macro2::{Span, TokenStream};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Ident, Result, UnOp};

use super::literal::{literal, open_type};
use super::{Body, Out, Use, bare, node, unsupported};
use crate::code::Code;
use crate::names;
use crate::template::{code, code_at, ours};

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

/// A binary operator other than `&&` and `||`.
struct Binary<'a> {
    operator: Operator,
    assigns: bool,
    /// The name of its trait.
    name: &'static str,
    text: &'static str,
    /// The span of each character.
    spans: &'a [Span],
}

impl<'a> Binary<'a> {
    fn new(token: &'a BinOp) -> Option<Self> {
        // A row has the variant, the trait, the text, and the variant that assigns.
        macro_rules! table {
            ($($plain:ident $name:ident $text:literal $($assigning:ident)?,)*) => {
                let (operator, assigns, name, text, spans): (_, _, _, _, &[Span]) = match token {
                    $(BinOp::$plain(token) => (Operator::$plain, false, stringify!($name), $text, &token.spans),
                    $(BinOp::$assigning(token) => {
                        (Operator::$plain, true, stringify!($assigning), concat!($text, "="), &token.spans)
                    })?)*
                    _ => return None,
                };
                Some(Self { operator, assigns, name, text, spans })
            };
        }
        table! {
            Add Add "+" AddAssign, Sub Sub "-" SubAssign, Mul Mul "*" MulAssign, Div Div "/" DivAssign,
            Rem Rem "%" RemAssign, BitAnd BitAnd "&" BitAndAssign, BitOr BitOr "|" BitOrAssign,
            BitXor BitXor "^" BitXorAssign, Shl Shl "<<" ShlAssign, Shr Shr ">>" ShrAssign,
            Eq PartialEq "==", Ne PartialEq "!=",
            Lt PartialOrd "<", Le PartialOrd "<=", Gt PartialOrd ">", Ge PartialOrd ">=",
        }
    }
}

/// The operator's span, if `expr` is an assignment, plain or compound.
pub(super) fn assignment(expr: &Expr) -> Option<Span> {
    match expr {
        Expr::Assign(assign) => Some(assign.eq_token.span),
        Expr::Binary(binary) => {
            Binary::new(&binary.op).filter(|token| token.assigns).map(|token| token.spans[0])
        }
        _ => None,
    }
}

impl Body {
    pub(super) fn unary(&mut self, unary: &ExprUnary) -> Result<Out> {
        let (span, token, operator) = (unary.op.span(), unary.op, unary_operator(unary.op));
        let (mut operand, tree) = self.expr(&unary.expr)?;
        let mut slot = None;
        if !self.is_plainly_primitive(&tree) && !self.is_hinted(bare(&unary.expr)) {
            let ([only, _], number) =
                self.slots.pair(if operator == Operator::Neg { "Neg" } else { "Not" }, span);
            operand = operand.map_shadow(|operand| code!(span=> #only(#operand)));
            slot = Some(number);
        }
        Ok((code!(span=> #token #operand), node(span, ExprKind::Unary(operator, tree, slot))))
    }

    pub(super) fn binary(&mut self, binary: &ExprBinary) -> Result<Out> {
        let Some(Binary { operator, assigns, name, text, spans }) = Binary::new(&binary.op) else {
            return self.lazy(binary);
        };
        let (span, before) = (spans[0], self.effects);
        let mut left =
            if assigns { self.place(&binary.left, Use::Update)? } else { self.operand(&binary.left)? };
        let between = self.effects;
        let mut right = self.operand(&binary.right)?;
        let order_shows = assigns
            && (between > before || (self.effects > between && self.may_move(&binary.left, &binary.right)));
        self.effects += u32::from(assigns);
        if matches!(name, "PartialEq" | "PartialOrd") {
            self.note_test(binary);
        }

        let (token, mut order) = (Code::operator(text, spans), None);
        let (code, slot) = if self.is_plainly_primitive(&left.1) && self.is_plainly_primitive(&right.1) {
            // The two sides of a shift may differ in type.
            if !matches!(operator, Operator::Shl | Operator::Shr) {
                type_like(&mut left.1, &right.1);
                type_like(&mut right.1, &left.1);
            }
            (left, right) = (self.catch_number(left, &binary.left), self.catch_number(right, &binary.right));
            let (left, right) = (&left.0, &right.0);
            (code_at!(span=> #left #token #right), None)
        } else {
            let ([first, second], slot) = self.slots.pair(name, span);
            type_by_slot(&mut left.1, slot, 0);
            type_by_slot(&mut right.1, slot, 1);
            let (left, right) = (&left.0, &right.0);
            let mut shadow = match assigns {
                true => code!(span=> *#first(&mut #left) #token #second(#right)),
                false => code!(span=> #first(#left) #token #second(#right)),
            };
            if order_shows {
                let (name, number) = self.slots.single("length", span);
                shadow = code!(span=> #shadow; #name(__ek::sides(#first, #second).left_first()));
                order = Some(number);
            }
            (Code::fork(code_at!(span=> #left #token #right), shadow), Some(slot))
        };
        let kind = match assigns {
            true => ExprKind::Update(operator, left.1, right.1, slot, order),
            false => ExprKind::Binary(operator, left.1, right.1, slot),
        };
        Ok((code, node(span, kind)))
    }

    /// `&&` and `||`, which cannot be overloaded.
    fn lazy(&mut self, binary: &ExprBinary) -> Result<Out> {
        let (span, token) = (binary.op.span(), binary.op);
        let kind = match token {
            BinOp::And(_) => ExprKind::And,
            BinOp::Or(_) => ExprKind::Or,
            _ => return unsupported(token, "device code does not have this operator"),
        };
        let ((left, left_tree), (right, right_tree)) = (self.expr(&binary.left)?, self.expr(&binary.right)?);
        Ok((code!(span=> #left #token #right), node(span, kind(left_tree, right_tree))))
    }

    /// One side of a binary operator. If it is a literal, its type is left open.
    fn operand(&mut self, expr: &Expr) -> Result<Out> {
        match literal(expr)? {
            Some(literal) => Ok(literal),
            None => self.expr(expr),
        }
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
    pub(super) fn is_plainly_primitive(&self, expr: &tree::Expr) -> bool {
        use Operator::{Eq, Ge, Gt, Le, Lt, Ne};
        match &*expr.kind {
            ExprKind::Number(..) | ExprKind::Bool(_) | ExprKind::Cast(_, NumberType::Named(_)) => true,
            ExprKind::And(..) | ExprKind::Or(..) | ExprKind::Binary(Eq | Ne | Lt | Le | Gt | Ge, ..) => true,
            ExprKind::Unary(_, _, slot) | ExprKind::Binary(_, _, _, slot) => slot.is_none(),
            ExprKind::Local(local) => self.numbers.contains(local),
            _ => false,
        }
    }

    /// Notes that a variable bound by `pattern` to `value` is a number, if that is plain.
    pub(super) fn note_number(&mut self, pattern: &tree::Pattern, is_number: bool) {
        if let (tree::Pattern::Bind { local, by_ref: false, .. }, true) = (pattern, is_number) {
            self.numbers.insert(*local);
        }
    }
}

/// A literal has the type of the variable on the other side of the language's own operator, as in `i + 1`.
fn type_like(operand: &mut tree::Expr, other: &tree::Expr) {
    if let (Some(ty), &ExprKind::Local(local)) = (open_type(operand), &*other.kind) {
        *ty = NumberType::Like(local);
    }
}

/// An operator's slot sees the types of both sides, so a literal there needs none of its own.
fn type_by_slot(operand: &mut tree::Expr, slot: Slot, side: usize) {
    if let Some(ty) = open_type(operand) {
        *ty = NumberType::Operand(slot, side);
    }
}
