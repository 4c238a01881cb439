//! What follows from one finished run: its count, its witness, and the jobs that come of it.

use tracing::debug;
use ucsan_model::SiteId;
use ucsan_runtime::abi::{self, Code, Event, EventKind, mix};

use super::engine::{Engine, Updates};
use super::frontier::Priority;
use super::job::{self, Anchor, Job, Role, Visit};
use super::resume;
use super::visit::Selector;
use crate::corpus::Side;
use crate::executor::{Damaged, Step, Trace, is_indirect_call, limits};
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
        let target = &campaign.target;
        // A process reports each concrete branch once, in whichever run comes first.
        let mut sides = trace.events_of(EventKind::Cover).map(Side::of).peekable();
        if sides.peek().is_some() {
            job.is_new |= resume::cover(campaign, &job, &trace, sides);
        }
        if self.engine.generation() != generation {
            return Ok(());
        }
        if job.visit == Visit::Mutant {
            self.follow_mutant(job, &trace);
            return Ok(());
        }
        if trace.ending == abi::Ending::Unknown {
            self.updates.gaps.push(Reason::Died.anywhere());
            return self.go_on(job, trace, false);
        }
        if job.visit == Visit::First && !job.is_sample() && target.shapes.learn(&trace) {
            debug!("an input has turned out to be a string, so the search starts again");
            self.engine.restart();
            return Ok(());
        }
        if trace.ending == abi::Ending::Unrealised && job.is_first_visit() {
            self.builder.solver.set_timeout(self.engine.query_time());
            match pointers::realise(&mut self.builder.path(trace, &job.input), target)? {
                Realised::Retry(input) => {
                    self.updates.queue(Job { input, ..job }, Priority::Urgent);
                    return Ok(());
                }
                Realised::Null => {}
                Realised::Failed => {
                    let place = witness::place(target.program, &trace);
                    self.updates.gaps.push(Reason::NoObject.at(place));
                    return self.go_on(job, trace, false);
                }
            }
        }
        self.go_on(job, trace, trace.ending != abi::Ending::Discarded)
    }

    /// Hands a mutant to the solver if it has taken a new side, or met a fault that has no witness.
    fn follow_mutant(&mut self, job: Job, trace: &Trace) {
        let campaign = self.engine.campaign;
        let (ending, code) = trace.result();
        let is_new_fault = trace.ending == abi::Ending::Stopped && ending == Ending::Bug && {
            let place = witness::place(campaign.target.program, trace);
            self.engine.state().mutants.is_new_fault(place, code)
                && campaign.corpus().witnesses.needs(place, code)
        };
        if job.is_new || is_new_fault {
            let traced = Job {
                limits: campaign.target.widest_limits(),
                visit: Visit::First,
                ..job
            };
            self.updates.queue(traced, Priority::Urgent);
        }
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
        let recorded = job.is_first_visit() && self.record(&job, trace, start, counts)?;
        if recorded {
            self.engine.campaign.extend_budget();
        }
        if job.visit == Visit::Witness {
            return Ok(());
        }
        if recorded || job.anchor.is_none() && job.visit == Visit::First {
            self.try_targets(&job, trace);
        }
        let is_new = std::mem::take(&mut job.is_new) | recorded;
        let target = &self.engine.campaign.target;
        if is_new && target.mutates_draws() {
            let mut state = self.engine.state();
            state.mutants.add_parent(target, &trace, &job.input);
        }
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
        let place = match code {
            0 => 0,
            _ => witness::place(program, &trace),
        };
        if job.is_sample() {
            return Ok(self.record_sample(job, trace, place));
        }
        if counts && ending == Ending::Limit && code != Code::AssumptionFalse as u8 {
            counts = self.hit_limit(job, trace, start, place);
        }
        if task.switches.audit
            && let Some(site) = self.builder.path(trace, &job.input).audit()?
        {
            self.updates.gaps.push(Reason::Mismatch.at(site));
        }
        for event in trace.events_of(EventKind::Lost) {
            let reason = Reason::of_loss(event.detail);
            self.updates.gaps.push(reason.at(event.site));
        }

        for name in campaign.target.shapes.outgrown(&trace) {
            self.updates
                .gaps
                .push(Reason::UnknownExtent(name).anywhere());
        }
        let is_branch = |step: &&Step| step.kind == EventKind::Branch;
        // The step that the input was solved for is this run's own too.
        let own = self.steps[start.saturating_sub(1)..].iter();
        let sides = own.filter(is_branch).map(|step| Side::of(&step.event));
        let is_new = resume::cover(campaign, job, &trace, sides);
        if let Some(id) = job.stored {
            campaign.corpus().pool.inspected(id, is_new);
        }
        if !counts {
            return Ok(is_new);
        }
        let branches = self.steps.iter().filter(is_branch);
        let path = (ending != Ending::Limit).then(|| branches.fold(0, job::decision_hash));
        campaign.statistics().count(code, path);
        if code == 0 || !campaign.corpus().witnesses.needs(place, code) {
            return Ok(is_new);
        }
        let mut path = self.builder.path(trace, &job.input);
        let assumptions = match ending {
            Ending::Bug => witness::assumptions(&path),
            _ => 0,
        };
        let mut corpus = campaign.corpus();
        if corpus.witnesses.challenge(place, code, assumptions) {
            drop(corpus);
            let witness = witness::build(program, &mut path, ending, code)?;
            campaign.keep(place, witness, assumptions);
        }
        Ok(is_new)
    }

    /// A sample's trace is no whole path, so it is neither counted nor fit for a witness. Whatever it
    /// leaves out is a gap of the search from zeros, or is explored there.
    fn record_sample(&mut self, job: &Job, trace: Trace, place: u64) -> bool {
        let campaign = self.engine.campaign;
        let (ending, code) = trace.result();
        if ending == Ending::Bug && campaign.corpus().witnesses.needs(place, code) {
            let whole = Job {
                role: Role::Probe,
                visit: Visit::Witness,
                ..Job::root(job.input.clone(), campaign.target.widest_limits())
            };
            self.updates.queue(whole, Priority::Urgent);
        }
        let sides = trace.events_of(EventKind::Branch).map(Side::of);
        resume::cover(campaign, job, &trace, sides)
    }

    /// Goes on with wider limits if there are any. Says whether the run counts as having ended here.
    fn hit_limit(&mut self, job: &Job, trace: Trace, start: usize, place: u64) -> bool {
        let code = trace.outcome.code;
        let in_loop = code == Code::LoopLimit as u8;
        let is_failed_assumption = |step: &Step| step.kind == EventKind::Assume && !step.taken();
        let can_grow = |code: &Code| match code {
            // Recursion that no decision feeds is endless, whatever the limit.
            Code::RecursionLimit => self.steps.len() > job.limits.recursion as usize,
            // A struct may be large. An offset that the input chooses would only run into the next limit.
            Code::ObjectTooLarge => !self.steps.last().is_some_and(is_failed_assumption),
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
                let wider = Job {
                    anchor: Anchor::of_last(&self.steps),
                    limits,
                    steps: self.steps.len() as u32 * 4,
                    ..job.clone()
                };
                self.updates.queue(wider, Priority::of_rest(is_new));
            }
            return false;
        }
        if job.role != Role::Probe && !trace.is_full() {
            self.updates.gaps.push(Reason::of_limit(code).at(place));
        }
        // A loop is never asked to go past its limit, so a run that was solved to do that is void.
        let solved_for = self.steps[..start].last();
        let is_in_loop = |step: &Step| u64::from(step.position) >= trace.outcome.loop_entered;
        job.role != Role::Probe && !(in_loop && solved_for.is_some_and(is_in_loop))
    }

    /// After a call through an input pointer has been stubbed, tries each function that the program
    /// could have put there.
    fn try_targets(&mut self, job: &Job, trace: Trace) {
        let target = &self.engine.campaign.target;
        let Target { program, task, .. } = target;
        let shapes = &target.shapes;
        let is_indirect = |call: &Event| is_indirect_call(program, SiteId(call.site));
        let is_wanted = task.infer_contracts
            && task.search == Search::Coverage
            && task.limits == Limits::Growing
            && task.scope == Scope::Reachable;
        if !is_wanted || !trace.events_of(EventKind::Stub).any(is_indirect) {
            return;
        }
        for pointer in trace.pointers() {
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
                self.updates.queue(probe, Priority::Urgent);
            }
        }
    }
}
