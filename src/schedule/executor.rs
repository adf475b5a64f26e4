//! Runs the jobs of a stage, on several threads when that pays.
//!
//! Each job is called at most once in a run, and only after those that it waits for have returned; `Stage`'s unsafe
//! code relies on that. Every hand-off goes through one mutex. Measured costs choose threads, and so never an outcome.

use super::stage::in_order;
use super::waits::{Job, Thread};
use crate::base::error::{Error, Result};
use alloc::{collections::VecDeque, vec, vec::Vec};
use core::time::Duration;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Instant;

/// A job that takes less is never the reason to wake a thread.
const CHEAP: Duration = Duration::from_micros(2);
/// A stage stays on the calling thread unless this much of its work can overlap. Waking a thread takes about as long.
const WORTHWHILE: Duration = Duration::from_micros(50);
/// Every job is timed on one run in so many. It is prime, so as not to fall in step with a system that runs in turns.
const PERIOD: u32 = 31;
/// How long a thread of the pool waits for its pinned job before it looks for the pool's work.
const NAP: Duration = Duration::from_micros(100);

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

pub(super) struct Executor {
    jobs: Vec<Job>,
    /// How many of the jobs are steps.
    steps: usize,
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
    /// The jobs that any worker can begin, the cheap ones first.
    ready: VecDeque<usize>,
    /// The next job that only the caller may do. It does them in order, since they may share what is the thread's own.
    pinned: Option<usize>,
    caller_waits: bool,
    workers: usize,
    failures: Vec<(usize, Error)>,
}

impl Executor {
    pub(super) fn new(jobs: Vec<Job>) -> Executor {
        let costs = jobs.iter().map(|job| Cost(job.step.is_none().then_some(Duration::ZERO))).collect();
        let mut executor = Executor {
            steps: jobs.iter().filter(|job| job.step.is_some()).count(),
            board: Board { costs, ..Board::default() },
            starts: vec![Duration::ZERO; jobs.len()],
            worthwhile: false,
            runs_until_timed: 0,
            jobs,
        };
        executor.weigh();
        executor
    }

    /// Decides whether threads would pay: whether enough of the work lies off the longest chain.
    fn weigh(&mut self) {
        let total: Duration = self.board.costs.iter().map(|cost| cost.weight()).sum();
        self.worthwhile = total >= WORTHWHILE && total - self.longest_chain() >= WORTHWHILE;
    }

    fn longest_chain(&mut self) -> Duration {
        self.starts.fill(Duration::ZERO);
        let mut longest = Duration::ZERO;
        for (position, (job, cost)) in self.jobs.iter().zip(&self.board.costs).enumerate() {
            let end = self.starts[position] + cost.weight();
            job.followers.iter().for_each(|&follower| self.starts[follower] = self.starts[follower].max(end));
            longest = longest.max(end);
        }
        longest
    }

    /// Does every step, and adds their failures to `errors` in order. `non_send` is whether the world has such values.
    #[inline]
    pub(super) fn run(&mut self, step: impl Fn(usize) -> Result<()> + Sync, non_send: bool, errors: &mut Vec<Error>) {
        let timed = self.runs_until_timed == 0;
        self.runs_until_timed = if timed { PERIOD } else { self.runs_until_timed } - 1;
        let threads = if self.worthwhile { rayon::current_num_threads() } else { 1 };
        match (threads, timed) {
            (1, false) => return in_order(self.steps, step, errors),
            (1, true) => self.run_timed(&step, errors),
            _ => {
                let (board, freed) = (Mutex::new(&mut self.board), Condvar::new());
                Crew { jobs: &self.jobs, board, freed, step: &step, threads, timed, non_send }.run(errors);
            }
        }
        self.weigh();
    }

    fn run_timed(&mut self, step: &dyn Fn(usize) -> Result<()>, errors: &mut Vec<Error>) {
        let mut costs = self.board.costs.iter_mut().zip(&self.jobs).filter(|(_, job)| job.step.is_some());
        let mut last = now();
        let timed = |position| {
            let outcome = step(position);
            if let Some((start, (cost, _))) = last.as_mut().zip(costs.next()) {
                let end = Instant::now();
                cost.record(end - core::mem::replace(start, end));
            }
            outcome
        };
        in_order(self.steps, timed, errors);
    }
}

impl Board {
    fn is_heavy(&self, job: usize) -> bool {
        !self.costs[job].weight().is_zero()
    }

    fn pinned_and_ready(&self) -> Option<usize> {
        self.pinned.filter(|&job| self.blockers[job] == 0)
    }
}

/// One parallel run.
struct Crew<'r> {
    jobs: &'r [Job],
    board: Mutex<&'r mut Board>,
    /// Wakes the caller, if it waits.
    freed: Condvar,
    step: &'r (dyn Fn(usize) -> Result<()> + Sync),
    threads: usize,
    /// Whether cheap jobs are timed too.
    timed: bool,
    non_send: bool,
}

type Locked<'c, 'r> = MutexGuard<'c, &'r mut Board>;

impl<'r> Crew<'r> {
    fn run(self, errors: &mut Vec<Error>) {
        let mut board = self.lock();
        (board.workers, board.caller_waits) = (1, false);
        board.pinned = self.next_pinned(0);
        board.failures.clear();
        board.blockers.clear();
        board.blockers.extend(self.jobs.iter().map(|job| job.leaders));
        board.ready.clear();
        (0..self.jobs.len()).filter(|&job| self.jobs[job].leaders == 0).for_each(|job| self.offer(&mut board, job));
        drop(board);

        // The caller works too. The scope ends, or passes a panic on, only when every worker has stopped.
        rayon::in_place_scope(|scope| self.work(scope, true));
        let failures = &mut self.lock().failures;
        failures.sort_unstable_by_key(|&(job, _)| job);
        errors.extend(failures.drain(..).map(|(_, error)| error));
    }

    fn lock(&self) -> Locked<'_, 'r> {
        self.board.lock().expect("no system runs under the lock")
    }

    fn is_pinned(&self, job: usize) -> bool {
        self.jobs[job].thread == Thread::Caller || self.non_send && self.jobs[job].thread == Thread::CallerIfNonSend
    }

    fn next_pinned(&self, from: usize) -> Option<usize> {
        (from..self.jobs.len()).find(|&job| self.is_pinned(job))
    }

    fn offer(&self, board: &mut Board, job: usize) {
        match board.is_heavy(job) {
            _ if self.is_pinned(job) => {}
            true => board.ready.push_back(job),
            false => board.ready.push_front(job),
        }
    }

    /// The next job for a worker, or `None` if it is to leave.
    ///
    /// Only the caller ever waits, while jobs are left that no other can do. As it takes any job that is ready, what it
    /// waits for is then running on another thread.
    fn take<'c>(&'c self, mut board: Locked<'c, 'r>, is_caller: bool) -> Option<(Locked<'c, 'r>, usize)> {
        loop {
            if is_caller && let Some(job) = board.pinned_and_ready() {
                board.pinned = self.next_pinned(job + 1);
                return Some((board, job));
            }
            let job = board.ready.pop_front();
            if board.caller_waits && (!board.ready.is_empty() || board.pinned_and_ready().is_some()) {
                self.freed.notify_one();
            }
            if let Some(job) = job {
                return Some((board, job));
            }
            if !is_caller || board.pinned.is_none() {
                board.workers -= 1;
                return None;
            }
            board = self.wait(board);
        }
    }

    /// Gives the other workers time. A caller that is a thread of the pool goes on doing the pool's work, since a system
    /// may need it to.
    fn wait<'c>(&'c self, mut board: Locked<'c, 'r>) -> Locked<'c, 'r> {
        let limit = if rayon::current_thread_index().is_some() { NAP } else { Duration::MAX };
        board.caller_waits = true;
        let (mut board, waited) = self.freed.wait_timeout(board, limit).expect("no system runs under the lock");
        board.caller_waits = false;
        if !waited.timed_out() {
            return board;
        }
        drop(board);
        rayon::yield_now();
        self.lock()
    }

    /// Does jobs until none is ready. Whoever frees a job takes it, or recruits for it.
    fn work<'s>(&'s self, scope: &rayon::Scope<'s>, is_caller: bool) {
        let mut next = self.take(self.lock(), is_caller);
        while let Some((mut board, job)) = next {
            if let Some(step) = self.jobs[job].step {
                let heavy = board.is_heavy(job);
                let recruits = heavy && !board.ready.is_empty() && board.workers < self.threads;
                board.workers += usize::from(recruits);
                drop(board);

                if recruits {
                    scope.spawn(traced_as_here(|scope| self.work(scope, false)));
                }
                let start = if heavy || self.timed { now() } else { None };
                let alarm = Alarm(self);
                let outcome = (self.step)(step);
                core::mem::forget(alarm);
                let time = start.map(|start| start.elapsed());

                board = self.lock();
                if let Some(time) = time {
                    board.costs[job].record(time);
                }
                board.failures.extend(outcome.err().map(|error| (job, error)));
            }
            for &follower in &self.jobs[job].followers {
                board.blockers[follower] -= 1;
                if board.blockers[follower] == 0 {
                    self.offer(&mut board, follower);
                }
            }
            next = self.take(board, is_caller);
        }
    }
}

/// Is dropped if a system panics. What follows that system is never freed, so the caller must not wait for it.
struct Alarm<'c, 'r>(&'c Crew<'r>);

impl Drop for Alarm<'_, '_> {
    fn drop(&mut self) {
        self.0.lock().pinned = None;
        self.0.freed.notify_one();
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
    use super::super::waits::tests::conflicting;
    use super::*;

    /// Jobs of so many microseconds, each waiting for the listed ones.
    fn executor(jobs: &[(u64, &[usize])]) -> Executor {
        let mut executor = Executor::new(conflicting(jobs.iter().map(|&(_, leaders)| leaders)));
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
    fn a_cost_outlasts_one_quick_run_but_not_many() {
        let mut cost = Cost::default();
        cost.record(Duration::from_millis(1));
        cost.record(Duration::ZERO);
        assert!(cost.weight() >= WORTHWHILE);
        (0..4).for_each(|_| cost.record(Duration::ZERO));
        assert!(cost.weight().is_zero());
    }
}
