//! Solves for the inputs that leave a run's path at one of its steps.

mod values;

use std::time::{Duration, Instant};

use tracing::{Level, debug};
use ucsan_runtime::abi::{EventKind, Op};
use ucsan_solver::{Answer, Concretisations, Expr};

use super::engine::{Engine, Updates};
use super::extrapolate::{self, Extrapolation};
use super::frontier::Priority;
use super::job::{Job, Prefix, Role, Visit};
use super::novelty::Flip;
use crate::executor::{Damaged, InputNode, RawInput, Step, limits};
use crate::gap::Reason;
use crate::symbolic::path::Path;
use crate::symbolic::pointers;
use crate::task::{Search, Solving};

/// Queries that take longer than this are charged to their site.
const NOTICEABLE: Duration = Duration::from_micros(500);

/// The time that a query gets at first in a search for coverage.
const QUICK_QUERY: Duration = Duration::from_millis(4);
/// A sample is one of very many, so even its hard queries get no more than this.
const SAMPLE_QUERY: Duration = Duration::from_millis(100);

/// What to do with one run's path.
pub(super) struct Selection<'a> {
    pub steps: &'a [Step],
    /// These are in the order of the path.
    pub flips: &'a [Flip],
    /// So are these.
    pub extrapolations: Vec<Extrapolation>,
    /// Whether the steps were picked for promising something new, and others are left for later.
    pub eager: bool,
    pub job: &'a Job,
}

/// Whether a step has another outcome that a run should try.
pub(super) fn is_open(step: &Step) -> bool {
    match step.kind {
        EventKind::Check | EventKind::Bounds => step.event.detail != 0 || !step.taken(),
        EventKind::Assume => !step.taken(),
        kind => kind != EventKind::Dereference,
    }
}

struct Expander<'a, 'p> {
    engine: &'a Engine<'a>,
    path: &'a mut Path<'p>,
    selection: &'a Selection<'a>,
    updates: &'a mut Updates,
    prefix: Prefix,
    /// Whether queries get little time, and those that need more are put off.
    is_quick: bool,
    timeout: Duration,
    pointers: Vec<InputNode>,
    /// That of this run, which the runs that come of it are taken to have too.
    labelling_cost: u32,
}

pub(super) fn expand(
    engine: &Engine,
    path: &mut Path,
    selection: &Selection,
    updates: &mut Updates,
) -> Result<(), Damaged> {
    let last_flip = selection.flips.last().map(|flip| flip.index as usize);
    let last_exit = selection.extrapolations.last().map(|last| last.exit.index);
    let Some(last) = last_flip.max(last_exit) else {
        return Ok(());
    };
    let Engine { campaign, task, .. } = engine;
    let is_hard = matches!(selection.job.visit, Visit::Hard { .. });
    let is_quick = !is_hard && task.search == Search::Coverage && task.solving == Solving::Auto;
    let timeout = if is_quick {
        QUICK_QUERY
    } else if selection.job.is_sample() {
        engine.query_time().min(SAMPLE_QUERY)
    } else {
        engine.query_time()
    };
    path.solver().set_timeout(timeout);
    let mut expander = Expander {
        is_quick,
        timeout,
        engine,
        pointers: pointers::of_trace(path),
        labelling_cost: path.trace.labelling_cost(),
        path,
        selection,
        updates,
        prefix: Prefix::default(),
    };
    let mut flips = selection.flips.iter().peekable();
    let mut extrapolations = selection.extrapolations.iter().peekable();
    let mut clock = Instant::now();
    for (index, step) in selection.steps[..=last].iter().enumerate() {
        let condition = expander.path.condition(step)?;
        let flip = flips.next_if(|next| next.index as usize == index);
        let extrapolation = extrapolations.next_if(|next| next.exit.index == index);
        if flip.is_some() && step.kind == EventKind::Concretise {
            expander.enumerate(index)?;
        } else if let Some(&flip) = flip {
            expander.flip(flip, condition)?;
        }
        if let Some(extrapolation) = extrapolation {
            expander.extrapolate(extrapolation);
        }
        if flip.is_some() || extrapolation.is_some() {
            let cost = clock.elapsed();
            clock += cost;
            if cost > NOTICEABLE {
                expander.updates.costs.push((step.event.site, cost));
            }
            if campaign.is_over_at(clock) {
                expander.updates.gaps.push(campaign.why_over().anywhere());
                break;
            }
        }
        if index < last {
            expander.path.follow(step, condition)?;
            expander.prefix.pass(index, step);
        }
    }
    Ok(())
}

impl Expander<'_, '_> {
    /// Adds the job of an input in which the step at `index` comes out the other way. A concretisation
    /// only ever holds, so its step comes out the same.
    fn push(&mut self, input: RawInput, index: usize, role: Role, urgent: bool) -> &mut Job {
        let step = &self.selection.steps[index];
        let taken = step.kind == EventKind::Concretise || !step.taken();
        let parent = self.selection.job;
        let job = Job {
            anchor: Some(self.prefix.anchor(self.selection.steps, index, taken)),
            role: if parent.role == Role::Probe {
                Role::Probe
            } else {
                role
            },
            is_variant: parent.is_variant,
            retries: parent.retries.saturating_sub(1),
            steps: index as u32 + self.labelling_cost,
            ..Job::root(input, parent.limits)
        };
        let priority = if urgent {
            Priority::Urgent
        } else if self.selection.eager {
            Priority::Novel
        } else {
            Priority::Next
        };
        self.updates.queue(job, priority)
    }

    fn give_up(&mut self, reason: Reason, index: usize) {
        let job = self.selection.job;
        let site = self.selection.steps[index].event.site;
        if reason == Reason::Solver && self.is_quick {
            let index = index as u32;
            let hard = Job {
                visit: Visit::Hard { index, site },
                input: job.input.clone(),
                ..*job
            };
            self.updates.queue(hard, Priority::Later);
        } else if job.role != Role::Probe {
            self.updates.gaps.push(reason.at(site));
        }
    }

    /// By how much an access is out of bounds, on either side.
    fn excess(&mut self, step: &Step) -> Result<Expr, Damaged> {
        let [offset, length, size] = self.path.extent(step)?;
        let solver = self.path.solver();
        let zero = solver.constant(64, 0);
        let below = solver.binary(Op::Slt, offset, zero);
        let under = solver.binary(Op::Sub, zero, offset);
        let end = solver.binary(Op::Add, offset, length);
        let over = solver.binary(Op::Sub, end, size);
        Ok(solver.ite(below, under, over))
    }

    /// Asks for the other outcome of a step, and logs the answer.
    fn solve(&mut self, step: &Step, goal: &[Expr], concretisations: Concretisations) -> Answer {
        let started = tracing::enabled!(Level::DEBUG).then(Instant::now);
        let answer = self.path.solver().solve(goal, concretisations);
        if let Some(time) = started.map(|started| started.elapsed()) {
            debug!(
                at = %self.engine.campaign.at(step.event.site),
                kind = ?step.kind,
                side = !step.taken(),
                answer = match answer {
                    Answer::Sat(_) => "sat",
                    Answer::Unsat if self.path.solver().concretisations_mattered() => "unsat as concretised",
                    Answer::Unsat => "unsat",
                    Answer::Unknown if time >= self.timeout => "timeout",
                    Answer::Unknown => "unknown",
                },
                ?concretisations,
                ?time,
                "solved for"
            );
        }
        answer
    }

    fn flip(&mut self, flip: Flip, condition: Expr) -> Result<(), Damaged> {
        let index = flip.index as usize;
        let step = &self.selection.steps[index];
        let goal = [self.path.solver().not(condition)];
        let breaks = step.is_passed_check();
        let mut concretisations = Concretisations::Keep;
        let mut answer = self.solve(step, &goal, concretisations);
        if answer == Answer::Unsat
            && self.path.solver().concretisations_mattered()
            && (breaks || self.selection.eager || !self.selection.job.is_variant)
        {
            concretisations = Concretisations::Drop;
            answer = self.solve(step, &goal, concretisations);
        }
        // A sample's path lacks some steps, so most of what seems to break a check there does not.
        let is_sample = self.selection.job.is_sample();
        if breaks
            && step.kind == EventKind::Bounds
            && !is_sample
            && matches!(answer, Answer::Sat(_))
        {
            let excess = self.excess(step)?;
            let least = self.path.solver().minimise(&goal, excess, concretisations);
            answer = least.changes().map_or(answer, Answer::Sat);
        }
        match answer {
            Answer::Sat(changes) => {
                let input = pointers::settle(
                    self.path,
                    &self.engine.campaign.target.shapes,
                    &self.pointers,
                    &goal,
                    concretisations,
                    &changes,
                )?;
                let role = match concretisations {
                    Concretisations::Keep => Role::Exact,
                    Concretisations::Drop => Role::Loose,
                };
                self.push(input, index, role, breaks || flip.untaken.is_some());
            }
            Answer::Unsat if is_sample => {}
            Answer::Unsat => self.updates.refunds.extend(flip.untaken),
            Answer::Unknown if is_sample && !breaks && flip.untaken.is_none() => {}
            Answer::Unknown => self.give_up(Reason::Solver, index),
        }
        Ok(())
    }

    fn extrapolate(&mut self, extrapolation: &Extrapolation) {
        let Extrapolation { exit, to_beat } = extrapolation;
        let step = self.selection.steps[exit.index];
        let started = Instant::now();
        let solved = extrapolate::solve(self.path, exit, *to_beat);
        self.updates.extrapolating += started.elapsed();
        debug!(
            at = %self.engine.campaign.at(step.event.site),
            from = exit.trips,
            to = ?solved.as_ref().map(|(_, trips)| trips),
            "loop extrapolation"
        );
        if let Some((input, trips)) = solved {
            self.updates.extrapolated.push((exit.kind(), trips));
            let job = self.push(input, exit.index, Role::Probe, false);
            job.steps += (trips - exit.trips) * exit.trip_length;
            let room = trips.saturating_mul(2).min(limits::MAX_LOOPS);
            job.limits.loops = job.limits.loops.max(room);
        }
    }
}
