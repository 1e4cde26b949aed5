//! Elements, rows and methods of views.

use einkorn_tree::Expr;

use super::builder::{count, truth};
use super::call::Invocation;
use super::place::Intent;
use super::{Builder, Flow};
use crate::ir::view_field::{EXTENTS, LABEL, POINTER, STRIDES};
use crate::ir::{Binary, Operand, Place, SiteKind, Statement, Type, Value, ViewKind};

fn copy(place: Place) -> Operand {
    Operand::Copy(place)
}

fn extent(view: &Place, axis: usize) -> Operand {
    copy(view.part(EXTENTS).part(axis))
}

impl Builder<'_> {
    fn view_type(&self, view: &Place) -> Flow<(ViewKind, Type, usize)> {
        match view.ty.as_view() {
            Some((kind, element, rank)) => Ok((kind, element.clone(), rank)),
            None => self.mismatch("a view", &view.ty),
        }
    }

    /// The axes of an index, which is an integer or an array.
    pub(super) fn axes(&mut self, index: Operand) -> Vec<Operand> {
        match index {
            Operand::Copy(array) if matches!(array.ty, Type::Array(..)) => {
                (0..array.parts()).map(|axis| copy(array.part(axis))).collect()
            }
            single => vec![single],
        }
    }

    /// Fails the item unless each index is in bounds. One branch covers all the axes; which is to blame is
    /// worked out afterwards. The axes in `proven` are skipped in the kernel's proven form.
    pub(super) fn check_bounds(&mut self, view: &Place, index: &[(usize, Operand)], proven: u8) -> Flow<()> {
        self.check_bounds_from(None, view, index, proven)
    }

    /// The same, for indices that may have been counted from an offset view's `lower` bounds.
    fn check_bounds_from(
        &mut self,
        lower: Option<&Place>,
        view: &Place,
        index: &[(usize, Operand)],
        proven: u8,
    ) -> Flow<()> {
        let (mut outside, mut tests) = (truth(false), Vec::new());
        for (axis, position) in index {
            let mut test = self.binary(Binary::Ge, position.clone(), extent(view, *axis));
            if self.is_kernel && proven >> axis & 1 == 1 {
                let settled = self.compute(Type::BOOL, Value::Proven);
                let unsettled = self.not(settled);
                test = self.binary(Binary::BitAnd, unsettled, test);
            }
            outside = if tests.is_empty() {
                test.clone()
            } else {
                self.binary(Binary::BitOr, outside, test.clone())
            };
            tests.push(test);
        }
        let Some(((last_axis, last), earlier)) = index.split_last() else { return Ok(()) };
        let values = |axis: usize, position: &Operand| {
            let bound = lower.map(|lower| copy(lower.part(axis)));
            [count(axis), position.clone(), extent(view, axis)].into_iter().chain(bound)
        };
        self.when(outside, |this| {
            let mut blamed: Vec<_> = values(*last_axis, last).collect();
            for ((axis, position), test) in earlier.iter().zip(tests).rev() {
                for (blamed, value) in blamed.iter_mut().zip(values(*axis, position)) {
                    *blamed = this.select(test.clone(), value, blamed.clone());
                }
            }
            let kind = if lower.is_some() { SiteKind::OffsetIndex } else { SiteKind::Index };
            this.fail(kind, [copy(view.part(LABEL))].into_iter().chain(blamed).collect())
        })
    }

    /// The address that the view's strides give `index`.
    pub(super) fn locate(&mut self, view: &Place, index: &[(usize, Operand)]) -> Operand {
        let mut offset = None;
        for (axis, position) in index {
            let step = self.binary(Binary::Mul, position.clone(), copy(view.part(STRIDES).part(*axis)));
            offset = Some(match offset {
                Some(sum) => self.binary(Binary::Add, sum, step),
                None => step,
            });
        }
        let pointer = view.part(POINTER);
        self.compute(pointer.ty.clone(), Value::Offset(copy(pointer), offset.unwrap_or(count(0))))
    }

    pub(super) fn view_element(
        &mut self,
        view: &Place,
        index: &[Operand],
        proven: u8,
        intent: Intent,
    ) -> Flow<Place> {
        let (kind, ..) = self.view_type(view)?;
        let index: Vec<_> = index.iter().cloned().enumerate().collect();
        self.check_bounds(view, &index, proven)?;
        let element = self.unchecked_element(view, &index, intent)?;
        self.checked_reads.extend((kind == ViewKind::Read).then_some(element.local));
        Ok(element)
    }

    fn unchecked_element(&mut self, view: &Place, index: &[(usize, Operand)], intent: Intent) -> Flow<Place> {
        let (kind, element, _) = self.view_type(view)?;
        let pointer = self.locate(view, index);
        if kind != ViewKind::Shared {
            return Ok(self.held(pointer).deref());
        }
        let (value, site, on_race) =
            (self.variable("", element, false), self.site(SiteKind::Race), self.on_failure);
        let label = copy(view.part(LABEL));
        let [load, store] = [false, true].map(|store| Statement::Shared {
            pointer: pointer.clone(),
            value: value.clone(),
            store,
            site,
            label: label.clone(),
            on_race,
        });
        self.statements.extend((intent != Intent::Set).then_some(load));
        self.pending.extend((intent != Intent::Read).then_some(store));
        Ok(value)
    }

    /// An element of an offset view. The safe box does not cover those.
    pub(super) fn offset_element(&mut self, base: Place, index: Vec<Operand>) -> Flow<Place> {
        let (view, lower) = (self.field(base.clone(), "view")?, self.field(base, "lower")?);
        let shift = |(axis, position)| {
            let distance = self.binary(Binary::Sub, position, copy(lower.part(axis)));
            (axis, self.compute(Type::USIZE, Value::Cast(distance)))
        };
        let index: Vec<_> = index.into_iter().enumerate().map(shift).collect();
        self.view_type(&view)?;
        self.check_bounds_from(Some(&lower), &view, &index, 0)?;
        let pointer = self.locate(&view, &index);
        Ok(self.held(pointer).deref())
    }

    pub(super) fn row(
        &mut self,
        base: &Expr,
        axes: &[Option<Expr>],
        mutable: bool,
        line: u32,
    ) -> Flow<Place> {
        let view = self.place(base, Intent::Read)?.base();
        let (mut fixed, mut kept) = (Vec::new(), Vec::new());
        for (axis, index) in axes.iter().enumerate() {
            match index {
                Some(index) => fixed.push((axis, self.expr(index)?)),
                None => kept.push(axis),
            }
        }
        self.line = line;
        self.check_bounds(&view, &fixed, 0)?;
        let pointer = self.locate(&view, &fixed);
        self.derived_view(&view, if mutable { ViewKind::Write } else { ViewKind::Read }, pointer, &kept)
    }

    /// A view of the `kept` axes of `view`, starting at `pointer`.
    fn derived_view(
        &mut self,
        view: &Place,
        kind: ViewKind,
        pointer: Operand,
        kept: &[usize],
    ) -> Flow<Place> {
        let (_, element, _) = self.view_type(view)?;
        let row = self.variable("", Type::view(kind, element, kept.len()), false);
        self.store(row.part(POINTER), pointer)?;
        self.store(row.part(LABEL), copy(view.part(LABEL)))?;
        for (position, &axis) in kept.iter().enumerate() {
            for field in [EXTENTS, STRIDES] {
                self.store(row.part(field).part(position), copy(view.part(field).part(axis)))?;
            }
        }
        Ok(row)
    }
}

pub(crate) fn view_method(builder: &mut Builder<'_>, call: Invocation<'_>) -> Flow<Operand> {
    let view = &call.receiver;
    let (_, _, rank) = builder.view_type(view)?;
    let len = |builder: &mut Builder<'_>| {
        (0..rank).fold(count(1), |len, axis| builder.binary(Binary::Mul, len, extent(view, axis)))
    };
    let element = |builder: &mut Builder<'_>, index: &Operand, intent| {
        let index: Vec<_> = builder.axes(index.clone()).into_iter().enumerate().collect();
        if !call.name.ends_with("_unchecked") {
            builder.check_bounds(view, &index, 0)?;
        }
        builder.unchecked_element(view, &index, intent)
    };
    match (call.name, call.arguments.as_slice()) {
        ("extents", []) => Ok(builder.read(view.part(EXTENTS))),
        ("extent", [axis]) => {
            builder.array_element(&view.part(EXTENTS), axis.clone()).map(|place| builder.read(place))
        }
        ("len", []) => Ok(len(builder)),
        ("is_empty", []) => {
            let len = len(builder);
            Ok(builder.binary(Binary::Eq, len, count(0)))
        }
        ("view" | "view_mut", []) => {
            let kind = if call.name == "view" { ViewKind::Read } else { ViewKind::Write };
            let all: Vec<usize> = (0..rank).collect();
            builder.derived_view(view, kind, copy(view.part(POINTER)), &all).map(copy)
        }
        ("get_unchecked" | "get_unchecked_mut", [index]) => {
            let index: Vec<_> = builder.axes(index.clone()).into_iter().enumerate().collect();
            Ok(builder.locate(view, &index))
        }
        ("fetch_after", [_]) => Ok(builder.unit()),
        ("load" | "load_unchecked", [index]) => {
            element(builder, index, Intent::Read).map(|place| builder.read(place))
        }
        ("store" | "store_unchecked", [index, value]) => {
            builder.assigning(|this| {
                let place = element(this, index, Intent::Set)?;
                this.store(place, value.clone())
            })?;
            Ok(builder.unit())
        }
        _ => call.unknown(builder),
    }
}
