//! Draws each workload's ratio to the best peer as a bar on a logarithmic scale, so that a loss and a win of the same
//! factor are equally long. A bar that would leave the scale ends in a point.

use crate::harness::Role;
use crate::measure::{Contest, Measured};
use crate::report::times;

const WIDTH: f64 = 860.0;
const TOP: f64 = 84.0;
const ROW: f64 = 16.0;
const GROUP_GAP: f64 = 12.0;
/// Where a ratio of 1 is drawn, and the length of a doubling.
const LEVEL: f64 = 420.0;
const DOUBLING: f64 = 70.0;
const TICKS: [f64; 7] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
const WIN: &str = "#2a6fb0";
const LOSS: &str = "#d9622b";

fn x_of(ratio: f64) -> f64 {
    LEVEL + DOUBLING * ratio.clamp(TICKS[0], TICKS[TICKS.len() - 1]).log2()
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y}\" {attributes}>{words}</text>\n")
}

fn bar(y: f64, ratio: f64) -> String {
    let (end, colour) = (x_of(ratio), if ratio < 1.0 { LOSS } else { WIN });
    let on_scale = (TICKS[0]..=TICKS[TICKS.len() - 1]).contains(&ratio);
    let point = if on_scale { 0.0 } else { 7f64.copysign(end - LEVEL) };
    format!("<path d=\"M{LEVEL} {}H{end:.1}l{point} 5.5l{} 5.5H{LEVEL}z\" fill=\"{colour}\"/>\n", y + 2.5, 0.0 - point)
}

pub fn draw(results: &[Measured]) -> String {
    let (mut rows, mut y, mut group) = (String::new(), TOP - GROUP_GAP, "");
    for contest in Contest::split(results) {
        let (w, Some(ratio), Some(peer)) = (contest.workload(), contest.ratio(), contest.best_in(Role::Peer)) else {
            continue;
        };
        if w.group != group {
            (group, y) = (w.group, y + GROUP_GAP);
            rows += &format!("<path d=\"M16 {}H{}\" stroke=\"#ddd\"/>\n", y - GROUP_GAP / 2.0, WIDTH - 16.0);
            rows += &text(16.0, y + 12.0, "font-weight=\"bold\"", group);
        }
        rows += &text(x_of(0.0) - 14.0, y + 12.0, "text-anchor=\"end\"", w.name);
        rows += &bar(y, ratio);
        let label = format!("{} <tspan fill=\"#666\">{}</tspan>", times(ratio), peer.engine);
        rows += &text(x_of(ratio.max(1.0)) + 11.0, y + 12.0, "fill=\"#222\"", &label);
        y += ROW;
    }

    let height = y + 36.0;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
         viewBox=\"0 0 {WIDTH} {height}\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n\
         <rect width=\"{WIDTH}\" height=\"{height}\" fill=\"#fff\"/>\n"
    );
    svg +=
        &text(16.0, 26.0, "font-size=\"16\" font-weight=\"bold\"", "transecs against the best peer in each workload");
    svg += &text(
        16.0,
        45.0,
        "fill=\"#666\"",
        "That peer's time or bytes divided by ours. Right of 1x transecs wins; left of it, it loses.",
    );
    for tick in TICKS {
        let (x, colour) = (x_of(tick), if tick == 1.0 { "#222" } else { "#eee" });
        svg += &format!("<path d=\"M{x} {}V{}\" stroke=\"{colour}\"/>\n", TOP - 6.0, y + 6.0);
        for y in [TOP - 12.0, y + 21.0] {
            svg += &text(x, y, "text-anchor=\"middle\" fill=\"#666\"", &format!("{tick}x"));
        }
    }
    svg + &rows + "</svg>\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wins_and_losses_of_one_factor_mirror_each_other() {
        assert_eq!(x_of(2.0) - x_of(1.0), x_of(1.0) - x_of(0.5));
        assert!(bar(0.0, 2.0).contains(WIN) && bar(0.0, 0.99).contains(LOSS));
    }

    #[test]
    fn ratios_of_nothing_and_of_infinity_stay_on_the_page() {
        assert!(0.0 < x_of(0.0) && x_of(f64::INFINITY) < WIDTH);
    }
}
