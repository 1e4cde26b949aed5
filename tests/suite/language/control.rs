//! Branches, loops, jumps, and the order of evaluation.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_tests::{Fixture, cases};

use super::Log;

cases![constructs, short_circuits_skip_loads];

const LIMIT: usize = 9;

twice! { code {
    pub(super) fn branches(item: usize, log: &mut Log) {
        log.int(if item < 2 { 1 } else if item < 5 { 2 } else { 3 });
        log.int(match item { 0 => 10, 1 | 2 => 11, n @ 3..6 if n != 4 => n, 4..=7 => 13, LIMIT => 14, 10.. => 15, _ => 16 });
        log.int(match item as i32 - 6 { i32::MIN..=-4 => 0, -3 | -1 => 1, ..3 => 2, _ => 3 });
        log.int(match (item > 5, item as f32) { (true, 6.0) => 0, (false, 1.0..3.5) => 1, (_, x) => x as i32 });
        // A guard runs once for each alternative that matches.
        let chosen = match (item % 2, item % 3) { (0, n) | (n, 0 | 1) if log.int(n) == 1 => n + 1, _ => 0 };
        log.int(chosen);
        log.flag(matches!(item, 2 | 3 | 8 if item != 3));
        let half = if item & 1 == 0 { Some(item / 2) } else { None };
        if let Some(n) = half && n > 1 && let [0, rest] = [n % 2, n] { log.int(rest); } else { log.int(99); }
        let value = 'found: {
            if item == 3 { break 'found 30; }
            let item = item * 2;
            { let item = item + 1; log.int(item); }
            item
        };
        log.int(value);
        let Some(n) = half else { log.int(-1); return };
        log.int(n);
    }

    pub(super) fn loops(item: usize, log: &mut Log) {
        for k in 2..item % 5 { log.int(k); }
        for k in (-2..=item as i32 - 8).rev() { log.int(k); }
        for k in (1..item).step_by(3) { log.int(k); }
        for k in (0..item).step_by(4).rev() { log.int(k); }
        for k in (0..=item).rev().step_by(5) { log.int(k); }
        for k in 253..=u8::MAX { log.int(k); }
        for k in (i8::MIN..i8::MAX).step_by(100) { log.int(k); }
        let mut array = [item, 7, 9];
        for (k, element) in array.iter_mut().enumerate() { *element += k; }
        for element in &mut array { *element *= 2; }
        for (a, &b) in array.into_iter().zip(array.iter().rev()) { log.int(a * 100 + b); }
        for (k, a) in array.iter().copied().enumerate().rev() { log.int(k + a); }
        // The loop has its own copy of the array, of its bounds and of its variable.
        let mut end = 3;
        for a in array { array[2] = 0; log.int(a); }
        for mut k in 0..end { end += 1; k += end; log.int(k); }
        log.int(array[2]);
        'rows: for row in 0..4 {
            let mut column = 0;
            while column < 4 {
                column += 1;
                if column == 2 { continue; }
                if row + column == item { continue 'rows; }
                if row * column > item { break 'rows; }
                log.int(10 * row + column);
            }
        }
        let (mut n, mut steps) = (item + 1, 0);
        log.int(loop {
            if n == 1 { break steps; }
            (n, steps) = (if n & 1 == 0 { n / 2 } else { 3 * n + 1 }, steps + 1);
        });
        let mut rest = Some(item);
        while let Some(n) = rest { rest = log.int(n).checked_sub(5); }
        log.int(first_divisor(item + 20));
    }

    fn first_divisor(n: usize) -> usize {
        for k in 2..n {
            if n.is_multiple_of(k) { return k; }
        }
        n
    }

    fn bump(counter: &mut usize) -> usize {
        *counter += 1;
        *counter
    }

    fn digits(a: usize, b: usize, c: usize) -> usize {
        100 * a + 10 * b + c
    }

    pub(super) fn order(item: usize, log: &mut Log) {
        let mut n = item % 2;
        log.int(digits(n, bump(&mut n), n));
        log.int(n + bump(&mut n) * n);
        log.int(n.max(bump(&mut n) - 2));
        let (tuple, array) = ((n, bump(&mut n)), [bump(&mut n), n, bump(&mut n)]);
        log.int(tuple.0 + digits(array[0], array[1], array[2]));
        let (mut cells, mut k) = ([[0_usize; 8]; 8], 0);
        cells[bump(&mut k)][bump(&mut k)] = bump(&mut k);
        cells[bump(&mut k)][k] += bump(&mut k);
        for (row, cells) in cells.iter().enumerate() {
            for (column, &cell) in cells.iter().enumerate() {
                if cell != 0 { log.int(digits(row, column, cell)); }
            }
        }
        n += { n = 50; 1 };
        log.int(n);
        let both = log.flag(item & 1 == 0) && log.flag(item & 2 == 0) || log.flag(item > 8) && bump(&mut n) > 0;
        let eager = log.flag(item > 3) & log.flag(item > 6) | log.flag(!both);
        log.flag(eager); log.int(n);
        let signed = item as i32;
        log.int(-signed.pow(2) + (1 << (signed % 3)) * 7 / 2 % 5 - !signed as u8 as i32);
    }
} }

fn constructs(fixture: &Fixture) -> Result<()> {
    agree!(fixture, 12, branches, loops, order)
}

fn short_circuits_skip_loads(Fixture { space, .. }: &Fixture) -> Result<()> {
    let a = View::from_slice(space, "a", &[4, 4, 5, 5, 6])?;
    let runs = kernel!(|i| {
        let mut counter = 0;
        let starts = i == 0 || a[i - 1] != a[i];
        let ends = i + 1 < a.len() && a[i + 1] != a[i] && {
            counter += 1;
            true
        };
        [u32::from(starts), u32::from(ends), counter]
    });
    assert_eq!(space.parallel_reduce("runs", 0..5, Sum, runs)?, [3, 2, 2]);
    Ok(())
}
