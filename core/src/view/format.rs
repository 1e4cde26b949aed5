//! Views as text.

use std::fmt::{self, Debug, Display, Formatter};

use super::{View, ViewMut, ViewRef};
use crate::storage::RawView;
use crate::{DeviceCopy, Error};

/// A view with more elements than this shows only the ends of its long axes.
const SHOWN_WHOLE: usize = 500;
/// How many indices each end has.
const END: usize = 3;

pub(crate) fn describe<T, const RANK: usize>(
    name: &str,
    raw: RawView<'_, T, RANK>,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    f.debug_struct(name)
        .field("label", raw.label())
        .field("memory", &raw.owner.memory_name())
        .field("extents", &raw.extents)
        .field("strides", &raw.strides)
        .finish()
}

pub(crate) fn show<T: DeviceCopy + Display, const RANK: usize>(
    view: ViewRef<'_, T, RANK>,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let (extents, mut elements) = (view.extents(), Vec::new());
    if view.is_empty() {
        return write!(f, "{:[<RANK$}{:]<RANK$}", "", "");
    }
    let elided = extents.map(|extent| view.len() > SHOWN_WHOLE && extent > 2 * END);
    match gather(view, elided, 0, &mut elements) {
        Ok(()) => nest(&extents, &elided, 0, &mut elements.iter(), f),
        Err(error) => {
            // Formatting cannot return a kernel's failure, and the program must still hear of it.
            if let (Error::Kernel(_), Some(instance)) = (&error, view.raw.owner.instance()) {
                instance.queue().keep(error.clone());
            }
            write!(f, "<{error}>")
        }
    }
}

/// Appends the elements that are shown, in row-major order. The axes before `axis` have extent 1.
fn gather<T: DeviceCopy, const RANK: usize>(
    view: ViewRef<'_, T, RANK>,
    elided: [bool; RANK],
    axis: usize,
    elements: &mut Vec<T>,
) -> crate::Result<()> {
    if !elided[axis..].contains(&true) {
        elements.extend(view.to_vec()?);
        return Ok(());
    }
    let extent = view.extent(axis);
    let ends = if elided[axis] { [0..END, extent - END..extent] } else { [0..extent, 0..0] };
    let step = if elided[axis + 1..].contains(&true) { 1 } else { END };
    for start in ends.into_iter().flat_map(|end| end.step_by(step)) {
        let mut part = view.extents().map(|extent| 0..extent);
        part[axis] = start..start + step;
        gather(view.subview(part)?, elided, axis + 1, elements)?;
    }
    Ok(())
}

fn nest<T: Display>(
    extents: &[usize],
    elided: &[bool],
    axis: usize,
    elements: &mut std::slice::Iter<'_, T>,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let Some(&extent) = extents.get(axis) else {
        return elements.next().map_or(Ok(()), |element| element.fmt(f));
    };
    let separator = match extents.len() - 1 - axis {
        0 => ", ".to_owned(),
        inner => format!(",{}{}", "\n".repeat(inner), " ".repeat(axis + 1)),
    };
    f.write_str("[")?;
    for shown in 0..if elided[axis] { 2 * END } else { extent } {
        if shown > 0 {
            f.write_str(&separator)?;
        }
        if elided[axis] && shown == END {
            write!(f, "...{separator}")?;
        }
        nest(extents, elided, axis + 1, elements, f)?;
    }
    f.write_str("]")
}

macro_rules! formats {
    ($($name:literal $view:ty),*) => {$(
        /// Shows the label, memory, extents and strides. It never waits or copies.
        impl<T, const RANK: usize, M> Debug for $view {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                describe($name, self.view().raw, f)
            }
        }

        /// Shows the elements, wherever they are, each with the given width and precision. Of a large view it copies
        /// and shows only the corners.
        impl<T: DeviceCopy + Display, const RANK: usize, M> Display for $view {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                show(self.view().erase(), f)
            }
        }
    )*};
}

formats!("View" View<T, RANK, M>, "ViewRef" ViewRef<'_, T, RANK, M>, "ViewMut" ViewMut<'_, T, RANK, M>);
