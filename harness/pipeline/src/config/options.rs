//! Changes to the defaults of a search.

use std::time::Duration;

use ucsan_explorer::{Checkers, Contract, Engine, Limits, Search, Solving, Switches, Task};

/// What is not given leaves the task as it is.
#[derive(Clone, Debug, Default)]
pub struct SearchOptions {
    /// Start from the rules of UCSan's annotated tests instead of those of `cargo ucsan run`.
    pub ucsan_rules: bool,
    pub budget: Option<Duration>,
    /// A limit on the whole search, which the fast tier then uses up.
    pub time: Option<Duration>,
    pub search: Option<Search>,
    pub engine: Option<Engine>,
    pub solving: Option<Solving>,
    pub checkers: Option<Checkers>,
    pub loop_limit: Option<u32>,
    pub contracts: Vec<Contract>,
    /// Those that are set are turned on.
    pub switches: Switches,
}

impl SearchOptions {
    pub fn apply(&self, task: &mut Task) {
        if self.ucsan_rules {
            task.use_ucsan_rules();
            task.infer_contracts = false;
        }
        let limits = self.budget.into_iter().chain(self.time);
        task.budget = limits.min().unwrap_or(task.budget);
        task.spend_budget |= self.time.is_some();
        task.engine = self.engine.unwrap_or(task.engine);
        task.search = self.search.unwrap_or(task.search);
        task.solving = self.solving.unwrap_or(task.solving);
        task.checkers = self.checkers.unwrap_or(task.checkers);
        task.limits = self.loop_limit.map_or(task.limits, Limits::Loops);
        task.contracts.extend(self.contracts.iter().cloned());
        let switches = &mut task.switches;
        switches.concrete_globals |= self.switches.concrete_globals;
        switches.resign_pointer_arguments |= self.switches.resign_pointer_arguments;
        switches.no_enlarge |= self.switches.no_enlarge;
        switches.fail_allocations |= self.switches.fail_allocations;
        switches.unconfined |= self.switches.unconfined;
        switches.show_output |= self.switches.show_output;
        switches.audit |= self.switches.audit;
    }
}
