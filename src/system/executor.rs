//! Runs the jobs of a stage, on several threads when that pays.
//!
//! Each job is called at most once in a run, and only after those that it waits for have returned; `Stage`'s unsafe
//! code relies on that. Every hand-off goes through one mutex. Measured costs choose threads, and so never an outcome.

use super::stage::in_order;
use crate::base::error::{Error, Result};
use alloc::{collections::VecDeque, vec, vec::Vec};
use bitvec::{bitvec, vec::BitVec};
use core::time::Duration;
use std::{sync::Mutex, time::Instant};

/// A job that takes less is never the reason to wake a thread.
const CHEAP: Duration = Duration::from_micros(2);
/// A stage stays on the calling thread unless this much of its work can overlap. Waking a thread takes about as long.
const WORTHWHILE: Duration = Duration::from_micros(50);
/// Every job is timed on one run in so many. It is prime, so as not to fall in step with a system that runs in turns.
const PERIOD: u32 = 31;
/// Only so many of a job's leaders are searched for the waits that they imply. Each search takes a step for each word
/// of jobs, so all of them together take one for each pair.
const SEARCHED_LEADERS: usize = 64;

/// How long a job is expected to take. Until it has been timed, long enough to be worth a thread.
#[derive(Clone, Copy, Default)]
struct Cost(Option<Duration>);

impl Cost {
    /// Zero if it is cheap.
    fn weight(self) -> Duration {
        Some(self.0.unwrap_or(WORTHWHILE)).filter(|&time| time >= CHEAP).unwrap_or_default()
    }

    /// Rises at once and falls over a few runs, so that a job that is heavy every other run counts as heavy.
    fn record(&mut self, time: Duration) {
        self.0 = Some(time.max(self.0.unwrap_or_default() / 4));
    }
}

/// The time, unless the platform may have no clock.
fn now() -> Option<Instant> {
    (!cfg!(target_family = "wasm")).then(Instant::now)
}

#[derive(Clone, Default)]
struct Job {
    /// The later jobs that wait for this one, but for those that are known to do so through another.
    followers: Vec<usize>,
    /// How many jobs have this one among their followers.
    leaders: usize,
}

pub(super) struct Executor {
    jobs: Vec<Job>,
    board: Board,
    /// For `weigh`: how long after the start each job could begin.
    starts: Vec<Duration>,
    worthwhile: bool,
    runs_until_timed: u32,
}

/// What the workers of a run share.
#[derive(Default)]
struct Board {
    costs: Vec<Cost>,
    /// For each job, how many of its leaders have not returned.
    blockers: Vec<usize>,
    /// The jobs that can begin, the cheap ones first.
    ready: VecDeque<usize>,
    workers: usize,
    failure: Option<(usize, Error)>,
}

impl Executor {
    /// `waits` has, for each job, a bit for each earlier one.
    pub(super) fn new(waits: &[BitVec]) -> Executor {
        let count = waits.len();
        let mut jobs = vec![Job::default(); count];
        let mut ancestors: Vec<BitVec> = Vec::new();
        for (job, waits) in waits.iter().enumerate() {
            let mut implied = bitvec![0; count];
            for earlier in waits.iter_ones().rev() {
                if !implied.replace(earlier, true) {
                    if jobs[job].leaders < SEARCHED_LEADERS {
                        implied |= &ancestors[earlier];
                    }
                    jobs[earlier].followers.push(job);
                    jobs[job].leaders += 1;
                }
            }
            ancestors.push(implied);
        }
        let board = Board { costs: vec![Cost::default(); count], ..Board::default() };
        let starts = vec![Duration::ZERO; count];
        let mut executor = Executor { jobs, board, starts, worthwhile: false, runs_until_timed: 0 };
        executor.weigh();
        executor
    }

    /// Decides whether threads would pay: whether enough of the work lies off the longest chain.
    fn weigh(&mut self) {
        self.starts.fill(Duration::ZERO);
        let (mut total, mut longest) = (Duration::ZERO, Duration::ZERO);
        for (position, (job, cost)) in self.jobs.iter().zip(&self.board.costs).enumerate() {
            let end = self.starts[position] + cost.weight();
            job.followers.iter().for_each(|&follower| self.starts[follower] = self.starts[follower].max(end));
            (total, longest) = (total + cost.weight(), longest.max(end));
        }
        self.worthwhile = total - longest >= WORTHWHILE;
    }

    /// Does every job, and returns the failure of the first that failed.
    #[inline]
    pub(super) fn run(&mut self, job: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
        let timed = self.runs_until_timed == 0;
        self.runs_until_timed = if timed { PERIOD } else { self.runs_until_timed } - 1;
        let threads = if self.worthwhile { rayon::current_num_threads() } else { 1 };
        let outcome = match (threads, timed) {
            (1, false) => return in_order(self.jobs.len(), job),
            (1, true) => self.run_timed(&job),
            _ => self.run_parallel(&job, threads, timed),
        };
        self.weigh();
        outcome
    }

    fn run_timed(&mut self, job: &dyn Fn(usize) -> Result<()>) -> Result<()> {
        let mut last = now();
        in_order(self.jobs.len(), |position| {
            let outcome = job(position);
            if let Some(start) = &mut last {
                let end = Instant::now();
                self.board.costs[position].record(end - core::mem::replace(start, end));
            }
            outcome
        })
    }

    fn run_parallel(&mut self, job: &(dyn Fn(usize) -> Result<()> + Sync), threads: usize, timed: bool) -> Result<()> {
        let board = &mut self.board;
        (board.workers, board.failure) = (1, None);
        board.blockers.clear();
        board.blockers.extend(self.jobs.iter().map(|job| job.leaders));
        board.ready.clear();
        (0..self.jobs.len()).filter(|&job| self.jobs[job].leaders == 0).for_each(|job| board.offer(job));

        let crew = Crew { jobs: &self.jobs, board: Mutex::new(board), job, threads, timed };
        // The caller works too. The scope ends, or passes a panic on, only when every worker has stopped.
        rayon::in_place_scope(|scope| crew.work(scope));
        self.board.failure.take().map_or(Ok(()), |(_, error)| Err(error))
    }
}

impl Board {
    fn is_heavy(&self, job: usize) -> bool {
        !self.costs[job].weight().is_zero()
    }

    fn offer(&mut self, job: usize) {
        if self.is_heavy(job) { self.ready.push_back(job) } else { self.ready.push_front(job) }
    }

    fn finish(&mut self, job: usize, followers: &[usize], outcome: Result<()>) {
        for &follower in followers {
            self.blockers[follower] -= 1;
            if self.blockers[follower] == 0 {
                self.offer(follower);
            }
        }
        if let Err(error) = outcome
            && self.failure.as_ref().is_none_or(|(first, _)| job < *first)
        {
            self.failure = Some((job, error));
        }
    }
}

/// One parallel run.
struct Crew<'r> {
    jobs: &'r [Job],
    board: Mutex<&'r mut Board>,
    job: &'r (dyn Fn(usize) -> Result<()> + Sync),
    threads: usize,
    /// Whether cheap jobs are timed too.
    timed: bool,
}

impl Crew<'_> {
    /// Does jobs until none is ready. A worker never waits for a job: whoever frees one takes it, or recruits for it.
    fn work<'s>(&'s self, scope: &rayon::Scope<'s>) {
        let lock = || self.board.lock().expect("dropping a system's error panicked");
        let mut board = lock();
        while let Some(job) = board.ready.pop_front() {
            let heavy = board.is_heavy(job);
            let recruits = heavy && !board.ready.is_empty() && board.workers < self.threads;
            board.workers += usize::from(recruits);
            drop(board);

            if recruits {
                scope.spawn(traced_as_here(|scope| self.work(scope)));
            }
            let start = if heavy || self.timed { now() } else { None };
            let outcome = (self.job)(job);
            let time = start.map(|start| start.elapsed());

            board = lock();
            if let Some(time) = time {
                board.costs[job].record(time);
            }
            board.finish(job, &self.jobs[job].followers, outcome);
        }
        board.workers -= 1;
    }
}

/// Carries this thread's `tracing` subscriber and span over to the one that will do the work.
fn traced_as_here<'s>(work: impl FnOnce(&rayon::Scope<'s>) + Send) -> impl FnOnce(&rayon::Scope<'s>) + Send {
    #[cfg(feature = "tracing")]
    let work = {
        let (dispatch, span) = (tracing::dispatcher::get_default(Clone::clone), tracing::Span::current());
        move |scope: &rayon::Scope<'s>| tracing::dispatcher::with_default(&dispatch, || span.in_scope(|| work(scope)))
    };
    work
}

#[cfg(all(test, not(transecs_loom)))]
mod tests {
    use super::*;

    /// Jobs of so many microseconds, each waiting for the listed ones.
    fn executor(jobs: &[(u64, &[usize])]) -> Executor {
        let waits = |(job, (_, leaders)): (usize, &(u64, &[usize]))| (0..job).map(|j| leaders.contains(&j)).collect();
        let mut executor = Executor::new(&jobs.iter().enumerate().map(waits).collect::<Vec<_>>());
        executor.board.costs = jobs.iter().map(|&(micros, _)| Cost(Some(Duration::from_micros(micros)))).collect();
        executor.weigh();
        executor
    }

    #[test]
    fn threads_are_used_only_if_enough_work_can_overlap() {
        assert!(executor(&[(100, &[]), (100, &[])]).worthwhile);
        assert!(executor(&[(10, &[] as &[usize]); 20]).worthwhile);
        assert!(!executor(&[(1, &[] as &[usize]); 200]).worthwhile);
        assert!(!executor(&[(1000, &[]), (20, &[])]).worthwhile);
        assert!(!executor(&[(100, &[]), (0, &[0]), (100, &[1])]).worthwhile);
    }

    #[test]
    fn a_wait_that_others_imply_is_left_out() {
        let jobs = executor(&[(0, &[]), (0, &[0]), (0, &[0]), (0, &[0, 1, 2])]).jobs;
        assert!(jobs.iter().map(|job| &job.followers[..]).eq([&[1, 2][..], &[3], &[3], &[]]));
        assert!(jobs.iter().map(|job| job.leaders).eq([0, 1, 1, 2]));
    }

    #[test]
    fn the_search_for_implied_waits_is_bounded_and_loses_no_wait() {
        // Jobs `1..=WIDE` are independent, and only the first of them, which is looked at last, waits for job 0.
        const WIDE: usize = SEARCHED_LEADERS + 1;
        let all: Vec<_> = (0..=WIDE).collect();
        let mut jobs = vec![(0, &all[..0]); WIDE + 2];
        (jobs[1].1, jobs[WIDE + 1].1) = (&all[..1], &all);
        let jobs = executor(&jobs).jobs;
        assert!(jobs[..=WIDE].iter().all(|job| job.followers.contains(&(WIDE + 1))));
        assert_eq!(jobs[WIDE + 1].leaders, WIDE + 1);
    }

    #[test]
    fn a_cost_outlasts_one_quick_run_but_not_many() {
        let mut cost = Cost::default();
        cost.record(Duration::from_millis(1));
        cost.record(Duration::ZERO);
        assert!(cost.weight() >= WORTHWHILE);
        (0..4).for_each(|_| cost.record(Duration::ZERO));
        assert!(cost.weight().is_zero());
    }
}
