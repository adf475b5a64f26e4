//! `targets.tsv`: what the subject has to reach, as ratios within one run.

use crate::harness::Role;
use crate::measure::{Measured, lowest};
use crate::report::{figure, times};
use crate::workloads;

enum Who {
    Subject,
    AnyPeer,
    Engine(String),
}

struct Pattern {
    workload: &'static str,
    who: Who,
    /// A name, or a prefix and `*`.
    variant: Option<String>,
}

impl Pattern {
    fn parse(text: &str, workload: &'static str) -> Result<Pattern, String> {
        let (name, variant) = text.split_once('/').map_or((text, None), |(n, v)| (n, Some(v.to_string())));
        if name.is_empty() || variant.as_deref() == Some("") {
            return Err(format!("{text:?} is not a pattern"));
        }
        Ok(match name.strip_prefix("self:") {
            Some(other) => Pattern { workload: workloads::named(other)?.name, who: Who::Subject, variant },
            None if name == "*" => Pattern { workload, who: Who::AnyPeer, variant },
            None => Pattern { workload, who: Who::Engine(name.into()), variant },
        })
    }

    fn matches(&self, m: &Measured) -> bool {
        let engine = match &self.who {
            Who::Subject => m.role == Role::Subject,
            Who::AnyPeer => m.role == Role::Peer,
            Who::Engine(name) => m.engine == name,
        };
        let variant = |v: &str| v.strip_suffix('*').map_or(v == m.variant, |prefix| m.variant.starts_with(prefix));
        m.workload == self.workload && engine && self.variant.as_deref().is_none_or(variant)
    }

    fn best<'a>(&self, results: &'a [Measured]) -> Option<&'a Measured> {
        lowest(results.iter().filter(|m| self.matches(m)))
    }

    /// A bare engine that took part in the run need not have the workload. Anything else has to match,
    /// or a misspelt name would quietly lower the bar.
    fn may_match_nothing(&self, engines: &[&str]) -> bool {
        self.variant.is_none() && matches!(&self.who, Who::Engine(name) if engines.contains(&name.as_str()))
    }
}

pub struct Target {
    pub workload: &'static str,
    ours: Pattern,
    theirs: Vec<(String, Pattern)>,
    minimum: f64,
}

impl Target {
    fn parse(line: &str) -> Result<Target, String> {
        let columns: Vec<&str> = line.split('\t').map(str::trim).filter(|c| !c.is_empty()).collect();
        let [workload, ours, theirs, minimum] = columns[..] else {
            return Err("expected four columns separated by tabs".into());
        };
        let ratio = minimum.parse().ok().filter(|r: &f64| r.is_finite() && *r > 0.0);
        Target::new(workload, ours, theirs, ratio.ok_or(format!("{minimum} is not a positive number"))?)
    }

    pub fn new(workload: &str, ours: &str, theirs: &str, minimum: f64) -> Result<Target, String> {
        let workload = workloads::named(workload)?.name;
        let pattern = |text: &str| Ok((text.to_string(), Pattern::parse(text, workload)?));
        Ok(Target {
            workload,
            ours: Pattern { workload, who: Who::Subject, variant: Some(ours.into()) },
            theirs: theirs.split(',').map(str::trim).map(pattern).collect::<Result<_, String>>()?,
            minimum,
        })
    }

    pub fn needs(&self, workload: &str) -> bool {
        self.workload == workload || self.theirs.iter().any(|(_, p)| p.workload == workload)
    }

    /// Our best and theirs, or what is missing.
    pub fn sides<'a>(&self, results: &'a [Measured], engines: &[&str]) -> Result<[&'a Measured; 2], &str> {
        let ours = self.ours.best(results).ok_or("ours")?;
        let absent = |p: &Pattern| p.best(results).is_none() && !p.may_match_nothing(engines);
        if let Some((text, _)) = self.theirs.iter().find(|(_, p)| absent(p)) {
            return Err(text);
        }
        Ok([ours, lowest(self.theirs.iter().filter_map(|(_, p)| p.best(results))).ok_or("theirs")?])
    }
}

pub fn parse(text: &str) -> Result<Vec<Target>, String> {
    let lines = text.lines().map(|line| line.split_once('#').map_or(line, |(kept, _)| kept)).zip(1..);
    let target = |(line, n)| Target::parse(line).map_err(|problem| format!("targets.tsv:{n}: {problem}"));
    lines.filter(|(line, _)| !line.trim().is_empty()).map(target).collect()
}

pub const HEADINGS: [&str; 7] = ["workload/variant", "ours", "theirs", "compared with", "ratio", "target", "result"];

/// How a run did against some targets.
pub struct Score {
    /// One per target, under `HEADINGS`.
    pub rows: Vec<[String; 7]>,
    pub summary: String,
    pub all_met: bool,
}

/// `engines` took part in the run.
pub fn score(targets: &[Target], results: &[Measured], engines: &[&str]) -> Score {
    let (mut rows, mut met, mut missing, mut ratios) = (vec![], 0, 0, vec![]);
    for t in targets {
        let minimum = times(t.minimum);
        match t.sides(results, engines) {
            Ok([ours, theirs]) => {
                let ratio = ours.advantage_over(theirs);
                let ok = ratio >= t.minimum;
                met += ok as usize;
                ratios.push((t, ratio));
                let who = match theirs.role {
                    Role::Subject => format!("self:{}/{}", theirs.workload, theirs.variant),
                    _ => theirs.label(),
                };
                let (name, verdict) = (format!("{}/{}", t.workload, ours.variant), if ok { "ok" } else { "SHORT" });
                rows.push([name, figure(ours.best), figure(theirs.best), who, times(ratio), minimum, verdict.into()]);
            }
            Err(what) => {
                missing += 1;
                let name = format!("{}/{}", t.workload, t.ours.variant.as_deref().unwrap_or("*"));
                rows.push([name, "-".into(), "-".into(), "-".into(), "-".into(), minimum, format!("MISSING {what}")]);
            }
        }
    }
    let mut summary = format!("{met} of {} targets met", targets.len());
    if missing > 0 {
        summary += &format!("; {missing} missing");
    }
    if let Some((t, ratio)) = ratios.iter().min_by(|a, b| (a.1 / a.0.minimum).total_cmp(&(b.1 / b.0.minimum))) {
        summary += &format!("; worst: {} {} of {}", t.workload, times(*ratio), times(t.minimum));
    }
    Score { rows, summary, all_met: met == targets.len() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The closing line and the outcome for `rows`, whose columns are separated by spaces.
    fn check(rows: &str) -> (String, bool) {
        let results = [
            ("despawn", "us", Role::Subject, "slow", 20.0),
            ("despawn", "us", Role::Subject, "fast", 10.0),
            ("despawn", "a", Role::Peer, "table", 40.0),
            ("despawn", "a", Role::Peer, "sparse", 30.0),
            ("despawn", "b", Role::Peer, "view", 15.0),
            ("despawn", "floor", Role::Floor, "vec", 1.0),
            ("spawn", "us", Role::Subject, "default", 5.0),
            ("mem_empty", "us", Role::Subject, "default", 0.0),
            ("mem_empty", "a", Role::Peer, "default", 0.0),
        ];
        let results = results.map(Measured::made_up);
        let targets = parse(&rows.replace(' ', "\t")).unwrap();
        let score = score(&targets, &results, &["us", "a", "b", "c", "floor"]);
        (score.summary, score.all_met)
    }

    #[test]
    fn patterns_choose_the_best_match() {
        for (row, ratio) in [
            ("despawn * a", "3.00"),
            ("despawn slow a", "1.50"),
            ("despawn * a/table", "4.00"),
            ("despawn * a/t*", "4.00"),
            ("despawn * a,b,c", "1.50"),
            ("despawn * *", "1.50"),
            ("despawn * floor", "0.10"),
            ("despawn * self:spawn/default", "0.50"),
            ("despawn fast self:despawn/slow", "2.00"),
            ("mem_empty * a", "1.00"),
        ] {
            let (line, met) = check(&format!("{row} {ratio}"));
            assert!(met && line.ends_with(&format!(" {ratio}x of {ratio}x")), "{row}: {line}");
        }
    }

    #[test]
    fn the_worst_is_furthest_below_its_own_target() {
        let (line, met) = check("# a comment\n\ndespawn * floor 0.05\ndespawn * a 6 # another\ndespawn * b 2");
        assert_eq!((line.as_str(), met), ("1 of 3 targets met; worst: despawn 3.00x of 6.00x", false));
    }

    #[test]
    fn a_missing_side_fails() {
        for row in ["has * a", "despawn no a", "despawn * a,no", "despawn * a,b/no", "despawn * c", "spawn * self:has"]
        {
            assert_eq!(check(&format!("{row} 0.01")), ("0 of 1 targets met; 1 missing".into(), false), "{row}");
        }
    }

    #[test]
    fn bad_rows_are_refused() {
        for row in ["no * a 1", "spawn * a", "spawn * a 0", "spawn * a NaN", "spawn * a, 1", "spawn * self:no/x 1"] {
            assert!(parse(&row.replace(' ', "\t")).is_err_and(|e| e.starts_with("targets.tsv:1: ")), "{row}");
        }
    }

    #[test]
    fn the_file_parses() {
        parse(include_str!("../targets.tsv")).unwrap();
    }
}
