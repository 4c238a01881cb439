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

/// Works until the search is over.
pub(crate) fn work(engine: &Engine) -> Result<(), Error> {
    let solver = Solver::new(engine.task.solving);
    let mut analyser = Analyser::new(engine, PathBuilder::new(solver));
    let mut executor = engine.campaign.target.executor();
    while let Some(batch) = engine.take() {
        run(batch, &mut executor, &mut analyser)?;
    }

    let statistics = analyser.builder.solver.statistics();
    let total = &mut engine.campaign.statistics().timing;
    total.executing += executor.time();
    total.forks += executor.forks();
    total.tiers.resize(Tier::ALL.len(), Default::default());
    for (&tier, (name, queries, time)) in Tier::ALL.iter().zip(&mut total.tiers) {
        *name = tier.name().into();
        *queries += statistics.of(tier).queries();
        *time += statistics.of(tier).time;
    }
    Ok(())
}

fn run(mut batch: Batch, executor: &mut Executor, analyser: &mut Analyser) -> Result<(), Error> {
    let started = Instant::now();
    let engine = analyser.engine;
    let campaign = engine.campaign;
    let runs = batch.jobs.iter().map(|job| Run {
        input: &job.input,
        limits: RunLimits {
            ticks: batch.ticks,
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
