//! The device library, of which a kernel includes only what it needs.

use std::collections::BTreeSet;

use super::variant::Pattern;

macro_rules! headers {
    ($($name:literal),*) => { &[$(include_str!(concat!("../device/", $name, ".hpp"))),*] };
}

const BASE: &[&str] = headers!("base");

/// The headers that generated functions call into. None needs another.
const ON_DEMAND: &[&str] = headers!("atomics", "numbers", "maths", "scatter", "shared");

/// What goes before the generated functions: every header that mentions a function that they call.
pub(super) fn prelude(used: &BTreeSet<&str>) -> String {
    let is_used = |header: &&&str| {
        let code = header.lines().map(|line| line.split("//").next().unwrap_or_default());
        let mut words = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        words.any(|word| used.contains(word))
    };
    BASE.iter().chain(ON_DEMAND.iter().filter(is_used)).flat_map(|header| [header, "\n"]).collect()
}

/// What goes after them. The last header defines `ek::run`.
pub(super) fn pattern(pattern: Pattern) -> String {
    let headers: &[&str] = match pattern {
        Pattern::For => headers!("domain", "sweep", "for"),
        Pattern::Reduce => headers!("domain", "sweep", "values", "reduce"),
        Pattern::OrderedReduce | Pattern::Scan => headers!("domain", "values", "tree", "tiles"),
        Pattern::Teams => headers!("domain", "league", "league_for"),
        Pattern::TeamReduce => headers!("domain", "values", "league", "league_reduce"),
    };
    headers.join("\n")
}
