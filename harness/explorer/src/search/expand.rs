//! Solves for the seeds that leave a run's path at one of its steps.

use std::time::{Duration, Instant};

use ucsan_runtime::abi::{Concretised, EventKind, Op, mask};
use ucsan_solver::{Answer, Expr, Pins};

use super::frontier::Priority;
use super::job::{Job, Prefix, Role, Visit};
use super::leap::{self, Exit};
use super::novelty::Wanted;
use super::tally::Reason;
use super::{Context, limits};
use crate::path::Path;
use crate::seed::Seed;
use crate::trace::{Damaged, InputNode, Step};
use crate::{Limits, Search, Solving, pointers};

/// Queries that take longer than this are charged to their site.
const NOTICEABLE: Duration = Duration::from_micros(500);

/// The time that a query gets at first in a search for coverage.
const HASTY: Duration = Duration::from_millis(4);

/// What to do with one run's path.
pub(super) struct Orders<'a> {
    pub steps: &'a [Step],
    /// In order.
    pub wanted: &'a [Wanted],
    /// Exits to leap from, in order, each with the trips to beat.
    pub leaps: Vec<(Exit, u32)>,
    /// Whether the steps were picked for promising something new, and others are left for later.
    pub eager: bool,
    pub job: &'a Job,
}

#[derive(Default)]
pub(super) struct Harvest {
    pub jobs: Vec<(Job, Priority)>,
    pub gaps: Vec<(Reason, u64)>,
    pub costs: Vec<(u64, Duration)>,
    pub refunds: Vec<u64>,
    pub leapt: Vec<(u64, u32)>,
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
    context: &'a Context<'a>,
    path: &'a mut Path<'p>,
    orders: &'a Orders<'a>,
    harvest: &'a mut Harvest,
    prefix: Prefix,
    /// Whether queries get little time, and those that need more are put off.
    hasty: bool,
    pointers: Vec<InputNode>,
}

pub(super) fn expand(
    context: &Context,
    path: &mut Path,
    orders: &Orders,
    harvest: &mut Harvest,
) -> Result<(), Damaged> {
    let last = orders
        .wanted
        .last()
        .map(|wanted| wanted.index as usize)
        .max(orders.leaps.last().map(|(exit, _)| exit.index));
    let Some(last) = last else { return Ok(()) };
    let task = context.task;
    let is_hard = matches!(orders.job.visit, Visit::Hard { .. });
    let hasty = !is_hard && task.search == Search::Coverage && task.solving == Solving::Auto;
    path.solver()
        .set_timeout(if hasty { HASTY } else { context.query_time() });
    let mut expander = Expander {
        hasty,
        context,
        pointers: pointers::of_trace(path),
        path,
        orders,
        harvest,
        prefix: Prefix::default(),
    };
    let (mut wanted, mut leaps) = (
        orders.wanted.iter().peekable(),
        orders.leaps.iter().peekable(),
    );
    let mut clock = Instant::now();
    for (index, step) in orders.steps[..=last].iter().enumerate() {
        let condition = expander.path.condition(step)?;
        let (flip, leap) = (
            wanted.next_if(|next| next.index as usize == index),
            leaps.next_if(|(exit, _)| exit.index == index),
        );
        if flip.is_some() && step.kind == EventKind::Concretise {
            expander.enumerate(index)?;
        } else if let Some(&wanted) = flip {
            expander.flip(wanted, condition)?;
        }
        if let Some((exit, to_beat)) = leap {
            expander.leap(exit, *to_beat);
        }
        if flip.is_some() || leap.is_some() {
            let before = std::mem::replace(&mut clock, Instant::now());
            if clock - before > NOTICEABLE {
                expander
                    .harvest
                    .costs
                    .push((step.event.site, clock - before));
            }
            if context.is_over_at(clock) {
                expander.harvest.gaps.push((context.why_over(), 0));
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
    /// Adds the job of a seed in which the step at `index` comes out as `taken`.
    fn push(
        &mut self,
        seed: Seed,
        index: usize,
        taken: bool,
        role: Role,
        urgent: bool,
    ) -> &mut Job {
        let parent = self.orders.job;
        let job = Job {
            anchor: Some(self.prefix.anchor(self.orders.steps, index, taken)),
            role: if parent.role == Role::Probe {
                Role::Probe
            } else {
                role
            },
            is_variant: parent.is_variant,
            chances: parent.chances.saturating_sub(1),
            steps: index as u32,
            ..Job::root(seed, parent.limits)
        };
        let priority = match (urgent, self.orders.eager) {
            (true, _) => Priority::Urgent,
            (false, true) => Priority::Novel,
            (false, false) => Priority::Next,
        };
        &mut self.harvest.jobs.push_mut((job, priority)).0
    }

    fn give_up(&mut self, reason: Reason, index: usize) {
        let (job, site) = (self.orders.job, self.orders.steps[index].event.site);
        if reason == Reason::Solver && self.hasty {
            let visit = Visit::Hard {
                index: index as u32,
                site,
            };
            self.harvest.jobs.push((
                Job {
                    visit,
                    seed: job.seed.clone(),
                    ..*job
                },
                Priority::Later,
            ));
        } else if job.role != Role::Probe {
            self.harvest.gaps.push((reason, site));
        }
    }

    /// By how much an access is out of bounds, on either side.
    fn excess(&mut self, step: &Step) -> Result<Expr, Damaged> {
        let [offset, length, size] = self.path.extent(step)?;
        let solver = self.path.solver();
        let zero = solver.constant(64, 0);
        let (below, under) = (
            solver.binary(Op::Slt, offset, zero),
            solver.binary(Op::Sub, zero, offset),
        );
        let end = solver.binary(Op::Add, offset, length);
        let over = solver.binary(Op::Sub, end, size);
        Ok(solver.ite(below, under, over))
    }

    fn flip(&mut self, wanted: Wanted, condition: Expr) -> Result<(), Damaged> {
        let index = wanted.index as usize;
        let step = &self.orders.steps[index];
        let goal = [self.path.solver().not(condition)];
        let breaks = step.is_check() && step.taken();
        let (mut pins, mut answer) = (Pins::Keep, self.path.solver().solve(&goal, Pins::Keep));

        if answer == Answer::Unsat
            && self.path.solver().pins_mattered()
            && (breaks || self.orders.eager || !self.orders.job.is_variant)
        {
            (pins, answer) = (Pins::Drop, self.path.solver().solve(&goal, Pins::Drop));
        }
        if breaks && step.kind == EventKind::Bounds && matches!(answer, Answer::Sat(_)) {
            let excess = self.excess(step)?;
            if let least @ Answer::Sat(_) = self.path.solver().minimise(&goal, excess, pins) {
                answer = least;
            }
        }
        match answer {
            Answer::Sat(changes) => {
                let seed = pointers::settle(
                    self.path,
                    &self.context.shapes,
                    &self.pointers,
                    &goal,
                    pins,
                    &changes,
                )?;
                let role = if pins == Pins::Keep {
                    Role::Exact
                } else {
                    Role::Loose
                };
                self.push(
                    seed,
                    index,
                    !step.taken(),
                    role,
                    breaks || wanted.untaken.is_some(),
                );
            }
            Answer::Unsat => self.harvest.refunds.extend(wanted.untaken),
            Answer::Unknown => self.give_up(Reason::Solver, index),
        }
        Ok(())
    }

    /// Tries other values of something that the run held, nearest first.
    fn enumerate(&mut self, index: usize) -> Result<(), Damaged> {
        let event = self.orders.steps[index].event;
        let (expr, node) = (
            self.path.expr(event.labels[0])?,
            self.path.trace.node(event.labels[0])?.1,
        );
        let mut left = match Concretised::from_number(event.detail) {
            _ if self.orders.eager => 2,
            Some(Concretised::Address) => 256,
            Some(Concretised::Length) if self.context.task.limits == Limits::Annotated => 8,
            Some(Concretised::Length) => 64,
            // The other side of a condition stands for ever more cases.
            _ if node.width == 1 => 0,
            _ => 32,
        };
        // Each is a range, and the end of it that lies next to a value that has been tried.
        let around = |low: u128, value: u128, high: u128| {
            let above = (value < high).then(|| (value + 1, high, value + 1));
            above
                .into_iter()
                .chain((value > low).then(|| (low, value - 1, value - 1)))
        };
        let mut ranges: std::collections::VecDeque<_> =
            around(0, node.value, mask(node.width.into())).collect();
        while let Some((low, high, near)) = ranges.pop_front() {
            if self.context.is_over() {
                self.harvest.gaps.push((self.context.why_over(), 0));
                break;
            }
            let (below, at_most) = (
                self.path.compare(Op::Ult, expr, low),
                self.path.compare(Op::Ule, expr, high),
            );
            let goals = [self.path.solver().not(below), at_most];
            let neighbour = self.path.compare(Op::Eq, expr, near);
            let (value, changes) = match self.path.solver().solve(&[neighbour], Pins::Keep) {
                Answer::Sat(changes) => (near, changes),
                _ => match self.path.solver().solve(&goals, Pins::Keep) {
                    Answer::Sat(changes) => {
                        (self.path.solver().value_with(expr, &changes), changes)
                    }
                    Answer::Unsat => continue,
                    Answer::Unknown => {
                        // A later visit comes to this step in any case.
                        if !self.orders.eager {
                            self.give_up(Reason::Solver, index);
                        }
                        break;
                    }
                },
            };
            if left == 0 || !(low..=high).contains(&value) {
                if !self.orders.eager {
                    self.give_up(Reason::Values, index);
                }
                break;
            }
            left -= 1;
            ranges.extend(around(low, value, high));
            let seed = self.path.apply(self.path.seed.clone(), &changes);
            let role = if self.orders.eager {
                Role::Probe
            } else {
                Role::Exact
            };
            self.push(seed, index, true, role, false).is_variant = true;
        }
        Ok(())
    }

    fn leap(&mut self, exit: &Exit, to_beat: u32) {
        let step = self.orders.steps[exit.index];
        if let Some((seed, trips)) = leap::solve(self.path, exit, to_beat) {
            self.harvest.leapt.push((exit.kind(), trips));
            let job = self.push(seed, exit.index, !step.taken(), Role::Probe, false);
            job.steps += (trips - exit.trips) * exit.trip_length;
            job.limits.loops = job
                .limits
                .loops
                .max(trips.saturating_mul(2).min(limits::MAX_LOOPS));
        }
    }
}
