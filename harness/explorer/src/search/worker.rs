//! One worker: it takes jobs in batches, has its own fork server run them, and judges each.

use std::time::{Duration, Instant};

use ucsan_runtime::abi::BATCH;
use ucsan_solver::{Mode, Rung, Solver};

use super::frontier::{Frontier, Priority};
use super::job::Job;
use super::judge::Judge;
use super::tally::Reason;
use super::{Context, State, limits};
use crate::path::Workbench;
use crate::process::{RunLimits, Server, Wait};
use crate::{Error, Limits, Search, Solving, Timing};

/// A search for coverage takes fewer at a time, since each run may change what should come next.
const COVERAGE_BATCH: usize = 16;
/// An annotated program is left after many runs that did nothing new: the first number, or the
/// second if those took as long as this.
const PATIENCE: (u64, u64, Duration) = (500_000, 20_000, Duration::from_secs(8));

struct Worker<'a> {
    context: &'a Context<'a>,
    judge: Judge<'a>,
    server: Option<Server>,
    timing: Timing,
}

/// Works until the search is over.
pub(super) fn work(context: &Context) -> Result<(), Error> {
    let solver = Solver::new(match context.task.solving {
        Solving::Auto => Mode::Auto,
        Solving::Z3 => Mode::Z3,
        Solving::Fast => Mode::Fast,
    });

    let judge = Judge {
        context,
        bench: Workbench::new(solver),
        harvest: Default::default(),
        steps: Vec::new(),
    };
    let mut worker = Worker {
        context,
        judge,
        server: None,
        timing: Timing::default(),
    };
    let mut result = Ok(());
    while result.is_ok()
        && let Some(batch) = worker.take()
    {
        result = worker.run(batch);
    }
    worker.finish();
    result
}

struct Batch {
    jobs: Vec<Job>,
    lane: usize,
    generation: u32,
    ticks: u32,
}

impl Worker<'_> {
    /// Waits for jobs. None once the search is over.
    fn take(&mut self) -> Option<Batch> {
        let (context, task) = (self.context, self.context.task);
        let mut state = context.state();
        loop {
            // Findings that need no sharing should be the ones that are kept, so they get a start.
            let idle = state.frontier.is_empty() && state.busy == 0;
            if (idle || context.started.elapsed() > task.budget / 2)
                && let Some(seed) = state.aliased.take()
            {
                state
                    .frontier
                    .push(Job::root(seed, limits::first(task)), Priority::Promising);
            }
            let quiet = state.tally.runs - state.last_news.0;
            let stagnant = task.limits == Limits::Annotated
                && task.search == Search::Coverage
                && (quiet > PATIENCE.0
                    || (quiet > PATIENCE.1
                        && context.started.elapsed() > state.last_news.1 + PATIENCE.2));
            if !state.frontier.is_empty() && (stagnant || context.is_over()) {
                state.frontier = Frontier::default();
                state.tally.gaps.insert((
                    if stagnant {
                        Reason::Stagnant
                    } else {
                        context.why_over()
                    },
                    0,
                ));
            }
            if !state.frontier.is_empty() {
                break;
            }
            if state.busy == 0 {
                context.changed.notify_all();
                return None;
            }
            state = context.wait(state);
        }
        let most = if task.search == Search::Coverage {
            COVERAGE_BATCH
        } else {
            BATCH
        };
        let (jobs, lane) = state.frontier.take(most, task.jobs.max(1));
        state.busy += 1;
        let ticks = limits::ticks_after(limits::first(task).ticks, state.tally.timeouts());
        Some(Batch {
            jobs,
            lane,
            generation: context.generation(),
            ticks,
        })
    }

    fn execute(&mut self, batch: &Batch) -> Result<Wait, Error> {
        let (context, started) = (self.context, Instant::now());
        let server = match &mut self.server {
            Some(server) => server,
            empty => empty.insert(Server::start(
                context.program,
                &context.plan,
                context.task.switches,
            )?),
        };
        let runs = batch.jobs.iter().map(|job| {
            (
                &job.seed,
                RunLimits {
                    ticks: batch.ticks,
                    ..job.limits
                },
            )
        });
        let wait = server.run(runs, &|| context.is_over());
        self.timing.executing += started.elapsed();
        wait
    }

    fn run(&mut self, batch: Batch) -> Result<(), Error> {
        let (context, started) = (self.context, Instant::now());
        let wait = self.execute(&batch);
        let done = match wait {
            Ok(Wait::Done(done) | Wait::Lost(done)) => done,
            _ => 0,
        };
        let mut jobs = batch.jobs.into_iter();
        for (index, job) in jobs.by_ref().take(done).enumerate() {
            let trace = self
                .server
                .as_ref()
                .and_then(|server| server.memory.trace(index));
            if trace.is_none_or(|trace| self.judge.judge(job, trace, batch.generation).is_err()) {
                self.judge.harvest.gaps.push((Reason::Damaged, 0));
            }
        }
        match wait {
            Ok(Wait::Done(_)) => {}
            Ok(Wait::Lost(_)) => {
                jobs.next();
                self.judge.harvest.gaps.push((Reason::Died, 0));
                self.retire_server();
            }
            _ => self.retire_server(),
        }
        self.judge
            .harvest
            .jobs
            .extend(jobs.map(|job| (job, Priority::Next)));
        let mut state = context.state();
        state.tally.runs += done as u64;
        state.frontier.charge(batch.lane, started.elapsed());
        state.busy = state.busy.saturating_sub(1);
        self.deliver(&mut state, batch.generation);
        if wait.is_err() {
            context.fail();
        }
        if context.task.jobs > 1 {
            context.changed.notify_all();
        }
        wait.map(drop)
    }

    fn deliver(&mut self, state: &mut State, generation: u32) {
        let harvest = &mut self.judge.harvest;
        if self.context.generation() != generation {
            *harvest = Default::default();
        }
        for (job, priority) in harvest.jobs.drain(..) {
            if !state.frontier.push(job, priority) {
                harvest.gaps.push((Reason::Crowded, 0));
            }
        }
        state.tally.gaps.extend(harvest.gaps.drain(..));
        harvest
            .refunds
            .drain(..)
            .for_each(|goal| state.novelty.refund(goal));
        harvest
            .costs
            .drain(..)
            .for_each(|(site, cost)| state.novelty.charge(site, cost));
        harvest
            .leapt
            .drain(..)
            .for_each(|(site, trips)| state.novelty.leapt(site, trips));
    }

    fn retire_server(&mut self) {
        self.timing.forks += self.server.take().map_or(0, |server| server.memory.forks());
    }

    fn finish(mut self) {
        self.retire_server();
        let statistics = self.judge.bench.solver.statistics();
        let total = &mut self.context.state().tally.timing;
        total.executing += self.timing.executing;
        total.forks += self.timing.forks;
        total.rungs.resize(Rung::ALL.len(), Default::default());
        for (&rung, (name, queries, time)) in Rung::ALL.iter().zip(&mut total.rungs) {
            *name = rung.name().into();
            *queries += statistics.of(rung).queries();
            *time += statistics.of(rung).time();
        }
    }
}
