//! Programs that must not compile, each beside a twin that does.
//!
//! The modules here are the twins. A comment of this form turns the next twin into a refused program:
//!
//! ```text
//! //~ `text in the twin` => `its replacement`: part of the message
//! ```
//!
//! The test makes every replacement, checks the result as a user's crate with the dependency renamed, and wants
//! exactly one error in each changed function, with that message, on the changed line. After `~+` in place of
//! `~`, the error may be on any line of the function, and others may follow it.

#![allow(dead_code, reason = "the twins only have to compile")]

mod atomics;
mod captures;
mod language;
mod limits;
mod teams;
mod types;
mod writes;

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

struct Refusal {
    message: String,
    /// The lines on which the error may be, counted from 1.
    lines: Range<usize>,
    /// The lines of the whole function.
    function: Range<usize>,
    only: bool,
}

/// The refused form of a file of twins, with its lines where they were.
fn refuse(twins: &str) -> (String, Vec<Refusal>) {
    let mut lines: Vec<String> = twins.lines().map(str::to_owned).collect();
    let mut refusals = Vec::new();
    for (position, line) in twins.lines().enumerate() {
        let Some(rule) = line.trim().strip_prefix("//~") else { continue };
        let only = !rule.starts_with('+');
        let parts: Vec<&str> = rule.splitn(5, '`').collect();
        let [_, from, " => ", to, message] = parts[..] else { panic!("line {}: {line}", position + 1) };
        let holds = |line: &String| !line.trim().starts_with("//~") && line.contains(from);
        let changed =
            position + lines[position..].iter().position(holds).unwrap_or_else(|| panic!("no `{from}`"));
        lines[changed] = lines[changed].replacen(from, to, 1);
        let end = changed + lines[changed..].iter().position(|line| line == "}").unwrap_or(0);
        let function = position + 1..end + 2;
        let lines = if only { changed + 1..changed + 2 } else { function.clone() };
        refusals.push(Refusal {
            message: message.trim_start_matches(": ").to_owned(),
            lines,
            function,
            only,
        });
    }
    (lines.join("\n").replace("einkorn::", "renamed::"), refusals)
}

/// The file, line and text of each error in the package.
fn errors(package: &Path) -> Vec<(String, usize, String)> {
    let output = Command::new(env!("CARGO"))
        .args([
            "check",
            "--offline",
            "--examples",
            "--keep-going",
            "--message-format=json",
            "--target-dir=target",
        ])
        .current_dir(package)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("compiler-message"), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["message"].take());
    let located = messages.filter(|message| message["level"] == "error").filter_map(|message| {
        let mut span = message["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
        while !span["file_name"].as_str()?.starts_with("examples") && span["expansion"].is_object() {
            span = &span["expansion"]["span"];
        }
        let (file, line) = (span["file_name"].as_str()?, span["line_start"].as_u64()?);
        Some((file.to_owned(), line as usize, message["rendered"].as_str()?.to_owned()))
    });
    located.collect()
}

#[test]
fn each_program_is_refused_in_words() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (root, package) = (here.parent().unwrap(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("refusals"));
    let _ = fs::remove_dir_all(package.join("examples"));
    fs::create_dir_all(package.join("examples")).unwrap();
    let manifest = format!(
        "[package]\nname = \"refusals\"\nedition = \"2024\"\n[workspace]\n\
         [dependencies]\nrenamed = {{ package = \"einkorn\", path = {root:?} }}\n"
    );
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let mut expected = Vec::new();
    for entry in fs::read_dir(here.join("refusals")).unwrap().map(Result::unwrap) {
        let file = format!("examples/{}", entry.file_name().display());
        if entry.file_name() != "main.rs" {
            let (source, refusals) = refuse(&fs::read_to_string(entry.path()).unwrap());
            fs::write(package.join(&file), source + "\nfn main() {}\n").unwrap();
            expected.extend(refusals.into_iter().map(|refusal| (file.clone(), refusal)));
        }
    }
    assert!(!expected.is_empty());

    let (mut errors, mut wrong) = (errors(&package), Vec::new());
    for (file, Refusal { message, lines, function, only }) in expected {
        let found: Vec<_> =
            errors.extract_if(.., |error| error.0 == file && function.contains(&error.1)).collect();
        // The rendered text quotes the source, but never the rule's own comment line.
        let says_it = |(_, line, text): &(String, usize, String)| {
            lines.contains(line) && text.lines().any(|part| !part.contains("//~") && part.contains(&message))
        };
        if !found.iter().any(says_it) || (only && found.len() > 1) {
            let texts: String = found.into_iter().map(|error| error.2).collect();
            wrong.push(format!("{file}:{}: wanted \"{message}\", and got:\n{texts}", lines.start));
        }
    }
    wrong.extend(errors.into_iter().map(|error| format!("nothing wanted this:\n{}", error.2)));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
