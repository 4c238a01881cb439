//! The order in which the tiers are tried, and what each may spend.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::bits::Bits;
use crate::cache::Memory;
use crate::facts::Fact;
use crate::query::{Query, Verdict};
use crate::smt::Z3;
use crate::statistics::Tier;

/// The steps of the first, greedy search.
const GREEDY_STEPS: u32 = 6;
/// The restarts of the random search before the SAT solver, and after it.
const RESTARTS: [u32; 2] = [3, 100];
/// The conflicts that the SAT solver gets before the long search, and after it.
const CONFLICTS: [u32; 2] = [1000, 20_000];
/// With less time than this, Z3 would only overrun it while it reads the query.
const Z3_MINIMUM: Duration = Duration::from_millis(20);

/// The tier that a query ended on, and its verdict.
pub(crate) type Ending = (Tier, Option<Verdict>);

/// Which tiers are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// All of them.
    Auto,
    /// Only Z3, which is given the conditions that bear on the goal.
    Z3,
    /// All but Z3, so more queries are left unanswered.
    Fast,
}

impl Mode {
    /// One bit for each tier that the mode uses.
    pub(crate) fn tiers(self) -> u32 {
        let z3 = 1 << Tier::Z3 as u32;
        match self {
            Self::Auto => !0,
            Self::Z3 => z3,
            Self::Fast => !z3,
        }
    }
}

pub(crate) struct Strategy<'a> {
    /// One bit is set for each tier in use.
    pub tiers: u32,
    pub memory: Option<&'a Memory>,
    pub timeout: Duration,
    pub z3: &'a mut Z3,
}

impl Strategy<'_> {
    pub fn answer(&mut self, query: &mut Query) -> Ending {
        let ending = match self.try_in_order(query) {
            Err(ending) => ending,
            Ok(()) if self.uses(Tier::Z3) => (Tier::Z3, None),
            Ok(()) => (Tier::Bits, None),
        };
        match ending {
            (Tier::Direct | Tier::Sets | Tier::Invert, _) => {}
            (tier, Some(Verdict::Sat)) => query.polish(tier != Tier::Order),
            _ => {}
        }
        ending
    }

    fn uses(&self, tier: Tier) -> bool {
        self.tiers >> tier as u32 & 1 == 1
    }

    /// Ends the query if `tier` is in use and reaches a verdict.
    #[inline]
    fn step(&self, tier: Tier, run: impl FnOnce() -> Option<Verdict>) -> Result<(), Ending> {
        match self.uses(tier).then(run).flatten() {
            Some(verdict) => Err((tier, Some(verdict))),
            None => Ok(()),
        }
    }

    fn try_in_order(&mut self, query: &mut Query) -> Result<(), Ending> {
        let memory = self.uses(Tier::Cache).then_some(self.memory).flatten();
        self.step(Tier::Sets, || query.path.refuted.then_some(Verdict::Unsat))?;
        if let Some(core) = memory.and_then(|memory| memory.core(query.path)) {
            return Err(recall(query, core, Some(Verdict::Unsat)));
        }
        self.step(Tier::Ranges, || query.bound_goals())?;
        query.path.watch_facts(query.graph);
        if query.path.broken().is_empty() {
            return Err((Tier::Direct, Some(Verdict::Sat)));
        }
        self.step(Tier::Sets, || query.take_nearest_members())?;
        self.step(Tier::Invert, || query.descend(GREEDY_STEPS))?;
        self.step(Tier::Order, || query.solve_linear())?;
        self.step(Tier::Search, || query.wander(RESTARTS[0]))?;
        if let Some(memory) = memory {
            if memory.models.iter().any(|model| query.try_model(model)) {
                return Err((Tier::Cache, Some(Verdict::Sat)));
            }
            if let Some(facts) = memory.defeat(query.path, self.timeout) {
                return Err(recall(query, facts, None));
            }
        }
        // Z3 does better on what is really hard, so it keeps at least half of the time.
        let has_z3 = self.uses(Tier::Z3) && (self.timeout >= Z3_MINIMUM || !self.uses(Tier::Bits));
        let until = if has_z3 {
            query.deadline.checked_sub(self.timeout / 2)
        } else {
            Some(query.deadline)
        };
        let mut bits = Bits::new(until.unwrap_or_else(Instant::now));
        self.step(Tier::Bits, || query.refine(bits.allow(CONFLICTS[0])))?;
        self.step(Tier::Search, || query.wander(RESTARTS[1]))?;
        self.step(Tier::Bits, || query.refine(bits.allow(CONFLICTS[1])))?;
        if has_z3 && Instant::now() < query.deadline {
            let verdict = query.refine(&mut self.z3.begin(query.deadline));
            return Err((Tier::Z3, verdict));
        }
        Ok(())
    }
}

/// Ends a query as an earlier one ended, which had `facts` in common with it.
fn recall(query: &mut Query, facts: &[Fact], verdict: Option<Verdict>) -> Ending {
    for fact in facts {
        query.path.mark_relevant(fact.term);
    }
    (Tier::Cache, verdict)
}

impl Query<'_> {
    /// Refutes a goal whose term cannot reach its set.
    fn bound_goals(&mut self) -> Option<Verdict> {
        for index in 0..self.path.goals().len() {
            let goal = self.path.goals()[index];
            self.path.bounds(self.graph, goal);
        }
        self.path.refuted.then_some(Verdict::Unsat)
    }
}
