//! Which of a run's steps are solved for now, and which wait for the run to be made again.

use ucsan_runtime::abi::EventKind;

use super::Context;
use super::expand::{self, Harvest, Orders};
use super::frontier::Priority;
use super::job::{Job, Role, Visit};
use super::leap::{self, Exit};
use super::novelty::Wanted;
use crate::path::Workbench;
use crate::trace::{Damaged, Step, Trace};
use crate::{Limits, Search};

/// How many steps that promise nothing new are solved for in one visit to a run.
const PER_VISIT: usize = 32;

pub(super) struct Visitor<'a> {
    pub context: &'a Context<'a>,
    pub steps: &'a [Step],
    /// The index of the first step that is this run's own.
    pub start: usize,
    pub is_new: bool,
}

fn plain(indices: impl Iterator<Item = u32>) -> Vec<Wanted> {
    indices
        .map(|index| Wanted {
            index,
            untaken: None,
        })
        .collect()
}

impl Visitor<'_> {
    fn is_pin(&self, index: u32) -> bool {
        self.steps[index as usize].kind == EventKind::Concretise
    }

    /// The indices of the steps that are still to be solved for.
    fn open(&self, visit: &Visit) -> Vec<u32> {
        let is_due = |index: &u32| match visit {
            Visit::First => true,
            Visit::Again(done) => done.binary_search(index).is_err(),
            Visit::Hard { index: hard, .. } => index == hard,
        };
        let step = |index: &u32| &self.steps[*index as usize];
        let own = self.start as u32..self.steps.len() as u32;
        let mut open: Vec<u32> = own
            .filter(|index| expand::is_open(step(index)))
            .filter(is_due)
            .collect();
        open.retain(|index| !self.context.is_beside_the_aim(step(index)));
        let breaks = |index: &u32| step(index).is_check() && step(index).taken();
        if open.iter().any(breaks) {
            let tally = &self.context.state().tally;
            open.retain(|index| {
                !breaks(index) || tally.needs(step(index).event.site, step(index).event.detail)
            });
        }
        open
    }

    /// The steps and leaps that promise something new.
    fn triage(&mut self, open: &[u32]) -> (Vec<Wanted>, Vec<(Exit, u32)>) {
        let (context, steps) = (self.context, self.steps);
        let exits = match context.task.limits {
            Limits::Growing => leap::exits(steps, self.start),
            _ => Vec::new(),
        };
        let mut state = context.state();
        let leap = |exit: Exit| {
            let to_beat = state.novelty.leap(exit.kind(), exit.trips)?;
            Some((exit, to_beat))
        };
        let leaps = exits.into_iter().filter_map(leap).collect();
        let (is_new, mut wanted) =
            state
                .novelty
                .triage(steps, open, self.is_new, context.started.elapsed());
        if is_new {
            (self.is_new, state.last_news) = (true, (state.tally.runs, context.started.elapsed()));
        }
        wanted.retain(|wanted| context.is_on_the_way(&steps[wanted.index as usize]));
        (wanted, leaps)
    }

    pub fn branch_out(
        mut self,
        mut job: Job,
        trace: Trace,
        bench: &mut Workbench,
        harvest: &mut Harvest,
    ) -> Result<(), Damaged> {
        let open = self.open(&job.visit);
        let search = self.context.task.search;
        let eager = search == Search::Coverage && job.visit == Visit::First;
        let (wanted, leaps) = match job.visit {
            _ if eager => {
                let (mut wanted, leaps) = self.triage(&open);
                if job.chances > 0 {
                    let decisions = open
                        .iter()
                        .copied()
                        .filter(|&index| self.steps[index as usize].is_decision());
                    wanted.extend(match self.start {
                        0 => plain(decisions.rev().take(PER_VISIT / 4)),
                        _ => plain(decisions.take(2)),
                    });
                    wanted.sort_by_key(|wanted| wanted.index);
                    wanted.dedup_by_key(|wanted| wanted.index);
                }
                (wanted, leaps)
            }
            Visit::Again(_) => {
                // Spread over the path, and shifted on each visit by those that are gone.
                let due = open
                    .iter()
                    .copied()
                    .filter(|&index| job.is_variant || !self.is_pin(index));
                (
                    plain(due.step_by(open.len().div_ceil(PER_VISIT).max(1))),
                    Vec::new(),
                )
            }
            _ => (plain(open.iter().copied()), Vec::new()),
        };
        if !wanted.is_empty() || !leaps.is_empty() {
            let orders = Orders {
                steps: self.steps,
                wanted: &wanted,
                leaps,
                eager,
                job: &job,
            };
            expand::expand(
                self.context,
                &mut bench.path(trace, &job.seed),
                &orders,
                harvest,
            )?;
        }
        // An eager visit tries only a few values of what is held.
        let finished = wanted
            .iter()
            .map(|wanted| wanted.index)
            .filter(|&index| !eager || !self.is_pin(index));
        if finished.clone().count() == open.len() || (job.role == Role::Probe && !self.is_new) {
            return Ok(());
        }
        let mut done: Vec<u32> = finished.collect();
        job.is_variant |= open
            .iter()
            .all(|index| self.is_pin(*index) || done.binary_search(index).is_ok());
        if let Visit::Again(earlier) = &job.visit {
            done.extend(earlier);
            done.sort_unstable();
        }
        let priority = if self.is_new {
            Priority::Promising
        } else {
            Priority::Later
        };
        harvest.jobs.push((
            Job {
                visit: Visit::Again(done),
                steps: self.steps.len() as u32,
                ..job
            },
            priority,
        ));
        Ok(())
    }
}
