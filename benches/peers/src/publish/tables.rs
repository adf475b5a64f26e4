//! A run as Markdown tables. Every workload and target gets its row, won or lost.

use super::builds::{OtherBuilds, PEERS};
use super::headlines::{Headline, IN_EVERY_BUILD};
use crate::harness::Role;
use crate::measure::{Contest, Measured};
use crate::report::{figure, times};
use crate::targets::{HEADINGS, Score};

/// The columns whose headings are in `words` are aligned left, the others right.
pub fn table(headings: &[&str], words: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rule: String = headings.iter().map(|h| if words.contains(h) { " --- |" } else { " ---: |" }).collect();
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|{rule}\n{rows}", headings.join(" | "))
}

pub fn ratio_cell(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |r| if r < 1.0 { format!("**{}**", times(r)) } else { times(r) })
}

fn figure_cell(result: Option<&Measured>) -> String {
    result.map_or("-".into(), |m| figure(m.best))
}

/// A sentence that counts wins, ties and losses.
pub fn tally(results: &[Measured]) -> String {
    let ratios = Vec::from_iter(Contest::split(results).filter_map(Contest::ratio));
    let count = |test: fn(f64) -> bool| ratios.iter().filter(|&&r| test(r)).count();
    format!(
        "Of {} workloads, transecs leads the best peer by more than 5% in {}, is within 5% of it in {}, and trails \
         in {}.",
        ratios.len(),
        count(|r| r > 1.05),
        count(|r| (0.95..=1.05).contains(&r)),
        count(|r| r < 0.95),
    )
}

pub fn results(results: &[Measured], engines: &[&str]) -> String {
    let row = |contest: Contest| {
        let w = contest.workload();
        let mut cells = vec![format!("`{}`", w.name), w.unit()];
        cells.extend(engines.iter().map(|engine| figure_cell(contest.best_of(engine))));
        cells.push(ratio_cell(contest.ratio()));
        cells.push(contest.best_in(Role::Subject).map_or("-", |m| m.variant).into());
        cells.push(contest.best_in(Role::Peer).map_or("-".into(), Measured::label));
        cells
    };
    let headings = [&["workload", "unit"], engines, &["ratio", "our variant", "best peer"]].concat();
    format!(
        "![The best peer's result over that of transecs, for each workload](performance.svg)\n\n{}\n\n{}",
        tally(results),
        table(&headings, &["workload", "unit", "our variant", "best peer"], Contest::split(results).map(row)),
    )
}

/// Our three ways to write each inner loop.
pub fn loops(results: &[Measured]) -> String {
    let row = |contest: Contest| {
        let ours = |variant| contest.0.iter().find(|m| m.role == Role::Subject && m.variant == variant);
        let mut cells = vec![format!("`{}`", contest.workload().name)];
        cells.extend(["for_each", "for", "chunks"].map(|variant| figure_cell(ours(variant))));
        cells.push(ratio_cell(ours("for_each").zip(ours("chunks")).map(|(a, b)| a.advantage_over(b))));
        cells
    };
    let contests = Contest::split(results).filter(|c| c.workload().group == "loops");
    table(&["ns/entity", "`for_each`", "`for`", "chunks", "chunks / `for_each`"], &["ns/entity"], contests.map(row))
}

/// The headlines and the loops in each build, against the peers that all the builds have.
pub fn builds(results: &[Measured], others: &OtherBuilds) -> Result<String, String> {
    let loops = Contest::split(results).map(Contest::workload).filter(|w| w.group == "loops");
    let loops = loops.map(|w| Headline { title: w.name, workload: w.name, ours: "*", theirs: PEERS });
    let mut rows = vec![];
    for row in IN_EVERY_BUILD.into_iter().chain(loops) {
        let variant = if row.ours == "*" { String::new() } else { format!("/{}", row.ours) };
        let mut cells = vec![format!("`{}{variant}`", row.workload), crate::workloads::named(row.workload)?.unit()];
        for build in [results, &others.default_profile, &others.x86_64_v3] {
            let [ours, theirs] = Headline { theirs: PEERS, ..row }.sides(build)?;
            cells.extend([figure(ours.best), ratio_cell(Some(ours.advantage_over(theirs)))]);
        }
        rows.push(cells);
    }
    let headings = ["workload", "unit", "thin LTO", "ratio", "default profile", "ratio", "x86-64-v3", "ratio"];
    Ok(table(&headings, &["workload", "unit"], rows.into_iter()))
}

pub fn targets(score: &Score) -> String {
    let row = |row: &[String; 7]| {
        let [name, middle @ .., verdict] = row;
        let verdict = if verdict == "ok" { "met" } else { "**missed**" };
        [&[format!("`{name}`")], &middle[..], &[verdict.into()]].concat()
    };
    let words = ["workload/variant", "compared with", "result"];
    format!("{}.\n\n{}", score.summary, table(&HEADINGS, &words, score.rows.iter().map(row)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_engine_shows_its_best_variant_and_a_loss_is_bold() {
        let run = [
            ("spawn", "us", Role::Subject, "slow", 20.0),
            ("spawn", "us", Role::Subject, "fast", 10.0),
            ("spawn", "a", Role::Peer, "table", 30.0),
            ("spawn", "floor", Role::Floor, "push", 1.0),
            ("despawn", "us", Role::Subject, "default", 8.0),
            ("despawn", "a", Role::Peer, "sparse", 4.0),
        ];
        let text = results(&run.map(Measured::made_up), &["us", "a", "floor"]);
        assert!(text.contains("| `spawn` | ns/entity | 10.0 | 30.0 | 1.00 | 3.00x | fast | a/table |\n"), "{text}");
        assert!(text.contains("| `despawn` | ns/entity | 8.00 | 4.00 | - | **0.50x** | default | a/sparse |\n"));
        assert!(text.contains("more than 5% in 1, is within 5% of it in 0, and trails in 1."));
    }
}
