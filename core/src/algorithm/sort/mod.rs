//! A stable radix sort, from the lowest digit to the highest.
//!
//! A pass cuts the keys into pieces and counts each piece's digits. A scan of the counts, digit by digit and piece by
//! piece, says where each piece's keys with each digit begin. Then the pieces move their keys there.

mod key;
mod stretches;
mod tiles;

pub use key::SortKey;
use key::{DIGIT_BITS, Digit};

use crate::backend::Engine;
use crate::{
    AsViewMut, DeviceCopy, Error, ExecutionSpace, Max, Min, Result, View, ViewMut, ViewRef, deep_copy_on,
    kernel,
};

/// Sorts `keys` into ascending order. It allocates a second array of their size while it runs.
///
/// ```
/// use einkorn_core::{ExecutionSpace, Result, View, algorithm::sort};
///
/// fn median<S: ExecutionSpace>(space: &S, x: &mut View<f64, 1, S::Memory>) -> Result<f64> {
///     sort(space, &mut *x)?;
///     x.get(x.len() / 2)
/// }
/// ```
pub fn sort<K: SortKey>(space: &impl ExecutionSpace, mut keys: impl AsViewMut<K, 1>) -> Result<()> {
    let mut none = View::zeros(space, "einkorn::sort values", [0])?.erase();
    run::<K, u8, false>(space, keys.as_view_mut().erase(), none.view_mut())
}

/// Sorts `keys` into ascending order, and moves each element of `values` with its key. Equal keys keep their order.
///
/// It allocates a second array for each while it runs. To reorder several arrays, sort their indices as the values.
pub fn sort_by_key<K: SortKey, V: DeviceCopy>(
    space: &impl ExecutionSpace,
    mut keys: impl AsViewMut<K, 1>,
    mut values: impl AsViewMut<V, 1>,
) -> Result<()> {
    let (keys, values) = (keys.as_view_mut().erase(), values.as_view_mut().erase());
    if keys.len() != values.len() {
        return Err(Error::ShapeMismatch {
            destination: values.label().to_owned(),
            destination_extents: vec![values.len()],
            source_label: keys.label().to_owned(),
            source_extents: vec![keys.len()],
        });
    }
    run::<K, V, true>(space, keys, values)
}

/// One pass. The views have one length, except that those of values are empty unless `PAIRS`.
struct Pass<'a, K, V, const PAIRS: bool> {
    digit: Digit,
    keys: ViewRef<'a, K, 1>,
    values: ViewRef<'a, V, 1>,
    to_keys: ViewMut<'a, K, 1>,
    to_values: ViewMut<'a, V, 1>,
}

fn run<K: SortKey, V: DeviceCopy, const PAIRS: bool>(
    space: &impl ExecutionSpace,
    mut keys: ViewMut<'_, K, 1>,
    mut values: ViewMut<'_, V, 1>,
) -> Result<()> {
    let ordinals = kernel!(|i| (keys[i].ordinal(), keys[i].ordinal()));
    let (least, most) = space.parallel_reduce("einkorn::sort range", 0..keys.len(), (Min, Max), ordinals)?;
    if most <= least {
        return Ok(());
    }
    let passes = (most - least).ilog2() / DIGIT_BITS + 1;
    let mut spare_keys = View::unfilled(space, "einkorn::sort keys", keys.extents())?.erase();
    let mut spare_values = View::unfilled(space, "einkorn::sort values", values.extents())?.erase();
    let mut from = (keys.view_mut(), values.view_mut());
    let mut to = (spare_keys.view_mut(), spare_values.view_mut());
    for pass in 0..passes {
        let pass = Pass::<K, V, PAIRS> {
            digit: Digit { least, most, shift: pass * DIGIT_BITS },
            keys: from.0.view(),
            values: from.1.view(),
            to_keys: to.0.view_mut(),
            to_values: to.1.view_mut(),
        };
        match space.instance().executor().engine() {
            Engine::Host(_) => stretches::run(space, pass)?,
            Engine::Device(_) => tiles::run(space, pass)?,
        }
        std::mem::swap(&mut from, &mut to);
    }
    if passes % 2 == 1 {
        deep_copy_on(space, keys, &spare_keys)?;
        deep_copy_on(space, values, &spare_values)?;
    }
    Ok(())
}
