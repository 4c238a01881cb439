//! Runs a saved seed again, and says whether its finding still occurs.

use std::path::Path;
use std::time::Duration;

use ucsan_explorer::{Ending, Witness};
use ucsan_model::{AssumptionKind, Finding, bare_name};
use ucsan_runtime::abi::Code;
use ucsan_seeds::{BoundSeed, Judgement};

use crate::codebase::Codebase;
use crate::error::Error;
use crate::fault::code_of;
use crate::reproduce::{Reproducer, Run};
use crate::scale::Grading;
use crate::triage::Triage;

/// How one run of a seed ended.
#[derive(Clone, Debug)]
pub enum Replay {
    /// With the seed's finding: the same kind of fault in the same function, or in any if that is gone.
    Occurs(Finding),
    /// With another fault, which may hide the seed's.
    Other(Finding),
    /// With no fault. The text completes "the entry", as in "returned".
    Passes(String),
    /// At a limit, before it could tell.
    Stopped(String),
}

/// Runs the entry on the seed's input. `path` is where findings say that the seed is.
pub fn replay(seed: &BoundSeed<'_>, path: &Path) -> Result<Replay, Error> {
    let witness = ucsan_explorer::replay(seed.program, &seed.task, &seed.input)?;
    Ok(match (witness.ending, code_of(&witness)) {
        (Ending::Returned, _) => Replay::Passes("returned".into()),
        (Ending::Exited, _) => Replay::Passes(format!("exited with code {}", witness.code)),
        (Ending::Limit, Some(Code::AssumptionFalse)) => {
            Replay::Passes("refused the input with an assumption".into())
        }
        (Ending::Limit, code) => Replay::Stopped(code.map_or("a limit", Code::name).into()),
        (Ending::Bug, _) => {
            let mut finding = explain(seed, &witness, path, Duration::from_secs(1));
            let occurs = is_expected(seed, &finding);
            if let Some(judgement) = &seed.seed.judgement {
                restore(&mut finding, judgement, occurs);
            }
            if occurs {
                Replay::Occurs(finding)
            } else {
                Replay::Other(finding)
            }
        }
    })
}

/// A stand-alone program, to be saved as `path`. This runs the seed, to learn the order of its calls.
pub fn reproducer(seed: &BoundSeed<'_>, path: &Path) -> Result<Reproducer, Error> {
    if let Some(program) = &seed.seed.program {
        return Reproducer::of_calls(&seed.seed.recipe, program, path);
    }
    let witness = ucsan_explorer::replay(seed.program, &seed.task, &seed.input)?;
    let is_bug = witness.ending == Ending::Bug;
    let finding = is_bug.then(|| explain(seed, &witness, path, Duration::ZERO));
    let run = Run {
        program: seed.program,
        recipe: &seed.seed.recipe,
        task: &seed.task,
        witness: &witness,
    };
    Reproducer::new(run, finding.as_ref(), path)
}

fn explain(seed: &BoundSeed<'_>, witness: &Witness, path: &Path, effort: Duration) -> Finding {
    let recipe = &seed.seed.recipe;
    let codebase = Codebase::new(recipe);
    let triage = Triage::new(&codebase, seed.program, recipe, &seed.task, path);
    Finding {
        seed: path.to_owned(),
        ..triage.explain(witness, effort)
    }
}

/// A program takes no input, so by itself its fault would seem to assume nothing, and be high.
fn restore(finding: &mut Finding, judgement: &Judgement, is_its_fault: bool) {
    if finding.stack.len() > 1 {
        finding.stack.pop_if(|frame| frame.function == "main");
    }
    finding.calls.clone_from(&judgement.calls);
    if !is_its_fault {
        let text = "these calls are right; only a scan can judge that for a new fault";
        return finding.assume(AssumptionKind::Precondition, text);
    }
    finding.entry.clone_from(&judgement.entry);
    for assumed in &judgement.assumptions {
        finding.assume(assumed.kind, assumed.text.clone());
    }
}

fn is_expected(seed: &BoundSeed<'_>, finding: &Finding) -> bool {
    let expected = &seed.seed.finding;
    let mut functions = seed.program.functions();
    finding.code == expected.code
        && (finding.place.function == expected.function
            || functions.all(|(_, function)| bare_name(&function.symbol) != expected.function))
}
