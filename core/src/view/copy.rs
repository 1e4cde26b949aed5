//! Copies between views.

use std::ptr::NonNull;

use super::{AsView, AsViewMut, RawView};
use crate::backend::Transfer;
use crate::{DeviceCopy, Error, Result};

/// Copies every element of `source` to `destination`, whatever memory each is in.
pub fn deep_copy<T: DeviceCopy, const RANK: usize>(
    mut destination: impl AsViewMut<T, RANK>,
    source: impl AsView<T, RANK>,
) -> Result<()> {
    let (to, from) = (destination.as_view_mut().raw, source.as_view().raw);
    if to.extents != from.extents {
        return Err(Error::ShapeMismatch {
            destination: to.label().to_string(),
            destination_extents: to.extents.to_vec(),
            source_label: from.label().to_string(),
            source_extents: from.extents.to_vec(),
        });
    }
    upload(to, &to_vec(from)?)
}

pub(super) fn upload<T, const RANK: usize>(to: RawView<'_, T, RANK>, elements: &[T]) -> Result<()> {
    transfer(to, NonNull::from(elements).cast(), false)
}

pub(super) fn to_vec<T, const RANK: usize>(from: RawView<'_, T, RANK>) -> Result<Vec<T>> {
    let len = from.extents.iter().product();
    let mut elements = Vec::with_capacity(len);
    transfer(from, NonNull::from(elements.spare_capacity_mut()).cast(), true)?;
    // SAFETY: the transfer wrote `len` elements.
    unsafe { elements.set_len(len) };
    Ok(elements)
}

fn transfer<T, const RANK: usize>(
    view: RawView<'_, T, RANK>,
    host: NonNull<u8>,
    to_host: bool,
) -> Result<()> {
    let (memory, address, bytes) = (view.owner.memory(), view.owner.address(), view.owner.bytes());
    memory.instance().context().admit("copy", view.label())?;
    if bytes == 0 {
        return Ok(());
    }
    let (destination, source) = if to_host { (host, address) } else { (address, host) };
    // SAFETY: a view is one whole allocation, and both callers give a host buffer of its size.
    unsafe { memory.allocator().copy(Transfer { destination, source, bytes, to_host, from_host: !to_host }) }
}
