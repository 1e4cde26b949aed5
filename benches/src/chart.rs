//! Draws the ratios of several comparisons in one SVG chart: a line for each variant, and a panel for each comparison.

use anyhow::Result;
use svg::Document;
use svg::node::element::{Circle, Group, Rectangle, Text};

use crate::results::{Results, Row};

const LABELS: f64 = 215.0;
const PANEL: f64 = 300.0;
const TOP: f64 = 92.0;
const LINE: f64 = 17.0;
/// The width of a factor of two. A panel shows ratios from a quarter to four.
const OCTAVE: f64 = 56.0;

pub fn render(runs: &[Results]) -> Result<String> {
    let panels = runs.iter().map(Results::full_rows).collect::<Result<Vec<_>>>()?;
    // A variant that an earlier panel lacks goes after the one that it followed.
    let mut labels = Vec::new();
    for rows in &panels {
        let mut next = 0;
        for label in rows.iter().filter(|row| row.best.is_some()).map(|row| row.own.label()) {
            next = 1 + labels.iter().position(|known| *known == label).unwrap_or_else(|| {
                labels.insert(next, label);
                next
            });
        }
    }
    let width = LABELS + PANEL * runs.len().max(2) as f64;
    let height = TOP + LINE * labels.len() as f64 + 10.0;
    let key = "A bar is against the peer's best variant, and a ring against its best plain one. Right of 1, einkorn is faster.";
    let mut chart = Document::new()
        .set("viewBox", (0, 0, width, height))
        .set("width", width)
        .set("font-family", "sans-serif")
        .set("font-size", 11)
        .add(rectangle(0.0, 0.0, width, height, "white"))
        .add(text("einkorn's speed, relative to hand-written code", 10.0, 22.0, "start").set("font-size", 15))
        .add(text(key, 10.0, 41.0, "start").set("fill", "#555"));
    for (line, label) in labels.iter().enumerate() {
        let y = TOP + LINE * line as f64;
        chart = chart.add(rectangle(0.0, y, width, LINE, ["#f3f3f3", "white"][line % 2])).add(text(
            label,
            LABELS - 10.0,
            y + 12.5,
            "end",
        ));
    }
    for (number, (run, rows)) in runs.iter().zip(&panels).enumerate() {
        let left = LABELS + PANEL * number as f64;
        chart = chart.add(panel(&run.title, rows, &labels).set("transform", format!("translate({left})")));
    }
    Ok(format!("{chart}\n"))
}

fn panel(title: &str, rows: &[Row<'_>], labels: &[String]) -> Group {
    let x = |ratio: f64| (10.0 + OCTAVE * (2.0 + ratio.log2().clamp(-2.0, 2.0))).round();
    let mut panel = Group::new().add(text(title, x(1.0), TOP - 24.0, "middle").set("font-weight", "bold"));
    for (ratio, name) in [(0.25, "≤ ¼"), (0.5, "½"), (1.0, "1"), (2.0, "2"), (4.0, "≥ 4")] {
        let colour = if ratio == 1.0 { "#333" } else { "#ccc" };
        panel = panel.add(rectangle(x(ratio) - 0.5, TOP, 1.0, LINE * labels.len() as f64, colour)).add(text(
            name,
            x(ratio),
            TOP - 6.0,
            "middle",
        ));
    }
    for row in rows {
        let line = labels.iter().position(|label| *label == row.own.label());
        let Some((best, line)) = row.best.zip(line) else { continue };
        let (ratio, y) = (row.ratio(best), TOP + LINE * line as f64);
        let (length, colour) = ((x(ratio) - x(1.0)).abs(), if ratio < 1.0 { "#e08214" } else { "#2166ac" });
        panel = panel.add(rectangle(x(ratio.min(1.0)), y + 3.0, length, LINE - 6.0, colour)).add(text(
            &format!("{ratio:.2}"),
            x(4.0) + 42.0,
            y + 12.5,
            "end",
        ));
        if let Some(plain) = row.plain {
            let ring = Circle::new().set("cx", x(row.ratio(plain))).set("cy", y + LINE / 2.0).set("r", 3);
            panel = panel.add(ring.set("fill", "white").set("stroke", "#333"));
        }
    }
    panel
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> Rectangle {
    Rectangle::new().set("x", x).set("y", y).set("width", width).set("height", height).set("fill", colour)
}

fn text(content: &str, x: f64, y: f64, anchor: &str) -> Text {
    Text::new(content).set("x", x).set("y", y).set("text-anchor", anchor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panels_share_their_lines_and_titles_stay_text() {
        let run = |title: &str, workloads: &[&str]| {
            let timings =
                workloads.iter().map(|name| format!("einkorn,1,{name}.x,2,8\npeer,1,{name}.x,1,8\n"));
            format!("# {title}\n{}", timings.collect::<String>()).parse().unwrap()
        };
        let chart = render(&[run("<GPU> & co", &["a", "c"]), run("host", &["a", "b", "c"])]).unwrap();
        let texts: Vec<_> = chart.lines().filter(|line| !line.starts_with('<')).collect();
        assert!(texts.windows(4).any(|run| run == ["a.x", "b.x", "c.x", "&lt;GPU&gt; &amp; co"]), "{chart}");
        assert_eq!(texts.iter().filter(|text| **text == "0.50").count(), 5);
    }
}
