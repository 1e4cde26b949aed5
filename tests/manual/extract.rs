//! Writes each Rust sample of the manual as a module, named after its page and line, for `samples.rs` to include.
//!
//! A sample with a `main` is run. Any other is the body of a function that has the prelude, the items of `samples.rs`,
//! and the parameters `runtime`, `space`, `n` and `m`. A comment above the sample, which readers do not see, adds more:
//!
//! ```text
//! <!-- given x: View<f64, 1>, mut y: View<f64, 1> -->
//! ```

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn module(name: &str, given: &str, code: &str) -> String {
    if code.contains("fn main()") {
        format!("mod {name} {{\n{code}\n#[test]\nfn runs() {{ main().unwrap() }}\n}}\n")
    } else {
        format!(
            "mod {name} {{\nuse super::*;\n\
             fn sample(runtime: Runtime, space: DefaultSpace, n: usize, m: usize, {given}) -> Result<()> {{\n\
             {code}\nOk(())\n}}\n}}\n"
        )
    }
}

fn modules(page: &Path) -> Result<String, Box<dyn Error>> {
    let text = fs::read_to_string(page)?;
    let stem = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
    let (mut lines, mut above, mut modules) = (text.lines().map(str::trim_start).zip(1..), "", String::new());
    while let Some((line, number)) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let code: Vec<_> =
                lines.by_ref().map(|(line, _)| line).take_while(|&line| line != "```").collect();
            if language == "rust" {
                let given = above.strip_prefix("<!-- given ").and_then(|rest| rest.strip_suffix("-->"));
                modules += &module(&format!("{stem}_{number}"), given.unwrap_or(""), &code.join("\n"));
            } else if language.is_empty() || language.starts_with("rust") || language == "rs" {
                Err(format!("{}:{number}: mark the block `rust`, or else `text`", page.display()))?;
            }
        }
        above = line;
    }
    Ok(modules)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut pages = vec!["../../README.md".into(), "../../CONTRIBUTING.md".into()];
    for entry in fs::read_dir("../../docs")? {
        pages.extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|end| end == "md")));
    }
    pages.sort();
    for watched in ["README.md", "CONTRIBUTING.md", "docs"] {
        println!("cargo::rerun-if-changed=../../{watched}");
    }
    let samples: String = pages.iter().map(|page| modules(page)).collect::<Result<_, _>>()?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("samples.rs"), samples)?)
}
