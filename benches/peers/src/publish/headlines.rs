//! The comparisons that the README shows: a fixed list, and the worst like-for-like result of the run.

use crate::harness::Role;
use crate::measure::{Contest, Measured};
use crate::targets::Target;
use crate::workloads::Plan;

/// `ours` and `theirs` are patterns, as in `targets.tsv`.
#[derive(Clone, Copy)]
pub struct Headline {
    pub title: &'static str,
    pub workload: &'static str,
    pub ours: &'static str,
    pub theirs: &'static str,
}

pub const fn row(title: &'static str, workload: &'static str, ours: &'static str, theirs: &'static str) -> Headline {
    Headline { title, workload, ours, theirs }
}

pub const SHOOTER: Headline = row("A frame of a shooter, as scheduled systems", "game_frame", "*", "*");
pub const COLONY: Headline = row("A frame of a colony, as plain `for` loops", "colony_frame", "*", "*");
pub const ONE_TABLE: Headline = row("Iterate one table, `for_each`", "iter_simple", "for_each", "*");
/// Ageing its world takes too long to repeat in the other builds.
pub const BATTLE: Headline = row("A frame of a battle with 24 statuses, ten minutes in", "battle_aged", "*", "*");

pub const IN_EVERY_BUILD: [Headline; 13] = [
    SHOOTER,
    COLONY,
    ONE_TABLE,
    row("Iterate one table, `for`", "iter_simple_for", "*", "*"),
    row(
        "Iterate 4,096 tiny tables, against engines with tables",
        "iter_frag_4096x4",
        "for*",
        "bevy,flecs,hecs,legion/for_each,legion/chunks",
    ),
    row("The same after `compact`", "iter_frag_4096x4", "compacted*", "*"),
    row("One-off get", "world_get", "*", "*"),
    row("Get through a view", "query_get", "*", "*"),
    row("Spawn", "spawn", "*", "*"),
    row("Add a child", "add_childof", "*", "*"),
    row("Tag all the matches of a query", "insert_all", "*", "*"),
    row("Toggle a `maybe` component", "toggle", "maybe", "*"),
    row("Iterate a `maybe` component that half have", "toggle_iter_50pct", "maybe*", "*"),
];

impl Headline {
    /// Our best and theirs.
    pub fn sides(self, results: &[Measured]) -> Result<[&Measured; 2], String> {
        let target = Target::new(self.workload, self.ours, self.theirs, 1.0)?;
        let engines = Vec::from_iter(results.iter().map(|m| m.engine));
        target.sides(results, &engines).map_err(|what| format!("{}: no result for {what}", self.workload))
    }
}

/// The timed comparison with the lowest ratio. A workload's targets say which variants of the peers are like ours;
/// where none names a peer, it is our best against the best of all.
pub fn worst<'a>(targets: &[Target], results: &'a [Measured], engines: &[&str]) -> Option<[&'a Measured; 2]> {
    let sides = targets.iter().filter_map(|t| t.sides(results, engines).ok());
    let targeted = Vec::from_iter(sides.filter(|[_, theirs]| theirs.role == Role::Peer));
    let alike = |contest: Contest<'a>| {
        let alike = Vec::from_iter(targeted.iter().copied().filter(|s| s[0].workload == contest.workload().name));
        match (contest.best_in(Role::Subject), contest.best_in(Role::Peer)) {
            (Some(ours), Some(theirs)) if alike.is_empty() => vec![[ours, theirs]],
            _ => alike,
        }
    };
    let timed = Contest::split(results).filter(|c| !matches!(c.workload().plan, Plan::Bytes));
    timed.flat_map(alike).min_by(|a, b| a[0].advantage_over(a[1]).total_cmp(&b[0].advantage_over(b[1])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_compares_what_a_target_names_or_else_the_best_of_each_side() {
        let results = [
            ("spawn", "us", Role::Subject, "table", 10.0),
            ("spawn", "us", Role::Subject, "slow", 40.0),
            ("spawn", "a", Role::Peer, "table", 20.0),
            ("spawn", "a", Role::Peer, "unlike", 1.0),
            ("despawn", "us", Role::Subject, "default", 10.0),
            ("despawn", "a", Role::Peer, "default", 9.0),
            ("mem_empty", "us", Role::Subject, "default", 100.0),
            ("mem_empty", "a", Role::Peer, "default", 0.0),
        ];
        let results = results.map(Measured::made_up);
        for (targets, ratio) in [
            ("", 0.1),
            ("spawn slow self:spawn/table 1", 0.1),
            ("spawn table a/table 1", 0.9),
            ("spawn table a/table 1\nspawn slow a/table 1", 0.5),
        ] {
            let parsed = crate::targets::parse(&targets.replace(' ', "\t")).unwrap();
            let [ours, theirs] = worst(&parsed, &results, &["us", "a"]).unwrap();
            assert_eq!(ours.advantage_over(theirs), ratio, "{targets}");
        }
    }
}
