//! A run as the README's Speed section.

use super::headlines::{self, BATTLE, COLONY, Headline, IN_EVERY_BUILD, ONE_TABLE, SHOOTER};
use super::tables::{ratio_cell, table, tally};
use super::{Run, builds, machine};
use crate::harness::Role;
use crate::measure::{Measured, lowest};
use crate::report::{figure, times};
use crate::workloads;

fn duration(ns: f64) -> String {
    if ns < 1000.0 { format!("{} ns", figure(ns)) } else { format!("{} µs", figure(ns / 1000.0)) }
}

fn row(title: &str, [ours, theirs]: [&Measured; 2], results: &[Measured]) -> Result<Vec<String>, String> {
    let floor = lowest(results.iter().filter(|m| m.workload == ours.workload && m.role == Role::Floor));
    Ok(vec![
        title.into(),
        ratio_cell(Some(ours.advantage_over(theirs))),
        workloads::named(ours.workload)?.per.into(),
        duration(ours.best),
        format!("{}, {}", duration(theirs.best), theirs.engine),
        floor.map_or("-".into(), |m| duration(m.best)),
    ])
}

/// The ratios on one table and in the two frames.
fn in_build(results: &[Measured]) -> Result<String, String> {
    let ratio = |row| Headline { theirs: builds::PEERS, ..row }.sides(results).map(|[a, b]| times(a.advantage_over(b)));
    let (table, shooter, colony) = (ratio(ONE_TABLE)?, ratio(SHOOTER)?, ratio(COLONY)?);
    Ok(format!("{table} on one table, {shooter} in the shooter and {colony} in the colony"))
}

pub fn speed(run: &Run) -> Result<String, String> {
    let mut rows = vec![];
    for headline in IN_EVERY_BUILD.into_iter().chain([BATTLE]) {
        rows.push(row(headline.title, headline.sides(run.results)?, run.results)?);
    }
    if let Some(sides @ [ours, _]) = headlines::worst(run.targets, run.results, run.engines) {
        let title = format!("The worst like-for-like result: `{}/{}`", ours.workload, ours.variant);
        rows.push(row(&title, sides, run.results)?);
    }
    let headings = ["Workload", "Ratio", "Time per", "transecs", "Best peer", "Plain vectors"];
    Ok(format!(
        "{}\n{}\nMeasured on {}.\n\n\
         Against the better of bevy_ecs and hecs, with all three built alike:\n\n\
         - For x86-64-v3: {}.\n\
         - With cargo's default release profile: {}.",
        table(&headings, &["Workload", "Time per", "Best peer"], rows.into_iter()),
        tally(run.results),
        machine::processor(),
        in_build(&run.others.x86_64_v3)?,
        in_build(&run.others.default_profile)?,
    ))
}
