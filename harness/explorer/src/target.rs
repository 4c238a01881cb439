//! A task that has been checked against its program.

use std::sync::Arc;

use ucsan_model::Program;

use crate::error::Error;
use crate::executor::{Executor, Plan, RunLimits, limits};
use crate::flat::Flat;
use crate::schedule::Purpose;
use crate::shapes::Shapes;
use crate::task::{Engine, Limits, Scope, Search, Task};

/// Every search and every replay starts by making one of these.
pub(crate) struct Target<'a> {
    pub program: &'a Program,
    /// Its limits are never [`Limits::Annotated`], which has been expanded.
    pub task: Task,
    pub plan: Arc<Plan>,
    pub shapes: Shapes<'a>,
    /// An entry that takes only bytes and scalars has one.
    pub flat: Option<Flat>,
}

impl<'a> Target<'a> {
    pub fn new(program: &'a Program, task: &Task) -> Result<Self, Error> {
        let mut task = task.clone();
        if task.limits == Limits::Annotated {
            task.use_ucsan_rules();
        }
        let plan = Arc::new(Plan::new(program, &task)?);
        let shapes = Shapes::new(program, &task)?;
        Ok(Self {
            program,
            plan,
            flat: Flat::new(&shapes),
            shapes,
            task,
        })
    }

    pub fn is_harness(&self) -> bool {
        self.program.is_harness(self.task.entry)
    }

    pub fn purpose(&self) -> Purpose {
        if self.task.spend_budget || self.is_harness() {
            Purpose::Coverage
        } else {
            Purpose::Verdict
        }
    }

    /// Whether the search keeps a corpus. One for every path must make each run by itself, and one
    /// with aims is a detour on behalf of another function.
    pub fn keeps_corpus(&self) -> bool {
        self.task.search == Search::Coverage && self.task.aims.is_empty()
    }

    /// Whether the fast tier takes part. It runs all code as it is, so it cannot follow a task that
    /// replaces functions or bounds loops.
    pub fn uses_fast_tier(&self) -> bool {
        let task = &self.task;
        task.engine != Engine::Concolic
            && self.flat.is_some()
            && self.keeps_corpus()
            && task.scope == Scope::Reachable
            && task.limits == Limits::Growing
            && task.custom.is_empty()
            && task.shims.is_empty()
    }

    /// Whether the entry is a Rust driver, whose draws are mutated in place of a flat input.
    pub fn mutates_draws(&self) -> bool {
        self.task.engine == Engine::Auto
            && self.task.limits == Limits::Growing
            && self.keeps_corpus()
            && self.program.driven(self.task.entry).is_some()
    }

    /// Whether a run may go on without its trace, and past the limits that keep a trace short. A
    /// flat input has no pointer that needs its label to find an object.
    pub fn outlasts_traces(&self) -> bool {
        self.flat.is_some() && self.task.limits == Limits::Growing
    }

    /// The limits that a search starts with.
    pub fn first_limits(&self) -> RunLimits {
        let first = limits::first(&self.task);
        if self.outlasts_traces() && self.task.search == Search::Coverage {
            return first.outlasting_trace();
        }
        first
    }

    /// Limits under which every run of a search can be repeated.
    pub fn widest_limits(&self) -> RunLimits {
        let mut widest = limits::widest(&self.task);
        if self.outlasts_traces() {
            widest = widest.lifted();
        }
        if self.task.switches.native_stack {
            widest = widest.with_native_stack();
        }
        widest
    }

    pub fn executor(&self) -> Executor<'a> {
        Executor::new(self.program, self.plan.clone(), self.task.switches)
    }
}

/// Checks a task's entry, contracts, shims and custom models against a program, and runs nothing.
pub fn check(program: &Program, task: &Task) -> Result<(), Error> {
    Target::new(program, task).map(drop)
}

/// Whether a search would ask for the fast tier's build, and has enough to mutate to be worth it.
pub fn is_worth_fuzzing(program: &Program, task: &Task) -> bool {
    let flat = Shapes::new(program, task).ok().as_ref().and_then(Flat::new);
    flat.is_some_and(|flat| flat.takes_bytes() || task.engine == Engine::Fuzz)
        && Target::new(program, task).is_ok_and(|target| target.uses_fast_tier())
}

#[cfg(test)]
pub(crate) mod tests {
    use ucsan_model::{Body, Function, FunctionId, Unit};

    use super::*;
    use crate::error::TaskError;
    use crate::task::Contract;

    /// A program whose only function, `f`, has an empty body.
    pub fn program() -> Program {
        let entry = Function {
            symbol: "f".into(),
            body: Some(Body::default()),
            ..Function::default()
        };
        let unit = Unit {
            functions: vec![entry],
            ..Unit::default()
        };
        Program::new("none".into(), vec![unit], Default::default())
    }

    #[test]
    fn the_shorthand_becomes_named_options() {
        let program = program();
        let mut named = Task::new(FunctionId::new(0, 0));
        let short = Task {
            limits: Limits::Annotated,
            ..named.clone()
        };
        named.use_ucsan_rules();
        let expanded = Target::new(&program, &short).unwrap().task;
        assert_eq!(expanded.limits, Limits::Loops(10));
        assert_eq!(expanded.switches, named.switches);
        assert_eq!(expanded.heuristics, named.heuristics);
    }

    #[test]
    fn a_task_is_checked_without_an_executable() {
        let program = program();
        let mut task = Task::new(FunctionId::new(0, 0));
        check(&program, &task).unwrap();
        task.contracts.push(Contract::String {
            pointer: "p".into(),
        });
        assert!(matches!(
            check(&program, &task),
            Err(Error::Task(TaskError::Contract(_)))
        ));
        task.shims.push("f".into());
        assert_eq!(
            check(&program, &task).unwrap_err().to_string(),
            "`f` is listed under `shims`, but the program has no `__shim_f`; define it, or take `f` off the list"
        );
    }
}
