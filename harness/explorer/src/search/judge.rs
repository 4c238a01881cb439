//! What follows from one finished run: its count, its witness, and the jobs that come of it.

use ucsan_runtime::abi::{self, Code, EventKind, Loss, mix};

use super::expand::Harvest;
use super::frontier::Priority;
use super::job::{self, Job, Prefix, Role, Visit};
use super::tally::Reason;
use super::visit::Visitor;
use super::{Context, ending, limits};
use crate::path::Workbench;
use crate::pointers::{self, Realised};
use crate::trace::{Damaged, Step, Trace};
use crate::{Ending, Event, witness};

const CHANCES: u8 = 3;

pub(super) struct Judge<'a> {
    pub context: &'a Context<'a>,
    pub bench: Workbench,
    pub harvest: Harvest,
    pub steps: Vec<Step>,
}

impl Judge<'_> {
    /// Takes in a finished run of a job from this generation of the search.
    pub fn judge(&mut self, mut job: Job, trace: Trace, generation: u32) -> Result<(), Damaged> {
        let Context { task, shapes, .. } = self.context;
        // A process reports each concrete branch once, in whichever run comes first.
        for (_, event) in trace.events().filter(|(kind, _)| *kind == EventKind::Cover) {
            job.is_new |= self
                .context
                .state()
                .tally
                .covered
                .insert((event.site, event.taken != 0));
        }
        if self.context.generation() != generation {
            return Ok(());
        }
        if trace.ending == abi::Ending::Unknown {
            self.harvest.gaps.push((Reason::Died, 0));
            return self.go_on(job, trace, false);
        }
        if job.visit == Visit::First && shapes.learn(&trace) {
            self.context.restart();
            return Ok(());
        }
        if trace.ending == abi::Ending::Unrealised && job.visit == Visit::First {
            self.bench.solver.set_timeout(self.context.query_time());
            match pointers::realise(
                &mut self.bench.path(trace, &job.seed),
                shapes,
                task.checkers.null,
            )? {
                Realised::Retry(seed) => {
                    self.harvest
                        .jobs
                        .push((Job { seed, ..job }, Priority::Urgent));
                    return Ok(());
                }
                Realised::Null => {}
                Realised::Failed => {
                    self.harvest.gaps.push((
                        Reason::Objects,
                        witness::place(self.context.program, &trace),
                    ));
                    return self.go_on(job, trace, false);
                }
            }
        }
        self.go_on(job, trace, trace.ending != abi::Ending::Discarded)
    }

    fn go_on(&mut self, mut job: Job, trace: Trace, counts: bool) -> Result<(), Damaged> {
        self.steps.clear();
        self.steps.extend(trace.steps());

        let start = match job
            .anchor
            .map(|anchor| (anchor.find(&self.steps), anchor.site))
        {
            None => 0,
            Some((Some(start), _)) => start,
            Some((None, site)) => {
                if job.role == Role::Exact {
                    self.harvest.gaps.push((Reason::Astray, site));
                }
                if let Some(anchor) = job.anchor.filter(|_| job.role == Role::Loose) {
                    self.harvest.gaps.push((Reason::Missed(anchor.taken), site));
                    let is_covered = self
                        .context
                        .state()
                        .tally
                        .covered
                        .contains(&(site, anchor.taken));
                    job.chances = if is_covered { 0 } else { CHANCES };
                }
                job.role = Role::Probe;
                0
            }
        };
        let recorded = job.visit == Visit::First && self.record(&job, trace, start, counts)?;
        if recorded {
            self.context.note_gain();
        }
        if recorded || job.anchor.is_none() && job.visit == Visit::First {
            self.try_targets(&job, trace);
        }
        let is_new = std::mem::take(&mut job.is_new) | recorded;
        let visit = Visitor {
            context: self.context,
            steps: &self.steps,
            start,
            is_new,
        };
        visit.branch_out(job, trace, &mut self.bench, &mut self.harvest)
    }

    /// Says whether the run took a branch that none had.
    fn record(
        &mut self,
        job: &Job,
        trace: Trace,
        start: usize,
        mut counts: bool,
    ) -> Result<bool, Damaged> {
        let Context { program, task, .. } = self.context;
        let (ending, code) = ending(&trace);
        let place = if code == 0 {
            0
        } else {
            witness::place(program, &trace)
        };
        if counts && ending == Ending::Limit && code != Code::AssumptionFalse as u8 {
            counts = self.hit_limit(job, trace, start, place);
        }
        if task.switches.audit
            && let Some(site) = self.bench.path(trace, &job.seed).audit()?
        {
            self.harvest
                .gaps
                .push((Reason::Lost(Loss::Mismatch as u8), site));
        }
        let mut state = self.context.state();
        let (mut is_new, mut path) = (false, 0);
        let lost = trace.events().filter(|(kind, _)| *kind == EventKind::Lost);
        self.harvest
            .gaps
            .extend(lost.map(|(_, event)| (Reason::Lost(event.detail), event.site)));
        for (index, step) in self
            .steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.kind == EventKind::Branch)
        {
            path = job::decision_hash(path, step);
            is_new |=
                index + 1 >= start && state.tally.covered.insert((step.event.site, step.taken()));
        }
        if !counts {
            return Ok(is_new);
        }
        state
            .tally
            .count(code, (ending != Ending::Limit).then_some(path));
        if code == 0 || !state.tally.needs(place, code) {
            return Ok(is_new);
        }
        drop(state);
        let mut path = self.bench.path(trace, &job.seed);
        let doubt = if ending == Ending::Bug {
            witness::doubt(&path)
        } else {
            0
        };
        if self.context.state().tally.challenge(place, code, doubt) {
            let witness = witness::build(program, &mut path, ending, code)?;
            if self
                .context
                .state()
                .tally
                .keep(place, witness.clone(), doubt)
            {
                (self.context.on_event)(Event::Witness(&witness));
            }
            if ending == Ending::Bug && doubt == 0 {
                self.context.note_hit(place);
            }
        }
        Ok(is_new)
    }

    /// Goes on with wider limits if there are any. Says whether the run counts as having ended here.
    fn hit_limit(&mut self, job: &Job, trace: Trace, start: usize, place: u64) -> bool {
        let code = trace.outcome.code;
        let in_loop = code == Code::LoopLimit as u8;
        let can_grow = |code: &Code| match code {
            // Recursion that no decision feeds is endless, whatever the limit.
            Code::RecursionLimit => self.steps.len() > job.limits.recursion as usize,
            // A struct may be large. An offset that the input chooses would only run into the next limit.
            Code::ObjectTooLarge => self
                .steps
                .last()
                .is_none_or(|last| last.kind != EventKind::Assume || last.taken()),
            _ => true,
        };
        let grown = Code::from_number(code)
            .filter(can_grow)
            .and_then(|code| limits::grown(self.context.task, job.limits, code));
        if let Some(limits) = grown {
            let level = u64::from(limits.loops) << 32 | u64::from(limits.recursion + limits.lazy);
            let is_new = self.context.state().novelty.reach(mix(place, level));
            if is_new || job.role != Role::Probe {
                let anchor = self.steps.len().checked_sub(1).map(|last| {
                    let mut prefix = Prefix::default();
                    self.steps[..last]
                        .iter()
                        .enumerate()
                        .for_each(|(index, step)| prefix.pass(index, step));
                    prefix.anchor(&self.steps, last, self.steps[last].taken())
                });
                let steps = self.steps.len() as u32 * 4;
                let priority = if is_new {
                    Priority::Promising
                } else {
                    Priority::Later
                };
                self.harvest.jobs.push((
                    Job {
                        anchor,
                        limits,
                        steps,
                        ..job.clone()
                    },
                    priority,
                ));
            }
            return false;
        }
        let trace_is_full = trace.events.last().is_some_and(|event| {
            (event.kind, event.detail) == (EventKind::Lost as u8, Loss::TraceFull as u8)
        });
        if job.role != Role::Probe && !trace_is_full {
            self.harvest.gaps.push((Reason::Limit(code), place));
        }
        // A loop is never asked to go past its limit, so a run that was solved to do that is void.
        let solved_for = start
            .checked_sub(1)
            .map(|index| u64::from(self.steps[index].position));
        job.role != Role::Probe
            && !(in_loop
                && solved_for.is_some_and(|position| position >= trace.outcome.loop_entered))
    }
}
