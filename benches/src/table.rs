//! Reads both sides' timings, and sets them side by side.

use anyhow::{Result, ensure};

/// A peer's variant is plain unless its name has one of these: it streams past the cache, blocks or unrolls by hand,
/// polls, or fuses launches.
const TUNED: &[&str] = &[
    "nontemporal",
    "prefetch",
    "yblock32",
    "one_region",
    "one_thread",
    "vec16",
    "march",
    "poll",
    "device_scalars",
    "graph",
    "persistent",
];

/// Every variant that one side has run, in order.
#[derive(Default)]
pub struct Timings(Vec<Variant>);

struct Variant {
    workload: String,
    name: String,
    bytes: f64,
    /// One for each round.
    seconds: Vec<f64>,
}

impl Variant {
    fn median(&self) -> f64 {
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    }

    fn figure(&self) -> String {
        match self.bytes {
            0.0 => format!("{:.3} µs", self.median() * 1e6),
            bytes => format!("{:.1} GB/s", bytes / self.median() / 1e9),
        }
    }
}

impl Timings {
    /// Takes the lines `workload.variant,seconds,bytes,...`. A variant that failed validation has NaN seconds.
    pub fn read(&mut self, text: &str) {
        for line in text.lines() {
            let [name, seconds, bytes, ..] = line.split(',').collect::<Vec<_>>()[..] else { continue };
            let (Some((workload, name)), Ok(seconds), Ok(bytes)) =
                (name.split_once('.'), seconds.parse::<f64>(), bytes.parse())
            else {
                continue;
            };
            match self.0.iter_mut().find(|known| known.workload == workload && known.name == name) {
                _ if seconds.is_nan() => {}
                Some(known) => known.seconds.push(seconds),
                None => self.0.push(Variant {
                    workload: workload.into(),
                    name: name.into(),
                    bytes,
                    seconds: vec![seconds],
                }),
            }
        }
    }

    fn fastest(&self, workload: &str, eligible: impl Fn(&str) -> bool) -> Option<&Variant> {
        let variants =
            self.0.iter().filter(|variant| variant.workload == workload && eligible(&variant.name));
        variants.min_by(|a, b| a.median().total_cmp(&b.median()))
    }
}

/// A Markdown table. A ratio is the peer's time over einkorn's, so above 1 einkorn is faster.
pub fn render(ours: &Timings, theirs: &Timings) -> Result<String> {
    let row = |[workload, own, best, of_best, plain, of_plain]: [&str; 6]| {
        format!("| {workload:26} | {own:>12} | {best:36} | {of_best:>5} | {plain:32} | {of_plain:>5} |\n")
    };
    let mut table = row(["workload", "einkorn", "peer's best", "ratio", "peer's best plain", "ratio"]);
    table += &row(["-", "-:", "-", "-:", "-", "-:"]);
    for own in &ours.0 {
        let best = theirs.fastest(&own.workload, |_| true);
        let plain = theirs.fastest(&own.workload, |name| !TUNED.iter().any(|mark| name.contains(mark)));
        ensure!(
            best.is_none_or(|best| best.bytes == own.bytes),
            "the two sides ran different sizes of {}: set EINKORN_BACKEND to the peer's kind of backend",
            own.workload
        );
        let [[best, of_best], [plain, of_plain]] = [best, plain].map(|peer| match peer {
            Some(peer) => {
                [format!("{} ({})", peer.figure(), peer.name), format!("{:.2}", peer.median() / own.median())]
            }
            None => ["none".to_owned(), String::new()],
        });
        table += &row([
            &format!("{}.{}", own.workload, own.name),
            &own.figure(),
            &best,
            &of_best,
            &plain,
            &of_plain,
        ]);
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(ours: &str, theirs: &str) -> Result<String> {
        let [mut own, mut peer] = [Timings::default(), Timings::default()];
        own.read(ours);
        peer.read(theirs);
        Ok(render(&own, &peer)?.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn ratios_use_the_median_of_valid_variants() {
        let ours =
            "# einkorn on Rayon, concurrency 2\ntriad.plain,9,8e9\ntriad.plain,2,8e9\ntriad.plain,1,8e9\n";
        let theirs =
            "triad.plain,4,8e9,1,1\ntriad.nontemporal,1,8e9\nFAILED triad.wrong\ntriad.wrong,nan,8e9\n";
        let row = "| triad.plain | 4.0 GB/s | 8.0 GB/s (nontemporal) | 0.50 | 2.0 GB/s (plain) | 2.00 |";
        assert!(table(ours, theirs).unwrap().ends_with(row));
    }

    #[test]
    fn different_sizes_are_not_compared() {
        let error = table("dot.plain,1,16", "dot.plain,1,128").unwrap_err();
        assert!(error.to_string().contains("different sizes of dot"));
    }
}
