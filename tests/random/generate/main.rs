//! The build script, which writes a batch of random kernels twice: as plain Rust, and under einkorn's macros.
//!
//! A kernel depends on its seed alone. Every choice is made for a type that is already known, and [`scope`] keeps
//! track of borrows, so whatever is written compiles. `docs/random-kernels.md` says how to run a batch.

mod code;
mod control;
mod expr;
mod functions;
mod literal;
mod loops;
mod methods;
mod pattern;
mod scope;
mod statement;
mod types;

use std::env;
use std::error::Error;
use std::path::Path;

use scope::Generator;

/// How many bodies lie behind one `match`, and so share a `kernel!` and a compilation for the device.
const GROUP: usize = 25;

fn setting(name: &str, default: u64) -> Result<u64, String> {
    println!("cargo::rerun-if-env-changed={name}");
    match env::var(name).unwrap_or_default().trim() {
        "" => Ok(default),
        text => text.parse().map_err(|_| format!("{name} is `{text}`, but it accepts a whole number")),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (first, count) = (setting("RANDOM_SEED", 0)?, setting("RANDOM_COUNT", 100)?);
    let end = first.checked_add(count).ok_or("RANDOM_SEED + RANDOM_COUNT is too large")?;
    let (mut plain, mut translated, mut groups) = (String::new(), String::new(), String::new());
    for seeds in Vec::from_iter(first..end).chunks(GROUP) {
        let mut arms = String::new();
        for &seed in seeds {
            let mut generator = Generator::new(seed);
            arms += &format!("{seed} => {}\n", generator.kernel());
            for helper in generator.helpers {
                plain += &format!("{helper}\n");
                translated += &format!("#[device]\n{helper}\n");
            }
        }
        let closure = format!(
            "|i: usize| {{\nlet (x, y) = (inputs[i], inputs[i ^ 1]);\nlet log = &mut out[i];\n\
             match seed {{\n{arms}_ => unreachable!(),\n}}\n}}"
        );
        let (start, end) = (seeds[0], seeds[0] + seeds.len() as u64);
        plain += &format!(
            "pub fn from_{start}(item: usize, Given {{ seed, fixed, inputs, table }}: Slices, out: &mut [u64]) {{\n\
             ({closure})(item)\n}}\n"
        );
        translated += &format!(
            "pub fn from_{start}(space: &DefaultSpace, items: Range<usize>, \
             Given {{ seed, fixed, inputs, table }}: Views, out: &mut View<u64, 1>) -> einkorn::Result<()> {{\n\
             space.parallel_for(\"random\", items, kernel!({closure}))\n}}\n"
        );
        groups += &format!(
            "Group {{ seeds: {start}..{end}, plain: plain::from_{start}, translated: translated::from_{start} }},\n"
        );
    }
    let folder = env::var("OUT_DIR")?;
    for (name, text) in [("plain", plain), ("translated", translated), ("groups", format!("[\n{groups}]\n"))]
    {
        std::fs::write(Path::new(&folder).join(name).with_extension("rs"), text)?;
    }
    Ok(())
}
