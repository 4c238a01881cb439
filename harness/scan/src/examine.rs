//! Explores one entry, and spends the time for triage on the faults that could be shown.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ucsan_explorer::{Ending, Summary, Task, Verdict, Witness};
use ucsan_findings::{Confidence, Finding, Report, Triage};
use ucsan_model::{FunctionId, bare_name};

use crate::callers::Inquiry;
use crate::store::Inputs;
use crate::{Config, Error, Subject, digest};

/// How many faults of one entry are minimised by reruns, each within this share of the budget.
const MINIMISED: usize = 6;
const EFFORT_SHARE: u32 = 8;
/// How many faults that can only be graded low are kept for one entry. The deeper ones that are
/// dropped are mostly those that the functions which hold them show too.
const LOW_LIMIT: usize = 6;

/// How much longer a second try gets, if a busy machine spent a whole budget on starting the program.
const START_UP: Duration = Duration::from_secs(1);

pub(crate) struct Examiner<'a> {
    pub subject: &'a Subject,
    /// Every task is this one, but for its entry and contracts.
    pub model: &'a Task,
    pub config: &'a Config,
    pub out: &'a Path,
    pub cancel: &'a AtomicBool,
}

/// A run that ended in a bug, and what [`Triage::prospect`] says of it.
pub(crate) type Fault = (Witness, Finding);

/// A digest of what a task asks for, whatever its entry.
pub(crate) fn options(task: Task) -> u64 {
    let entry = FunctionId(0);
    digest(&serde_json::to_string(&Task { entry, ..task }).ok())
}

impl Examiner<'_> {
    pub fn task(&self, entry: FunctionId) -> Task {
        let function = self.subject.program.function(entry);
        let name = function.map_or_else(String::new, |function| bare_name(&function.symbol));
        let mut task = Task {
            entry,
            ..self.model.clone()
        };
        task.contracts.extend(self.config.contracts(&name));
        task
    }

    /// Explores, and takes the bugs out of the summary, the shallowest first.
    pub fn explore<'t>(
        &'t self,
        task: &'t Task,
    ) -> Result<(Triage<'t>, Summary, Vec<Fault>), Error> {
        let Subject {
            program,
            recipe,
            library,
            ..
        } = self.subject;
        let mut summary = ucsan_explorer::explore(program, task, self.cancel, &|_| {})?;
        if summary.runs == 0 {
            let budget = task.budget.saturating_add(START_UP);
            summary = ucsan_explorer::explore(
                program,
                &Task {
                    budget,
                    ..task.clone()
                },
                self.cancel,
                &|_| {},
            )?;
        }
        let triage = Triage::within(library.clone(), program, task, recipe, self.out);
        let aimed_at = |witness: &Witness| {
            task.aims.is_empty()
                || witness
                    .stack
                    .first()
                    .is_some_and(|site| task.aims.contains(site))
        };
        let bugs = summary
            .witnesses
            .drain(..)
            .filter(|witness| witness.ending == Ending::Bug);
        let judge = |witness| {
            let prospect = triage.prospect(&witness);
            (witness, prospect)
        };
        let mut faults: Vec<Fault> = bugs.filter(aimed_at).map(judge).collect();
        faults.sort_by_key(|(witness, _)| witness.stack.len());
        Ok((triage, summary, faults))
    }

    /// The findings of some faults, whose seeds this saves.
    pub fn findings(
        &self,
        triage: &mut Triage<'_>,
        summary: &Summary,
        faults: &[Fault],
    ) -> Result<Vec<Finding>, Error> {
        let mut found = Vec::new();
        let (promising, rest): (Vec<_>, Vec<_>) =
            (faults.iter().zip(0..)).partition(|((_, prospect), at)| {
                prospect.confidence > Confidence::Low && *at < MINIMISED
            });
        for (batch, effort) in [
            (rest, Duration::ZERO),
            (promising, self.model.budget / EFFORT_SHARE),
        ] {
            if !batch.is_empty() {
                triage.effort = effort;
                let witnesses = batch
                    .into_iter()
                    .map(|((witness, _), _)| witness.clone())
                    .collect();
                found.extend(
                    triage
                        .report(&Summary {
                            witnesses,
                            ..summary.clone()
                        })?
                        .findings,
                );
            }
        }
        Ok(found)
    }

    /// The report of one entry under `name`, and what it depends on.
    pub fn examine(
        &self,
        entry: FunctionId,
        name: &str,
        overtime: Duration,
    ) -> Result<(Report, Inputs), Error> {
        let task = Task {
            overtime,
            ..self.task(entry)
        };
        let (mut triage, mut summary, faults) = self.explore(&task)?;
        // What an entry can reach and did not is in the report of the function that holds it.
        // To list that for every entry would take space in the square of the program's size.
        let body = self
            .subject
            .program
            .function(entry)
            .and_then(|function| function.body.as_ref());
        let branches = 2 * summary.coverage.sites.len() as u64;
        summary.coverage.sites.retain(|site, taken| {
            let own = body.is_some_and(|body| body.sites.contains(&site.index()));
            *taken != [false; 2] || own && site.unit() == entry.unit()
        });

        let (mut faults, low): (Vec<_>, Vec<_>) =
            (faults.into_iter()).partition(|(_, prospect)| prospect.confidence > Confidence::Low);
        let mut ids: HashSet<_> = faults
            .iter()
            .map(|(_, prospect)| prospect.id.clone())
            .collect();
        let mut low = low
            .into_iter()
            .filter(|(_, prospect)| ids.insert(prospect.id.clone()));
        faults.extend(low.by_ref().take(LOW_LIMIT));
        let dropped = low.count();
        let mut findings = self.findings(&mut triage, &summary, &faults)?;

        let had_bugs = summary.verdict == Verdict::Bugs;
        if had_bugs {
            summary.verdict = Verdict::Bounded;
        }
        let mut report = triage.report(&summary)?;
        for own in &mut report.entries {
            for finding in &mut findings {
                let others = finding.also.iter_mut().map(|sighting| &mut sighting.entry);
                others
                    .chain([&mut finding.entry])
                    .for_each(|entry| name.clone_into(entry));
                own.verdict = Verdict::Bugs;
            }
            name.clone_into(&mut own.entry);
            own.coverage.branches = branches;
            if had_bugs && findings.is_empty() {
                own.gaps.push("the function's job is to abort".into());
            }
            own.gaps.extend((dropped > 0).then(|| {
                format!("{dropped} more faults of the lowest grade are left out; `run` shows them")
            }));
        }
        let mut inquiry = Inquiry::new(self, entry);
        inquiry.settle(&mut findings, &faults)?;
        report.findings = findings;
        Ok((report, inquiry.inputs))
    }
}
