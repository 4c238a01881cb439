//! What a task asks of a search beyond its paths: to go on while it gains, to aim at some sites,
//! and to try the real targets of function pointers.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashSet;
use ucsan_model::{FunctionId, Program, SiteId, SiteKind};
use ucsan_runtime::abi::{EventKind, ExprRecord, mix};

use super::Context;
use super::frontier::Priority;
use super::job::{Job, Role};
use super::judge::Judge;
use crate::trace::{Step, Trace};
use crate::{Limits, Scope, Search, Task};

/// A pointer whose type fits more functions than this says too little about which it holds.
const MOST_TARGETS: usize = 8;

/// The functions that hold an aim or call one that does, however indirectly.
pub(super) fn leading_to_aims(program: &Program, task: &Task) -> FxHashSet<FunctionId> {
    let mut leading: FxHashSet<_> = task
        .aims
        .iter()
        .filter_map(|&site| owner(program, site))
        .collect();
    let mut before = 0;
    while std::mem::replace(&mut before, leading.len()) != leading.len() {
        for (id, function) in program.entries() {
            let uses = function.body.iter().flat_map(|body| &body.uses_functions);
            let mut used =
                uses.filter_map(|&index| program.resolve(FunctionId::new(id.unit(), index)));
            if !leading.contains(&id) && used.any(|used| leading.contains(&used)) {
                leading.insert(id);
            }
        }
    }
    leading
}

fn owner(program: &Program, site: SiteId) -> Option<FunctionId> {
    Some(FunctionId::new(site.unit(), program.site(site)?.function))
}

impl Context<'_> {
    /// A run has covered a new branch, so the search has half a budget left, as far as overtime goes.
    pub(super) fn note_gain(&self) {
        let task = self.task;
        if !task.overtime.is_zero() {
            let until = self.started.elapsed().saturating_add(task.budget / 2);
            let extra = until.saturating_sub(task.budget).min(task.overtime);
            self.overtime.fetch_max(extra.as_micros() as u64, Relaxed);
        }
    }

    /// A fault at `place` has been seen with nothing to doubt.
    pub(super) fn note_hit(&self, place: u64) {
        if self.task.aims.contains(&SiteId(place)) {
            let mut state = self.state();
            state.hit.insert(place);
            self.on_target
                .store(state.hit.len() == self.task.aims.len(), Relaxed);
        }
    }

    /// Whether an aimed search has no use for breaking this check.
    pub(super) fn is_beside_the_aim(&self, step: &Step) -> bool {
        let aims = &self.task.aims;
        !aims.is_empty()
            && step.is_check()
            && step.taken()
            && !aims.contains(&SiteId(step.event.site))
    }

    /// Whether a step should be solved for before those that lead away from the aims.
    pub(super) fn is_on_the_way(&self, step: &Step) -> bool {
        let function = || owner(self.program, SiteId(step.event.site));
        self.task.aims.is_empty()
            || step.is_check()
            || function().is_none_or(|id| self.leading.contains(&id))
    }
}

impl Judge<'_> {
    /// After a call through an input pointer has been stubbed, tries each function that the program
    /// could have put there.
    pub(super) fn try_targets(&mut self, job: &Job, trace: Trace) {
        let Context {
            program,
            task,
            shapes,
            ..
        } = self.context;
        let is_indirect = |site| {
            program
                .site(SiteId(site))
                .is_some_and(|site| site.kind == SiteKind::Call { callee: None })
        };
        let is_wanted = task.infer_contracts
            && (task.search, task.limits, &task.scope)
                == (Search::Coverage, Limits::Growing, &Scope::Reachable);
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
            if !self.context.state().novelty.reach(goal) {
                continue;
            }
            let ty = shapes.pointer_type(pointer.source, pointer.first.offset);
            let targets = ty.map_or(&[][..], |ty| program.targets_of(&ty));
            for address in targets.iter().filter(|_| targets.len() <= MOST_TARGETS) {
                let mut seed = job.seed.clone();
                seed.write(pointer.first, &address.to_le_bytes());
                let probe = Job {
                    role: Role::Probe,
                    ..Job::root(seed, job.limits)
                };
                self.harvest.jobs.push((probe, Priority::Urgent));
            }
        }
    }
}
