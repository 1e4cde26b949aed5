//! Prints the tree of totals.

use std::cmp::Reverse;
use std::time::Duration;

use super::rows::{Kind, ROOT, Row, Totals};
use crate::text::{self, Align};

/// How many of a region's rows are printed before the rest are added up.
const SHOWN: usize = 50;
const DEEPEST_INDENT: usize = 20;

const COLUMNS: [(&str, Align); 10] = [
    ("name", Align::Left),
    ("what", Align::Left),
    ("calls", Align::Right),
    ("kernel time", Align::Right),
    ("share", Align::Right),
    ("mean", Align::Right),
    ("GB/s", Align::Right),
    ("host time", Align::Right),
    ("compile", Align::Right),
    ("shape", Align::Left),
];

enum Line {
    Row(usize),
    More(usize, Totals),
}

pub(super) fn print(rows: &[Row], elapsed: Duration) -> String {
    let mut totals: Vec<Totals> = rows.iter().map(|row| row.totals).collect();
    let mut children = vec![Vec::new(); rows.len()];
    for (at, row) in rows.iter().enumerate().skip(1).rev() {
        let inner = totals[at];
        totals[row.parent].kernel_time += inner.kernel_time;
        totals[row.parent].estimated += inner.estimated;
        totals[row.parent].compile_time += inner.compile_time;
        children[row.parent].push(at);
    }
    let whole = totals[ROOT];

    let mut cells = Vec::new();
    // Regions can nest deeper than a stack would allow a recursive walk to.
    let mut todo = vec![(0, Line::Row(ROOT))];
    while let Some((depth, line)) = todo.pop() {
        let indent = "  ".repeat(usize::saturating_sub(depth, 1).min(DEEPEST_INDENT));
        let at = match line {
            Line::Row(at) => at,
            Line::More(count, sum) => {
                cells.push(describe(format!("{indent}({count} more)"), None, &sum, &whole));
                continue;
            }
        };
        if at != ROOT {
            let label = rows[at].label.as_deref().map_or("(other labels)".to_owned(), text::printable);
            cells.push(describe(indent + &label, Some(&rows[at]), &totals[at], &whole));
        }
        let inner = &mut children[at];
        inner.sort_by_key(|&row| (Reverse((totals[row].kernel_time, totals[row].host_time)), row));
        let (shown, hidden) = inner.split_at(inner.len().min(SHOWN));
        if !hidden.is_empty() {
            todo.push((depth + 1, Line::More(hidden.len(), sum(hidden.iter().map(|&row| totals[row])))));
        }
        todo.extend(shown.iter().rev().map(|&row| (depth + 1, Line::Row(row))));
    }

    let launches =
        rows.iter().filter(|row| matches!(row.kind, Kind::Kernel { .. })).map(|row| row.totals.calls);
    let mut report = format!(
        "einkorn summary: {} in all, {} in {}",
        text::time(elapsed),
        text::time(whole.kernel_time),
        text::count(launches.sum(), "kernel"),
    );
    if !whole.compile_time.is_zero() {
        report += &format!(", {} compiling", text::time(whole.compile_time));
    }
    report.push('\n');
    if !cells.is_empty() {
        report += &text::table(COLUMNS, &cells);
    }
    if whole.estimated > 0 {
        report += &format!(
            "~ From a sample: {} of short, steady kernels went untimed. With `trace` as well, all are timed.\n",
            text::count(whole.estimated, "run")
        );
    }
    report
}

fn sum(totals: impl Iterator<Item = Totals>) -> Totals {
    totals.fold(Totals::default(), |sum, next| Totals {
        calls: sum.calls + next.calls,
        estimated: sum.estimated + next.estimated,
        kernel_time: sum.kernel_time + next.kernel_time,
        host_time: sum.host_time + next.host_time,
        compile_time: sum.compile_time + next.compile_time,
        bytes: 0,
    })
}

fn describe(name: String, row: Option<&Row>, totals: &Totals, whole: &Totals) -> [String; 10] {
    let (what, own_time) = match row.map(|row| row.kind) {
        Some(Kind::Kernel { pattern, space }) => {
            (format!("{} on {space}", pattern.name()), totals.kernel_time)
        }
        Some(Kind::Copy { to, from }) => (format!("copy {from} to {to}"), totals.host_time),
        Some(Kind::Fence { space }) => (format!("fence on {space}"), totals.host_time),
        Some(Kind::Section) => ("section".to_owned(), totals.host_time),
        Some(Kind::Region) => ("region".to_owned(), Duration::ZERO),
        None => (String::new(), Duration::ZERO),
    };
    let unless_zero =
        |time: Duration, cell: &dyn Fn() -> String| if time.is_zero() { String::new() } else { cell() };
    let time = |time: Duration| unless_zero(time, &|| text::time(time));
    let share = || format!("{:.1}%", 100.0 * totals.kernel_time.div_duration_f64(whole.kernel_time));
    let rate = || match totals.bytes {
        0 => String::new(),
        bytes => format!("{:.1}", bytes as f64 / own_time.as_nanos() as f64),
    };
    [
        name,
        what,
        totals.calls.to_string(),
        if totals.estimated > 0 { "~" } else { "" }.to_owned() + &time(totals.kernel_time),
        unless_zero(totals.kernel_time, &share),
        time(own_time.div_f64(totals.calls.max(1) as f64)),
        unless_zero(own_time, &rate),
        time(totals.host_time),
        time(totals.compile_time),
        row.and_then(|row| row.shape).map(|(_, shape)| shape.to_string()).unwrap_or_default(),
    ]
}
