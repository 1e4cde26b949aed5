//! Labels, sizes and times as text.

use std::ffi::CString;
use std::fmt::Write;
use std::time::Duration;

/// The most bytes of a label that a report keeps.
pub(crate) const LABEL_BYTES: usize = 255;

/// At most the first `bytes` bytes of `text`, in whole characters.
pub(crate) fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// `label` for a C library, in at most `bytes` bytes before the terminator.
///
/// A NUL would end it early, so it is spelled out. The stock kernel timer exits on an empty name.
pub(crate) fn c_label(label: &str, bytes: usize) -> CString {
    c_text(if label.is_empty() { "(unlabelled)" } else { label }, bytes)
}

/// As [`c_label`], for text that may be empty.
pub(crate) fn c_text(text: &str, bytes: usize) -> CString {
    CString::new(clip(&text.replace('\0', "\\0"), bytes)).expect("every NUL was replaced")
}

/// `label` on one line, with no character that a terminal would obey.
pub(crate) fn printable(label: &str) -> String {
    if label.is_empty() {
        return "(unlabelled)".to_owned();
    }
    label.chars().fold(String::new(), |mut text, c| {
        if c.is_control() {
            text.extend(c.escape_debug())
        } else {
            text.push(c)
        }
        text
    })
}

pub(crate) fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds >= 1.0 => format!("{seconds:.2} s"),
        seconds if seconds >= 1e-3 => format!("{:.2} ms", seconds * 1e3),
        seconds => format!("{:.2} us", seconds * 1e6),
    }
}

pub(crate) fn size(bytes: u128) -> String {
    let units = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];
    match units.into_iter().find(|&(_, shift)| bytes >> shift > 0) {
        Some((unit, shift)) => format!("{:.1} {unit}", bytes as f64 / (1_u64 << shift) as f64),
        None => format!("{bytes} B"),
    }
}

/// `1 view`, `2 views`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

/// Lines up `rows` under their headings, leaving out columns that are empty.
pub(crate) fn table<const N: usize>(columns: [(&str, Align); N], rows: &[[String; N]]) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        match rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0) {
            0 => 0,
            widest => widest.max(columns[column].0.len()),
        }
    });
    let headings = columns.map(|(heading, _)| heading.to_owned());
    let mut text = String::new();
    for row in std::iter::once(&headings).chain(rows) {
        for ((cell, width), (_, align)) in row.iter().zip(widths).zip(columns) {
            _ = match align {
                _ if width == 0 => Ok(()),
                Align::Left => write!(text, "  {cell:<width$}"),
                Align::Right => write!(text, "  {cell:>width$}"),
            };
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}
