//! What both sides measured in one comparison, and the file that keeps it.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};

/// A peer's variant is plain unless its name has one of these: it streams past the cache, blocks, unrolls or
/// vectorises by hand, polls, or fuses launches.
const TUNED: &[&str] = &[
    "nontemporal",
    "prefetch",
    "avx",
    "four_tables",
    "yblock32",
    "one_region",
    "one_thread",
    "vec16",
    "march",
    "intrinsics",
    "poll",
    "device_scalars",
    "graph",
    "persistent",
];

/// One comparison. As text, it is `# title` and then a line `side,scale,workload.variant,seconds,bytes` for each timing.
#[derive(Default)]
pub struct Results {
    /// The backend and what it ran on.
    pub title: String,
    variants: Vec<Variant>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Einkorn,
    Peer,
}

pub struct Variant {
    side: Side,
    pub scale: f64,
    pub workload: String,
    pub name: String,
    pub bytes: f64,
    /// One for each round. They are zero if the variant is an amount of memory.
    seconds: Vec<f64>,
}

/// One of einkorn's variants, beside the peer's fastest and its fastest plain one.
pub struct Row<'a> {
    pub own: &'a Variant,
    pub best: Option<&'a Variant>,
    pub plain: Option<&'a Variant>,
}

impl Variant {
    pub fn label(&self) -> String {
        format!("{}.{}", self.workload, self.name)
    }

    pub fn median(&self) -> f64 {
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    }
}

impl Row<'_> {
    /// The peer's time over einkorn's, so above 1 einkorn is faster.
    pub fn ratio(&self, peer: &Variant) -> f64 {
        peer.median() / self.own.median()
    }
}

impl Results {
    /// Takes the lines `workload.variant,seconds,bytes,...` from what a side printed on stderr, and einkorn's title.
    pub fn read(&mut self, side: Side, scale: f64, text: &str) {
        for line in text.lines() {
            match line.strip_prefix("# einkorn on ") {
                Some(title) => self.title = title.to_owned(),
                None => _ = self.add(side, scale, line),
            }
        }
    }

    /// Gives `None` if the line is no timing.
    fn add(&mut self, side: Side, scale: f64, line: &str) -> Option<()> {
        let mut fields = line.split(',');
        let (workload, name) = fields.next()?.split_once('.')?;
        let (seconds, bytes): (f64, f64) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        // A variant that failed validation has NaN seconds.
        if !(seconds >= 0.0 && seconds.is_finite() && bytes.is_finite()) {
            return None;
        }
        let key = (side, scale, workload, name);
        match self.variants.iter_mut().find(|old| (old.side, old.scale, &*old.workload, &*old.name) == key) {
            Some(old) => {
                old.seconds.push(seconds);
                old.bytes = old.bytes.max(bytes);
            }
            None => {
                let (workload, name) = (workload.to_owned(), name.to_owned());
                self.variants.push(Variant { side, scale, workload, name, bytes, seconds: vec![seconds] });
            }
        }
        Some(())
    }

    /// The scales that einkorn ran at, from the largest down.
    pub fn scales(&self) -> Vec<f64> {
        let own = self.variants.iter().filter(|variant| variant.side == Side::Einkorn);
        let mut scales: Vec<_> = own.map(|variant| variant.scale).collect();
        scales.sort_by(|a, b| b.total_cmp(a));
        scales.dedup();
        scales
    }

    /// A row for each of einkorn's variants at this scale, in the order that they ran.
    pub fn rows(&self, scale: f64) -> Result<Vec<Row<'_>>> {
        let of =
            |side| self.variants.iter().filter(move |variant| (variant.side, variant.scale) == (side, scale));
        let row = |own| {
            let own: &Variant = own;
            let peers = || of(Side::Peer).filter(|peer| peer.workload == own.workload);
            ensure!(
                peers().all(|peer| peer.bytes == own.bytes),
                "the two sides ran different sizes of {}: set EINKORN_BACKEND to the peer's kind of backend, \
                 and build the peer from this checkout",
                own.workload
            );
            let by_time = |a: &&Variant, b: &&Variant| a.median().total_cmp(&b.median());
            let plain = peers().filter(|peer| !TUNED.iter().any(|mark| peer.name.contains(mark)));
            Ok(Row { own, best: peers().min_by(by_time), plain: plain.min_by(by_time) })
        };
        of(Side::Einkorn).map(row).collect()
    }

    /// The rows at the largest scale.
    pub fn full_rows(&self) -> Result<Vec<Row<'_>>> {
        self.scales().first().map_or(Ok(Vec::new()), |&scale| self.rows(scale))
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# {}", self.title)?;
        for variant @ Variant { side, scale, bytes, .. } in &self.variants {
            let side = if *side == Side::Einkorn { "einkorn" } else { "peer" };
            for seconds in &variant.seconds {
                writeln!(f, "{side},{scale},{},{seconds:e},{bytes}", variant.label())?;
            }
        }
        Ok(())
    }
}

impl FromStr for Results {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        let title = lines.next().and_then(|(line, _)| line.strip_prefix("# "));
        let title = title.context("the first line is not `# title`")?.to_owned();
        let mut results = Self { title, variants: Vec::new() };
        for (line, number) in lines {
            let added = line.split_once(',').and_then(|(side, rest)| {
                let side = [("einkorn", Side::Einkorn), ("peer", Side::Peer)]
                    .iter()
                    .find(|known| known.0 == side)?
                    .1;
                let (scale, timing) = rest.split_once(',')?;
                results.add(side, scale.parse().ok().filter(|&scale| scale > 0.0)?, timing)
            });
            if added.is_none() {
                bail!("line {number} is not `side,scale,workload.variant,seconds,bytes`: {line:?}");
            }
        }
        Ok(results)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_results_load_again() {
        let mut results = Results::default();
        results.read(
            Side::Einkorn,
            0.1,
            "# einkorn on Rayon, 2 threads\ndot.plain,0.25,16,1,1\ndot.plain,0.5,16",
        );
        results.read(Side::Peer, 0.1, "# threads 2\nFAILED dot.wrong\ndot.wrong,nan,16\ndot.lanes,1,16");
        let text = "# Rayon, 2 threads\neinkorn,0.1,dot.plain,2.5e-1,16\neinkorn,0.1,dot.plain,5e-1,16\n\
                    peer,0.1,dot.lanes,1e0,16\n";
        assert_eq!(results.to_string(), text);
        assert_eq!(text.parse::<Results>().unwrap().to_string(), text);
    }

    #[test]
    fn a_bad_line_is_named() {
        for line in ["kokkos,1,dot.plain,1,16", "peer,nan,dot.plain,1,16", "peer,1,dot.plain,-1,16", "peer,1"]
        {
            let error = format!("# title\n\n{line}").parse::<Results>().err().unwrap();
            assert!(error.to_string().starts_with("line 3 is not"), "{error}");
        }
        assert!("a,b".parse::<Results>().err().unwrap().to_string().contains("`# title`"));
    }
}
