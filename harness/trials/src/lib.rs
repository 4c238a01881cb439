//! Runs an annotated program, and judges whether its annotations hold.

mod judge;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use ucsan_build::Builder;
use ucsan_explorer::{Ending, Summary, Witness};
use ucsan_program::{Program, SiteId};
use ucsan_setup::{Rules, Suite};

/// The test could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Setup(#[from] ucsan_setup::Error),
    #[error(transparent)]
    Explorer(#[from] ucsan_explorer::Error),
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
    let mut seeds = BTreeMap::new();
    for witness in &summary.witnesses {
        *seeds.entry(witness.code).or_default() += 1;
    }
    let problems = match rules {
        Rules::Build => Vec::new(),
        Rules::Codes(expected) => {
            let mut seen = seeds.clone();
            seen.extend(summary.exits.contains_key(&0).then_some((0, 1)));
            judge::codes(expected, &seen)
        }
        Rules::Run { findings, .. } => {
            let bugs = summary
                .witnesses
                .iter()
                .filter(|witness| witness.ending == Ending::Bug);
            let line = |witness: &Witness| {
                let mut frames = witness
                    .stack
                    .iter()
                    .flat_map(|&site| program.locations(site));
                frames.next().map_or(0, |at| at.line)
            };
            judge::findings(
                findings,
                &bugs.map(|witness| (line(witness), witness.code)).collect(),
            )
        }
    };
    Ok(Outcome {
        problems,
        seeds,
        details: details(program, &summary),
    })
}

fn details(program: &Program, summary: &Summary) -> Vec<String> {
    let place = |site: Option<SiteId>| {
        let at = site.and_then(|site| program.locations(site).next());
        at.map_or(String::new(), |at| {
            format!(" in {} at line {}", at.function, at.line)
        })
    };
    let seeds = summary.witnesses.iter().map(|witness| {
        format!(
            "{}{}",
            judge::code_name(witness.code),
            place(witness.stack.first().copied())
        )
    });
    let gaps = (summary.gaps.iter()).map(|gap| format!("{}{}", gap.reason, place(gap.site)));
    let total = format!("{} runs, {} paths", summary.runs, summary.paths);
    seeds
        .chain(gaps)
        .chain([total])
        .map(|line| format!("| {line}"))
        .collect()
}
