//! From the runs of a case's programs to its verdict.

use std::path::Path;

use super::bench::{self, Bench};
use super::process::Finished;
use super::{Binaries, Evaluator};
use crate::config::ExitValues;
use crate::{Case, CaseResult, Ending, Error, Program, ProgramResult, Verdict, generate};

/// What came of one program.
enum Outcome {
    Unbuilt(Finished),
    Cached(Finished),
    Ran(Vec<Finished>),
}

impl Evaluator {
    /// Runs the validation programs and then the variants, until the verdict is known.
    pub fn evaluate(&self, case: &Case) -> Result<CaseResult, Error> {
        let mut result = CaseResult {
            name: case.name.clone(),
            verdicts: vec![Verdict::Precondition; self.settings.repeat.get()],
            programs: Vec::new(),
        };
        let validations = self
            .validations(case)
            .iter()
            .map(|program| (program, false));
        for (program, has_bug) in
            validations.chain(case.variants.iter().map(|program| (program, true)))
        {
            let mut undecided: Vec<&mut Verdict> = (result.verdicts.iter_mut())
                .filter(|verdict| verdict.scores() || self.settings.all_variants)
                .collect();
            if undecided.is_empty() && !matches!(self.settings.binaries, Binaries::Keep(_)) {
                break;
            }
            let source = bench::source_file(program, &self.settings)?;
            let (runs, cached) = match self.attempt(program, &source, undecided.len())? {
                Outcome::Unbuilt(build) => {
                    result.verdicts.fill(Verdict::Unbuilt);
                    result.programs.push(self.record(
                        program,
                        &source,
                        build,
                        Some(Verdict::Unbuilt),
                    ));
                    continue;
                }
                Outcome::Cached(run) => (vec![run], true),
                Outcome::Ran(runs) => (runs, false),
            };
            let first = result.programs.len();
            for (run, so_far) in runs.into_iter().zip(&mut undecided) {
                let verdict = judge(&self.config.values, run.ending, has_bug);
                **so_far = verdict.map_or(**so_far, |verdict| verdict.min(**so_far));
                // Repeats that end alike are recorded once.
                if result.programs[first..]
                    .iter()
                    .all(|seen| seen.ending != run.ending)
                {
                    let record = self.record(program, &source, run, verdict);
                    result.programs.push(ProgramResult { cached, ..record });
                }
            }
        }
        Ok(result)
    }

    pub(super) fn build_only(&self, program: &Program) -> Result<Option<ProgramResult>, Error> {
        let source = bench::source_file(program, &self.settings)?;
        Ok(match self.attempt(program, &source, 0)? {
            Outcome::Unbuilt(build) => {
                Some(self.record(program, &source, build, Some(Verdict::Unbuilt)))
            }
            _ => None,
        })
    }

    fn attempt(&self, program: &Program, source: &Path, runs: usize) -> Result<Outcome, Error> {
        let cache = self.cache.as_ref();
        let cache = cache.filter(|_| runs == 1 && generate::covered_by_controls(&program.source));
        // A wrapper or the program itself may act on the file's name.
        let key = format!("{}\n{}", source.display(), program.source);
        if let Some(run) = cache.and_then(|cache| cache.get(&key)) {
            return Ok(Outcome::Cached(run));
        }
        let mut bench = Bench::new(
            &self.recipe,
            &self.settings,
            source,
            self.kept_binary(program),
        )?;
        let failure = match self.settings.binaries {
            Binaries::Prebuilt(_) => bench.absence(),
            _ => bench.build()?,
        };
        if let Some(build) = failure {
            return Ok(Outcome::Unbuilt(build));
        }
        let runs: Vec<_> = (0..runs)
            .map(|_| bench.run(self.config.timeout))
            .collect::<Result<_, _>>()?;
        if let Some(cache) = cache {
            cache.put(&key, &runs[0]);
        }
        Ok(Outcome::Ran(runs))
    }

    fn record(
        &self,
        program: &Program,
        source: &Path,
        finished: Finished,
        verdict: Option<Verdict>,
    ) -> ProgramResult {
        ProgramResult {
            name: program.name.clone(),
            source: source.to_string_lossy().into_owned(),
            commands: self.commands(program, source),
            verdict,
            ending: finished.ending,
            output: finished.output,
            cached: false,
        }
    }
}

/// A validation program that finishes has no verdict.
fn judge(values: &ExitValues, ending: Ending, has_bug: bool) -> Option<Verdict> {
    if !has_bug {
        return (ending != Ending::Exit(values.not_detected)).then_some(Verdict::Invalid);
    }
    Some(match ending {
        Ending::Timeout => Verdict::Missed,
        Ending::Signal(libc::SIGSEGV) => Verdict::Crashed,
        Ending::Exit(value) | Ending::Signal(value) => match value {
            _ if value == values.not_detected || value == values.timeout => Verdict::Missed,
            _ if values.detected.contains(&value) => Verdict::Reported,
            _ if value == values.precondition => Verdict::Precondition,
            _ if value == values.incompatible => Verdict::Incompatible,
            _ => Verdict::Crashed,
        },
    })
}
