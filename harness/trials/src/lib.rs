//! Runs an annotated program, and judges whether its annotations hold.

mod judge;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use ucsan_build::Builder;
use ucsan_findings::{Confidence, Finding, Triage};
use ucsan_setup::{Rules, Suite};

/// The test could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Setup(#[from] ucsan_setup::Error),
    #[error(transparent)]
    Explorer(#[from] ucsan_explorer::Error),
    #[error(transparent)]
    Findings(#[from] ucsan_findings::Error),
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Each annotation that does not hold. The test passes if there is none.
    pub problems: Vec<String>,
    /// For each non-zero code, the number of places at which it ended a run.
    pub seeds: BTreeMap<u8, usize>,
    /// What the search did, for whoever looks into a failure.
    pub details: Vec<String>,
}

/// Builds and explores the test `name` on one core, with `out` as the output folder.
pub fn run(suite: &Suite, name: &str, out: &Path, cancel: &AtomicBool) -> Result<Outcome, Error> {
    let target = suite.target(name)?;
    let mut builder = Builder::new(out);
    (builder.jobs, builder.cancel) = (1, Some(cancel));
    let rules = target
        .annotations
        .as_ref()
        .map(|annotations| &annotations.rules);
    let rules = rules.unwrap_or(&Rules::Build);
    if matches!(rules, Rules::Build) {
        builder
            .build(&target.recipe)
            .map_err(ucsan_setup::Error::from)?;
        return Ok(Outcome::default());
    }
    let (built, task) = target.prepare(&builder)?;
    let program = &built.program;
    let summary = ucsan_explorer::explore(program, &task, cancel, &|_| ())?;
    let mut triage = Triage::new(
        program,
        &task,
        &target.recipe,
        &out.join("tests").join(name),
    );
    let mut outcome = Outcome::default();
    for witness in &summary.witnesses {
        *outcome.seeds.entry(witness.code).or_default() += 1;
        let (place, seed) = triage.keep(witness)?;
        let (code, line) = (judge::code_name(witness.code), place.line);
        outcome
            .details
            .push(format!("{code} at line {line}: {}", seed.display()));
    }
    if matches!(rules, Rules::Codes(_)) {
        // Only the codes are judged, so nothing needs minimising.
        triage.effort = std::time::Duration::ZERO;
    }
    let mut report = triage.report(&summary)?;
    outcome
        .details
        .extend(report.entries.iter().flat_map(|entry| entry.gaps.clone()));
    outcome
        .details
        .push(format!("{} runs, {} paths", summary.runs, summary.paths));
    outcome.problems = match rules {
        Rules::Build => Vec::new(),
        Rules::Codes(expected) => {
            let mut seen = outcome.seeds.clone();
            seen.extend(summary.exits.contains_key(&0).then_some((0, 1)));
            judge::codes(expected, &seen)
        }
        Rules::Run {
            findings,
            lowest_grade,
            ..
        } => {
            report.retain(lowest_grade.parse().unwrap_or(Confidence::Low));
            judge::findings(
                findings,
                &report.findings.iter().flat_map(lines_of).collect(),
            )
        }
    };
    Ok(outcome)
}

/// Each line on which a finding was seen, with its code.
fn lines_of(finding: &Finding) -> impl Iterator<Item = (u32, u8)> {
    let others = finding.also.iter().map(|sighting| sighting.line);
    others
        .chain([finding.place.line])
        .map(|line| (line, finding.code))
}
