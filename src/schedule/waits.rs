//! Turns a stage into jobs, and finds which must wait for which.
//!
//! Of two jobs that conflict or are ordered, the later waits for the earlier, directly or through others. `Stage`'s
//! unsafe code relies on that.

use super::outline::Outline;
use crate::query::access::{Access, conflict};
use alloc::vec::Vec;
use bitvec::{bitvec, vec::BitVec};
use core::ops::Range;

/// Only so many of a job's leaders are searched for the waits that they imply. Each search takes a step for each word
/// of jobs, so all of them together take one for each pair.
const SEARCHED_LEADERS: usize = 64;

/// Which threads may do a job.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Thread {
    #[default]
    Any,
    /// It takes `&World`, and so could ask for a value that is not `Send`.
    CallerIfNonSend,
    Caller,
}

#[derive(Default)]
pub(super) struct Job {
    /// Its position among the stage's steps. A gate has none: it only joins the waits of many for many.
    pub(super) step: Option<usize>,
    pub(super) thread: Thread,
    /// The later jobs that wait for this one, but for those that are known to do so through another.
    pub(super) followers: Vec<usize>,
    /// How many jobs have this one among their followers.
    pub(super) leaders: usize,
}

/// A job for each vertex in a part of the order. `accesses` has those of each node.
pub(super) fn jobs(outline: &Outline<'_>, part: Range<usize>, accesses: &[Vec<Access>]) -> Vec<Job> {
    let vertices = &outline.order[part.clone()];
    let uses: Vec<&[Access]> =
        vertices.iter().map(|v| accesses.get(v.index()).map_or(&[][..], Vec::as_slice)).collect();
    let (mut waits, mut steps) = (Waits::default(), 0..);
    for (&vertex, &mine) in vertices.iter().zip(&uses) {
        let node = outline.graph.node(vertex);
        let thread = if node.is_some_and(|node| node.placement.pinned) || mine.iter().any(Access::is_non_send) {
            Thread::Caller
        } else if mine.iter().any(Access::is_world) {
            Thread::CallerIfNonSend
        } else {
            Thread::Any
        };
        let leaders = outline.graph.leaders[vertex.index()].iter();
        let told = leaders.filter_map(|edge| outline.position(edge.other).checked_sub(part.start));
        let conflicts = (!mine.is_empty()).then_some(|earlier: usize| conflict(mine, uses[earlier]).is_some());
        waits.push(Job { step: node.and_then(|_| steps.next()), thread, ..Job::default() }, told.collect(), conflicts);
    }
    waits.jobs
}

#[derive(Default)]
pub(super) struct Waits {
    pub(super) jobs: Vec<Job>,
    /// For each job, a bit for each earlier one that it is known to wait for.
    ancestors: Vec<BitVec>,
}

impl Waits {
    /// Adds a job that follows those that it was `told` to, and those that it `conflicts` with, if it can conflict.
    pub(super) fn push(&mut self, job: Job, mut told: Vec<usize>, conflicts: Option<impl Fn(usize) -> bool>) {
        let mut implied = bitvec![0; self.jobs.len()];
        self.jobs.push(job);
        told.sort_unstable();
        told.into_iter().rev().for_each(|earlier| self.wait_for(earlier, &mut implied));
        if let Some(conflicts) = conflicts {
            let mut end = implied.len();
            while let Some(earlier) = implied[..end].iter_zeros().rfind(|&earlier| conflicts(earlier)) {
                self.wait_for(earlier, &mut implied);
                end = earlier;
            }
        }
        self.ancestors.push(implied);
    }

    /// Makes the last job wait for an earlier one, unless that is `implied`.
    fn wait_for(&mut self, earlier: usize, implied: &mut BitVec) {
        let last = self.jobs.len() - 1;
        if !implied.replace(earlier, true) {
            if self.jobs[last].leaders < SEARCHED_LEADERS {
                implied[..earlier] |= &self.ancestors[earlier];
            }
            self.jobs[earlier].followers.push(last);
            self.jobs[last].leaders += 1;
        }
    }
}

#[cfg(all(test, not(transecs_loom)))]
pub(super) mod tests {
    use super::*;
    use alloc::vec;

    /// Jobs, each of which conflicts with the listed ones.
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
        assert!(jobs.iter().map(|job| &job.followers[..]).eq([&[1, 2][..], &[3], &[3], &[]]));
        assert!(jobs.iter().map(|job| job.leaders).eq([0, 1, 1, 2]));
    }

    #[test]
    fn the_search_for_implied_waits_is_bounded_and_loses_no_wait() {
        // Jobs `1..=WIDE` are independent, and only the first of them, which is looked at last, waits for job 0.
        const WIDE: usize = SEARCHED_LEADERS + 1;
        let all: Vec<_> = (0..=WIDE).collect();
        let mut lists = vec![&all[..0]; WIDE + 2];
        (lists[1], lists[WIDE + 1]) = (&all[..1], &all);
        let jobs = conflicting(lists);
        assert!(jobs[..=WIDE].iter().all(|job| job.followers.contains(&(WIDE + 1))));
        assert_eq!(jobs[WIDE + 1].leaders, WIDE + 1);
    }

    #[test]
    fn ordered_sets_cost_a_wait_for_each_member_and_not_for_each_pair() {
        use super::super::{graph::Graph, group::IntoSystems, label::Label};

        let nodes: Vec<_> = (0..200).flat_map(|index| (|| {}).in_set(index % 2).nodes).collect();
        let order = [(Label::of_set(0), Label::of_set(1))];
        let outline = Outline::new(Graph::new(&nodes, &order)).unwrap();
        let jobs = jobs(&outline, 0..outline.order.len(), &[]);
        assert_eq!(jobs.iter().map(|job| job.leaders).sum::<usize>(), 2 * 200 + 1);
    }
}
