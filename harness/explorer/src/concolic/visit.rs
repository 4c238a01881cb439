//! Which of a run's steps are solved for now, and which wait for the run to be made again.

use std::time::Duration;

use tracing::{Level, trace};
use ucsan_model::Finder;
use ucsan_runtime::abi::EventKind;

use super::engine::{Engine, Updates};
use super::expand::{self, Selection};
use super::extrapolate::{self, Extrapolation};
use super::frontier::Priority;
use super::job::{Job, Role, Visit};
use super::novelty::Flip;
use crate::executor::{Damaged, Step, Trace};
use crate::symbolic::path::PathBuilder;
use crate::task::{Limits, Search};

/// How many steps that promise nothing new are solved for in one visit to a run.
const PER_VISIT: usize = 32;

/// The time that something may take: some at first, and then a part of the search's.
struct Allowance {
    first: Duration,
    one_part_in: u32,
}

impl Allowance {
    fn after(&self, elapsed: Duration) -> Duration {
        self.first + elapsed / self.one_part_in
    }
}

const EXTRAPOLATION: Allowance = Allowance {
    first: Duration::from_millis(500),
    one_part_in: 8,
};
/// Mutation makes long inputs too, and far more cheaply.
const EXTRAPOLATION_BESIDE_MUTATION: Allowance = Allowance {
    first: Duration::from_millis(50),
    one_part_in: 100,
};
/// The queries of one site in samples.
const SAMPLED_SITE: Allowance = Allowance {
    first: Duration::from_millis(10),
    one_part_in: 400,
};

pub(super) struct Selector<'a> {
    pub engine: &'a Engine<'a>,
    pub steps: &'a [Step],
    /// The index of the first step that is this run's own.
    pub start: usize,
    pub is_new: bool,
}

fn plain(indices: impl Iterator<Item = u32>) -> Vec<Flip> {
    let untaken = None;
    indices.map(|index| Flip { index, untaken }).collect()
}

impl Selector<'_> {
    fn is_concretisation(&self, index: u32) -> bool {
        self.steps[index as usize].kind == EventKind::Concretise
    }

    /// The indices of the steps that are still to be solved for.
    fn open(&self, visit: &Visit) -> Vec<u32> {
        let is_due = |index: &u32| match visit {
            Visit::First | Visit::Witness | Visit::Mutant => true,
            Visit::Again(done) => done.binary_search(index).is_err(),
            Visit::Hard { index: own, .. } | Visit::Values { index: own, .. } => index == own,
        };
        let step = |index: &u32| &self.steps[*index as usize];
        let own = self.start as u32..self.steps.len() as u32;
        let is_open = |index: &u32| expand::is_open(step(index));
        let mut open: Vec<u32> = own.filter(is_open).filter(is_due).collect();
        open.retain(|index| !self.engine.aims.ignores(step(index)));
        let breaks = |index: &u32| step(index).is_passed_check();
        if open.iter().any(breaks) {
            let witnesses = &self.engine.campaign.corpus().witnesses;
            open.retain(|index| {
                !breaks(index) || witnesses.needs(step(index).event.site, step(index).event.detail)
            });
        }
        open
    }

    /// The steps and loop exits that promise something new.
    fn promising(&mut self, open: &[u32]) -> (Vec<Flip>, Vec<Extrapolation>) {
        let Self { engine, steps, .. } = *self;
        let elapsed = engine.campaign.elapsed();
        let allowance = if engine.campaign.has_fast_tier() {
            EXTRAPOLATION_BESIDE_MUTATION
        } else {
            EXTRAPOLATION
        };
        let mut exits = Vec::new();
        if engine.task.limits == Limits::Growing
            && engine.state().extrapolating < allowance.after(elapsed)
        {
            exits = extrapolate::exits(steps, self.start);
        }
        let mut state = engine.state();
        let extrapolations = exits.into_iter().filter_map(|exit| {
            let to_beat = state.novelty.trips_to_beat(exit.kind(), exit.trips)?;
            Some(Extrapolation { exit, to_beat })
        });
        let extrapolations = extrapolations.collect();
        let (is_new, mut flips) = state.novelty.select(steps, open, self.is_new, elapsed);
        if is_new {
            self.is_new = true;
            state.quiet_runs = 0;
            state.last_news = elapsed;
        }
        flips.retain(|flip| engine.aims.is_on_the_way(&steps[flip.index as usize]));
        (flips, extrapolations)
    }

    /// The steps of a sample that mutation is unlikely to get past.
    fn beyond_mutation(&mut self, job: &Job, trace: &Trace, open: &[u32]) -> Vec<Flip> {
        let Self { engine, steps, .. } = *self;
        let campaign = engine.campaign;
        let elapsed = campaign.elapsed();
        let mut state = engine.state();
        let mut corpus = campaign.corpus();
        let selected = state.specialist.select(trace, steps, open, &corpus.covered);
        let mut flips = selected.flips;
        // A constant that has been solved for takes no new side, but mutation may go on from it.
        if selected.is_new
            && job.anchor.is_some()
            && campaign.has_fast_tier()
            && let Some(flat) = &campaign.target.flat
            && let Some(id) = corpus.pool.add(&flat.encode(&job.input), Finder::Concolic)
        {
            corpus.pool.inspected(id, false);
        }
        drop(corpus);
        if !campaign.has_fast_tier() {
            flips.extend(state.novelty.select(steps, open, self.is_new, elapsed).1);
            flips.sort_by_key(|flip| flip.index);
            flips.dedup_by_key(|flip| flip.index);
        } else if job.anchor.is_none() && job.limits.tracing.window.start == 0 {
            // The search from zeros need not aim at the trip counts that the fast tier has.
            state.novelty.select(steps, &[], false, elapsed);
        }
        let cost = |flip: &Flip| state.novelty.cost(steps[flip.index as usize].event.site);
        flips.retain(|flip| cost(flip) <= SAMPLED_SITE.after(elapsed));
        flips
    }

    /// Logs the open steps that this visit does not solve for.
    fn log_unsolved(&self, open: &[u32], flips: &[Flip], fate: &str) {
        for &index in open {
            let solved = flips.binary_search_by_key(&index, |flip| flip.index);
            if solved.is_err() {
                let step = &self.steps[index as usize];
                let at = self.engine.campaign.at(step.event.site);
                trace!(%at, kind = ?step.kind, side = !step.taken(), fate, "not solved for");
            }
        }
    }

    /// Solves for some of the run's steps, and queues the job again if others remain.
    pub fn branch_out(
        mut self,
        mut job: Job,
        trace: Trace,
        builder: &mut PathBuilder,
        updates: &mut Updates,
    ) -> Result<(), Damaged> {
        let open = self.open(&job.visit);
        let search = self.engine.task.search;
        let eager = search == Search::Coverage && job.visit == Visit::First;
        let due = open.iter().copied();
        let mut extrapolations = Vec::new();
        let mut flips;
        if eager && job.is_sample() {
            flips = self.beyond_mutation(&job, &trace, &open);
        } else if eager {
            (flips, extrapolations) = self.promising(&open);
            if job.retries > 0 {
                let decisions = due.filter(|&index| self.steps[index as usize].is_decision());
                flips.extend(match self.start {
                    0 => plain(decisions.rev().take(PER_VISIT / 4)),
                    _ => plain(decisions.take(2)),
                });
                flips.sort_by_key(|flip| flip.index);
                flips.dedup_by_key(|flip| flip.index);
            }
        } else if let Visit::Again(_) = job.visit {
            // The steps are spread over the path, and shifted on each visit by those that are gone.
            let due = due.filter(|&index| job.is_variant || !self.is_concretisation(index));
            flips = plain(due.step_by(open.len().div_ceil(PER_VISIT).max(1)));
        } else {
            flips = plain(due);
        }
        if !flips.is_empty() || !extrapolations.is_empty() {
            let selection = Selection {
                steps: self.steps,
                flips: &flips,
                extrapolations,
                eager,
                job: &job,
            };
            let mut path = builder.path(trace, &job.input);
            expand::expand(self.engine, &mut path, &selection, updates)?;
        }
        // An eager visit tries only a few values of what was concretised.
        let solved = flips.iter().map(|flip| flip.index);
        let finished = solved.filter(|&index| !eager || !self.is_concretisation(index));
        let is_dull_probe = job.is_sample() || (job.role == Role::Probe && !self.is_new);
        if tracing::enabled!(Level::TRACE) {
            let fate = if is_dull_probe { "dropped" } else { "deferred" };
            self.log_unsolved(&open, &flips, fate);
        }
        if finished.clone().count() == open.len() || is_dull_probe {
            return Ok(());
        }
        let mut done: Vec<u32> = finished.collect();
        job.is_variant |= open
            .iter()
            .all(|index| self.is_concretisation(*index) || done.binary_search(index).is_ok());
        if let Visit::Again(earlier) = &job.visit {
            done.extend(earlier);
            done.sort_unstable();
        }
        job.visit = Visit::Again(done);
        job.steps = self.steps.len() as u32 + trace.labelling_cost();
        updates.queue(job, Priority::of_rest(self.is_new));
        Ok(())
    }
}
