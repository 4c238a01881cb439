//! What follows from one finished run: its count, its witness, and the jobs that come of it.

use tracing::debug;
use ucsan_model::{SiteId, SiteKind};
use ucsan_runtime::abi::{self, Code, EventKind, ExprRecord, Loss, mix};

use super::engine::{Engine, Updates};
use super::frontier::Priority;
use super::job::{self, Job, Prefix, Role, Visit};
use super::visit::Selector;
use crate::corpus::Side;
use crate::executor::{Damaged, Step, Trace, limits};
use crate::gap::Reason;
use crate::outcome::Ending;
use crate::symbolic::path::PathBuilder;
use crate::symbolic::pointers::{self, Realised};
use crate::symbolic::witness;
use crate::target::Target;
use crate::task::{Limits, Scope, Search};

/// What [`Job::retries`] starts from.
const RETRIES: u8 = 3;
/// A pointer whose type fits more functions than this says too little about which it holds.
const MOST_TARGETS: usize = 8;

pub(super) struct Analyser<'a> {
    pub engine: &'a Engine<'a>,
    pub builder: PathBuilder,
    pub updates: Updates,
    /// The steps of the run in hand.
    steps: Vec<Step>,
}

impl<'a> Analyser<'a> {
    pub fn new(engine: &'a Engine<'a>, builder: PathBuilder) -> Self {
        Self {
            engine,
            builder,
            updates: Updates::default(),
            steps: Vec::new(),
        }
    }

    /// Takes in a finished run of a job from this generation of the search.
    pub fn analyse(&mut self, mut job: Job, trace: Trace, generation: u32) -> Result<(), Damaged> {
        let campaign = self.engine.campaign;
        let Target {
            program,
            task,
            shapes,
            ..
        } = &campaign.target;
        // A process reports each concrete branch once, in whichever run comes first.
        let concrete = trace.events().filter(|(kind, _)| *kind == EventKind::Cover);
        let mut sides = concrete.map(|(_, event)| Side::of(event)).peekable();
        if sides.peek().is_some() {
            job.is_new |= campaign.corpus().covered.add(&job.input, sides);
        }
        if self.engine.generation() != generation {
            return Ok(());
        }
        if trace.ending == abi::Ending::Unknown {
            self.updates.gaps.push(Reason::Died.anywhere());
            return self.go_on(job, trace, false);
        }
        if job.visit == Visit::First && shapes.learn(&trace) {
            debug!("an input has turned out to be a string, so the search starts again");
            self.engine.restart();
            return Ok(());
        }
        if trace.ending == abi::Ending::Unrealised && job.visit == Visit::First {
            self.builder.solver.set_timeout(self.engine.query_time());
            match pointers::realise(
                &mut self.builder.path(trace, &job.input),
                shapes,
                task.checkers.null,
            )? {
                Realised::Retry(input) => {
                    self.updates
                        .jobs
                        .push((Job { input, ..job }, Priority::Urgent));
                    return Ok(());
                }
                Realised::Null => {}
                Realised::Failed => {
                    self.updates
                        .gaps
                        .push(Reason::NoObject.at(witness::place(program, &trace)));
                    return self.go_on(job, trace, false);
                }
            }
        }
        self.go_on(job, trace, trace.ending != abi::Ending::Discarded)
    }

    /// Deals with a run that did not come to the step that its input was solved for.
    fn diverged(&mut self, job: &mut Job, goal: Side) {
        let campaign = self.engine.campaign;
        debug!(at = %campaign.at(goal.site), side = goal.taken, role = ?job.role, "diverged");
        match job.role {
            Role::Exact => self.updates.gaps.push(Reason::Divergence.at(goal.site)),
            Role::Loose => {
                self.updates.missed.push(goal);
                let is_covered = campaign.corpus().covered.input(goal).is_some();
                job.retries = if is_covered { 0 } else { RETRIES };
            }
            Role::Probe => {}
        }
        job.role = Role::Probe;
    }

    /// Records a run and solves for its steps. Unless it `counts`, its code and path are not counted.
    fn go_on(&mut self, mut job: Job, trace: Trace, counts: bool) -> Result<(), Damaged> {
        self.steps.clear();
        self.steps.extend(trace.steps());

        let mut start = 0;
        if let Some(anchor) = job.anchor {
            match anchor.find(&self.steps) {
                Some(found) => start = found,
                None => self.diverged(&mut job, anchor.side()),
            }
        }
        let recorded = job.visit == Visit::First && self.record(&job, trace, start, counts)?;
        if recorded {
            self.engine.campaign.extend_budget();
        }
        if recorded || job.anchor.is_none() && job.visit == Visit::First {
            self.try_targets(&job, trace);
        }
        let is_new = std::mem::take(&mut job.is_new) | recorded;
        let selector = Selector {
            engine: self.engine,
            steps: &self.steps,
            start,
            is_new,
        };
        selector.branch_out(job, trace, &mut self.builder, &mut self.updates)
    }

    /// Says whether the run took a branch that none had.
    fn record(
        &mut self,
        job: &Job,
        trace: Trace,
        start: usize,
        mut counts: bool,
    ) -> Result<bool, Damaged> {
        let campaign = self.engine.campaign;
        let Target { program, task, .. } = &campaign.target;
        let (ending, code) = trace.result();
        let place = if code == 0 {
            0
        } else {
            witness::place(program, &trace)
        };
        if counts && ending == Ending::Limit && code != Code::AssumptionFalse as u8 {
            counts = self.hit_limit(job, trace, start, place);
        }
        if task.switches.audit
            && let Some(site) = self.builder.path(trace, &job.input).audit()?
        {
            self.updates.gaps.push(Reason::Mismatch.at(site));
        }
        let lost = trace.events().filter(|(kind, _)| *kind == EventKind::Lost);
        self.updates
            .gaps
            .extend(lost.map(|(_, event)| Reason::of_loss(event.detail).at(event.site)));

        let is_branch = |step: &&Step| step.kind == EventKind::Branch;
        // The step that the input was solved for is this run's own too.
        let own = self.steps[start.saturating_sub(1)..]
            .iter()
            .filter(is_branch);
        let sides = own.map(|step| Side::of(&step.event));
        let is_new = campaign.corpus().covered.add(&job.input, sides);
        if !counts {
            return Ok(is_new);
        }
        let hash = self
            .steps
            .iter()
            .filter(is_branch)
            .fold(0, job::decision_hash);
        campaign
            .statistics()
            .count(code, (ending != Ending::Limit).then_some(hash));
        if code == 0 || !campaign.corpus().witnesses.needs(place, code) {
            return Ok(is_new);
        }
        let mut path = self.builder.path(trace, &job.input);
        let assumptions = if ending == Ending::Bug {
            witness::assumptions(&path)
        } else {
            0
        };
        if campaign
            .corpus()
            .witnesses
            .challenge(place, code, assumptions)
        {
            let witness = witness::build(program, &mut path, ending, code)?;
            campaign.keep(place, witness, assumptions);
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
            .and_then(|code| limits::grown(self.engine.task, job.limits, code));
        debug!(at = %self.engine.campaign.at(place), reason = %Reason::of_limit(code), raised = grown.is_some(), "limit");
        if let Some(limits) = grown {
            let level = u64::from(limits.loops) << 32 | u64::from(limits.recursion + limits.lazy);
            let is_new = self.engine.state().novelty.reach(mix(place, level));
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
                self.updates.jobs.push((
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
            self.updates.gaps.push(Reason::of_limit(code).at(place));
        }
        // A loop is never asked to go past its limit, so a run that was solved to do that is void.
        let solved_for = start
            .checked_sub(1)
            .map(|index| u64::from(self.steps[index].position));
        job.role != Role::Probe
            && !(in_loop
                && solved_for.is_some_and(|position| position >= trace.outcome.loop_entered))
    }

    /// After a call through an input pointer has been stubbed, tries each function that the program
    /// could have put there.
    fn try_targets(&mut self, job: &Job, trace: Trace) {
        let Target {
            program,
            task,
            shapes,
            ..
        } = &self.engine.campaign.target;
        let is_indirect = |site| {
            program
                .site(SiteId(site))
                .is_some_and(|site| site.kind == SiteKind::Call { callee: None })
        };
        let is_wanted = task.infer_contracts
            && task.search == Search::Coverage
            && task.limits == Limits::Growing
            && task.scope == Scope::Reachable;
        if !is_wanted
            || !trace
                .events()
                .any(|(kind, event)| kind == EventKind::Stub && is_indirect(event.site))
        {
            return;
        }
        for pointer in trace
            .input_nodes()
            .filter(|input| input.has(ExprRecord::POINTER) && input.bytes() == 8)
        {
            let goal = mix(pointer.first.object, !(pointer.first.offset as u64));
            if !self.engine.state().novelty.reach(goal) {
                continue;
            }
            let ty = shapes.pointer_type(pointer.source, pointer.first.offset);
            let targets = ty.map_or(&[][..], |ty| program.targets_of(&ty));
            if targets.len() > MOST_TARGETS {
                continue;
            }
            for address in targets {
                let mut input = job.input.clone();
                input.write(pointer.first, &address.to_le_bytes());
                let probe = Job {
                    role: Role::Probe,
                    ..Job::root(input, job.limits)
                };
                self.updates.jobs.push((probe, Priority::Urgent));
            }
        }
    }
}
