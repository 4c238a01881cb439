//! Steers a search towards the sites that its task aims at.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use ucsan_model::{FunctionId, Program, SiteId, Symbol};

use crate::executor::Step;

/// With no sites, a search aims at everything.
pub(super) struct Aims<'a> {
    program: &'a Program,
    sites: &'a BTreeSet<SiteId>,
    /// The functions that hold an aim or call one that does, however indirectly.
    leading: FxHashSet<FunctionId>,
}

impl<'a> Aims<'a> {
    pub fn new(program: &'a Program, sites: &'a BTreeSet<SiteId>) -> Self {
        let owners = sites.iter().filter_map(|&site| program.owner(site));
        let is_own_code = |symbol: Symbol| {
            let unit = program.unit(symbol.unit());
            symbol.function().is_some() && unit.is_some_and(|unit| !unit.is_model)
        };
        let leading = program
            .call_graph()
            .reaching(owners.map(Symbol::Function), is_own_code)
            .filter_map(Symbol::function)
            .collect();
        Self {
            program,
            sites,
            leading,
        }
    }

    /// Whether the search has no use for breaking this check.
    pub fn ignores(&self, step: &Step) -> bool {
        !self.sites.is_empty()
            && step.is_passed_check()
            && !self.sites.contains(&SiteId(step.event.site))
    }

    /// Whether a step should be solved for before those that lead away from the aims.
    pub fn is_on_the_way(&self, step: &Step) -> bool {
        let function = || self.program.owner(SiteId(step.event.site));
        self.sites.is_empty()
            || step.is_check()
            || function().is_none_or(|id| self.leading.contains(&id))
    }
}
