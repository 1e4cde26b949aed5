//! Sets both sides' timings side by side, in Markdown.

use anyhow::Result;

use crate::results::{Results, Row, Variant};
use crate::workloads;

/// The table for the largest scale, its means, and how the times grow if there are other scales.
pub fn render(results: &Results) -> Result<String> {
    let rows = results.full_rows()?;
    let mut text = comparison(&rows) + &means(&rows);
    if results.scales().len() > 1 {
        text += &growth(results, &rows)?;
    }
    Ok(text)
}

fn figure(variant: &Variant) -> String {
    match (variant.median(), variant.bytes) {
        (0.0, bytes) => format!("{:.1} MiB", bytes / f64::from(1 << 20)),
        (seconds, 0.0) if seconds >= 1e-3 => format!("{:.1} ms", seconds * 1e3),
        (seconds, 0.0) => format!("{:.3} µs", seconds * 1e6),
        (seconds, bytes) => format!("{:.1} GB/s", bytes / seconds / 1e9),
    }
}

fn comparison(rows: &[Row<'_>]) -> String {
    let line = |[workload, own, best, of_best, plain, of_plain]: [&str; 6]| {
        format!("| {workload:31} | {own:>12} | {best:36} | {of_best:>5} | {plain:32} | {of_plain:>5} |\n")
    };
    let mut table = line(["workload", "einkorn", "peer's best", "ratio", "peer's best plain", "ratio"]);
    table += &line(["-", "-:", "-", "-:", "-", "-:"]);
    for row in rows {
        let [[best, of_best], [plain, of_plain]] = [row.best, row.plain].map(|peer| match peer {
            Some(peer) => [format!("{} ({})", figure(peer), peer.name), format!("{:.2}", row.ratio(peer))],
            None => ["none".to_owned(), String::new()],
        });
        table += &line([&row.own.label(), &figure(row.own), &best, &of_best, &plain, &of_plain]);
    }
    table
}

/// Over the bandwidth workloads that both sides ran.
fn means(rows: &[Row<'_>]) -> String {
    let of = |name| rows.iter().filter(move |row| row.own.workload == name);
    let ratios: Vec<f64> = workloads::bandwidth()
        .filter_map(|name| of(name).filter_map(|row| Some(row.ratio(row.best?))).reduce(f64::max))
        .collect();
    if ratios.len() < 2 {
        return String::new();
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    format!(
        "\nOver {} bandwidth workloads, einkorn's best variant against the peer's best has a geometric mean of \
         {mean:.2}, and a least ratio of {:.2}.\n",
        ratios.len(),
        ratios.iter().copied().fold(f64::INFINITY, f64::min)
    )
}

fn growth(results: &Results, full: &[Row<'_>]) -> Result<String> {
    let scales = results.scales();
    let mut table = format!(
        "\nThe time for each byte, over that at scale {}. It is 1 where time grows linearly.\n\n| {:31} |",
        scales[0], "workload"
    );
    let mut smaller = Vec::new();
    for &scale in &scales[1..] {
        table += &format!(" einkorn at {scale} | peer's best at {scale} |");
        smaller.push(results.rows(scale)?);
    }
    table += &format!("\n| {:31} |{}\n", "-", " -: | -: |".repeat(smaller.len()));
    let cost = |variant: &Variant| variant.median() / variant.bytes;
    for row in full.iter().filter(|row| workloads::scales(&row.own.workload)) {
        table += &format!("| {:31} |", row.own.label());
        for rows in &smaller {
            let small = rows.iter().find(|small| small.own.label() == row.own.label());
            for pair in
                [small.map(|small| (small.own, row.own)), small.and_then(|small| small.best.zip(row.best))]
            {
                table +=
                    &pair.map_or(" |".into(), |(small, full)| format!(" {:.2} |", cost(small) / cost(full)));
            }
        }
        table += "\n";
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::Side;

    fn table(runs: &[(f64, &str, &str)]) -> Result<String> {
        let mut results = Results::default();
        for &(scale, ours, theirs) in runs {
            results.read(Side::Einkorn, scale, ours);
            results.read(Side::Peer, scale, theirs);
        }
        Ok(render(&results)?.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn ratios_use_the_median_of_valid_variants() {
        let ours = "# einkorn on Rayon, 2 threads\ntriad.plain,9,8e9\ntriad.plain,2,8e9\ntriad.plain,1,8e9\n";
        let theirs =
            "triad.plain,4,8e9,1,1\ntriad.nontemporal,1,8e9\nFAILED triad.wrong\ntriad.wrong,nan,8e9\n";
        let row = "| triad.plain | 4.0 GB/s | 8.0 GB/s (nontemporal) | 0.50 | 2.0 GB/s (plain) | 2.00 |";
        assert!(table(&[(1.0, ours, theirs)]).unwrap().ends_with(row));
    }

    #[test]
    fn different_sizes_are_not_compared() {
        let error = table(&[(1.0, "dot.plain,1,16", "dot.plain,1,128")]).unwrap_err();
        assert!(error.to_string().contains("different sizes of dot"));
    }

    #[test]
    fn the_mean_takes_each_bandwidth_workload_once() {
        let ours = "copy.a,4,8\ndot_f64.a,2,8\ndot_f64.b,1,8\nsort_u32.a,100,8";
        let text = table(&[(1.0, ours, "copy.a,1,8\ndot_f64.a,1,8\nsort_u32.a,1,8")]).unwrap();
        assert!(
            text.contains("Over 2 bandwidth") && text.ends_with("0.50, and a least ratio of 0.25."),
            "{text}"
        );
    }

    #[test]
    fn growth_is_by_the_bytes_that_were_run() {
        let small = (0.1, "dot.plain,3,1e9", "dot.plain,1,1e9");
        let text = table(&[small, (1.0, "dot.plain,16,8e9\nfootprint.memory,0,3145728", "dot.plain,8,8e9")])
            .unwrap();
        assert!(
            text.contains("| dot.plain | 0.5 GB/s |") && text.contains("| footprint.memory | 3.0 MiB |"),
            "{text}"
        );
        assert!(text.ends_with("| dot.plain | 1.50 | 1.00 |"), "{text}");
    }
}
