//! Results as text for a terminal, and as TSV or JSON.

use crate::harness::Role;
use crate::measure::{Contest, Measured};
use crate::targets::{HEADINGS, Score};

/// At least three significant digits, never an exponent.
pub fn figure(x: f64) -> String {
    let decimals = if x > 0.0 { (2.0 - x.log10().floor()).clamp(0.0, 8.0) as usize } else { 0 };
    format!("{x:.decimals$}")
}

/// A ratio.
pub fn times(x: f64) -> String {
    if x < 100.0 { format!("{x:.2}x") } else { format!("{x:.0}x") }
}

/// Every variant of one workload.
pub fn detail(contest: Contest) -> String {
    let (w, winner) = (contest.workload(), contest.best_in(Role::Peer));
    let mut text = format!("{:<36}{:>12}{:>12}   [{}] {}\n", w.name, "best", "median", w.group, w.unit());
    for m in contest.0 {
        let mark = if winner.is_some_and(|best| std::ptr::eq(best, m)) { "   <- best peer" } else { "" };
        text += &format!("  {:<34}{:>12}{:>12}{mark}\n", m.label(), figure(m.best), figure(m.median));
    }
    text
}

pub fn mismatch(contest: Contest) -> String {
    let rows: String = contest.0.iter().map(|m| format!("\n  {:<34}{:?}", m.label(), m.checksums)).collect();
    format!("CHECKSUM MISMATCH in {} (timed outputs, final state):{rows}", contest.workload().name)
}

/// Each engine's best variant of each workload.
pub fn summary(results: &[Measured], engines: &[&str]) -> String {
    let names: String = engines.iter().map(|name| format!("{name:>12}")).collect();
    let mut text = format!("{:<26}{names}{:>10}  best peer", "best variant per engine", "ratio");
    for contest in Contest::split(results) {
        text += &format!("\n{:<26}", contest.workload().name);
        for engine in engines {
            text += &format!("{:>12}", contest.best_of(engine).map_or("-".into(), |m| figure(m.best)));
        }
        let peer = contest.best_in(Role::Peer).map_or("-".into(), Measured::label);
        text += &format!("{:>10}  {peer}", contest.ratio().map_or("-".into(), times));
        if !contest.checksums_agree() {
            text += "  CHECKSUM MISMATCH";
        }
    }
    text
}

pub fn score(score: &Score) -> String {
    let line = |[name, ours, theirs, who, ratio, target, verdict]: &[String; 7]| {
        format!("{name:<38}{ours:>10}{theirs:>10}  {who:<34}{ratio:>9}{target:>9}  {verdict}\n")
    };
    line(&HEADINGS.map(String::from)) + &score.rows.iter().map(line).collect::<String>() + &score.summary
}

/// A line for each variant: workload, engine, variant, best and median.
pub fn tsv(results: &[Measured]) -> String {
    results.iter().map(|m| format!("{}\t{}\t{}\t{}\t{}\n", m.workload, m.engine, m.variant, m.best, m.median)).collect()
}

pub fn json(results: &[Measured]) -> String {
    let result = |Measured { engine, variant, best, median, .. }: &Measured| {
        format!(r#"{{"engine":{engine:?},"variant":{variant:?},"best":{best},"median":{median}}}"#)
    };
    let object = |contest: Contest| {
        let w = contest.workload();
        format!(
            r#"{{"workload":{:?},"group":{:?},"unit":{:?},"checksums_agree":{},"best_peer":{},"results":[{}]}}"#,
            w.name,
            w.group,
            w.unit(),
            contest.checksums_agree(),
            contest.best_in(Role::Peer).map_or("null".into(), |m| format!("{:?}", m.label())),
            contest.0.iter().map(result).collect::<Vec<_>>().join(","),
        )
    };
    format!("[\n{}\n]", Contest::split(results).map(object).collect::<Vec<_>>().join(",\n"))
}
