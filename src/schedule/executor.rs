//! Runs the jobs of a stage, on several threads when that is likely to be faster.
//!
//! Each job is called at most once per run, and only after the jobs that it waits for have returned. The unsafe code in
//! `Stage` relies on this. All shared state is behind one mutex. Measured costs decide only which thread runs a job,
//! and never affect the result.

use super::stage::in_order;
use super::waits::{Job, Thread};
use crate::base::error::{Error, Result};
use alloc::{collections::VecDeque, vec, vec::Vec};
use core::time::Duration;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Instant;

/// A job that takes less than this is *cheap*, and never causes a thread to be woken. Any other job is *heavy*.
const CHEAP: Duration = Duration::from_micros(2);
/// A stage stays on the calling thread unless this much of its work can overlap. Waking a thread takes about as long.
const WORTHWHILE: Duration = Duration::from_micros(50);
/// Every job is timed once in this many runs. It is prime, so that it is unlikely to match the period of a system that
/// does its work only every few runs.
const TIMING_PERIOD: u32 = 31;
/// How long a caller that is itself a pool thread waits for a pinned job before it checks the pool for other work.
const POLL_INTERVAL: Duration = Duration::from_micros(100);

/// How long a job is expected to take. `None` until it has been timed, which counts as `WORTHWHILE`.
#[derive(Clone, Copy, Default)]
struct Cost(Option<Duration>);

impl Cost {
    /// The expected time, or zero if the job is cheap.
    fn weight(self) -> Duration {
        Some(self.0.unwrap_or(WORTHWHILE)).filter(|&time| time >= CHEAP).unwrap_or_default()
    }

    /// Records a measurement. The cost rises at once but falls over a few runs, so that a job which is heavy every
    /// other run counts as heavy.
    fn record(&mut self, time: Duration) {
        self.0 = Some(time.max(self.0.unwrap_or_default() / 4));
    }
}

/// The current time, or `None` on WebAssembly, where there may be no clock.
fn now() -> Option<Instant> {
    (!cfg!(target_family = "wasm")).then(Instant::now)
}

pub(super) struct Executor {
    jobs: Vec<Job>,
    /// How many of the jobs are steps, and not gates.
    steps: usize,
    state: RunState,
    /// Scratch space for `longest_chain`: the earliest time at which each job could start.
    starts: Vec<Duration>,
    worthwhile: bool,
    runs_until_timed: u32,
}

/// The state that the workers of a parallel run share. It is kept between runs, for its costs and its memory.
#[derive(Default)]
struct RunState {
    costs: Vec<Cost>,
    /// For each job, how many of its predecessors have not returned yet.
    pending: Vec<usize>,
    /// The jobs that any worker can start, cheap ones first.
    ready: VecDeque<usize>,
    /// The next job that only the calling thread may run. Such jobs run in order, since they may share thread-local
    /// state.
    pinned: Option<usize>,
    caller_waits: bool,
    workers: usize,
    /// Sorted by job.
    failures: Vec<(usize, Error)>,
}

impl Executor {
    pub(super) fn new(jobs: Vec<Job>) -> Executor {
        let costs = jobs.iter().map(|job| Cost(job.step.is_none().then_some(Duration::ZERO))).collect();
        let mut executor = Executor {
            steps: jobs.iter().filter(|job| job.step.is_some()).count(),
            state: RunState { costs, ..RunState::default() },
            starts: vec![Duration::ZERO; jobs.len()],
            worthwhile: false,
            runs_until_timed: 0,
            jobs,
        };
        executor.update_worthwhile();
        executor
    }

    /// Decides whether to use threads, which is when enough of the work lies off the longest chain of waits.
    fn update_worthwhile(&mut self) {
        let total: Duration = self.state.costs.iter().map(|cost| cost.weight()).sum();
        self.worthwhile = total >= WORTHWHILE && total - self.longest_chain() >= WORTHWHILE;
    }

    fn longest_chain(&mut self) -> Duration {
        self.starts.fill(Duration::ZERO);
        let mut longest = Duration::ZERO;
        for (position, (job, cost)) in self.jobs.iter().zip(&self.state.costs).enumerate() {
            let end = self.starts[position] + cost.weight();
            job.successors.iter().for_each(|&successor| self.starts[successor] = self.starts[successor].max(end));
            longest = longest.max(end);
        }
        longest
    }

    /// Runs every step, and adds their failures to `errors` in order. `non_send` says whether the world holds any
    /// non-`Send` value.
    #[inline]
    pub(super) fn run(&mut self, step: impl Fn(usize) -> Result<()> + Sync, non_send: bool, errors: &mut Vec<Error>) {
        let timed = self.runs_until_timed == 0;
        self.runs_until_timed = if timed { TIMING_PERIOD } else { self.runs_until_timed } - 1;
        let threads = if self.worthwhile { rayon::current_num_threads() } else { 1 };
        match (threads, timed) {
            (1, false) => return in_order(self.steps, step, errors),
            (1, true) => self.run_timed(&step, errors),
            _ => {
                let (state, wake_caller) = (Mutex::new(&mut self.state), Condvar::new());
                ParallelRun { jobs: &self.jobs, state, wake_caller, step: &step, threads, timed, non_send }.run(errors);
            }
        }
        self.update_worthwhile();
    }

    fn run_timed(&mut self, step: &dyn Fn(usize) -> Result<()>, errors: &mut Vec<Error>) {
        let mut costs = self.state.costs.iter_mut().zip(&self.jobs).filter(|(_, job)| job.step.is_some());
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

impl RunState {
    fn is_heavy(&self, job: usize) -> bool {
        !self.costs[job].weight().is_zero()
    }

    fn pinned_and_ready(&self) -> Option<usize> {
        self.pinned.filter(|&job| self.pending[job] == 0)
    }
}

/// One run of a stage on several threads. The calling thread is the first worker.
struct ParallelRun<'r> {
    jobs: &'r [Job],
    state: Mutex<&'r mut RunState>,
    /// Wakes the calling thread when it is waiting for a pinned job to become ready.
    wake_caller: Condvar,
    step: &'r (dyn Fn(usize) -> Result<()> + Sync),
    threads: usize,
    /// Whether cheap jobs are timed too.
    timed: bool,
    non_send: bool,
}

type Locked<'c, 'r> = MutexGuard<'c, &'r mut RunState>;

impl<'r> ParallelRun<'r> {
    fn run(self, errors: &mut Vec<Error>) {
        let mut state = self.lock();
        (state.workers, state.caller_waits) = (1, false);
        state.pinned = self.next_pinned(0);
        state.failures.clear();
        state.pending.clear();
        state.pending.extend(self.jobs.iter().map(|job| job.predecessors));
        state.ready.clear();
        (0..self.jobs.len())
            .filter(|&job| self.jobs[job].predecessors == 0)
            .for_each(|job| self.make_ready(&mut state, job));
        drop(state);

        // The calling thread works too. The scope returns, or passes a panic on, only when every worker has stopped.
        rayon::in_place_scope(|scope| self.work(scope, true));
        errors.extend(self.lock().failures.drain(..).map(|(_, error)| error));
    }

    fn lock(&self) -> Locked<'_, 'r> {
        self.state.lock().expect("no system runs under the lock")
    }

    fn is_pinned(&self, job: usize) -> bool {
        self.jobs[job].thread == Thread::Caller || self.non_send && self.jobs[job].thread == Thread::CallerIfNonSend
    }

    fn next_pinned(&self, from: usize) -> Option<usize> {
        (from..self.jobs.len()).find(|&job| self.is_pinned(job))
    }

    /// Queues a job whose predecessors have all returned. A pinned job is not queued, since `take` finds it.
    fn make_ready(&self, state: &mut RunState, job: usize) {
        match state.is_heavy(job) {
            _ if self.is_pinned(job) => {}
            true => state.ready.push_back(job),
            false => state.ready.push_front(job),
        }
    }

    /// The next job for a worker, or `None` if the worker should stop.
    ///
    /// Only the calling thread ever waits, and only while pinned jobs remain. It takes any ready job first, so whatever
    /// it waits for is already running on another thread.
    fn take<'c>(&'c self, mut state: Locked<'c, 'r>, is_caller: bool) -> Option<(Locked<'c, 'r>, usize)> {
        loop {
            if is_caller && let Some(job) = state.pinned_and_ready() {
                state.pinned = self.next_pinned(job + 1);
                return Some((state, job));
            }
            let job = state.ready.pop_front();
            if state.caller_waits && (!state.ready.is_empty() || state.pinned_and_ready().is_some()) {
                self.wake_caller.notify_one();
            }
            if let Some(job) = job {
                return Some((state, job));
            }
            if !is_caller || state.pinned.is_none() {
                state.workers -= 1;
                return None;
            }
            state = self.wait(state);
        }
    }

    /// Blocks the calling thread until another worker wakes it. If that thread belongs to the pool, it also runs the
    /// pool's pending work at intervals, since a system may be waiting for that work.
    fn wait<'c>(&'c self, mut state: Locked<'c, 'r>) -> Locked<'c, 'r> {
        let limit = if rayon::current_thread_index().is_some() { POLL_INTERVAL } else { Duration::MAX };
        state.caller_waits = true;
        let (mut state, waited) = self.wake_caller.wait_timeout(state, limit).expect("no system runs under the lock");
        state.caller_waits = false;
        if !waited.timed_out() {
            return state;
        }
        drop(state);
        rayon::yield_now();
        self.lock()
    }

    /// Runs jobs until none is ready. A worker that makes jobs ready takes one itself, and spawns another worker if it
    /// starts a heavy job while more are ready.
    fn work<'s>(&'s self, scope: &rayon::Scope<'s>, is_caller: bool) {
        let mut next = self.take(self.lock(), is_caller);
        while let Some((mut state, job)) = next {
            if let Some(step) = self.jobs[job].step {
                let heavy = state.is_heavy(job);
                let adds_worker = heavy && !state.ready.is_empty() && state.workers < self.threads;
                state.workers += usize::from(adds_worker);
                drop(state);

                if adds_worker {
                    scope.spawn(with_current_span(|scope| self.work(scope, false)));
                }
                let start = if heavy || self.timed { now() } else { None };
                let panic_guard = PanicGuard(self);
                let outcome = (self.step)(step);
                core::mem::forget(panic_guard);
                let time = start.map(|start| start.elapsed());

                state = self.lock();
                if let Some(time) = time {
                    state.costs[job].record(time);
                }
                if let Err(error) = outcome {
                    let position = state.failures.partition_point(|&(other, _)| other < job);
                    state.failures.insert(position, (job, error));
                }
            }
            for &successor in &self.jobs[job].successors {
                state.pending[successor] -= 1;
                if state.pending[successor] == 0 {
                    self.make_ready(&mut state, successor);
                }
            }
            next = self.take(state, is_caller);
        }
    }
}

/// Dropped only if a system panics. That system's successors never become ready, so this stops the calling thread from
/// waiting for them.
struct PanicGuard<'c, 'r>(&'c ParallelRun<'r>);

impl Drop for PanicGuard<'_, '_> {
    fn drop(&mut self) {
        self.0.lock().pinned = None;
        self.0.wake_caller.notify_one();
    }
}

/// Wraps `work` so that it runs with this thread's `tracing` subscriber and span, on whichever thread runs it.
fn with_current_span<'s>(work: impl FnOnce(&rayon::Scope<'s>) + Send) -> impl FnOnce(&rayon::Scope<'s>) + Send {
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

    /// An executor whose jobs each take the given number of microseconds, and wait for the listed jobs.
    fn executor(jobs: &[(u64, &[usize])]) -> Executor {
        let mut executor = Executor::new(conflicting(jobs.iter().map(|&(_, predecessors)| predecessors)));
        executor.state.costs = jobs.iter().map(|&(micros, _)| Cost(Some(Duration::from_micros(micros)))).collect();
        executor.update_worthwhile();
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
