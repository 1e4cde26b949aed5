//! Copies and fills, between any two memories and layouts.
//!
//! Everything below the few generic functions here works on bytes, so it is compiled once.

use std::ptr::NonNull;
use std::sync::Arc;

use super::{AsView, AsViewMut};
use crate::storage::copy::{self, Manner, Operand, transfer};
use crate::storage::managed::{Destination, Intent};
use crate::storage::{Block, Owner, RawView, Span, Storage, check_runtime};
use crate::value::Encoder;
use crate::{DeviceCopy, Error, Result};

/// Copies every element of `source` to the same index of `destination`, whatever the memory and layout of each.
///
/// It comes after the launches that conflict with it, and has finished when it returns. The extents must be equal.
///
/// ```
/// use einkorn_core::{Result, View, deep_copy};
///
/// /// Fills the ghost rows of a periodic grid.
/// fn wrap_around(grid: &mut View<f64, 2>) -> Result<()> {
///     let rows = grid.extent(0);
///     let (mut ghost, rest) = grid.split_at_mut(0, 1)?;
///     deep_copy(ghost.subview_mut((0, ..))?, rest.subview((rows - 3, ..))?)
/// }
/// ```
pub fn deep_copy<T: DeviceCopy, const RANK: usize>(
    mut destination: impl AsViewMut<T, RANK>,
    source: impl AsView<T, RANK>,
) -> Result<()> {
    // SAFETY: the borrows give the destination to this call alone, and keep the source from being written.
    unsafe { views(destination.as_view_mut().raw, source.as_view().raw, Manner::Blocking) }
}

/// # Safety
///
/// The caller has `to` to itself, and nothing writes `from`.
pub(crate) unsafe fn views<T, const RANK: usize>(
    to: RawView<'_, T, RANK>,
    from: RawView<'_, T, RANK>,
    manner: Manner<'_>,
) -> Result<()> {
    if to.extents != from.extents {
        return Err(Error::ShapeMismatch {
            destination: to.label().to_string(),
            destination_extents: to.extents.to_vec(),
            source_label: from.label().to_string(),
            source_extents: from.extents.to_vec(),
        });
    }
    // SAFETY: the caller's promise, and the extents are equal.
    unsafe { spans((to.owner, Span::of(&to)), (from.owner, Span::of(&from)), manner) }
}

/// Copies a view to the host, in row-major order.
pub(super) fn to_vec<T: DeviceCopy, const RANK: usize>(from: super::ViewRef<'_, T, RANK>) -> Result<Vec<T>> {
    let (from, mut elements) = (from.raw, Vec::<T>::new());
    let len = from.len();
    elements.try_reserve_exact(len).map_err(|_| Error::OutOfMemory {
        label: from.label().to_string(),
        memory: "Host".to_owned(),
        bytes: len.saturating_mul(size_of::<T>()),
    })?;
    let room = NonNull::slice_from_raw_parts(NonNull::from(elements.spare_capacity_mut()).cast(), len);
    let to = RawView::over_slice(from.label(), room, from.extents.into(), true)?;
    // SAFETY: the room is this function's, and the source is borrowed. The copy writes all `len` elements.
    unsafe {
        views(RawView { owner: from.owner.lent(), ..to }, from, Manner::Blocking)?;
        elements.set_len(len);
    }
    Ok(elements)
}

/// Sets every element to `value`, in the order of the memory's instance.
pub(super) fn fill<T: DeviceCopy, const RANK: usize>(
    to: super::ViewMut<'_, T, RANK>,
    value: T,
) -> Result<()> {
    // These are the value's bytes with its padding cleared.
    let mut encoder = Encoder::default();
    encoder.push(&value);
    // SAFETY: the borrow is exclusive, and the words hold a valid element.
    unsafe { fill_span(to.raw.owner, Span::of(&to.raw), &encoder.words) }
}

/// Where an operand's bytes are for the length of a copy.
struct Placed<'a> {
    owner: &'a Owner,
    side: Option<Arc<Block>>,
    span: Span,
}

impl<'a> Placed<'a> {
    fn new((owner, span): (&'a Owner, Span), near: Destination<'_>, intent: Intent) -> Result<Self> {
        let Storage::Managed(sides) = &owner.storage else { return Ok(Self { owner, side: None, span }) };
        let (side, span) = sides.place(span, near, intent)?;
        Ok(Self { owner, side: Some(side), span })
    }

    fn operand(&self) -> Operand<'_> {
        Operand {
            label: &self.owner.label,
            block: self.side.as_deref().or(self.owner.block()),
            span: self.span,
        }
    }
}

fn beside(block: Option<&Block>) -> Destination<'_> {
    match block {
        Some(block) if !block.accessibility.includes_host() => Destination::Instance(block.memory.instance()),
        _ => Destination::Host,
    }
}

/// # Safety
///
/// As for [`views`], and the spans have equal extents and elements.
unsafe fn spans(to: (&Owner, Span), from: (&Owner, Span), manner: Manner<'_>) -> Result<()> {
    let mut runtime = manner.instance().map(|instance| instance.context());
    if let Some(context) = runtime {
        context.admit("copy to", &to.0.label)?;
    }
    for (owner, operation) in [(to.0, "copy to"), (from.0, "copy from")] {
        owner.admit(operation)?;
        if let Some(context) = owner.context() {
            check_runtime(context, runtime.get_or_insert(context), operation, &owner.label)?;
        }
    }
    if to.1.bytes() == 0 {
        return Ok(());
    }
    // A managed source goes to the destination's memory, and so is there for the next reader. A managed
    // destination is written where the source is. One element is not worth a side of its own.
    let single = to.1.bytes() == to.1.element;
    let stays = single || matches!(to.0.storage, Storage::Managed(_));
    let from =
        Placed::new(from, if stays { Destination::Anywhere } else { beside(to.0.block()) }, Intent::Read)?;
    let near = if single { Destination::Anywhere } else { beside(from.operand().block) };
    let to = Placed::new(to, near, Intent::Overwrite)?;
    // SAFETY: the caller's promise.
    unsafe { transfer(to.operand(), from.operand(), manner) }
}

/// # Safety
///
/// The caller has the span to itself, and `value` begins with the bytes of a valid element.
unsafe fn fill_span(owner: &Owner, span: Span, value: &[u64]) -> Result<()> {
    owner.admit("fill")?;
    if span.bytes() == 0 {
        return Ok(());
    }
    let to = Placed::new((owner, span), Destination::Anywhere, Intent::Overwrite)?;
    // SAFETY: the caller's promise.
    unsafe { copy::fill(to.operand(), value) }
}
