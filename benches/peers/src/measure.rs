//! Times all the variants of a workload in rotating order, so that none always follows the same other.

use crate::harness::{self, Checksum, Engine, Mode, Role, Variant};
use crate::workloads::{Plan, Workload};
use std::time::Instant;

/// How long each workload is measured for.
#[derive(Clone, Copy)]
pub struct Effort {
    pub rounds: usize,
    /// After this long no variant gets a further world, once each has had `LEAST_WORLDS`.
    pub seconds: usize,
}

const LEAST_WORLDS: usize = 4;

impl Effort {
    pub const QUICK: Effort = Effort { rounds: 8, seconds: usize::MAX };
    pub const PUBLISH: Effort = Effort { rounds: 48, seconds: 5 };
}

/// One variant's result, in its workload's unit.
pub struct Measured {
    pub workload: &'static str,
    pub engine: &'static str,
    pub role: Role,
    pub variant: &'static str,
    pub best: f64,
    pub median: f64,
    /// One entry, unless the variant disagreed with itself.
    pub checksums: Vec<Checksum>,
}

impl Measured {
    pub fn label(&self) -> String {
        format!("{}/{}", self.engine, self.variant)
    }

    /// Their best over ours, so above 1 we win. Two worlds of no bytes are level.
    pub fn advantage_over(&self, theirs: &Measured) -> f64 {
        if theirs.best == self.best { 1.0 } else { theirs.best / self.best }
    }

    #[cfg(test)]
    pub fn made_up(row: (&'static str, &'static str, Role, &'static str, f64)) -> Measured {
        let (workload, engine, role, variant, best) = row;
        Measured { workload, engine, role, variant, best, median: best, checksums: vec![(0, 0)] }
    }
}

pub fn lowest<'a>(results: impl Iterator<Item = &'a Measured>) -> Option<&'a Measured> {
    results.min_by(|a, b| a.best.total_cmp(&b.best))
}

/// All the results of one workload; there is at least one.
#[derive(Clone, Copy)]
pub struct Contest<'a>(pub &'a [Measured]);

impl<'a> Contest<'a> {
    pub fn split(results: &'a [Measured]) -> impl Iterator<Item = Contest<'a>> {
        results.chunk_by(|a, b| a.workload == b.workload).map(Contest)
    }

    pub fn workload(self) -> &'static Workload {
        crate::workloads::named(self.0[0].workload).expect("only listed workloads can be registered")
    }

    pub fn best_of(self, engine: &str) -> Option<&'a Measured> {
        lowest(self.0.iter().filter(|m| m.engine == engine))
    }

    pub fn best_in(self, role: Role) -> Option<&'a Measured> {
        lowest(self.0.iter().filter(|m| m.role == role))
    }

    /// The best peer's result over our best.
    pub fn ratio(self) -> Option<f64> {
        Some(self.best_in(Role::Subject)?.advantage_over(self.best_in(Role::Peer)?))
    }

    pub fn checksums_agree(self) -> bool {
        self.0.iter().flat_map(|m| &m.checksums).all(|c| *c == self.0[0].checksums[0])
    }
}

pub fn measure(workload: &Workload, entrants: &[&(&Engine, Variant)], effort: Effort, mode: Mode) -> Vec<Measured> {
    let (Effort { rounds, seconds }, start) = (effort, Instant::now());
    let turns = match workload.plan {
        Plan::Warm { .. } if !mode.once => rounds,
        Plan::Aged { rounds: per_world, .. } if !mode.once => rounds.div_ceil(per_world),
        Plan::Fresh { worlds } if !mode.once => rounds * worlds,
        _ => 1,
    };
    let mut taken = vec![(vec![], vec![]); entrants.len()];
    for turn in (0..turns).take_while(|&turn| turn < LEAST_WORLDS || start.elapsed().as_secs() < seconds as u64) {
        for place in 0..entrants.len() {
            let i = (place + turn) % entrants.len();
            let (samples, checksum) = harness::execute(&entrants[i].1, mode);
            taken[i].0.extend(samples);
            taken[i].1.push(checksum);
        }
    }
    let mut results = vec![];
    for ((engine, variant), (mut samples, mut checksums)) in entrants.iter().zip(taken) {
        samples.sort_by(f64::total_cmp);
        checksums.dedup();
        results.push(Measured {
            workload: workload.name,
            engine: engine.name,
            role: engine.role,
            variant: variant.name,
            best: samples[0],
            median: (samples[(samples.len() - 1) / 2] + samples[samples.len() / 2]) / 2.0,
            checksums,
        });
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::Registry;

    fn agree(register: fn(&mut Registry)) -> bool {
        let engine = Engine { name: "made_up", role: Role::Peer, register };
        let variants = Vec::from_iter(engine.variants().into_iter().map(|v| (&engine, v)));
        let results = measure(variants[0].1.workload, &Vec::from_iter(&variants), Effort::QUICK, Mode::default());
        Contest(&results).checksums_agree()
    }

    fn add(r: &mut Registry, output: u64, state: u64) {
        r.add("spawn", "made_up", move |t| {
            t.time(|| output);
            state
        });
    }

    #[test]
    fn variants_agree_only_if_outputs_and_final_states_both_do() {
        assert!(agree(|r| (0..2).for_each(|_| add(r, 1, 2))));
        assert!(!agree(|r| (0..2).for_each(|n| add(r, n, 2))));
        assert!(!agree(|r| (0..2).for_each(|n| add(r, 1, n))));
    }
}
