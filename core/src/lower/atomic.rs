//! Atomic operations. Each step that touches an element is a [`Value::Atomic`]; all else here is pure.
//!
//! A scalar of 4 or 8 bytes is a *word*, on which the hardware has most operations. Any other element is a *cell*, which
//! the device library can only load and compare-exchange. Whatever is missing becomes a loop of those two.

use super::builder::{count, truth};
use super::call::Invocation;
use super::{Builder, Flow};
use crate::ir::view_field::{EXTENTS, POINTER};
use crate::ir::{Binary, Operand, Place, Scalar, Statement, Type, Unary, Value};

/// The element that an operation is on.
struct Element {
    ty: Type,
    /// What every function of the library takes first: the order and the address, and for a cell the addresses of
    /// the view's first and last elements.
    arguments: Vec<Operand>,
    releases: bool,
}

impl Element {
    fn is_word(&self) -> bool {
        self.ty.as_scalar().is_some_and(|scalar| scalar.bytes() >= 4)
    }
}

/// The library's `ACQUIRES` and `RELEASES`.
fn order([acquires, releases]: [bool; 2]) -> Operand {
    Operand::Literal(Scalar::U32, u64::from(acquires) | u64::from(releases) << 1)
}

/// Sets the bytes of a value that are not padding.
fn mark_scalars(ty: &Type, bytes: &mut [u8]) {
    match ty {
        Type::Record(record) => {
            record.offsets().for_each(|(field, at)| mark_scalars(&field.ty, &mut bytes[at..]))
        }
        Type::Array(element, length) => {
            let size = element.layout().size;
            (0..*length).for_each(|position| mark_scalars(element, &mut bytes[position * size..]));
        }
        _ => bytes[..ty.layout().size].fill(u8::MAX),
    }
}

impl Builder<'_> {
    /// Checks the index, and finds the element.
    fn atomic_element(
        &mut self,
        view: &Place,
        index: &Operand,
        ordering @ [_, releases]: [bool; 2],
    ) -> Flow<Element> {
        let Some((_, ty, rank)) = view.ty.as_view() else { return self.mismatch("a view", &view.ty) };
        let index: Vec<_> = self.axes(index.clone()).into_iter().enumerate().collect();
        self.check_bounds(view, &index, 0)?;
        let arguments = vec![order(ordering), self.locate(view, &index)];
        let mut element = Element { ty: ty.clone(), arguments, releases };
        if !element.is_word() {
            let extent = |axis| Operand::Copy(view.part(EXTENTS).part(axis));
            let last: Vec<_> =
                (0..rank).map(|axis| (axis, self.binary(Binary::Sub, extent(axis), count(1)))).collect();
            element.arguments.extend([Operand::Copy(view.part(POINTER)), self.locate(view, &last)]);
        }
        Ok(element)
    }

    /// Calls the library's `name` on the element.
    fn on_element(
        &mut self,
        name: &'static str,
        element: &Element,
        result: Type,
        rest: &[Operand],
    ) -> Operand {
        if element.ty.layout().size == 0 {
            return self.compute(result, Value::Zero);
        }
        let arguments = [&element.arguments, rest].concat();
        self.compute(result, Value::Atomic { name, arguments, locks: !element.is_word() })
    }

    fn atomic_load(&mut self, element: &Element) -> Operand {
        let name = if element.is_word() { "word_load" } else { "cell_load" };
        self.on_element(name, element, element.ty.clone(), &[])
    }

    /// Returns what the element held, and whether that was `current`.
    fn compare_exchange(
        &mut self,
        element: &Element,
        current: Operand,
        new: Operand,
    ) -> Flow<(Operand, Operand)> {
        let layout = element.ty.layout();
        if layout.size == 0 {
            return Ok((current, truth(true)));
        }
        let mut bytes = vec![0; layout.size];
        mark_scalars(&element.ty, &mut bytes);
        let piece = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64][layout.align.ilog2() as usize];
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let mask = self
            .array(bytes.chunks(layout.align).map(|bytes| Operand::Literal(piece, bits(bytes))).collect())?;
        let (name, rest) = match element.is_word() {
            true => ("word_compare_exchange", vec![current.clone(), new]),
            false => ("cell_compare_exchange", vec![current.clone(), new, mask.clone()]),
        };
        let found = self.on_element(name, element, element.ty.clone(), &rest);
        let same =
            self.compute(Type::BOOL, Value::Intrinsic("same_bits", vec![found.clone(), current, mask]));
        Ok((found, same))
    }

    /// Replaces the element with `change` of it, and returns its old value. `change` may also give a test that is
    /// false when the element can stay as it is.
    fn atomic_update(
        &mut self,
        element: &Element,
        change: impl FnOnce(&mut Self, Operand) -> Flow<(Operand, Option<Operand>)>,
    ) -> Flow<Operand> {
        let (done, kept, attempts) =
            (self.label(), self.variable("", element.ty.clone(), false), self.spill(count(0)));
        let attempt = self.nested(|this| {
            let old = this.atomic_load(element);
            this.store(kept.clone(), old.clone())?;
            let (new, needed) = change(this, old.clone())?;
            // A release has to write.
            if let Some(needed) = needed.filter(|_| !element.releases) {
                this.goto_unless(needed, done);
            }
            let (_, same) = this.compare_exchange(element, old, new)?;
            this.emit(Statement::If(same, vec![Statement::Goto(done)], Vec::new()));
            if element.ty.as_scalar().is_none() {
                this.compute(
                    Type::tuple([]),
                    Value::Intrinsic("back_off", vec![Operand::Copy(attempts.clone())]),
                );
                let more = this.binary(Binary::Add, Operand::Copy(attempts.clone()), count(1));
                this.store(attempts, more)?;
            }
            Ok(())
        })?;
        self.emit(Statement::Loop(attempt));
        self.emit(Statement::Label(done));
        Ok(self.read(kept))
    }

    /// Applies `operator`, or for `Lt` and `Gt` keeps the value that wins by it, or for `None` swaps.
    fn atomic_modify(
        &mut self,
        element: &Element,
        operator: Option<Binary>,
        value: Operand,
    ) -> Flow<Operand> {
        let is_float = element.ty.as_scalar().is_some_and(Scalar::is_float);
        let native = match operator {
            None => Some("word_swap"),
            Some(Binary::Add) => Some("word_add"),
            Some(Binary::BitAnd) => Some("word_and"),
            Some(Binary::BitOr) => Some("word_or"),
            Some(Binary::BitXor) => Some("word_xor"),
            Some(Binary::Lt) if !is_float => Some("word_min"),
            Some(Binary::Gt) if !is_float => Some("word_max"),
            Some(_) => None,
        };
        if let Some(name) = native.filter(|_| element.is_word()) {
            return Ok(self.on_element(name, element, element.ty.clone(), &[value]));
        }
        self.atomic_update(element, |this, old| match operator {
            None => Ok((value, None)),
            Some(order @ (Binary::Lt | Binary::Gt)) => {
                let better = this.binary(order, value.clone(), old.clone());
                let is_nan = this.binary(Binary::Ne, old.clone(), old.clone());
                let wins = this.binary(Binary::BitOr, better, is_nan);
                Ok((this.select(wins.clone(), value, old), Some(wins)))
            }
            Some(operator) => Ok((this.binary(operator, old, value), None)),
        })
    }

    /// `-value`, which wraps on integers of either sign.
    fn negated(&mut self, value: &Operand) -> Operand {
        match value.ty().as_scalar() {
            Some(scalar) if scalar.is_integer() => {
                self.binary(Binary::Sub, Operand::Literal(scalar, 0), value.clone())
            }
            _ => self.compute(value.ty(), Value::Unary(Unary::Neg, value.clone())),
        }
    }

    /// `Ok(value)` if `succeeded`, and otherwise `Err(value)`.
    fn outcome(&mut self, succeeded: Operand, value: Operand) -> Flow<Operand> {
        let whole = self.temporary(value.ty().result(value.ty()));
        self.emit(Statement::Assign(whole.clone(), Value::Zero));
        let [ok, err] = ["Ok", "Err"].map(|name| {
            self.nested(|this| {
                let case = this.case(&whole, name)?;
                this.store(whole.part(case.fields.start), value.clone())?;
                case.tag.map_or(Ok(()), |tag| this.store(whole.part(0), tag))
            })
        });
        self.emit(Statement::If(succeeded, ok?, err?));
        Ok(Operand::Copy(whole))
    }
}

/// `ordering` says whether it acquires, and whether it releases.
pub(crate) fn atomic_method(
    builder: &mut Builder<'_>,
    call: Invocation<'_>,
    ordering: [bool; 2],
) -> Flow<Operand> {
    match (call.name, call.arguments.as_slice()) {
        // The order is in the Rust type only.
        ("ordered", [_]) => Ok(builder.read(call.receiver)),
        ("order_accesses", []) => {
            let fence =
                Value::Atomic { name: "ordering_fence", arguments: vec![order(ordering)], locks: false };
            Ok(builder.compute(Type::tuple([]), fence))
        }
        (_, [index, rest @ ..]) => {
            let element = builder.atomic_element(&call.receiver, index, ordering)?;
            operation(builder, &call, &element, rest)
        }
        _ => call.unknown(builder),
    }
}

fn operation(
    builder: &mut Builder<'_>,
    call: &Invocation<'_>,
    element: &Element,
    rest: &[Operand],
) -> Flow<Operand> {
    let (operator, value) = match (call.name, rest) {
        ("load", []) => return Ok(builder.atomic_load(element)),
        ("store", [_]) if element.is_word() => {
            return Ok(builder.on_element("word_store", element, Type::tuple([]), rest));
        }
        ("store", [value]) => {
            return builder.atomic_modify(element, None, value.clone()).map(|_| builder.unit());
        }
        ("compare_exchange", [current, new]) => {
            let (found, same) = builder.compare_exchange(element, current.clone(), new.clone())?;
            return builder.outcome(same, found);
        }
        ("update", [change]) => {
            let change = builder.spill(change.clone());
            return builder.atomic_update(element, |this, old| Ok((this.apply(change, vec![old])?, None)));
        }
        ("swap", [value]) => (None, value.clone()),
        ("fetch_add", [value]) => (Some(Binary::Add), value.clone()),
        ("fetch_sub", [value]) => (Some(Binary::Add), builder.negated(value)),
        ("fetch_min", [value]) => (Some(Binary::Lt), value.clone()),
        ("fetch_max", [value]) => (Some(Binary::Gt), value.clone()),
        ("fetch_and", [value]) => (Some(Binary::BitAnd), value.clone()),
        ("fetch_or", [value]) => (Some(Binary::BitOr), value.clone()),
        ("fetch_xor", [value]) => (Some(Binary::BitXor), value.clone()),
        _ => return call.unknown(builder),
    };
    builder.atomic_modify(element, operator, value)
}

/// A backend may point the view at a private copy, but the additions are atomic either way.
pub(crate) fn scatter_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let [index, value] = call.arguments.as_slice() else { return call.unknown(builder) };
    let element = builder.atomic_element(&call.receiver, index, [false; 2])?;
    let value = if call.name == "sub" { builder.negated(value) } else { value.clone() };
    // Adding a float is dear enough that zeros, such as forces beyond a cutoff, are worth leaving out.
    let needed = match value.ty().as_scalar().filter(|scalar| scalar.is_float()) {
        Some(float) => builder.binary(Binary::Ne, value.clone(), Operand::Literal(float, 0)),
        None => truth(true),
    };
    builder.when(needed, |this| {
        match element.is_word() {
            true => this.on_element("word_accumulate", &element, Type::tuple([]), &[value]),
            false => this.atomic_modify(&element, Some(Binary::Add), value)?,
        };
        Ok(())
    })?;
    Ok(builder.unit())
}

/// `is_ok` and `is_err`.
pub(crate) fn outcome_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    match builder.case(&call.receiver, if call.name == "is_ok" { "Ok" } else { "Err" })?.tag {
        Some(tag) => Ok(builder.binary(Binary::Eq, Operand::Copy(call.receiver.part(0)), tag)),
        None => call.unknown(builder),
    }
}
