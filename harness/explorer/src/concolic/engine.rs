//! What the workers of the concolic engine share: the jobs that wait, and what would be new.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tracing::{debug, trace};
use ucsan_runtime::abi::BATCH;

use super::frontier::{Frontier, Priority};
use super::intake::Intake;
use super::job::{Job, Role};
use super::mutants::Mutants;
use super::novelty::Novelty;
use super::resume;
use super::specialist::Specialist;
use super::steer::Aims;
use crate::campaign::{Campaign, lock};
use crate::corpus::Side;
use crate::executor::{RawInput, limits};
use crate::gap::{Gap, Reason};
use crate::target::Target;
use crate::task::{Search, Task};

/// A search for coverage takes fewer at a time, since each run may change what should come next.
const COVERAGE_BATCH: usize = 16;
/// How many inputs of the pool become jobs at a time, and about how many steps each will take.
const INTAKE: usize = 8;
const SAMPLE_STEPS: u32 = 500;
/// The solver has this many runs to itself, in which it finishes most small functions.
const MUTATE_AFTER: u64 = 64;
const RESUME_AFTER: Duration = Duration::from_millis(100);
/// A search is stagnant after this many runs that did nothing new.
const STAGNANT_RUNS: u64 = 500_000;
/// Fewer runs are enough if they took [`STAGNANT_TIME`].
const STAGNANT_SLOW_RUNS: u64 = 20_000;
const STAGNANT_TIME: Duration = Duration::from_secs(8);

pub(crate) struct Engine<'a> {
    pub(super) campaign: &'a Campaign<'a>,
    pub(super) task: &'a Task,
    pub(super) aims: Aims<'a>,
    /// Counts restarts, and changes only while `state` is locked. Jobs from before one are void.
    generation: AtomicU32,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    frontier: Frontier,
    pub novelty: Novelty,
    pub specialist: Specialist,
    pub mutants: Mutants,
    intake: Intake,
    has_resumed: bool,
    /// The time that loop extrapolation has taken.
    pub extrapolating: Duration,
    /// The start of a second search, in which parameters share an object.
    aliased: Option<RawInput>,
    /// The number of workers that hold a batch.
    busy: usize,
    /// The number of runs since one last did something new.
    pub quiet_runs: u64,
    /// When that run was, from the start of the search.
    pub last_news: Duration,
}

pub(super) struct Batch {
    pub jobs: Vec<Job>,
    pub lane: usize,
    pub generation: u32,
    /// The time that each of the runs gets.
    pub ticks: u32,
}

/// What a worker has learnt from a batch. It hands all of that in at once, under one lock.
#[derive(Default)]
pub(super) struct Updates {
    pub jobs: Vec<(Job, Priority)>,
    pub gaps: Vec<Gap>,
    /// See `Statistics::missed`.
    pub missed: Vec<Side>,
    /// The sites whose queries took a noticeable time, with that time.
    pub costs: Vec<(u64, Duration)>,
    /// The goals that a path ruled out.
    pub refunds: Vec<u64>,
    /// The kinds of loop exit that were extrapolated, with the trips that were solved for.
    pub extrapolated: Vec<(u64, u32)>,
    pub extrapolating: Duration,
}

impl Updates {
    pub fn queue(&mut self, job: Job, priority: Priority) -> &mut Job {
        &mut self.jobs.push_mut((job, priority)).0
    }
}

impl<'a> Engine<'a> {
    pub fn new(campaign: &'a Campaign<'a>) -> Self {
        let Target { program, task, .. } = &campaign.target;
        let engine = Self {
            campaign,
            task,
            aims: Aims::new(program, &task.aims),
            generation: AtomicU32::new(0),
            state: Mutex::default(),
            changed: Condvar::new(),
        };
        engine.restart();
        engine
    }

    /// Stops the search after a worker has panicked, so that no other waits for its batch.
    pub fn abandon(&self) {
        self.campaign.stop();
        self.state().busy = 0;
        self.changed.notify_all();
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn generation(&self) -> u32 {
        self.generation.load(Relaxed)
    }

    /// How long a query may take, which is next to nothing once the search is over.
    pub(super) fn query_time(&self) -> Duration {
        if self.campaign.is_over() {
            return Duration::from_millis(1);
        }
        (self.task.budget / 16).clamp(Duration::from_millis(50), Duration::from_secs(30))
    }

    /// Starts the search from all-zero input, keeping only the corpus.
    pub(super) fn restart(&self) {
        let Target { task, shapes, .. } = &self.campaign.target;
        let mut state = self.state();
        self.generation.fetch_add(1, Relaxed);
        let corpus = self.campaign.corpus();
        self.campaign.statistics().restart(&corpus);
        if task.infer_contracts && task.search == Search::Coverage {
            state.aliased = shapes.aliased();
        }
        state.novelty = Novelty::new(task.heuristics);
        state.frontier = Frontier::default();
        state.has_resumed = false;
        let root = Job::root(shapes.first_input(), self.campaign.target.first_limits());
        state.frontier.push(root, Priority::Urgent);
    }

    /// Why the jobs that wait should be dropped, if they should.
    fn reason_to_end(&self, state: &State) -> Option<Reason> {
        let is_stagnant = self.task.heuristics.end_when_stagnant
            && self.task.search == Search::Coverage
            && (state.quiet_runs > STAGNANT_RUNS
                || (state.quiet_runs > STAGNANT_SLOW_RUNS
                    && self.campaign.elapsed() > state.last_news + STAGNANT_TIME));
        if is_stagnant {
            return Some(Reason::Stagnant);
        }
        self.campaign.is_over().then(|| self.campaign.why_over())
    }

    /// Queues what earlier searches stored, once this one has turned out not to be quick.
    fn resume(&self, state: &mut State) {
        let campaign = self.campaign;
        if !state.has_resumed && !state.frontier.is_empty() && campaign.elapsed() > RESUME_AFTER {
            state.has_resumed = true;
            for job in resume::jobs(campaign) {
                state.frontier.push(job, Priority::Urgent);
            }
        }
    }

    /// Queues samples of the pool's next inputs if none waits. A complete search has no use for any.
    fn take_in(&self, state: &mut State) {
        let campaign = self.campaign;
        let target = &campaign.target;
        let Some(flat) = &target.flat else { return };
        if !target.keeps_corpus() || !target.outlasts_traces() {
            return;
        }
        if state.frontier.has_only_samples()
            && state.busy == 0
            && campaign.statistics().gaps.is_empty()
        {
            state.frontier = Frontier::default();
            return;
        }
        if state.frontier.has_samples() || self.reason_to_end(state).is_some() {
            return;
        }
        let corpus = campaign.corpus();
        let next = std::iter::from_fn(|| state.intake.next(&corpus.pool, target.purpose()));
        for (kept, window) in next.take(INTAKE) {
            let limits = target.first_limits().sampled(window);
            let sample = Job {
                role: Role::Probe,
                steps: SAMPLE_STEPS,
                finder: kept.finder,
                ..Job::root(flat.decode(&kept.bytes), limits)
            };
            state.frontier.push(sample, Priority::Promising);
        }
    }

    /// Queues a batch of mutants if none waits, for as long as the solver has work. If that has lost
    /// some paths, mutation goes on without it until it is stagnant.
    fn mutate(&self, state: &mut State) {
        let campaign = self.campaign;
        if !campaign.target.mutates_draws() {
            return;
        }
        if state.frontier.has_only_samples() && state.busy == 0 {
            let is_complete = campaign.statistics().gaps.is_empty();
            if is_complete || state.mutants.is_stagnant() || campaign.is_over() {
                state.frontier = Frontier::default();
                return;
            }
        } else if campaign.statistics().runs < MUTATE_AFTER || state.frontier.has_only_samples() {
            return;
        }
        if !state.frontier.has_mutants() && self.reason_to_end(state).is_none() {
            for job in state.mutants.jobs(&campaign.target, COVERAGE_BATCH) {
                state.frontier.push(job, Priority::Promising);
            }
        }
    }

    /// Whether no job waits or is under way.
    pub fn is_exhausted(&self) -> bool {
        let state = self.state();
        state.frontier.is_empty() && state.busy == 0 && state.aliased.is_none()
    }

    /// Waits while other workers hold all the jobs, but no longer than `patience`.
    pub fn wait_for_jobs(&self, patience: Duration) {
        let all_are_held = |state: &mut State| state.frontier.is_empty() && state.busy > 0;
        drop(
            self.changed
                .wait_timeout_while(self.state(), patience, all_are_held),
        );
    }

    /// The next jobs, if there are any. A caller that `waits` gets none only once the search is over.
    pub(super) fn take(&self, waits: bool) -> Option<Batch> {
        let Self { campaign, task, .. } = self;
        let mut state = self.state();
        loop {
            // Findings that need no sharing should be the ones that are kept, so they get a start.
            let idle = state.frontier.has_only_samples() && state.busy == 0;
            if (idle || campaign.elapsed() > task.budget / 2)
                && let Some(input) = state.aliased.take()
            {
                let root = Job::root(input, limits::first(task));
                state.frontier.push(root, Priority::Promising);
            }
            self.resume(&mut state);
            self.take_in(&mut state);
            self.mutate(&mut state);
            if !state.frontier.is_empty() {
                let Some(reason) = self.reason_to_end(&state) else {
                    break;
                };
                let dropped = std::mem::take(&mut state.frontier);
                if tracing::enabled!(tracing::Level::DEBUG) {
                    for (side, jobs) in dropped.into_counts() {
                        debug!(at = %campaign.at(side.site), side = side.taken, jobs, %reason, "jobs dropped");
                    }
                }
                campaign.statistics().gaps.insert(reason.anywhere());
            }
            if state.busy == 0 || !waits {
                self.changed.notify_all();
                return None;
            }
            let woken = self.changed.wait(state);
            state = woken.unwrap_or_else(PoisonError::into_inner);
        }
        let most = match task.search {
            Search::Coverage => COVERAGE_BATCH,
            Search::Paths => BATCH,
        };
        let (jobs, lane) = state.frontier.take(most, task.jobs.max(1));
        state.busy += 1;
        let timeouts = campaign.statistics().timeouts();
        Some(Batch {
            jobs,
            lane,
            generation: self.generation(),
            ticks: limits::ticks_after(limits::first(task).ticks, timeouts),
        })
    }

    /// Takes back a batch, of which `runs` were made in `time`, and empties `updates`.
    pub(super) fn deliver(&self, batch: &Batch, runs: u64, time: Duration, updates: &mut Updates) {
        let campaign = self.campaign;
        let mut state = self.state();
        state.quiet_runs += runs;
        state.frontier.charge(batch.lane, time);
        state.busy = state.busy.saturating_sub(1);
        if self.generation() != batch.generation {
            *updates = Updates::default();
        }
        for (job, priority) in updates.jobs.drain(..) {
            let Side { site, taken: side } = job.goal();
            trace!(at = %campaign.at(site), side, ?priority, "job queued");
            if !state.frontier.push(job, priority) {
                debug!(at = %campaign.at(site), side, "job dropped, as the frontier is full");
                updates.gaps.push(Reason::FrontierFull.anywhere());
            }
        }
        for goal in updates.refunds.drain(..) {
            state.novelty.refund(goal);
        }
        for (site, cost) in updates.costs.drain(..) {
            state.novelty.charge(site, cost);
        }
        for (kind, trips) in updates.extrapolated.drain(..) {
            state.novelty.note_extrapolation(kind, trips);
        }
        state.extrapolating += std::mem::take(&mut updates.extrapolating);
        let mut statistics = campaign.statistics();
        statistics.runs += runs;
        statistics.missed.extend(updates.missed.drain(..));
        for gap in updates.gaps.drain(..) {
            if statistics.gaps.insert(gap.clone()) {
                let site = gap.site.map_or(0, |site| site.0);
                debug!(at = %campaign.at(site), reason = %gap.resolve(campaign.target.program).reason, "gap");
            }
        }
        if self.task.jobs > 1 {
            self.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::thread;
    use std::time::Instant;

    use ucsan_model::{Finder, FunctionId};

    use super::*;
    use crate::campaign::Resources;
    use crate::flat::Flat;
    use crate::target::tests::program;

    fn with_engine(test: impl FnOnce(&Engine)) {
        let program = program();
        let cancel = AtomicBool::new(false);
        let mut task = Task::new(FunctionId::new(0, 0));
        task.jobs = 2;
        task.budget = Duration::from_secs(600);
        let mut target = Target::new(&program, &task).unwrap();
        target.flat = Some(Flat::of_one_byte());
        let campaign = Campaign::new(target, Resources::minimal(&cancel));
        test(&Engine::new(&campaign));
    }

    #[test]
    fn a_sample_is_credited_to_the_finder_of_its_input() {
        with_engine(|engine| {
            engine.campaign.corpus().pool.add(b"mutant", Finder::Fuzz);
            let jobs = std::iter::from_fn(|| engine.take(false)).flat_map(|batch| batch.jobs);
            let finders: Vec<_> = jobs.map(|job| (job.is_sample(), job.finder)).collect();
            assert_eq!(finders, [(false, Finder::Concolic), (true, Finder::Fuzz)]);
        });
    }

    #[test]
    fn an_idle_worker_waits_until_a_batch_comes_back() {
        const SHORT: Duration = Duration::from_millis(20);
        const LONG: Duration = Duration::from_secs(60);
        with_engine(|engine| {
            let batch = engine.take(false).unwrap();
            let started = Instant::now();
            engine.wait_for_jobs(SHORT);
            assert!(started.elapsed() >= SHORT);
            thread::scope(|scope| {
                scope.spawn(|| engine.wait_for_jobs(LONG));
                thread::sleep(SHORT);
                engine.deliver(&batch, 1, SHORT, &mut Updates::default());
            });
            assert!(started.elapsed() < LONG);
        });
    }
}
