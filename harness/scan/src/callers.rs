//! Asks whether any caller of an internal function passes it the arguments that a fault needs.
//!
//! Each caller is explored with the fault as its aim. If one shows it and is internal too, the
//! question goes on to that one's callers, until an exported function shows it or none does.

use std::collections::BTreeSet;
use std::time::Instant;

use ucsan_explorer::Task;
use ucsan_findings::{AssumptionKind, Confidence, Finding};
use ucsan_model::{FunctionId, bare_name};

use crate::Error;
use crate::examine::{Examiner, Fault};
use crate::store::Inputs;

/// How many callers of one function are tried.
const BREADTH: usize = 6;
/// How many calls lie between the entry and the last caller that is tried.
const DEPTH: usize = 6;
/// One caller gets this share of an entry's budget, and all together this many budgets.
const SHARE: u32 = 3;
const BUDGETS: u32 = 2;

pub(crate) struct Inquiry<'a> {
    examiner: &'a Examiner<'a>,
    /// The entry, and the callers through which the question has come.
    chain: Vec<FunctionId>,
    started: Instant,
    pub inputs: Inputs,
}

/// Whether a finding would be shown on the word of an internal function's arguments.
fn is_open(finding: &Finding) -> bool {
    let mut kinds = finding.assumptions.iter().map(|assumption| assumption.kind);
    finding.confidence > Confidence::Low
        && kinds.any(|kind| kind == AssumptionKind::InternalFunction)
}

fn is_same(a: &Finding, b: &Finding) -> bool {
    a.ids().any(|id| b.ids().any(|other| other == id))
}

impl<'a> Inquiry<'a> {
    pub fn new(examiner: &'a Examiner<'a>, entry: FunctionId) -> Self {
        Self {
            examiner,
            chain: vec![entry],
            started: Instant::now(),
            inputs: Inputs::from([(entry, false)]),
        }
    }

    fn is_spent(&self) -> bool {
        self.started.elapsed() >= self.examiner.model.budget.saturating_mul(BUDGETS)
    }

    /// Lowers each of the findings of the chain's last function that no caller shows, and adds the
    /// caller's own finding for each that one does. `faults` are what they were made from.
    pub fn settle(&mut self, findings: &mut Vec<Finding>, faults: &[Fault]) -> Result<(), Error> {
        let mut open: Vec<usize> = (0..findings.len())
            .filter(|&at| is_open(&findings[at]))
            .collect();
        let Some(&callee) = self
            .chain
            .last()
            .filter(|_| !open.is_empty() && self.chain.len() <= DEPTH)
        else {
            return Ok(());
        };
        let mut tried = Vec::new();
        for caller in self.callers(callee) {
            // The first caller is always tried, so that every finding has been put to one.
            if open.is_empty() || self.is_spent() && !tried.is_empty() {
                break;
            }
            let wanted =
                |(_, prospect): &&Fault| open.iter().any(|&at| is_same(&findings[at], prospect));
            let aims = faults
                .iter()
                .filter(wanted)
                .filter_map(|(witness, _)| witness.stack.first());
            let shown = self.ask(caller, aims.copied().collect())?;
            open.retain(|&at| !shown.iter().any(|theirs| is_same(&findings[at], theirs)));
            findings.extend(shown);
            tried.push(caller);
        }
        let program = &self.examiner.subject.program;
        let names = tried.iter().filter_map(|&caller| program.function(caller));
        let names: Vec<_> = names
            .map(|caller| format!("`{}`", bare_name(&caller.symbol)))
            .collect();
        for at in open {
            let text = match &names[..] {
                [] if findings[at].evident => continue,
                [] => "a caller leads here, although nothing calls the function by name".to_owned(),
                _ => format!(
                    "a caller leads here, although reruns from {} found no way",
                    names.join(", ")
                ),
            };
            findings[at].assume(AssumptionKind::RuledOutByCallers, text);
        }
        Ok(())
    }

    /// The exported ones first, and then those with the least code to get through.
    fn callers(&mut self, callee: FunctionId) -> Vec<FunctionId> {
        let subject = self.examiner.subject;
        self.inputs.insert((callee, true));
        let mut callers = subject.graph.callers(callee).to_vec();
        callers.retain(|caller| !self.chain.contains(caller));
        callers.sort_by_cached_key(|&caller| {
            (
                !subject.exports(caller),
                subject.graph.reach(&subject.program, caller).size,
            )
        });
        callers.truncate(BREADTH);
        callers
    }

    /// The findings at `aims` that a caller shows, and that its own callers bear out.
    fn ask(
        &mut self,
        caller: FunctionId,
        aims: BTreeSet<ucsan_model::SiteId>,
    ) -> Result<Vec<Finding>, Error> {
        let examiner = self.examiner;
        self.inputs.insert((caller, false));
        let task = Task {
            aims,
            budget: examiner.model.budget / SHARE,
            ..examiner.task(caller)
        };
        let (mut triage, mut summary, mut faults) = match examiner.explore(&task) {
            // The caller's own entry reports why it cannot be explored.
            Err(Error::Findings(ucsan_findings::Error::Explorer(_))) => return Ok(Vec::new()),
            result => result?,
        };
        summary
            .coverage
            .sites
            .retain(|_, taken| *taken != [false; 2]);
        faults.retain(|(_, prospect)| prospect.confidence > Confidence::Low);
        let mut findings = examiner.findings(&mut triage, &summary, &faults)?;
        self.chain.push(caller);
        let settled = self.settle(&mut findings, &faults);
        self.chain.pop();
        findings.retain(|finding| finding.confidence > Confidence::Low);
        settled.map(|()| findings)
    }
}
