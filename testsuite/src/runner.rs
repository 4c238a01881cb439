//! Runs an annotated program, and checks whether its annotations hold.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ucsan_model::Finding;
use ucsan_pipeline::config::Config;
use ucsan_pipeline::{Depth, Event, Examined, Pipeline};

use crate::annotations::Rules;
use crate::error::Error;
use crate::expectations;
use crate::suite::{Suite, Test};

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
    let warnings = Mutex::new(Vec::new());
    let collect = |event: Event<'_>| {
        if let (Event::Warning(warning), Ok(mut warnings)) = (event, warnings.lock()) {
            warnings.push(format!("warning: {warning}"));
        }
    };
    let pipeline = Pipeline {
        out,
        jobs: 1,
        fuzzing: Default::default(),
        cancel,
        on_event: &collect,
    };
    let seeds = out.join("tests").join(name);
    let mut outcome = check(pipeline, &suite.test(name)?, &seeds)?;
    outcome
        .details
        .extend(warnings.into_inner().unwrap_or_default());
    Ok(outcome)
}

fn check(
    pipeline: Pipeline<'_>,
    test: &Test,
    seeds: &Path,
) -> Result<Outcome, ucsan_pipeline::Error> {
    // A test says all that there is to say about itself, whatever folder it is in.
    let config = Config::default();
    let mut outcome = Outcome::default();
    let effort = match test.rules {
        Rules::Build => {
            pipeline.build(&test.target, &config)?;
            return Ok(outcome);
        }
        // Only the codes count, so nothing needs minimising.
        Rules::Codes(_) => Duration::ZERO,
        Rules::Run { .. } => ucsan_triage::DEFAULT_EFFORT,
    };
    let (subject, task) = pipeline.prepare(&test.target, &config)?;
    let depth = Depth::Full {
        effort,
        confirm: false,
        hurry: true,
    };
    let pipeline = Pipeline {
        out: seeds,
        ..pipeline
    };
    let Examined {
        mut report,
        summary,
        ..
    } = pipeline.examine(&subject, &task, depth)?;

    let triage = subject.triage(&task, seeds);
    for witness in &summary.witnesses {
        *outcome.seeds.entry(witness.code).or_default() += 1;
        let (place, seed) = triage.save_ending(witness)?;
        let code = expectations::code_name(witness.code);
        (outcome.details).push(format!("{code} at line {}: {}", place.line, seed.display()));
    }
    let gaps = report.entries.iter().flat_map(|entry| &entry.gaps);
    outcome.details.extend(gaps.map(ToString::to_string));
    (outcome.details).push(format!("{} runs, {} paths", summary.runs, summary.paths));
    match &test.rules {
        Rules::Build => {}
        Rules::Codes(expected) => {
            let mut seen = outcome.seeds.clone();
            if summary.exits.contains_key(&0) {
                seen.insert(0, 1);
            }
            outcome.problems = expectations::codes(expected, &seen);
        }
        Rules::Run {
            findings,
            lowest_grade,
        } => {
            report.retain(*lowest_grade);
            let found = report.findings.iter().flat_map(lines_of).collect();
            outcome.problems = expectations::findings(findings, &found);
        }
    }
    Ok(outcome)
}

/// Each line on which a finding was seen, with its code.
fn lines_of(finding: &Finding) -> impl Iterator<Item = (u32, u8)> {
    let others = finding.also.iter().map(|sighting| sighting.line);
    others
        .chain([finding.place.line])
        .map(|line| (line, finding.code))
}
