//! Races, which the write rule refuses.

use einkorn::prelude::*;
use einkorn::{DefaultSpace as Space, Result};

type Line = View<f64, 1>;
type Grid = View<f64, 2>;

//~ `y[i] =` => `y[0] =`: two work items may reach the same element
fn one_element(space: &Space, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] = i as f64))
}

//~ `x[i + 1]` => `y[i + 1]`: read one view and write another
fn neighbour(space: &Space, x: &Line, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] = x[i + 1]))
}

//~+ `x[0]` => `y[0]`: two work items may reach the same element
fn fixed_element(space: &Space, x: &Line, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] -= x[0]))
}

//~ `out[order` => `y[order`: use `view.shared()`
fn computed_place(space: &Space, order: &View<usize, 1>, y: &mut Line, z: &mut Line) -> Result<()> {
    let (out, _) = (z.shared(), &y);
    space.parallel_for("", 0..9, kernel!(|i| out[order[i]] = 1.0))
}

//~ `y[i]` => `y[i / 2]`: use `view.atomic()`
fn halved_index(space: &Space, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] += 1.0))
}

//~ `m[[i, j]]` => `m[[i, i]]`: two work items may reach the same element
fn missing_axis(space: &Space, m: &mut Grid) -> Result<()> {
    space.parallel_for("", [0..9, 0..9], kernel!(|[i, j]| m[[i, j]] = j as f64))
}

//~ `|[i, j]| m[[i, j]]` => `|[i, _]| m[[i, 0]]`: two work items may reach the same element
fn ignored_axis(space: &Space, m: &mut Grid) -> Result<()> {
    space.parallel_for("", [0..9, 0..9], kernel!(|[i, j]| m[[i, j]] = 1.0))
}

//~ `= m[[i, j]]` => `= m[[j, i]]`: two work items may reach the same element
fn transposed_in_place(space: &Space, m: &mut Grid) -> Result<()> {
    space.parallel_for("", [0..9, 0..9], kernel!(|[i, j]| m[[i, j]] *= m[[i, j]]))
}

//~ `i + shift` => `i + k`: two work items may reach the same element
fn offset_that_varies(space: &Space, y: &mut Line, shift: usize) -> Result<()> {
    let body = kernel!(|i| for k in 0..2 {
        y[i + shift] += k as f64;
    });
    space.parallel_for("", 0..9, body)
}

//~ `i + shift` => `i + shifts[0]`: two work items may reach the same element
fn offset_from_an_element(space: &Space, y: &mut Line, shifts: &View<usize, 1>, shift: usize) -> Result<()> {
    space.parallel_for("", 0..shifts.len(), kernel!(|i| y[i + shift] = 1.0))
}

//~+ `let j` => `let (i, j)`: two work items may reach the same element
fn shadowed_index(space: &Space, y: &mut Line) -> Result<()> {
    let body = kernel!(|i| {
        let j = (0, 0);
        let _ = j;
        y[i] = 1.0;
    });
    space.parallel_for("", 0..9, body)
}

//~ `|i|` => `|mut i|`: two work items may reach the same element
fn mutable_index(space: &Space, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] = 1.0))
}

//~+ `y[i + $at]` => `y[$at]`: two work items may reach the same element
fn another_variable_of_the_same_name(space: &Space, y: &mut Line, i: usize) -> Result<()> {
    macro_rules! set {
        ($at:expr) => {
            space.parallel_for("", 0..9, kernel!(|i| y[i + $at] = i as f64))
        };
    }
    set!(i)
}

//~ `(i + 1) as usize` => `(i + 1) as u8 as usize`: two work items may reach the same element
fn narrowed_index(space: &Space, y: &mut Line) -> Result<()> {
    space.parallel_for("", -1..999, kernel!(|i: i64| y[(i + 1) as usize] = 1.0))
}

#[derive(Clone, Copy, Capture)]
struct Nowhere;

#[device]
impl std::ops::Add<Nowhere> for usize {
    type Output = usize;

    fn add(self, _: Nowhere) -> usize {
        0
    }
}

//~ `y[i]` => `y[i + nowhere]`: must be made of integers
fn overloaded_offset(space: &Space, x: &Line, y: &mut Line, nowhere: Nowhere) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] = x[i + nowhere]))
}

//~+ `let _ = K;` => `const K: usize = 0;`: two work items may reach the same element
fn constant_declared_inside(space: &Space, y: &mut Line) -> Result<()> {
    const K: usize = 1;
    let body = kernel!(|i| {
        y[i + K] = 1.0;
        {
            let _ = K;
            y[i + K] = 2.0;
        }
    });
    space.parallel_for("", 0..9, body)
}

#[device]
fn clear(view: &mut ViewMut<f64, 1>) {
    view[0] = 0.0;
}

//~ `m[[i, ..]]` => `m[[0, ..]]`: two work items may reach the same element
fn row_of_another_item(space: &Space, m: &mut Grid) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| clear(&mut m[[i, ..]])))
}

//~ `&mut m[[i, ..]]` => `&mut y`: every work item would write this captured value
fn whole_view(space: &Space, m: &mut Grid, y: ViewMut<f64, 1>) -> Result<()> {
    space.parallel_for("", 0..y.len(), kernel!(|i| clear(&mut m[[i, ..]])))
}

#[device]
fn first(view: ViewRef<f64, 1>) -> f64 {
    view[0]
}

//~ `x.view()` => `y.view()`: two work items may reach the same element
fn written_view_lent_whole(space: &Space, x: &Line, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] = first(x.view())))
}

//~ `y[i] +=` => `total +=`: return the value to `parallel_reduce`
fn captured_variable(space: &Space, y: &mut Line, total: f64) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] += total))
}

//~+ `= x;` => `= &*y;`: cannot borrow `*y` as mutable because it is also borrowed as immutable
fn two_names_for_one_view(space: &Space, x: &Line, y: &mut Line) -> Result<()> {
    let other = x;
    space.parallel_for("", 0..9, kernel!(|i| y[i] = other[i + 1]))
}

//~ `&mut z[i])` => `&mut y[i])`: more than once at a time
fn two_references_to_one_element(space: &Space, y: &mut Line, z: &mut Line) -> Result<()> {
    let body = kernel!(|i| {
        let (a, b) = (&mut y[i], &mut z[i]);
        *a = *b;
    });
    space.parallel_for("", 0..9, body)
}

//~+ `y: &mut Line` => `y: &Line`: cannot borrow `*y` as mutable
fn view_that_is_only_borrowed(space: &Space, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..9, kernel!(|i| y[i] = 1.0))
}

//~ `y[i] =` => `x[i] =`: a kernel writes a `View` or a `ViewMut`
fn read_only_view(space: &Space, x: ViewRef<f64, 1>, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..x.len(), kernel!(|i| y[i] = 1.0))
}

//~ `y[i] =` => `host[i] =`: is host memory
fn vector(space: &Space, host: &mut [f64], y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..host.len(), kernel!(|i| y[i] = 1.0))
}

#[device]
fn double(value: &mut f64) {
    *value *= 2.0;
}

//~ `&mut y[i]` => `&mut out[i]`: a shared view lends no references
fn reference_into_a_shared_view(space: &Space, out: Shared<f64, 1>, y: &mut Line) -> Result<()> {
    space.parallel_for("", 0..out.len(), kernel!(|i| double(&mut y[i])))
}

//~+ `View<u8, 1>` => `View<bool, 1>`: a race could leave an invalid `bool`
fn shared_flags(flags: &mut View<u8, 1>) {
    let _ = flags.shared();
}

//~ `x[i] = before` => `x[i + before as usize] = before`: two work items may reach the same element
fn scan_scatter(space: &Space, x: &mut View<u32, 1>) -> Result<u32> {
    space.parallel_scan("", 0..9, Sum, kernel!(|_| 1_u32), kernel!(|i, before: u32| x[i] = before))
}

trait Lookalike: Sized {
    fn get_unchecked(self, _index: usize) -> &'static f64 {
        &0.0
    }
}

impl Lookalike for ViewRef<'_, f64, 1> {}

//~ `x[i]` => `*x.get_unchecked(i)`: call to unsafe function
fn safe_method_with_an_unsafe_name(space: &Space, x: ViewRef<f64, 1>) -> Result<f64> {
    space.parallel_reduce("", 0..9, Sum, kernel!(|i| x[i]))
}
