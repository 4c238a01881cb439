//! One worker: it takes jobs in batches, has its own executor run them, and analyses each run.

use std::time::Instant;

use tracing::debug;
use ucsan_solver::{Solver, Tier};

use super::analyse::Analyser;
use super::engine::{Batch, Engine};
use super::frontier::Priority;
use crate::error::Error;
use crate::executor::{BatchEnd, Executor, Run, RunLimits};
use crate::gap::Reason;
use crate::symbolic::path::PathBuilder;

pub(crate) struct Worker<'a> {
    analyser: Analyser<'a>,
    executor: Executor<'a>,
}

impl<'a> Worker<'a> {
    pub fn new(engine: &'a Engine<'a>) -> Self {
        let solver = Solver::new(engine.task.solving);
        let buffers = engine.campaign.target.shapes.buffers();
        Self {
            analyser: Analyser::new(engine, PathBuilder::new(solver, buffers)),
            executor: engine.campaign.target.executor(),
        }
    }

    /// Works until the search is over, and waits for the jobs of other workers when it has none.
    pub fn run_to_end(&mut self) -> Result<(), Error> {
        while let Some(batch) = self.analyser.engine.take(true) {
            run(batch, &mut self.executor, &mut self.analyser)?;
        }
        Ok(())
    }

    /// Works until the deadline, or until no job is ready.
    pub fn run_until(&mut self, deadline: Instant) -> Result<(), Error> {
        while Instant::now() < deadline
            && let Some(batch) = self.analyser.engine.take(false)
        {
            run(batch, &mut self.executor, &mut self.analyser)?;
        }
        Ok(())
    }

    /// Adds this worker's times to the statistics.
    pub fn finish(self) {
        let statistics = self.analyser.builder.solver.statistics();
        let total = &mut self.analyser.engine.campaign.statistics().timing;
        total.executing += self.executor.time();
        total.forks += self.executor.forks();
        total.tiers.resize(Tier::ALL.len(), Default::default());
        for (&tier, (name, queries, time)) in Tier::ALL.iter().zip(&mut total.tiers) {
            *name = tier.name().into();
            *queries += statistics.of(tier).queries();
            *time += statistics.of(tier).time;
        }
    }
}

fn run(mut batch: Batch, executor: &mut Executor, analyser: &mut Analyser) -> Result<(), Error> {
    let started = Instant::now();
    let engine = analyser.engine;
    let campaign = engine.campaign;
    let runs = batch.jobs.iter().map(|job| Run {
        input: &job.input,
        limits: RunLimits {
            ticks: batch.ticks.min(job.limits.ticks),
            ..job.limits
        },
    });
    let end = executor.run(runs, &|| campaign.is_over());
    let done = match end {
        Ok(BatchEnd::Done(done) | BatchEnd::Lost(done)) => done,
        _ => 0,
    };
    let mut jobs = std::mem::take(&mut batch.jobs).into_iter();
    for (index, job) in jobs.by_ref().take(done).enumerate() {
        let trace = executor.trace(index);
        let analysed = trace.and_then(|trace| analyser.analyse(job, trace, batch.generation));
        if analysed.is_err() {
            analyser.updates.gaps.push(Reason::DamagedTrace.anywhere());
        }
    }
    let updates = &mut analyser.updates;
    if let Ok(BatchEnd::Lost(_)) = end {
        if let Some(goal) = jobs.next().map(|job| job.goal()) {
            debug!(at = %campaign.at(goal.site), side = goal.taken, "job dropped, as its run was lost");
        }
        updates.gaps.push(Reason::Died.anywhere());
    }
    updates.jobs.extend(jobs.map(|job| (job, Priority::Next)));
    if end.is_err() {
        campaign.stop();
    }
    engine.deliver(&batch, done as u64, started.elapsed(), updates);
    end.map(drop)
}
