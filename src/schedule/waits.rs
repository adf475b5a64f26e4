//! Turns a stage into jobs for the executor, and finds which jobs must wait for which.
//!
//! If two jobs conflict or are ordered, the later one waits for the earlier, directly or through other jobs. The unsafe
//! code in `Stage` relies on this.

use super::outline::Outline;
use crate::query::access::{Access, conflict};
use alloc::vec::Vec;
use bitvec::{bitvec, vec::BitVec};
use core::ops::Range;

/// A job inherits the known waits of at most this many of its predecessors. Each costs one step per word of the bit
/// set, so the total stays at about one step per pair of jobs. A wait that is missed only adds a redundant edge.
const SEARCHED_PREDECESSORS: usize = 64;

/// Which threads may run a job.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Thread {
    #[default]
    Any,
    /// The job takes `&World`, so it must stay on the calling thread if the world holds any non-`Send` value.
    CallerIfNonSend,
    Caller,
}

#[derive(Default)]
pub(super) struct Job {
    /// The job's position among the stage's steps. `None` for a gate, which runs nothing, and exists so that many jobs
    /// can wait for many others without an edge for each pair.
    pub(super) step: Option<usize>,
    pub(super) thread: Thread,
    /// The later jobs that wait for this one, except those that are known to wait for it indirectly.
    pub(super) successors: Vec<usize>,
    /// How many jobs have this one among their successors.
    pub(super) predecessors: usize,
}

/// Makes a job for each vertex in a part of the order. `accesses` is indexed by node.
pub(super) fn jobs(outline: &Outline<'_>, part: Range<usize>, accesses: &[Vec<Access>]) -> Vec<Job> {
    let vertices = &outline.order[part.clone()];
    let uses: Vec<&[Access]> =
        vertices.iter().map(|v| accesses.get(v.index()).map_or(&[][..], Vec::as_slice)).collect();
    let (mut waits, mut steps) = (Waits::default(), 0..);
    for (&vertex, &own) in vertices.iter().zip(&uses) {
        let node = outline.graph.node(vertex);
        let thread = if node.is_some_and(|node| node.placement.pinned) || own.iter().any(Access::is_non_send) {
            Thread::Caller
        } else if own.iter().any(Access::is_world) {
            Thread::CallerIfNonSend
        } else {
            Thread::Any
        };
        let predecessors = outline.graph.predecessors[vertex.index()].iter();
        let ordered = predecessors.filter_map(|edge| outline.position(edge.other).checked_sub(part.start));
        let conflicts = (!own.is_empty()).then_some(|earlier: usize| conflict(own, uses[earlier]).is_some());
        waits.push(
            Job { step: node.and_then(|_| steps.next()), thread, ..Job::default() },
            ordered.collect(),
            conflicts,
        );
    }
    waits.jobs
}

#[derive(Default)]
pub(super) struct Waits {
    pub(super) jobs: Vec<Job>,
    /// For each job, a bit for each earlier job that it is known to wait for, directly or indirectly.
    ancestors: Vec<BitVec>,
}

impl Waits {
    /// Adds a job. It waits for the jobs in `ordered`, and for each earlier job for which `conflicts` is true.
    /// `conflicts` is `None` if the job has no accesses.
    pub(super) fn push(&mut self, job: Job, mut ordered: Vec<usize>, conflicts: Option<impl Fn(usize) -> bool>) {
        let mut implied = bitvec![0; self.jobs.len()];
        self.jobs.push(job);
        ordered.sort_unstable();
        ordered.into_iter().rev().for_each(|earlier| self.wait_for(earlier, &mut implied));
        if let Some(conflicts) = conflicts {
            let mut end = implied.len();
            while let Some(earlier) = implied[..end].iter_zeros().rfind(|&earlier| conflicts(earlier)) {
                self.wait_for(earlier, &mut implied);
                end = earlier;
            }
        }
        self.ancestors.push(implied);
    }

    /// Makes the last job wait for an earlier one, unless `implied` shows that it already does.
    fn wait_for(&mut self, earlier: usize, implied: &mut BitVec) {
        let last = self.jobs.len() - 1;
        if !implied.replace(earlier, true) {
            if self.jobs[last].predecessors < SEARCHED_PREDECESSORS {
                implied[..earlier] |= &self.ancestors[earlier];
            }
            self.jobs[earlier].successors.push(last);
            self.jobs[last].predecessors += 1;
        }
    }
}

#[cfg(all(test, not(transecs_loom)))]
pub(super) mod tests {
    use super::*;
    use alloc::vec;

    /// One job per list, which conflicts with the jobs in that list.
    pub(in crate::schedule) fn conflicting<'l>(lists: impl IntoIterator<Item = &'l [usize]>) -> Vec<Job> {
        let mut waits = Waits::default();
        for (step, list) in lists.into_iter().enumerate() {
            waits.push(Job { step: Some(step), ..Job::default() }, vec![], Some(|earlier| list.contains(&earlier)));
        }
        waits.jobs
    }

    #[test]
    fn a_wait_that_others_imply_is_left_out() {
        let jobs = conflicting([&[][..], &[0], &[0], &[0, 1, 2]]);
        assert!(jobs.iter().map(|job| &job.successors[..]).eq([&[1, 2][..], &[3], &[3], &[]]));
        assert!(jobs.iter().map(|job| job.predecessors).eq([0, 1, 1, 2]));
    }

    #[test]
    fn the_search_for_implied_waits_is_bounded_and_loses_no_wait() {
        // Jobs `1..=WIDE` are independent, and only the first of them, which is looked at last, waits for job 0.
        const WIDE: usize = SEARCHED_PREDECESSORS + 1;
        let all: Vec<_> = (0..=WIDE).collect();
        let mut lists = vec![&all[..0]; WIDE + 2];
        (lists[1], lists[WIDE + 1]) = (&all[..1], &all);
        let jobs = conflicting(lists);
        assert!(jobs[..=WIDE].iter().all(|job| job.successors.contains(&(WIDE + 1))));
        assert_eq!(jobs[WIDE + 1].predecessors, WIDE + 1);
    }

    #[test]
    fn ordered_sets_cost_a_wait_for_each_member_and_not_for_each_pair() {
        use super::super::{graph::Graph, group::IntoSystems, label::Label};

        let nodes: Vec<_> = (0..200).flat_map(|index| (|| {}).in_set(index % 2).nodes).collect();
        let order = [(Label::of_set(0), Label::of_set(1))];
        let outline = Outline::new(Graph::new(&nodes, &order)).unwrap();
        let jobs = jobs(&outline, 0..outline.order.len(), &[]);
        assert_eq!(jobs.iter().map(|job| job.predecessors).sum::<usize>(), 2 * 200 + 1);
    }
}
