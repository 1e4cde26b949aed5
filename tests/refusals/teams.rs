//! Races within a team and between teams, and nested loops that would escape the write rule.

use einkorn::prelude::*;
use einkorn::{DefaultSpace as Space, PerThread, Result};

type Grid = View<f64, 2>;
type Cube = View<f64, 3>;
type Line = Scratch<f64, 1>;

//~ `y[[m, i]]` => `y[[0, i]]`: two teams may reach the same element
fn without_the_league(space: &Space, y: &mut Grid) -> Result<()> {
    space.parallel_for(
        "",
        Teams::new(9),
        kernel!(|team: Team, m| team.for_each(0..9, |i| y[[m, i]] = m as f64)),
    )
}

//~ `y[[m, i]]` => `y[[m, 0]]`: two threads of a team may reach the same element
fn without_the_item(space: &Space, y: &mut Grid) -> Result<()> {
    space.parallel_for(
        "",
        Teams::new(9),
        kernel!(|team: Team, m| team.for_each(0..9, |i| y[[m, i]] = i as f64)),
    )
}

//~ `other[i - 1]` => `line[i - 1]`: read neighbours in a later loop
fn neighbour_in_scratch(space: &Space, line: &mut Line, other: &mut Line) -> Result<()> {
    let shift = kernel!(|team: Team, _| {
        team.for_each(0..9, |i| other[i] = 1.0);
        team.for_each(1..9, |i| line[i] = other[i - 1]);
    });
    space.parallel_for("", Teams::new(9), shift)
}

//~ `line[i] += before` => `line[i + 1] += before`: two threads of a team may reach the same element
fn scan_is_one_loop(space: &Space, line: &mut Line) -> Result<()> {
    let prefix = kernel!(|team: Team, _| team.scan(0..9, Sum, |i| line[i], |i, before| line[i] += before));
    space.parallel_reduce("", Teams::new(9), Sum, prefix).map(drop)
}

//~ `start + i` => `own + i`: two threads of a team may reach the same element
fn offset_of_the_item(space: &Space, line: &mut Line) -> Result<()> {
    let moved = kernel!(|team: Team, m| {
        let start = 2 * m;
        team.for_each(0..9, |i| {
            let own = start - i;
            line[start + i] = own as f64;
        });
    });
    space.parallel_for("", Teams::new(9), moved)
}

//~ `y[[m, j, k]]` => `y[[m, j, 0]]`: two lanes of a thread may reach the same element
fn without_the_lane(space: &Space, y: &mut Cube) -> Result<()> {
    let fill = kernel!(|team: Team, m| {
        team.for_each(0..9, |thread, j| thread.for_each(0..9, |k| y[[m, j, k]] = k as f64));
    });
    space.parallel_for("", Teams::new(9), fill)
}

//~+ `Scratch<f64, 1, PerThread>` => `Line`: memory of a thread's own is `Scratch::per_thread`
fn team_scratch_as_a_threads(space: &Space, own: &mut Scratch<f64, 1, PerThread>) -> Result<()> {
    let fill =
        kernel!(|team: Team, _| team.for_each(0..9, |thread, _| thread.for_each(0..9, |k| own[k] = 1.0)));
    space.parallel_for("", Teams::new(9), fill)
}

//~ `team.for_each(0..9, |_| own[0] = 1.0)` => `own[0] = 1.0`: can be used only inside a team's loop
fn thread_scratch_in_team_code(space: &Space, own: &mut Scratch<f64, 1, PerThread>) -> Result<()> {
    space.parallel_for("", Teams::new(9), kernel!(|team: Team, _| team.for_each(0..9, |_| own[0] = 1.0)))
}

//~ `sum += team.reduce(0..9, Sum, |i| i)` => `team.for_each(0..9, |i| sum += i)`: cannot change a variable from outside
fn outer_variable(space: &Space) -> Result<usize> {
    let total = kernel!(|team: Team, m| {
        let mut sum = m;
        sum += team.reduce(0..9, Sum, |i| i);
        sum
    });
    space.parallel_reduce("", Teams::new(9), Sum, total)
}

//~ `line[i] = own[i]` => `own[i] = line[i]`: cannot change an array from outside
fn outer_array(space: &Space, line: &mut Line) -> Result<()> {
    let fill = kernel!(|team: Team, _| {
        let mut own = [0.0; 9];
        (own[0], line[0]) = (1.0, 1.0);
        team.for_each(0..9, |i| line[i] = own[i]);
    });
    space.parallel_for("", Teams::new(9), fill)
}

//~+ `let first = line[0]` => `let first = &line[0]`: cannot borrow
fn reference_across_a_loop(space: &Space, line: &mut Line) -> Result<()> {
    let scale = kernel!(|team: Team, _| {
        let first = line[0];
        team.for_each(0..9, |i| line[i] = first + 1.0);
    });
    space.parallel_for("", Teams::new(9), scale)
}

//~+ `|i: usize| x[[0, i]]` => `|i: usize| line[i + 1]`: cannot borrow
fn closure_from_outside(space: &Space, x: &Grid, line: &mut Line) -> Result<()> {
    let shift = kernel!(|team: Team, _| {
        let next = |i: usize| x[[0, i]];
        team.for_each(0..9, |i| line[i] = next(i));
    });
    space.parallel_for("", Teams::new(9), shift)
}

//~+ `row[i] *= row[i]` => `row[i] *= row[0]`: two items of the nested loop may reach the same element
#[device]
fn square(team: Team, row: &mut ViewMut<f64, 1>) {
    team.for_each(0..row.len(), |i| row[i] *= row[i]);
}

//~+ `thread.for_each` => `team.for_each`: a team cannot be used inside a closure or one of its own loops
fn inside_its_own_level(space: &Space) -> Result<()> {
    let twice = kernel!(|team: Team, _| team.for_each(0..9, |thread, _| thread.for_each(0..9, |_| {})));
    space.parallel_for("", Teams::new(9), twice)
}

//~+ `|_| {}` => `|_| thread.for_each(0..9, |_| {})`: a vector loop is the innermost
#[device]
fn a_fourth_level(thread: Thread) {
    thread.for_each(0..9, |_| {});
}

//~+ `team.size()` => `team`: can only be called on, or handed to a `#[device]` function
fn alias(space: &Space) -> Result<()> {
    let copied = kernel!(|team: Team, _| {
        let _copy = team.size();
    });
    space.parallel_for("", Teams::new(9), copied)
}

//~+ `|i| body(i + 1)` => `body`: write the closure in place
fn closure_by_name(space: &Space) -> Result<()> {
    let named = kernel!(|team: Team, _| {
        let body = |i: usize| assert!(i < 10);
        team.for_each(0..9, |i| body(i + 1));
    });
    space.parallel_for("", Teams::new(9), named)
}

//~+ `team.for_each(0..9` => `team.for_each(9`: a nested loop runs over `a..b`
fn count_for_a_range(space: &Space) -> Result<()> {
    space.parallel_for("", Teams::new(9), kernel!(|team: Team, _| team.for_each(0..9, |_| {})))
}

//~+ `|_: Team, _|` => `|_, _: Team|`: takes the team and then its index
fn team_comes_first(space: &Space) -> Result<()> {
    space.parallel_for("", Teams::new(9), kernel!(|_: Team, _| {}))
}

//~+ `u8` => `bool`: bool
fn elements_take_any_bits() {
    let _flags = Scratch::<u8, 1>::per_team([9]);
}
