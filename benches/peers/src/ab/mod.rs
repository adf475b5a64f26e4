//! The command that compares the working tree with a git revision, both in this process.
//!
//! A difference is reported only if two builds of each side show it. The second pair is built only when the first
//! leaves something to confirm.

mod side;
mod verdict;

use crate::harness::Mode;
use crate::report::figure;
use crate::workloads::{self, Plan, Workload};
use crate::{heap, parse_count};
use side::Side;
use verdict::{Round, Trial, Verdict};

const USAGE: &str = "usage: ab (REVISION | --self-test) [WORKLOAD | GROUP | PREFIX*]... [--variants A,B] [--rounds N]";
/// The slowdown that the self-test plants.
const PLANT: f64 = 0.1;

struct Options {
    /// `None` for the self-test.
    revision: Option<String>,
    workloads: Vec<&'static Workload>,
    variants: Option<String>,
    rounds: usize,
}

fn parse(args: Vec<String>) -> Result<Options, String> {
    let mut args = args.into_iter();
    let revision = match args.next() {
        Some(first) if first == "--self-test" => None,
        Some(first) if !first.starts_with('-') => Some(first),
        _ => return Err("the first argument is a git revision, or --self-test".into()),
    };
    let (mut filters, mut variants, mut rounds) = (vec![], None, 60);
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--rounds" => rounds = parse_count("--rounds", args.next())?,
            "--variants" => variants = Some(args.next().ok_or("--variants takes a list of names")?),
            _ => filters.push(arg),
        }
    }
    let mut workloads = workloads::select(&filters)?;
    // Bytes cannot be slowed down.
    workloads.retain(|w| revision.is_some() || !matches!(w.plan, Plan::Bytes));
    Ok(Options { revision, workloads, variants, rounds })
}

/// A selected variant.
struct Entry {
    index: usize,
    label: String,
    rounds: usize,
    /// How many worlds each side builds in one round.
    worlds: usize,
}

/// The base and the working tree in one code layout.
struct Pair {
    base: Side,
    tree: Side,
    handicap: f64,
}

impl Pair {
    fn build(o: &Options, layout: &str, handicap: f64) -> Result<Pair, String> {
        Ok(Pair { base: Side::build(o.revision.as_deref(), layout)?, tree: Side::build(None, layout)?, handicap })
    }

    fn entries(&self, o: &Options) -> Result<Vec<Entry>, String> {
        let entry = |(index, label): (usize, String)| {
            let (workload, variant) = label.split_once('/')?;
            let plan = o.workloads.iter().find(|w| w.name == workload)?.plan;
            let (rounds, worlds) = match plan {
                // A verdict counts the rounds won, so even a world that is slow to build is built for each.
                Plan::Warm { .. } | Plan::Aged { .. } => (o.rounds, 1),
                // A world gives one sample, and a round of one would be decided by any interruption.
                Plan::Fresh { worlds } => (o.rounds, worlds.max(3)),
                Plan::Bytes => (1, 1),
            };
            let selected = o.variants.as_ref().is_none_or(|names| names.split(',').any(|n| n == variant));
            selected.then_some(Entry { index, label, rounds, worlds })
        };
        let entries = Vec::from_iter(self.base.labels().take(self.tree.labels().count()).enumerate().filter_map(entry));
        if entries.is_empty() { Err("no variant is selected".into()) } else { Ok(entries) }
    }

    /// Runs the sides in turns, each going first in every other round, and prints a line.
    fn trial(&self, entry: &Entry) -> Result<Trial, String> {
        let base = || self.base.run(entry.index, Mode::default());
        let tree = || self.tree.run(entry.index, Mode { handicap: self.handicap, ..Mode::default() });
        let round = |number: usize| {
            let mut best = Round { base: f64::INFINITY, tree: f64::INFINITY };
            for _ in 0..entry.worlds {
                let (base, tree) = if number.is_multiple_of(2) {
                    (base(), tree())
                } else {
                    let tree = tree();
                    (base(), tree)
                };
                if base.checksum != tree.checksum {
                    return Err(format!("{}: the two sides' checksums differ", entry.label));
                }
                best = Round { base: best.base.min(base.best), tree: best.tree.min(tree.best) };
            }
            Ok(best)
        };
        let trial = Trial((0..entry.rounds).map(round).collect::<Result<_, _>>()?);
        let (best, change, wins) = (trial.best(), 100.0 * trial.change(), trial.wins());
        let (base, tree) = (figure(best.base), figure(best.tree));
        let mark = trial.verdict().map_or(String::new(), |v| format!("  {v:?}").to_lowercase());
        println!("{:<40}{base:>11}{tree:>11}{change:>+9.1}%{wins:>7}%{mark}", entry.label);
        Ok(trial)
    }
}

/// Returns the confirmed verdict on each selected variant, with `handicap` added to the working tree's time.
fn compare(o: &Options, handicap: f64) -> Result<Vec<Option<Verdict>>, String> {
    let heading = |title| println!("{title:<40}{:>11}{:>11}{:>10}{:>8}", "base", "tree", "change", "wins");
    let pair = Pair::build(o, "default", handicap)?;
    let entries = pair.entries(o)?;
    heading("default layout");
    let trials = entries.iter().map(|entry| pair.trial(entry)).collect::<Result<Vec<_>, _>>()?;

    let (mut verdicts, mut findings) = (vec![None; entries.len()], String::new());
    if trials.iter().any(|first| first.verdict().is_some()) {
        let pair = Pair::build(o, "aligned", handicap)?;
        heading("aligned layout");
        for (i, first) in trials.iter().enumerate().filter(|(_, first)| first.verdict().is_some()) {
            let second = pair.trial(&entries[i])?;
            verdicts[i] = first.confirmed_by(&second);
            if let Some(verdict) = verdicts[i] {
                let (first, second) = (100.0 * first.change(), 100.0 * second.change());
                findings += &format!("{verdict:?}: {}, {first:+.1}% and {second:+.1}%\n", entries[i].label);
            }
        }
    }
    let [faster, slower, same] =
        [Some(Verdict::Faster), Some(Verdict::Slower), None].map(|v| verdicts.iter().filter(|&&x| x == v).count());
    println!("\n{findings}{faster} faster, {slower} slower, {same} with no difference shown");
    Ok(verdicts)
}

/// Returns whether nothing got slower, or whether the self-test passed.
pub fn run(args: Vec<String>) -> Result<bool, String> {
    let o = parse(args).map_err(|problem| format!("{problem}\n{USAGE}"))?;
    heap::keep_pages();
    if o.revision.is_some() {
        return Ok(!compare(&o, 0.0)?.contains(&Some(Verdict::Slower)));
    }
    println!("Two identical copies: no difference may be found.");
    let imagined = compare(&o, 0.0)?.iter().flatten().count();
    println!("\nOne copy slowed by {}%: every variant has to be found slower.", 100.0 * PLANT);
    let missed = compare(&o, PLANT)?.iter().filter(|&&v| v != Some(Verdict::Slower)).count();
    let passed = imagined == 0 && missed == 0;
    println!("\nself-test {}: {imagined} false findings, {missed} missed", if passed { "passed" } else { "FAILED" });
    Ok(passed)
}
