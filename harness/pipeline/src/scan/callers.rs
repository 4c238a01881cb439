//! Asks whether any caller of a private Rust function passes it the arguments that a fault needs.
//!
//! Each caller is explored with the fault as its aim. If one shows it and is internal too, the
//! question goes on to that one's callers, until an exported function shows it or none does.

use std::collections::BTreeSet;
use std::time::Instant;

use ucsan_explorer::Task;
use ucsan_model::{Finding, FunctionId, SiteId, bare_name};
use ucsan_triage::Grading;

use super::examiner::Examiner;
use super::store::Dependency;
use crate::error::Error;

/// How many callers of one function are tried.
const BREADTH: usize = 6;
/// How many calls lie between the entry and the last caller that is tried.
const DEPTH: usize = 6;
/// One caller gets this share of an entry's budget, and all together this many budgets.
const SHARE: u32 = 3;
const BUDGETS: u32 = 2;

pub(crate) struct CallerSearch<'a> {
    examiner: &'a Examiner<'a>,
    /// The entry, and the callers through which the question has come.
    chain: Vec<FunctionId>,
    started: Instant,
    /// All that the answer depends on.
    pub dependencies: BTreeSet<Dependency>,
}

fn is_same(a: &Finding, b: &Finding) -> bool {
    a.ids().any(|id| b.ids().any(|other| other == id))
}

impl<'a> CallerSearch<'a> {
    pub fn new(examiner: &'a Examiner<'a>, entry: FunctionId) -> Self {
        Self {
            examiner,
            chain: vec![entry],
            started: Instant::now(),
            dependencies: BTreeSet::from([Dependency::Code(entry)]),
        }
    }

    fn is_spent(&self) -> bool {
        self.started.elapsed() >= self.examiner.model.budget.saturating_mul(BUDGETS)
    }

    /// Lowers each of the findings of the chain's last function that no caller shows, and adds the
    /// caller's own finding for each that one does. `sites` has the faulting site of each id.
    pub fn settle(
        &mut self,
        findings: &mut Vec<Finding>,
        sites: &[(String, SiteId)],
    ) -> Result<(), Error> {
        let mut open: Vec<usize> = (0..findings.len())
            .filter(|&at| findings[at].needs_a_caller())
            .collect();
        if open.is_empty() || self.chain.len() > DEPTH {
            return Ok(());
        }
        let mut tried = Vec::new();
        for caller in self.callers() {
            // The first caller is always tried, so that every finding has been put to one.
            if open.is_empty() || self.is_spent() && !tried.is_empty() {
                break;
            }
            let is_open = |id: &str| {
                open.iter()
                    .any(|&at| findings[at].ids().any(|own| own == id))
            };
            let aims = sites.iter().filter(|(id, _)| is_open(id));
            let shown = self.ask(caller, aims.map(|&(_, site)| site).collect())?;
            open.retain(|&at| !shown.iter().any(|theirs| is_same(&findings[at], theirs)));
            findings.extend(shown);
            tried.push(bare_name(
                self.examiner.index.subject.program.symbol(caller),
            ));
        }
        for at in open {
            findings[at].no_caller_shows_it(&tried);
        }
        Ok(())
    }

    /// Those of the chain's last function: the exported ones first, and then those with the least
    /// code to get through.
    fn callers(&mut self) -> Vec<FunctionId> {
        let index = self.examiner.index;
        let callee = self.chain[self.chain.len() - 1];
        self.dependencies.insert(Dependency::Callers(callee));
        let mut callers = index.graph.callers(callee).to_vec();
        callers.retain(|caller| !self.chain.contains(caller));
        callers.sort_by_cached_key(|&caller| (!index.exports(caller), index.reach(caller).size));
        callers.truncate(BREADTH);
        callers
    }

    /// The findings at `aims` that a caller shows, and that its own callers bear out.
    fn ask(&mut self, caller: FunctionId, aims: BTreeSet<SiteId>) -> Result<Vec<Finding>, Error> {
        self.dependencies.insert(Dependency::Code(caller));
        let task = Task {
            aims,
            budget: self.examiner.model.budget / SHARE,
            ..self.examiner.task(caller)
        };
        let examined = match self.examiner.examine(&task) {
            // The caller's own entry reports why it cannot be explored.
            Err(Error::Explorer(_)) => return Ok(Vec::new()),
            result => result?,
        };
        let mut findings = examined.report.findings;
        self.chain.push(caller);
        let settled = self.settle(&mut findings, &examined.sites);
        self.chain.pop();
        findings.retain(Finding::is_credible);
        settled.map(|()| findings)
    }
}
