//! A folder of saved comparisons, with the tables and the chart of them all.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::results::Results;
use crate::{chart, table};

/// Saves a comparison under a name that is made from its title, in place of any earlier one.
pub fn save(folder: &Path, results: &Results) -> Result<()> {
    let words = results.title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_lowercase();
    ensure!(!name.is_empty(), "einkorn did not start, so there are no results to save");
    write(&folder.join(name + ".csv"), &results.to_string())
}

/// Writes `tables.md` and `chart.svg` from every `.csv` file, in the order of their names.
pub fn draw(folder: &Path) -> Result<()> {
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>();
    let mut files = list().with_context(|| format!("cannot read the folder {}", folder.display()))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "csv"));
    files.sort();
    ensure!(!files.is_empty(), "{} has no saved results (*.csv)", folder.display());

    let (mut runs, mut tables) =
        (Vec::new(), "# Benchmark results\n\n![The ratios below](chart.svg)\n".to_owned());
    for file in files {
        let load = || -> Result<_> {
            let results: Results = fs::read_to_string(&file)?.parse()?;
            Ok((table::render(&results)?, results))
        };
        let (table, results) = load().with_context(|| format!("cannot load {}", file.display()))?;
        tables += &format!("\n## {}\n\n{table}", results.title);
        runs.push(results);
    }
    write(&folder.join("tables.md"), &tables)?;
    write(&folder.join("chart.svg"), &chart::render(&runs)?)
}

fn write(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}
