//! The figures in `design/layout.md`: transecs beside three engines whose tables own their columns.

use super::Run;
use super::headlines::{Headline, row};
use super::tables::table;
use crate::report::figure;

const PEERS: [&str; 3] = ["bevy", "flecs", "hecs"];

const ROWS: [Headline; 7] = [
    row("Cached query, 26 tables of 20 rows", "iter_frag_26x20", "*", "*"),
    row("Cached query, 4,096 tables of 4 rows", "iter_frag_4096x4", "for*", "*"),
    row("The same after `compact`", "iter_frag_4096x4", "compacted*", "*"),
    row("One-off get, one component", "world_get", "*", "*"),
    row("One-off get, six components", "world_get_wide", "*", "*"),
    row("Get through a view, one component", "query_get", "*", "*"),
    row("Get through a view, six components", "query_get_wide", "*", "*"),
];

pub fn trade(run: &Run) -> Result<String, String> {
    let mut rows = vec![];
    for row in ROWS {
        let [ours, _] = row.sides(run.results)?;
        let mut cells = vec![row.title.into(), format!("`{}`", row.workload), figure(ours.best)];
        for peer in PEERS {
            let [_, theirs] = Headline { theirs: peer, ..row }.sides(run.results)?;
            cells.push(figure(theirs.best));
        }
        rows.push(cells);
    }
    let headings = [&["Nanoseconds per entity", "Workload", "transecs"][..], &PEERS].concat();
    Ok(table(&headings, &headings[..2], rows.into_iter()))
}
